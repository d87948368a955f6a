"""Numbers and findings in plain words. Scores are shown in points, from 0 to 100."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with whatever could steer a terminal spelled out."""
    if text.isprintable():
        return text
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def metric_name(metric: str) -> str:
    words = metric.replace("_f1", "-f1") if metric.startswith(("macro", "micro")) else metric
    return words.replace("_", " ").replace("f1", "F1").replace("bies", "BIES")


def points(value: float | None, signed: bool = False) -> str:
    if value is None:
        return ""
    return f"{round(100 * value, 2) + 0:{'+' if signed else ''}.2f}"  # + 0 turns -0.0 into 0.0


def interval(low: float | None, high: float | None, signed: bool = False) -> str:
    return "" if low is None else f"{points(low, signed)} to {points(high, signed)}"


def p_value(p: float | None) -> str:
    if p is None:
        return ""
    return f"{p:.4f}" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def seconds(value: float | None) -> str:
    if value is None:
        return ""
    if value < 1:
        return f"{1000 * value:.0f} ms" if value >= 0.001 else f"{1000 * value:.1g} ms"
    return f"{value:.1f} s" if value < 120 else f"{value / 60:.1f} min"


def size(n_bytes: float | None) -> str:
    if n_bytes is None:
        return ""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if n_bytes >= scale:
            return f"{n_bytes / scale:.{1 if n_bytes < 10 * scale else 0}f} {unit}"
    return f"{n_bytes:.0f} B"


def leader(row: Row, ties: Sequence[str], metric: str, cross_validated: bool, alone: bool) -> str:
    tied = f" (tied with {', '.join(ties)})" if ties else ""
    where = "across the folds" if cross_validated else "on the test set"
    within = "" if row["low"] is None else f" (95% interval {interval(row['low'], row['high'])})"
    whose = "'s" if alone else f" is best on validation data{tied}, and its"
    return f"{row['name']}{whose} {metric_name(metric)} {where} is {points(row['score'])}{within}."


def tested_difference(
    a: str,
    b: str,
    metric: str,
    diff: float,
    low: float,
    high: float,
    p: float,
    significant: bool,
    corrected_for: int | None,
) -> str:
    unit = f"points of {metric_name(metric)}"
    why = f" once corrected for {corrected_for} comparisons" if corrected_for else ""
    evidence = f"(95% interval {interval(low, high, signed=True)}, p = {p_value(p)}{why})"
    if not significant:
        return (
            f"{a} is not distinguishable from {b}: {points(diff, signed=True)} {unit} {evidence}."
        )
    direction = "better" if diff > 0 else "worse"
    return f"{a} is {direction} than {b} by {points(abs(diff))} {unit} {evidence}."


def fold_difference(a: str, b: str, metric: str, gaps: Sequence[float]) -> str:
    return (
        f"{a} differs from {b} by {points(sum(gaps) / len(gaps), signed=True)} points of "
        f"{metric_name(metric)} on average, and is ahead on {sum(gap > 0 for gap in gaps)} of "
        f"{len(gaps)} folds."
    )


def cost(row: Row, reference: Row) -> str:
    """What a model costs beside the reference, where that is a factor of two or more."""
    clauses = []
    for column, more, less in (
        ("fit_seconds", "takes {} times as long to fit", "fits {} times as fast"),
        ("predict_seconds", "takes {} times as long to predict", "predicts {} times as fast"),
        ("size_bytes", "is {} times as large", "is {} times smaller"),
    ):
        # Times under a tenth of a second are mostly noise, and no reason to choose a model.
        if row[column] and reference[column] and max(row[column], reference[column]) >= 0.1:
            ratio = row[column] / reference[column]
            if (factor := max(ratio, 1 / ratio)) >= 2:
                clauses.append((more if ratio > 1 else less).format(f"{factor:,.0f}"))
    if not clauses:
        return ""
    return f"It {', '.join(clauses[:-1])}{' and ' * (len(clauses) > 1)}{clauses[-1]}."


def method(reference: str | None, n_groups: int | None, n_seeds: int) -> str:
    units = f"{n_groups:,} groups of test examples" if n_groups else "the test examples"
    seeds = (
        f" and {n_seeds} seeds."
        if n_seeds > 1
        else ". With one seed they are about these fitted models; more seeds add training's luck."
    )
    tests = f"Differences are from {reference}, and p-values are Holm-corrected. "
    return f"{tests if reference else ''}The statistics resample {units}{seeds}"


def leaks(n_exact: int, n_near: int, n_test: int) -> str:
    if not n_exact + n_near:
        return "No test text repeats a training text, exactly or nearly."
    note = f"Of {n_test:,} test texts, {n_exact:,} repeat a training text and {n_near:,} nearly do."
    return note if n_exact + n_near == n_test else f'{note} "No leaks" is the score without them.'
