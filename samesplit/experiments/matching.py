"""Lines a data set's gold up with a model's labels, which it may spell or order otherwise."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.tasks.base import LabelNames
from samesplit.tasks.classification import label_name


def names_of(classes: Any, label_names: LabelNames) -> list[str]:
    """A model's classes as a file would hold them."""
    return [str(label_name(label, label_names)) for label in classes]


def in_own_spelling(gold: Any, classes: Any, label_names: LabelNames) -> Any:
    """A file may hold a label as its name, its number, or a spreadsheet's TRUE."""
    labels, names = np.asarray(classes).tolist(), names_of(classes, label_names)
    spellings: dict[str, str] = {}
    for label, name in zip(labels, names, strict=True):
        if not isinstance(label, str):
            forms = (label, int(label), float(label), str(label).upper(), str(label).lower())
            spellings |= dict.fromkeys(map(str, forms), name)
    spellings |= dict(zip(names, names, strict=True))
    found: Counter[str] = Counter()

    def respell(y: Any) -> Any:
        if not isinstance(y, str):
            return [respell(item) for item in y]
        found[y] += 1
        return spellings.get(y, y)

    gold = respell(gold)
    unknown = sorted(found.keys() - spellings.keys())
    if len(unknown) == len(found):
        raise _mismatch(unknown, names)
    if 2 * sum(found[label] for label in unknown) > found.total():  # two tag sets may share a tag
        warnings.warn(
            f"Most of the gold counts as errors. {_mismatch(unknown, names)}", stacklevel=2
        )
    return gold


def on_same_columns(
    gold: NDArray[np.int8], names: Sequence[str], predicted: NDArray[np.int8], own: Sequence[str]
) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Both indicator matrices over the model's `own` labels, and then those that only gold has."""
    if set(names).isdisjoint(own):
        if not all(name.isdecimal() and int(name) < len(own) for name in names):
            raise _mismatch(names, own)
        names = [own[int(name)] for name in names]
    column_of = {name: i for i, name in enumerate(dict.fromkeys([*own, *names]))}
    wide_gold, wide_predicted = np.zeros((2, len(gold), len(column_of)), dtype=np.int8)
    wide_gold[:, [column_of[name] for name in names]] = gold
    wide_predicted[:, [column_of[name] for name in own]] = predicted
    return wide_gold, wide_predicted


def _mismatch(found: Sequence[str], known: Sequence[str]) -> ValueError:
    return ValueError(
        f"The data has labels such as {found[:5]}, but the model knows only labels such as "
        f"{known[:5]}. Is it the right model, and the right label column?"
    )
