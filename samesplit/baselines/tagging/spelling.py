"""What can be told from a word's letters alone, in any script."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.spans import Bytes, Offsets, Spans, encode

PREFIX_LENGTHS = np.arange(1, 7)
SUFFIX_LENGTHS = np.arange(1, 6)
SPELLING_ATTRIBUTES = (
    "word",
    "lower",
    "shape",
    "kind",
    *(f"prefix{n}" for n in PREFIX_LENGTHS),
    *(f"suffix{n}" for n in SUFFIX_LENGTHS),
)

_DIGIT = re.compile(r"\d")
_LONG_RUN = re.compile(r"(.)\1{4,}")
_RUN = re.compile(r"(.)\1+")


class _CharacterShapes(dict[int, str]):
    """A table for `str.translate`: capital, small letter, digit, caseless letter, or itself."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        by_case = {"Lu": "X", "Lt": "X", "Ll": "x"}.get(category)
        self[code] = by_case or {"N": "d", "L": "o", "M": "o"}.get(category[0], chr(code))
        return self[code]


_CHARACTER_SHAPES = _CharacterShapes()


@functools.lru_cache(maxsize=4096)
def _shortened(shape: str) -> tuple[str, str]:
    return _LONG_RUN.sub(r"\1\1\1\1", shape), _RUN.sub(r"\1", shape)


def normal_form(word: str) -> str:
    """One spelling for composed and decomposed, wide and narrow characters."""
    return unicodedata.normalize("NFKC", word)


def _long_forms(text: str) -> tuple[str, str, str]:
    text = normal_form(text)
    lower = text.replace("İ", "i").lower()  # Python would give this letter a second dot
    return text, _DIGIT.sub("0", lower), text.translate(_CHARACTER_SHAPES)


def forms_of(word: str) -> tuple[str, str, str, str]:
    """The word, its lower case with digits as 0, its shape, and its kind: the shape in short.

    >>> forms_of("İstanbul-34")
    ('İstanbul-34', 'istanbul-00', 'Xxxxx-dd', 'Xx-d')
    """
    word, lower, shape = _long_forms(word)
    return word, lower, *_shortened(shape)


def _encode_forms(words: Sequence[str]) -> tuple[Bytes, Offsets, Offsets]:
    """`forms_of` for many words at once, as lines of one text. Starts and ends are (words, 4)."""
    lines = "\n".join([*(word.replace("\n", " ") for word in words), ""])
    normal, lower, long_shapes = _long_forms(lines)
    shapes = list(map(_shortened, long_shapes.split("\n")[:-1]))
    short = "\n".join([*map(itemgetter(0), shapes), *map(itemgetter(1), shapes), ""])
    data = encode([normal, lower, short]).data
    bounds = np.append(0, np.flatnonzero(data == ord("\n")) + 1)
    return data, bounds[:-1].reshape(4, -1).T, bounds[1:].reshape(4, -1).T - 1


def distinct_words(words: Sequence[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The different words, and each word's place among them. Spelling is worked out once each."""
    places: dict[str, int] = defaultdict(count().__next__)
    found = np.fromiter(map(places.__getitem__, words), np.intp, len(words))
    return list(places), found


def spell(words: Sequence[str]) -> Spans:
    """Each word's `SPELLING_ATTRIBUTES`. An affix is a stretch of the lower case, not a copy."""
    data, starts, ends = _encode_forms(words)
    lower_start, lower_end = starts[:, 1:2], ends[:, 1:2]
    characters = np.flatnonzero(data & 0xC0 != 0x80)  # a byte 10xxxxxx continues a character
    first, last = characters.searchsorted(lower_start), characters.searchsorted(lower_end)
    prefix_ends = characters[np.minimum(first + PREFIX_LENGTHS, last)]
    suffix_starts = characters[np.maximum(last - SUFFIX_LENGTHS, first)]
    starts = np.concatenate([starts, lower_start.repeat(len(PREFIX_LENGTHS), 1), suffix_starts], 1)
    ends = np.concatenate([ends, prefix_ends, lower_end.repeat(len(SUFFIX_LENGTHS), 1)], 1)
    return Spans(data, starts.ravel(), ends.ravel())
