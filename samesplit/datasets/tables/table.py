"""A table, whatever it was read from."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from samesplit.datasets.tables.names import plain_name
from samesplit.extras import unknown_name

_SAMPLE_ROWS = 1000


@dataclass
class Table:
    """Columns are taken out when first asked for, so that the unused ones cost nothing.

    Attributes
    ----------
    name : str
    names : list of str
        The columns' names; their numbers if there is no header.
    extract : callable
        From a column's position to its cells.
    numbers : sequence of int
        Each row's line in a text file or sheet, or else its position.
    has_lines : bool
    class_names : dict
        By column name, the names that a Hugging Face ClassLabel gives its integers.
    """

    name: str
    names: list[str]
    extract: Callable[[int], list[Any]]
    numbers: Sequence[int]
    has_lines: bool = False
    class_names: Mapping[str, list[str]] = field(default_factory=dict)
    _columns: dict[int, list[Any]] = field(default_factory=dict)

    @property
    def has_header(self) -> bool:
        return self.names != list(map(str, range(len(self.names))))

    @functools.cached_property
    def sources(self) -> list[str]:
        if self.has_lines:
            return [f"{self.name}:{number}" for number in self.numbers]
        return [f"{self.name}[{number}]" for number in self.numbers]

    def column(self, position: int) -> list[Any]:
        if position not in self._columns:
            cells = self.extract(position)
            if {np.ndarray, tuple} & set(map(type, cells)):
                cells = list(map(_plain_cell, cells))
            self._columns[position] = cells
        return self._columns[position]

    def sample(self, position: int) -> list[Any]:
        """Cells from all over a column, since a file may be sorted by label."""
        return self.column(position)[:: len(self.numbers) // _SAMPLE_ROWS + 1]

    def positions(self, names: Sequence[str] | frozenset[str]) -> list[int]:
        """The columns that have one of these names, in any case."""
        return [i for i, name in enumerate(self.names) if plain_name(name) in names]

    def find(self, column: str | int, option: str) -> int:
        """The column that the user means by a name or a number."""
        if isinstance(column, str):
            exact = [i for i, name in enumerate(self.names) if name == column]
            found = exact or self.positions([plain_name(column)])
            if len(found) > 1:
                raise ValueError(
                    f"{self.name} has {len(found)} columns called {column!r}. Choose one by its "
                    f"number, such as {option}={found[0]}."
                )
            if found:
                return found[0]
        if str(column).removeprefix("-").isdecimal():
            if -len(self.names) <= int(column) < len(self.names):
                return int(column) % len(self.names)
            raise ValueError(
                f"{self.name} has {len(self.names)} columns, numbered from 0, so "
                f"{option}={column} is not one of them."
            )
        raise ValueError(f"{self.name}: {unknown_name(f'{option}= column', column, self.names)}")

    def listed(self, positions: Sequence[int]) -> str:
        """These columns as a message names them."""
        shown = [repr(self.names[i]) if self.has_header else str(i) for i in positions[:12]]
        return ", ".join(shown) + (", ..." if len(positions) > 12 else "")


def _plain_cell(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    return list(cell) if type(cell) is tuple else cell


def table_of_records(
    name: str, records: Sequence[Mapping[Any, Any]], numbers: Sequence[int], has_lines: bool = False
) -> Table:
    keys = list(dict.fromkeys(chain.from_iterable(records)))

    def extract(position: int) -> list[Any]:
        key = keys[position]
        return [record.get(key) for record in records]

    return Table(name, list(map(str, keys)), extract, numbers, has_lines)
