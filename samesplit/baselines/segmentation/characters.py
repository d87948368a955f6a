"""Text as an array of code points, and classes of code points."""

import sys
from collections.abc import Mapping

import numpy as np
import regex
from numpy.typing import NDArray

from samesplit.jit import kernel

Codes = NDArray[np.uint32]
Classes = NDArray[np.uint8]
N_CODES = sys.maxunicode + 1


def to_codes(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def to_text(codes: Codes) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


@kernel
def _look_up(codes: Codes, table: Classes, classes: Classes) -> bool:
    complete = True
    for i in range(len(codes)):
        classes[i] = table[codes[i]]
        complete &= classes[i] != 0
    return complete


class CharacterClasses:
    """Gives each code point the class, from 1 to 255, of the first pattern that it matches.

    A code point is matched when it is first met, since matching all of Unicode takes seconds.
    """

    def __init__(self, patterns: Mapping[int, str]) -> None:
        self._classes = list(patterns)
        self._pattern = "(?s)" + "|".join(f"({pattern})" for pattern in patterns.values())
        self._table = np.zeros(N_CODES, dtype=np.uint8)

    def __call__(self, codes: Codes) -> Classes:
        classes = np.empty(len(codes), dtype=np.uint8)
        while not _look_up(codes, self._table, classes):
            new = np.unique(codes[classes == 0])
            matches = regex.finditer(self._pattern, to_text(new))
            self._table[new] = [self._classes[match.lastindex - 1] for match in matches]
        return classes
