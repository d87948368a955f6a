"""Examples in memory: a split, and a corpus of splits."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.datasets.places import Places
from samesplit.tasks import get_task


def _take(values: Any, rows: NDArray[np.intp]) -> Any:
    if values is None:
        return None
    if isinstance(values, Places):
        return values.take(rows)
    return values[rows] if isinstance(values, np.ndarray) else [values[i] for i in rows.tolist()]


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Examples with their gold.

    Attributes
    ----------
    X : list
    y : list, or an indicator matrix for the multi-label task
    groups : list or None
        The document or article of each example.
    sources : sequence of str, or None
        Where each example came from, such as ``train.csv:17`` (a line) or ``X[16]``.
    """

    X: list[Any]
    y: Any
    groups: Sequence[Hashable] | None = None
    sources: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"Split({len(self):,} examples)"

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> "Split":
        """The examples at these positions."""
        rows = np.asarray(rows, dtype=np.intp)
        return Split(*(_take(part, rows) for part in (self.X, self.y, self.groups, self.sources)))


def concatenate(splits: Sequence[Split]) -> Split:
    """The examples of several splits, in order. Groups and sources stay if all have them."""

    def joined(parts: list[Any]) -> Any:
        if any(part is None for part in parts):
            return None
        if all(isinstance(part, np.ndarray) for part in parts):
            return np.concatenate(parts)
        return [value for part in parts for value in part]

    names = ("X", "y", "groups", "sources")
    return Split(*(joined([getattr(split, name) for split in splits]) for name in names))


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """The splits of one data set.

    Attributes
    ----------
    task : str
    train, test : Split
    val : Split or None
    label_names : list of str or None
        The names of integer labels or tags (by position) or of the indicator columns. For string
        labels, the labels themselves.
    name : str
    notes : list of str
        What a reader or the splitter has to say, such as what it left out and why.
    """

    task: str
    train: Split
    test: Split
    val: Split | None = None
    label_names: list[str] | None = None
    name: str = "corpus"
    notes: list[str] = field(default_factory=list)

    def splits(self) -> dict[str, Split]:
        """The splits that exist, by name."""
        named = {"train": self.train, "val": self.val, "test": self.test}
        return {name: split for name, split in named.items() if split is not None}

    def statistics(self) -> dict[str, dict[str, Any]]:
        """Sizes, lengths and label counts of each split."""
        task = get_task(self.task)
        return {n: task.statistics(s.X, s.y, self.label_names) for n, s in self.splits().items()}

    def fingerprint(self) -> str:
        """A hash of every example and its gold, in order, and of the split that it is in."""
        digest = hashlib.sha256(self.task.encode())
        for name, split in self.splits().items():
            y = split.y.tolist() if isinstance(split.y, np.ndarray) else split.y
            for part in (name, split.X, y):
                digest.update(ascii(part).encode())
        return digest.hexdigest()[:16]

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={len(split):,}" for name, split in self.splits().items())
        return f"Corpus({self.name!r}, task={self.task!r}, {sizes})"
