"""Finds the tokens of many texts in one pass over their bytes."""

import functools
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.characters import ALONE, LETTER, MARK, Rule, character_kinds
from samesplit.baselines.text.spans import Bytes, Offsets, Spans
from samesplit.jit import kernel


class Scanner(NamedTuple):
    """Tokens under one of the rules of `character_kinds`, with or without one-letter words."""

    rule: Rule
    one_letter_words: bool = True

    def scan(self, texts: Spans) -> tuple[Spans, Offsets]:
        """The tokens, grouped by text."""
        starts, ends, bounds = _scan(*texts, character_kinds(self.rule), self.one_letter_words)
        return Spans(texts.data, starts, ends), bounds

    def find_all(self, text: str) -> list[str]:
        """The same tokens of one text, as Python strings."""
        return _as_pattern(self, text.isascii()).findall(text)


@functools.cache
def _as_pattern(scanner: Scanner, only_ascii: bool) -> re.Pattern[str]:
    kinds = character_kinds(scanner.rule)[: 128 if only_ascii else None]

    def any_of(wanted: int) -> str:
        edges = np.flatnonzero(np.diff(kinds & wanted > 0, prepend=False, append=False))
        ranges = (rf"\U{start:08x}-\U{stop - 1:08x}" for start, stop in edges.reshape(-1, 2))
        return f"[{''.join(ranges)}]"

    word = any_of(LETTER) + any_of(LETTER | MARK) + ("*" if scanner.one_letter_words else "+")
    return re.compile(f"{word}|{any_of(ALONE)}" if ALONE in kinds else word)


@kernel
def _scan(
    data: Bytes,
    text_starts: Offsets,
    text_ends: Offsets,
    kinds: NDArray[np.uint8],
    one_letter_words: bool,
) -> tuple[Offsets, Offsets, Offsets]:
    starts, ends = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    bounds = np.empty(len(text_starts) + 1, np.int64)
    one = np.uint64(1)
    bounds[0] = n = np.uint64(0)
    for text in range(len(text_starts)):
        at, end = np.uint64(text_starts[text]), np.uint64(text_ends[text])
        first = n_ended = n
        was_word = was_alone = False
        while at < end:
            code, width = np.uint64(data[at]), one
            if code >= 0x80:
                width = np.uint64(2 + (code >= 0xE0) + (code >= 0xF0))
                code &= np.uint64(0x7F) >> width
                for k in range(one, width):
                    code = code << np.uint64(6) | np.uint64(data[at + k] & 0x3F)
            kind = kinds[code]
            is_word, is_alone = (kind == LETTER) | ((kind == MARK) & was_word), kind == ALONE
            # Every place is written down, and kept by moving on. A processor cannot guess where
            # words end, so an `if` here would cost more than all the rest.
            starts[n] = ends[n_ended] = at
            n += np.uint64(is_alone | (is_word > was_word))
            n_ended += np.uint64(was_alone | (was_word > is_word))
            was_word, was_alone = is_word, is_alone
            at += width
        ends[n_ended] = end
        if not one_letter_words:
            found, n = n, first
            for i in range(first, found):
                start, stop = starts[i], ends[i]
                lead = data[np.uint64(start)]
                starts[n], ends[n] = start, stop
                n += np.uint64(stop - start > 1 + (lead >= 0x80) + (lead >= 0xE0) + (lead >= 0xF0))
        bounds[text + 1] = n
    return starts[:n], ends[:n], bounds
