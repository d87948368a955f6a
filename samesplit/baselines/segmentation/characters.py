"""Text as an array of code points, and classes of code points."""

import codecs
import sys
from collections.abc import Mapping

import numpy as np
import regex
from numpy.typing import NDArray

from samesplit.jit import kernel

Codes = NDArray[np.uint32]
Classes = NDArray[np.uint8]
N_CODES = sys.maxunicode + 1

_UTF_32 = codecs.lookup("utf-32-le")


def to_codes(text: str) -> Codes:
    return np.frombuffer(_UTF_32.encode(text, "surrogatepass")[0], np.uint32)


def to_text(codes: Codes) -> str:
    return _UTF_32.decode(codes, "surrogatepass")[0]  # type: ignore[arg-type]


class CharacterClasses:
    """Gives each code point the class, from 1 to 255, of the first pattern that it matches.

    Matching all of Unicode takes seconds, so `table` holds 0 for a code point until it is met.
    """

    def __init__(self, patterns: Mapping[int, str]) -> None:
        self._classes = list(patterns)
        self._pattern = "(?s)" + "|".join(f"({pattern})" for pattern in patterns.values())
        self.table = np.zeros(N_CODES, dtype=np.uint8)

    def meet(self, codes: Codes) -> None:
        new = np.unique(codes[self.table[codes] == 0])
        matches = regex.finditer(self._pattern, to_text(new))
        self.table[new] = [self._classes[match.lastindex - 1] for match in matches]


@kernel
def look_up(codes: Codes, table: Classes, classes: Classes) -> bool:
    """Fill in the class of each code point, and return whether the table has met them all."""
    complete = True
    for i in range(len(codes)):
        classes[i] = table[codes[i]]
        complete &= classes[i] != 0
    return complete
