"""Finds the tokens of many texts in one pass over their bytes."""

import functools
import re
import string
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.characters import ALONE, LETTER, MARK, SKIP, Rule, character_kinds
from samesplit.baselines.text.spans import PADDING, Bytes, Offsets, Spans, read_eight
from samesplit.jit import kernel

# The bytes in a character of UTF-8, by its first byte.
_WIDTHS = np.repeat(np.array([1, 2, 3, 4], np.uint8), [0xC0, 0x20, 0x10, 0x10])
_HIGH_BITS = np.uint64(0x8080808080808080)  # ASCII bytes lack theirs
_ORDINARY = (string.ascii_letters + string.digits + " ").encode()
_RARE = re.compile("[\U00010000-\U0010ffff]")
_FEW = 32
_INSIDE = 8  # the label of the further bytes of a character that is ALONE


class Scanner(NamedTuple):
    """Tokens under one of the rules of `character_kinds`, with or without one-letter words."""

    rule: Rule
    one_letter_words: bool = True

    def scan(self, texts: Spans) -> tuple[Spans, Offsets]:
        """The tokens, grouped by text, of texts just as `encode` gave them."""
        starts, ends, bounds = _scan(*texts, character_kinds(self.rule), self.one_letter_words)
        return Spans(texts.data, starts, ends), bounds

    def find_all(self, text: str) -> list[str]:
        """The same tokens of one text, as Python strings."""
        raw = text.encode("utf-8", "surrogatepass")
        if self.one_letter_words and len(raw) < 1.5 * len(text):
            # In mostly ASCII text, putting spaces round a few marks is quicker than any pattern.
            unusual = set(raw.translate(None, _ORDINARY).decode("utf-8", "surrogatepass"))
            kinds = character_kinds(self.rule).data
            changed = [(c, kind) for c in unusual if (kind := kinds[ord(c)]) != LETTER]
            if len(changed) < _FEW and all(kind != MARK for _, kind in changed):
                for character, kind in changed:
                    text = text.replace(character, f" {character} " if kind == ALONE else " ")
                return text.split()
        n_codes = 128 if text.isascii() else None if _RARE.search(text) else 0x10000
        return _as_pattern(self, n_codes).findall(text)


@functools.cache
def _as_pattern(scanner: Scanner, n_codes: int | None) -> re.Pattern[str]:
    """For texts of the first `n_codes` code points. Beyond 0x10000, `re` tries range by range."""
    kinds = character_kinds(scanner.rule)[:n_codes]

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
    """Cut each text into runs of one kind, and keep those that are tokens.

    A processor cannot guess where words end, so an `if` for that would cost more than all the rest.
    Both loops write every candidate down, and keep it by moving on.
    """
    labels = _label_bytes(data, text_starts, text_ends, kinds)
    starts_run = np.empty(len(data), np.bool_)
    for at in range(len(data) - 1):
        label = labels[at + 1]
        starts_run[at + 1] = (label == ALONE) | ((label != labels[at]) & (label != _INSIDE))

    starts, ends = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    runs, bounds = np.empty(len(data), np.uint64), np.empty(len(text_starts) + 1, np.int64)
    bounds[0] = n = np.uint64(0)
    for text in range(len(text_starts)):
        n_runs, starts_run[text_starts[text]] = np.uint64(0), True
        for place in range(np.uint64(text_starts[text]), np.uint64(text_ends[text])):
            runs[n_runs] = place
            n_runs += np.uint64(starts_run[place])
        runs[n_runs] = text_ends[text]
        for run in range(n_runs):
            start, end = runs[run], runs[run + np.uint64(1)]
            starts[n], ends[n] = start, end
            long_enough = one_letter_words | (end - start > _WIDTHS[data[start]])
            n += np.uint64((labels[start] != SKIP) & long_enough)
        bounds[text + 1] = n
    return starts[:n], ends[:n], bounds


@kernel
def _label_bytes(
    data: Bytes, text_starts: Offsets, text_ends: Offsets, kinds: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """The kind of each byte's character, with each MARK settled as LETTER or SKIP."""
    labels = np.empty(len(data), np.uint8)
    for at in range(len(data)):
        labels[at] = kinds[data[at]]  # right for ASCII
    at = text = 0
    while at < len(data) - PADDING:
        if data[at] < 0x80:
            at += 1 if read_eight(data, at, at + 8) & _HIGH_BITS else 8
            continue
        width = int(np.int64(_WIDTHS[data[at]]))
        code = data[at] & (0x7F >> width)
        for further in range(at + 1, at + width):
            code = code << 6 | data[further] & 0x3F
        while text_ends[text] <= at:
            text += 1
        kind = kinds[code]
        if kind == MARK:
            kind = LETTER if at > text_starts[text] and labels[at - 1] == LETTER else SKIP
        for further in range(at + 1, at + width):
            labels[further] = _INSIDE if kind == ALONE else kind
        labels[at] = kind
        at += width
    return labels
