"""One set of labels for all the splits of a corpus."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.datasets import limits
from samesplit.datasets.examples import Examples, Parts
from samesplit.datasets.options import Request
from samesplit.tasks.tagging.schemes import MAX_TAGS

_LABELLED_TASKS = ("classification", "multilabel", "tagging")
# Invisible characters, and a full stop or ".0" at the end.
_EASILY_MISSED = re.compile(r"[\xad\u200b-\u200f\u2060\ufeff]|\.(?<=\w\.)0*$", re.MULTILINE)


def labels_of(examples: Examples) -> Iterable[Any]:
    return examples.y if examples.task == "classification" else chain.from_iterable(examples.y)


def _places(parts: Parts, label: Any) -> Iterator[str]:
    for part in parts.values():
        for gold, source in zip(part.y, part.sources, strict=True):
            if gold == label if part.task == "classification" else label in gold:
                yield source


def _count(parts: Parts) -> Counter[Any]:
    return Counter(chain.from_iterable(map(labels_of, parts.values())))


def _rename(parts: Parts, renamed: dict[Any, Any]) -> bool:
    """Rename the labels in place, and say whether any may have changed."""
    if all(old == new and type(old) is type(new) for old, new in renamed.items()):
        # Among numbers, the key 1 may also stand for a 1.0 that came later.
        are_strings = isinstance(next(iter(renamed), ""), str)
        if are_strings or not any(float in map(type, labels_of(p)) for p in parts.values()):
            return False
    for part in parts.values():
        if part.task == "classification":
            part.y = [renamed[label] for label in part.y]
        else:
            part.y = [[renamed[label] for label in labels] for labels in part.y]
    return True


def _check_number(n_labels: int, task: str, parts: Parts) -> None:
    n_examples = sum(len(part.y) for part in parts.values())
    limit = MAX_TAGS if task == "tagging" else limits.MAX_CLASSES
    if task == "multilabel":
        limit = min(limit, limits.MAX_INDICATORS // max(n_examples, 1))
    are_ids = task == "classification" and n_labels >= max(
        limits.FEWEST_ID_CLASSES, 0.9 * n_examples
    )
    if are_ids or n_labels > limit:
        first = next(chain.from_iterable(map(labels_of, parts.values())))
        excess = "nearly one each" if are_ids else f"over the limit of {limit:,}"
        raise ValueError(
            f"{n_examples:,} examples have {n_labels:,} different labels, such as {first!r:.40}: "
            f"{excess}. They are probably ids or texts; choose another column with label= "
            "(tag_column= in a CoNLL file)."
        )


def _check_one_type(labels: Iterable[Any], parts: Parts) -> None:
    by_type = {isinstance(label, str): label for label in labels}
    if len(by_type) > 1:
        text, number = by_type[True], by_type[False]
        raise ValueError(
            f"{next(_places(parts, number))} has the label {number!r}, a number, but "
            f"{next(_places(parts, text))} has {text!r}, a string. Save the labels as one type."
        )


def _spellings(labels: Collection[Any]) -> dict[Any, Any]:
    """Labels lose the spaces round them. One that is typed in two Unicode forms becomes NFC."""
    if not isinstance(next(iter(labels), None), str):
        return {label: int(label) if isinstance(label, float) else label for label in labels}
    trimmed = {label: label.strip() for label in labels}
    composed = {t: unicodedata.normalize("NFC", t) for t in trimmed.values() if not t.isascii()}
    n_forms = Counter(composed.values())
    merged = {text: form for text, form in composed.items() if n_forms[form] > 1}
    return {label: merged.get(text, text) for label, text in trimmed.items()}


def _report_lookalikes(counts: Counter[Any], parts: Parts, request: Request) -> None:
    # A label a line, so that each step is one call.
    text = "\n".join([" ".join(str(label).split()) for label in counts])
    plain = _EASILY_MISSED.sub("", unicodedata.normalize("NFKC", text).casefold()).split("\n")
    if len(set(plain)) >= len(counts):
        return
    alike = defaultdict(list)
    for label, key in zip(counts, plain, strict=True):
        alike[key].append(label)
    for labels in [labels for labels in alike.values() if len(labels) > 1][:5]:
        labels.sort(key=counts.__getitem__, reverse=True)
        listed = " and ".join(f"{label!r:.60} ({counts[label]:,})" for label in labels[:5])
        request.note(
            f"The labels {listed} differ only in case or spelling, and count as different. "
            f"If that is a slip, see {next(_places(parts, labels[-1]))}."
        )


def _report_strays(counts: Counter[Any], parts: Parts, request: Request) -> None:
    """A row of totals or a second header shows as a label of its own, among larger classes."""
    strays = [label for label, n in counts.items() if n == 1]
    if len(strays) >= max(20, 0.8 * counts.total()):
        request.note("Nearly every example has a label of its own; label= chooses another column.")
    elif strays and len(strays) <= len(counts) / 2 and counts.total() >= 5 * len(counts):
        listed = ", ".join(f"{s!r:.40} ({next(_places(parts, s))})" for s in strays[:3])
        request.note(f"Labels that occur only once: {listed}{', ...' if strays[3:] else '.'}")


def _given_names(parts: Parts, request: Request) -> list[str] | None:
    if (names := request.option("label_names")) is not None:
        if len(set(names)) < len(names):
            raise ValueError("label_names= holds a name twice.")
        return [str(name) for name in names]
    found = {tuple(part.label_names): None for part in parts.values() if part.label_names}
    if len(found) > 1:
        first, second = list(found)[:2]
        raise ValueError(
            f"The splits name their labels differently: {first!r:.80}, {second!r:.80}."
        )
    return list(next(iter(found))) if found else None


def _resolve(labels: list[Any], names: list[str], parts: Parts) -> dict[Any, Any]:
    """Labels are among the names, or else they are all positions in the names."""
    by_name: dict[Any, Any] = {name: name for name in names}
    if parts["train"].task == "multilabel" and not any(p.label_names for p in parts.values()):
        by_name |= {int(name): name for name in names if name.isdecimal()}
    by_position = {key: i for i in range(len(names)) for key in (i, str(i))}
    for meaning in (by_name, by_position):
        if all(label in meaning for label in labels):
            return {label: label if type(label) is bool else meaning[label] for label in labels}
    closest = max(by_name, by_position, key=lambda meaning: len(meaning.keys() & labels))
    stranger = next(label for label in labels if label not in closest)
    raise ValueError(
        f"{next(_places(parts, stranger))}: the label {stranger!r} is neither one of the "
        f"{len(names)} label names nor a position among them, counted from 0. Correct it, or "
        "give the full list with label_names=."
    )


def _indicators(rows: list[list[Any]], names: list[str]) -> NDArray[np.int8]:
    column_of = {name: i for i, name in enumerate(names)}
    columns = [column_of.get(label, label) for label in chain.from_iterable(rows)]
    matrix = np.zeros((len(rows), len(names)), dtype=np.int8)
    matrix[np.repeat(np.arange(len(rows)), list(map(len, rows))), np.array(columns, np.intp)] = 1
    return matrix


def unify_labels(parts: Parts, request: Request) -> tuple[dict[str, Any], list[str] | None]:
    """Each split's y in its final form, and the label names."""
    task = parts["train"].task
    if task not in _LABELLED_TASKS:
        return {name: part.y for name, part in parts.items()}, None
    counts = _count(parts)
    _check_number(len(counts), task, parts)
    _check_one_type(counts, parts)
    spelling = _spellings(counts)
    if _rename(parts, spelling):
        counts = _count(parts)
    if "" in counts:
        raise ValueError(
            f"{next(_places(parts, ''))}: the label is empty. Label that row or delete it."
        )
    _report_lookalikes(counts, parts, request)
    if task == "classification":
        _report_strays(counts, parts, request)

    labels, names = sorted(counts), _given_names(parts, request)
    if names is not None:
        _rename(parts, _resolve(labels, names, parts))
    elif task == "multilabel":
        names = list(map(str, labels))
        _rename(parts, dict(zip(labels, names, strict=True)))
    elif labels and isinstance(labels[0], str):
        names = labels
    if task != "multilabel":
        return {name: part.y for name, part in parts.items()}, names
    if names is None or len(names) < 2:
        raise ValueError(f"Multi-label data needs two or more labels, but has only {names}.")
    return {name: _indicators(part.y, names) for name, part in parts.items()}, names
