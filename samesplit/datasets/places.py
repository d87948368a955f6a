"""Where the rows of a file or table stand, as messages and error lists name them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Places(Sequence[str]):
    """Strings such as ``train.csv:17`` (a line) or ``X[16]``, made only when asked for.

    Examples
    --------
    >>> Places("train.csv", [2, 5], are_lines=True)
    ['train.csv:2', 'train.csv:5']
    """

    def __init__(
        self, name: str, numbers: Sequence[int] | NDArray[np.intp], are_lines: bool = False
    ) -> None:
        self.name, self.numbers, self.are_lines = name, numbers, are_lines

    def _place(self, number: Any) -> str:
        return f"{self.name}:{number}" if self.are_lines else f"{self.name}[{number}]"

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        found = self.numbers[index]
        return list(map(self._place, found)) if isinstance(index, slice) else self._place(found)

    def __iter__(self) -> Iterator[str]:
        return map(self._place, self.numbers)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Places) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def take(self, rows: NDArray[np.intp]) -> "Places":
        numbers = np.asarray(self.numbers)[rows] if len(rows) else rows
        return Places(self.name, numbers, self.are_lines)
