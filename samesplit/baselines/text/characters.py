"""What each code point is to a tokenizer, as tables that are built on first use."""

import functools
import sys
import unicodedata
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# Skipped; part of a word; part of a word that has already begun; a token by itself.
SKIP, LETTER, MARK, ALONE = 0, 1, 2, 4

Rule = Literal["non-space", "alphanumeric", "words", "words and symbols"]

# The other planes hold only unassigned and private code points.
_ASSIGNED = (range(0x33500), range(0xE0000, 0xE0200))
_IDEOGRAPHS = ((0x3400, 0xA000), (0xF900, 0xFB00), (0x20000, 0x33500))
_CONTROL_SPACES = [*range(0x09, 0x0E), *range(0x1C, 0x20), 0x85]
_JOINERS = [0x200C, 0x200D]


@functools.cache
def _categories() -> NDArray[np.uint8]:
    """The first letter of each code point's Unicode category."""
    initials = np.full(sys.maxunicode + 1, ord("C"), np.uint8)
    for codes in _ASSIGNED:
        names = "".join(map(unicodedata.category, map(chr, codes)))
        initials[codes.start : codes.stop] = np.frombuffer(names.encode(), np.uint8)[::2]
    return initials


@functools.cache
def character_kinds(rule: Rule) -> NDArray[np.uint8]:
    r"""The kind of every code point under a rule.

    - "non-space": tokens are those of `str.split`.
    - "alphanumeric": tokens are those of the pattern ``\w+``.
    - "words": the same, but combining marks stay inside their word.
    - "words and symbols": each punctuation mark, symbol, emoji and ideograph is a token too.
    """
    categories = _categories()
    kinds = np.zeros(len(categories), np.uint8)
    if rule == "non-space":
        kinds[categories != ord("Z")] = LETTER
        kinds[_CONTROL_SPACES] = SKIP
        return kinds
    kinds[(categories == ord("L")) | (categories == ord("N"))] = LETTER
    if rule != "alphanumeric":
        kinds[categories == ord("M")] = MARK
    if rule == "words and symbols":
        kinds[(categories == ord("P")) | (categories == ord("S"))] = ALONE
        kinds[_JOINERS] = MARK
        # The second range holds the emoji, those newer than this Python's tables included.
        for start, stop in (*_IDEOGRAPHS, (0x1F000, 0x1FB00)):
            kinds[start:stop] = ALONE
    kinds[ord("_")] = LETTER
    return kinds
