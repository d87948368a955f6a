"""A table, whatever it was read from."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.datasets.places import Places
from samesplit.datasets.tables.names import plain_name
from samesplit.extras import unknown_name

_SAMPLE_ROWS = 1000


@dataclass
class Table:
    """Columns are taken out when first asked for, so that the unused ones cost nothing.

    Attributes
    ----------
    sources : Places
        Where each row stands.
    names : list of str
        The columns' names; their numbers if there is no header.
    extract : callable
        From a column's position and a step to its cells, of which every `step`-th is wanted.
    place : str
        Where the names stand, for messages about the columns.
    class_names : dict
        By column name, the names that a Hugging Face ClassLabel gives its integers.
    string_columns : container of int
        The columns whose every cell is known to be a string.
    has_returns : bool
        Whether a cell may hold a line break that is spelled as the file's line ends are.
    fields : tuple or None
        For text that may lack quote marks it needs: the separator, and each row's number of fields.
    """

    sources: Places
    names: list[str]
    extract: Callable[[int, int], list[Any]]
    place: str
    class_names: Mapping[str, list[str]] = field(default_factory=dict)
    string_columns: Container[int] = ()
    has_returns: bool = False
    fields: tuple[str, NDArray[np.intp]] | None = None
    _columns: dict[int, tuple[list[Any], set[type]]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def name(self) -> str:
        return self.sources.name

    @property
    def has_header(self) -> bool:
        return self.names != list(map(str, range(len(self.names))))

    def _typed_column(self, position: int) -> tuple[list[Any], set[type]]:
        if position not in self._columns:
            cells = self.extract(position, 1)
            types: set[type] = {str} if position in self.string_columns else set(map(type, cells))
            if types & {np.ndarray, tuple}:
                cells = list(map(_plain_cell, cells))
                types = set(map(type, cells))
            self._columns[position] = cells, types
        return self._columns[position]

    def column(self, position: int) -> list[Any]:
        return self._typed_column(position)[0]

    def types(self, position: int) -> set[type]:
        return self._typed_column(position)[1]

    def strings(self, position: int) -> set[str]:
        """The distinct cells of a column that are strings."""
        cells, types = self._typed_column(position)
        if str not in types:
            return set()
        return set(cells if types == {str} else [cell for cell in cells if type(cell) is str])

    def sample(self, position: int) -> list[Any]:
        """Cells from all over a column, since a file may be sorted by label."""
        return list(map(_plain_cell, self.extract(position, len(self) // _SAMPLE_ROWS + 1)))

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
                    f"{self.place}: there are {len(found)} columns called {column!r}. Choose one "
                    f"by its number, such as {option}={found[0]}."
                )
            if found:
                return found[0]
        if str(column).removeprefix("-").isdecimal():
            if -len(self.names) <= int(column) < len(self.names):
                return int(column) % len(self.names)
            raise ValueError(
                f"{self.place}: there are {len(self.names)} columns, numbered from 0, so "
                f"{option}={column} is not one of them."
            )
        shown = [" ".join(name.split())[:60] for name in self.names]
        raise ValueError(f"{self.place}: {unknown_name(f'{option}= column', column, shown)}")

    def listed(self, positions: Sequence[int]) -> str:
        """These columns as a message names them."""
        shown = [f"{self.names[i]!r:.60}" if self.has_header else str(i) for i in positions[:12]]
        return ", ".join(shown) + (", ..." if len(positions) > 12 else "")


def _plain_cell(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    return list(cell) if type(cell) is tuple else cell


def table_of_records(records: Sequence[Mapping[Any, Any]], sources: Places) -> Table:
    keys = list(dict.fromkeys(chain.from_iterable(records)))

    def extract(position: int, step: int) -> list[Any]:
        key = keys[position]
        return [record.get(key) for record in records[::step]]

    return Table(sources, list(map(str, keys)), extract, sources[0])
