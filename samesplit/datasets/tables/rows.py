"""Rows of strings, as a CSV file or a sheet holds them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np
from numpy.typing import NDArray

Row = list[str]


@dataclass(frozen=True)
class Rows:
    """The cells lie end to end, so that a column of equally wide rows is a slice.

    Attributes
    ----------
    cells : list of str
    widths : array
        The number of cells in each row.
    numbers : array
        The line that each row starts on.
    has_returns : bool
        Whether a cell may hold a carriage return.
    """

    cells: list[str]
    widths: NDArray[np.intp]
    numbers: NDArray[np.intp]
    has_returns: bool = True

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, Row]]) -> "Rows":
        pairs = list(numbered)
        numbers, rows = zip(*pairs, strict=True) if pairs else ((), ())
        widths = np.fromiter(map(len, rows), np.intp, len(rows))
        return cls(list(chain.from_iterable(rows)), widths, np.array(numbers, np.intp))

    @classmethod
    def joined(cls, blocks: Sequence["Rows"]) -> "Rows":
        if len(blocks) < 2:
            return blocks[0] if blocks else cls.of([])
        cells: list[str] = []
        for block in blocks:
            cells += block.cells
        return cls(
            cells,
            np.concatenate([block.widths for block in blocks]),
            np.concatenate([block.numbers for block in blocks]),
            any(block.has_returns for block in blocks),
        )

    def __len__(self) -> int:
        return len(self.widths)

    def numbered(self, n_rows: int | None = None) -> Iterator[tuple[int, Row]]:
        """Each row, or each of the first `n_rows`, after its line number."""
        cells = iter(self.cells)
        rows = (list(islice(cells, width)) for width in self.widths[:n_rows].tolist())
        return zip(self.numbers[:n_rows].tolist(), rows, strict=True)

    def columns(self) -> Iterator[Sequence[str]]:
        """Each column's cells, which are empty in the rows that are too short."""
        width = self.widths.max(initial=0)
        if self.have_width(width):
            return (self.cells[position::width] for position in range(width))
        return zip_longest(*(row for _, row in self.numbered()), fillvalue="")

    def after_first(self) -> "Rows":
        cells = self.cells[self.widths[0] :]
        return Rows(cells, self.widths[1:], self.numbers[1:], self.has_returns)

    def have_width(self, width: int) -> bool:
        return not np.count_nonzero(self.widths != width)
