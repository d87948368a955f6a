"""What every reader returns."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, TypeVar

from samesplit.tasks import get_task

Item = TypeVar("Item")


@dataclass
class Examples:
    """A split as it was read. Multi-label y is a list of labels per example, not yet a matrix."""

    task: str
    X: list[Any] = field(default_factory=list)
    y: list[Any] = field(default_factory=list)
    sources: Sequence[str] = field(default_factory=list)
    groups: Sequence[Hashable] | None = None
    label_names: list[str] | None = None

    def add(self, x: Any, y: Any, source: str) -> None:
        assert isinstance(self.sources, list)
        self.X.append(x)
        self.y.append(y)
        self.sources.append(source)


# Examples by split: "train", "val" and "test". A source without splits has only "train".
Parts = dict[str, Examples]


def join(pieces: Sequence[Examples]) -> Examples:
    """The examples of several files that make one split."""
    if len(pieces) == 1:
        return pieces[0]

    def joined(name: str) -> list[Any]:
        return list(chain.from_iterable(getattr(piece, name) for piece in pieces))

    groups = joined("groups") if all(piece.groups is not None for piece in pieces) else None
    return replace(
        pieces[0], X=joined("X"), y=joined("y"), sources=joined("sources"), groups=groups
    )


def located(error: Exception, sources: Sequence[str]) -> ValueError:
    """A task's complaint about some row, led by the place that the row was read from."""
    # Where a message names a row that set the pattern and one that breaks it, the latter is later.
    rows = map(int, re.findall(r"\brow (\d{1,18})", str(error)))
    row = max((row for row in rows if row < len(sources)), default=0)
    return ValueError(f"{sources[row]}: {error}")


def checked(examples: Examples) -> Examples:
    """The examples, once their task has accepted them."""
    try:
        X, y = get_task(examples.task).check(examples.X, examples.y)
    except (ValueError, TypeError) as error:
        raise located(error, examples.sources) from None
    return replace(examples, X=X, y=y)


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items; the last may be shorter."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}s"
