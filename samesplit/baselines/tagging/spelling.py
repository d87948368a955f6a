"""What can be told from a word's letters alone, in any script."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.lines import encode_lines
from samesplit.baselines.text.spans import Bytes, Offsets, Spans
from samesplit.jit import kernel

LONGEST_PREFIX, LONGEST_SUFFIX = 6, 5
ATTRIBUTES = (
    "word",
    "lower",
    "shape",
    "kind",
    *(f"prefix{n}" for n in range(1, LONGEST_PREFIX + 1)),
    *(f"suffix{n}" for n in range(1, LONGEST_SUFFIX + 1)),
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


# One spelling for composed and decomposed, wide and narrow characters.
normal_form = functools.partial(unicodedata.normalize, "NFKC")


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


def distinct_words(words: Iterable[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The different words, and each word's place among them. Spelling is worked out once each."""
    places: dict[str, int] = defaultdict(count().__next__)
    found = np.fromiter(map(places.__getitem__, words), np.intp)
    return list(places), found


def forms_in_lines(words: Sequence[str]) -> tuple[str, str, list[tuple[str, str]]]:
    """`forms_of` for many words: a line for each, a line for each lower case, and the others."""
    lines = "\n".join([*words, ""])
    if lines.count("\n") > len(words):
        return forms_in_lines([word.replace("\n", " ") for word in words])
    normal, lower, long_shapes = _long_forms(lines)
    return normal, lower, list(map(_shortened, long_shapes.split("\n")[:-1]))


def spell(words: Sequence[str]) -> Spans:
    """Each word's `ATTRIBUTES`. An affix is a stretch of the lower case, not a copy."""
    normal, lower, shapes = forms_in_lines(words)
    lines = encode_lines(normal + lower + "\n".join([*chain.from_iterable(shapes), ""]))
    return Spans(lines.data, *_find_attributes(*lines))


@kernel
def _find_attributes(
    data: Bytes, line_starts: Offsets, line_ends: Offsets
) -> tuple[Offsets, Offsets]:
    n_words = len(line_starts) // 4
    starts = np.empty((n_words, 4 + LONGEST_PREFIX + LONGEST_SUFFIX), np.int64)
    ends = np.empty_like(starts)
    for word in range(n_words):
        shape = 2 * n_words + 2 * word
        for form, line in enumerate((word, n_words + word, shape, shape + 1)):
            starts[word, form], ends[word, form] = line_starts[line], line_ends[line]
        first, last = starts[word, 1], ends[word, 1]
        # In UTF-8, a byte 10xxxxxx continues a character.
        end = first
        for prefix in range(4, 4 + LONGEST_PREFIX):
            end = min(end + 1, last)
            while data[end] & 0xC0 == 0x80:
                end += 1
            starts[word, prefix], ends[word, prefix] = first, end
        start = last
        for suffix in range(4 + LONGEST_PREFIX, starts.shape[1]):
            start = max(start - 1, first)
            while data[start] & 0xC0 == 0x80:
                start -= 1
            starts[word, suffix], ends[word, suffix] = start, last
    return starts.reshape(-1), ends.reshape(-1)
