"""Finds the tokens of many texts in one pass over their bytes."""

import functools
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.characters import ALONE, LETTER, MARK, SKIP, Rule, character_kinds
from samesplit.baselines.text.spans import Bytes, Offsets, Spans
from samesplit.jit import kernel

# The bytes in a character of UTF-8, by its first byte.
_WIDTHS = np.repeat(np.array([1, 2, 3, 4], np.uint8), [0xC0, 0x20, 0x10, 0x10])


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
    runs = np.empty(len(data), np.uint64)  # where a run of one kind starts, as `place * 8 + kind`
    bounds = np.empty(len(text_starts) + 1, np.int64)
    zero, one, three = np.uint64(0), np.uint64(1), np.uint64(3)
    bounds[0] = n = zero
    # A processor cannot guess where words end, so an `if` for that would cost more than all the
    # rest. Both loops write every candidate down, and keep it by moving on.
    for text in range(len(text_starts)):
        at, end = np.uint64(text_starts[text]), np.uint64(text_ends[text])
        n_runs = previous = zero
        while at < end:
            code, place = np.uint64(data[at]), at
            at += one
            if code < 0x80:
                kind = np.uint64(kinds[code])
            else:
                width = np.uint64(_WIDTHS[code])
                code &= np.uint64(0x7F) >> width
                while at < place + width:
                    code = code << np.uint64(6) | np.uint64(data[at] & 0x3F)
                    at += one
                kind = np.uint64(kinds[code])
                if kind == MARK:
                    kind = np.uint64(LETTER if previous == LETTER else SKIP)
            runs[n_runs] = place << three | kind
            n_runs += np.uint64(kind != previous)
            previous = kind + (kind >> np.uint64(2))  # ALONE + 1, which no next kind equals
        runs[n_runs] = end << three

        for run in range(n_runs):
            start, stop = runs[run] >> three, runs[run + one] >> three
            starts[n], ends[n] = start, stop
            long_enough = one_letter_words | (stop - start > _WIDTHS[data[start]])
            n += np.uint64((runs[run] & np.uint64(7) != SKIP) & long_enough)
        bounds[text + 1] = n
    return starts[:n], ends[:n], bounds
