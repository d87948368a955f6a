"""The report's plots, as matplotlib figures."""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from samesplit.report import wording
from samesplit.report.front import on_front
from samesplit.report.table import Summary
from samesplit.report.wording import Row

# Okabe and Ito's colours, which readers with any kind of colour blindness can tell apart.
BLUE, VERMILION, GREY = "#0072b2", "#d55e00", "#8a8f98"
COLOURS = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", GREY)
MARKERS = "osD^vPX<"
INK = "#1f2328"  # the page swaps this for its own text colour

COSTS = {
    "fit_seconds": ("Time to fit", wording.seconds),
    "predict_seconds": ("Time to predict the test set", wording.seconds),
    "size_bytes": ("Size", wording.size),
}


def _new_axes(x_label: str, y_label: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.8, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_xlabel(_literal(x_label), color=INK)
    axes.set_ylabel(_literal(y_label), color=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=9)
    axes.grid(color=GREY, alpha=0.2, linewidth=0.6)
    axes.set_axisbelow(True)
    return figure, axes


def _literal(text: str) -> str:
    """Users' text as a label: short, on one line, and never read as mathematics."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return (text if len(text) <= 48 else f"{text[:47]}…").replace("$", r"\$")


def _log_x(axes: Axes, show: Callable[[float], str]) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if high / low < 100 else (1,), numticks=7)
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: show(value)))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _legend(axes: Axes, lines: list[Any], names: Sequence[str]) -> None:
    labels = [_literal(name) for name in names]
    n_columns = max(1, 72 // (6 + max(map(len, labels))))
    look = {"frameon": False, "fontsize": 8, "labelcolor": INK, "columnspacing": 1}
    axes.figure.legend(
        lines, labels, loc="outside upper center", ncols=n_columns, handletextpad=0.3, **look
    )


def _styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name. Given the table's names, all plots agree."""
    looks = zip(names, itertools.cycle(COLOURS), itertools.cycle(MARKERS))
    return {name: {"color": colour, "marker": marker} for name, colour, marker in looks}


def contenders(rows: Sequence[Row]) -> list[Row]:
    """The rows without a far weaker baseline, which would squeeze the rest into one spot."""
    ranked = sorted((row for row in rows if not row["error"]), key=lambda row: -row["score"])
    scores = [row["score"] for row in ranked]
    if len(ranked) > 2 and scores[-2] - scores[-1] > max(0.15, 2 * (scores[0] - scores[-2])):
        return ranked[:-1]
    return ranked


def plot_differences(summary: Summary) -> Figure:
    """Each model's difference from the reference, with its interval. Grey is not significant."""
    rows, metric = contenders(summary["models"]), wording.metric_name(summary["metric"])
    label = f"Points of {metric} above {summary['reference']}"
    figure, axes = _new_axes(label, "", height=0.9 + 0.36 * len(rows))
    axes.axvline(0, color=INK, linewidth=0.8)
    for place, row in enumerate(rows):
        colour = GREY if not row["significant"] else BLUE if row["diff"] > 0 else VERMILION
        if row["diff_low"] is not None:
            ends = [100 * row["diff_low"], 100 * row["diff_high"]]
            axes.plot(ends, [place, place], color=colour, linewidth=2.5, solid_capstyle="round")
        axes.plot(100 * (row["diff"] or 0), place, "o", color=colour, markersize=7)
    axes.set_yticks(range(len(rows)), [_literal(row["name"]) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    return figure


def _draw_front(axes: Axes, costs: Sequence[float], scores: Sequence[float]) -> None:
    marks = on_front(costs, scores)
    front = sorted(itertools.compress(zip(costs, scores, strict=True), marks))
    rings: dict[str, Any] = {"marker": "o", "markersize": 15, "markerfacecolor": "none"}
    axes.step(*zip(*front, strict=True), "--", where="post", color=GREY, linewidth=1, **rings)


def plot_cost(summary: Summary, cost: str) -> Figure:
    """Score against a cost. Rings mark the front: the models that no other beats in both."""
    rows = [row for row in contenders(summary["models"]) if row[cost]]
    label, show = COSTS[cost]
    figure, axes = _new_axes(label, wording.metric_name(summary["metric"]))
    if not rows:
        return figure
    costs, lines = [row[cost] for row in rows], []
    styles = _styles(row["name"] for row in summary["models"])
    _draw_front(axes, costs, [100 * row["score"] for row in rows])
    for row in rows:
        style = styles[row["name"]]
        if row["low"] is not None:
            axes.vlines(row[cost], 100 * row["low"], 100 * row["high"], style["color"], alpha=0.3)
        lines += axes.plot(row[cost], 100 * row["score"], linestyle="", markersize=7, **style)
    axes.set_xlim(min(costs) / 1.8, max(costs) * 1.8)
    axes.margins(y=0.1)
    _log_x(axes, show)
    _legend(axes, lines, [row["name"] for row in rows])
    return figure


def plot_training(summary: Summary, histories: Mapping[str, Sequence[Row]]) -> Figure:
    """Each neural model's validation score, epoch by epoch."""
    figure, axes = _new_axes("Epoch", "Validation score")
    lines, styles = [], _styles(row["name"] for row in summary["models"])
    for name, history in histories.items():
        scored = [row for row in history if row.get("val_score") is not None]
        epochs, scores = [r["epoch"] for r in scored], [100 * r["val_score"] for r in scored]
        lines += axes.plot(epochs, scores, markersize=4, **styles[name])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(axes, lines, list(histories))
    return figure


def plot_learning_curve(points: Sequence[Row], metric: str) -> Figure:
    """Score against training size, with 95% bands."""
    figure, axes = _new_axes("Training examples", wording.metric_name(metric))
    lines, styles = [], _styles(dict.fromkeys(point["name"] for point in points))
    for name, style in styles.items():
        own = [point for point in points if point["name"] == name and not point["error"]]
        sizes = [point["size"] for point in own]
        score, low, high = ([100 * point[key] for point in own] for key in ("score", "low", "high"))
        axes.fill_between(sizes, low, high, color=style["color"], alpha=0.13, linewidth=0)
        lines += axes.plot(sizes, score, markersize=5, **style)
    _log_x(axes, lambda size: f"{size:,.0f}")
    _legend(axes, lines, list(styles))
    return figure


def plot_trials(trials: Sequence[Row], metric: str) -> Figure:
    """Tuning trials' validation scores against their sizes, with the front marked."""
    unit = "n_parameters" if all(trial["n_parameters"] for trial in trials) else "size_bytes"
    label = "Parameters" if unit == "n_parameters" else "Bytes"
    figure, axes = _new_axes(label, f"Validation {wording.metric_name(metric)}")
    sizes, scores = [trial[unit] for trial in trials], [100 * trial["score"] for trial in trials]
    _draw_front(axes, sizes, scores)
    axes.scatter(sizes, scores, c=[BLUE if trial["on_front"] else GREY for trial in trials])
    _log_x(axes, EngFormatter(sep=""))
    return figure


def plots_of(summary: Summary, curves: Mapping[str, Any]) -> dict[str, Callable[[], Figure]]:
    """The plots that a comparison has data for, by kind."""
    plots: dict[str, Callable[[], Figure]] = {"differences": lambda: plot_differences(summary)}
    plots |= {cost: functools.partial(plot_cost, summary, cost) for cost in COSTS}
    if curves["history"]:
        plots["training"] = lambda: plot_training(summary, curves["history"])
    if points := curves["learning_curve"]:
        plots["learning_curve"] = lambda: plot_learning_curve(points, summary["metric"])
    return plots
