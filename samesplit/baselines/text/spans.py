"""Many strings as stretches of one UTF-8 buffer, and the n-grams of such strings.

UTF-8 sorts byte by byte as Python's strings sort, and most words fit in one 64-bit integer.
Where strings are grouped, `bounds` says how: group `g` is strings `bounds[g]` to `bounds[g + 1]`.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.jit import kernel
from samesplit.tasks.inputs import offsets_of

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]
Ids = NDArray[np.int32]

# Every buffer ends with this many spare bytes, so that `read_eight` never reads past it.
PADDING = 8
SPACE = ord(" ")
_UTF8 = ("utf-8", "surrogatepass")


class Spans(NamedTuple):
    """String `i` is `data[starts[i] : ends[i]]`. Strings may overlap."""

    data: Bytes
    starts: Offsets
    ends: Offsets

    def take(self, which: Any) -> "Spans":
        return Spans(self.data, self.starts[which], self.ends[which])


def encode(strings: Iterable[str], lower: Callable[[str], str] | None = None) -> Spans:
    """The strings, end to end in a new buffer.

    `lower` is applied to each. It must treat ASCII as `str.lower` does, since ASCII strings skip
    it and are lowered all at once.
    """
    # An ASCII string is its own UTF-8. The others become strings with one character for each byte.
    convert = lower or str
    parts = [
        string if string.isascii() else convert(string).encode(*_UTF8).decode("latin-1")
        for string in strings
    ]
    offsets = offsets_of(parts)
    parts.append(" " * PADDING)
    data = np.frombuffer(bytearray("".join(parts), "latin-1"), np.uint8)
    if lower:
        _lower_ascii(data)
    return Spans(data, offsets[:-1], offsets[1:])


def decode(spans: Spans) -> list[str]:
    """The strings themselves."""
    data, starts, ends = pack(spans)
    raw = data.tobytes()
    pairs = zip(starts.tolist(), ends.tolist(), strict=True)
    return [raw[start:end].decode(*_UTF8) for start, end in pairs]


def pack(spans: Spans, spaced: bool = False) -> Spans:
    """A copy in a buffer that holds nothing else, if `spaced` with a space around each string."""
    return Spans(*_pack(*spans, int(spaced)))


def ngrams(units: Spans, bounds: Offsets, low: int, high: int) -> tuple[Spans, Offsets]:
    """Every run of `low` to `high` neighbouring units of a group, grouped in the same way."""
    starts, ends, bounds = ngram_places(units.starts, units.ends, bounds, low, high, False)
    return Spans(units.data, starts, ends), bounds


def character_ngrams(
    strings: Spans, low: int, high: int, keep_short: bool = False
) -> tuple[Spans, Offsets]:
    """Every run of `low` to `high` characters, grouped by string.

    With `keep_short`, a string of fewer than `low` characters is its own n-gram.
    """
    starts, ends, bounds = ngram_places(*_characters(*strings), low, high, keep_short)
    return Spans(strings.data, starts, ends), bounds


@kernel
def read_eight(data: Bytes, start: int, end: int) -> np.uint64:
    """Up to eight bytes of `data[start:end]` as one integer, the first byte lowest."""
    value = np.uint64(0)
    for k in range(8):  # compiles to one load
        value |= np.uint64(data[np.uint64(start) + np.uint64(k)]) << np.uint64(8 * k)
    # In two steps, because a shift by all 64 bits is undefined.
    half = np.uint64(4 * min(end - start, 8))
    return value & ~(~np.uint64(0) << half << half)


@kernel
def copy_string(data: Bytes, start: int, end: int, target: Bytes, at: int) -> None:
    """Copy `data[start:end]` to `target[at:]` in steps of eight bytes, so up to seven more too."""
    while start < end:
        value = read_eight(data, start, start + 8)
        for k in range(8):  # compiles to one store
            target[np.uint64(at) + np.uint64(k)] = value >> np.uint64(8 * k)
        start, at = start + 8, at + 8


@kernel
def _lower_ascii(data: Bytes) -> None:
    for at in range(len(data)):  # the compiler does many bytes a step, which `bytes.lower` does not
        data[at] += 32 * (np.uint8(data[at] - 65) < 26)


@kernel
def _pack(data: Bytes, starts: Offsets, ends: Offsets, gap: int) -> tuple[Bytes, Offsets, Offsets]:
    new_starts, new_ends = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    size = gap
    for i in range(len(starts)):
        new_starts[i] = size
        new_ends[i] = size + ends[i] - starts[i]
        size = new_ends[i] + gap
    packed = np.empty(size + PADDING, np.uint8)
    packed[0] = SPACE
    for i in range(len(starts)):
        copy_string(data, starts[i], ends[i], packed, new_starts[i])
        packed[np.uint64(new_ends[i])] = SPACE  # the next string overwrites it if there is no gap
    for at in range(size, len(packed)):
        packed[at] = SPACE
    return packed, new_starts, new_ends


@kernel
def _characters(data: Bytes, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets, Offsets]:
    size = 1
    for i in range(len(starts)):
        size += ends[i] - starts[i]
    char_starts, char_ends = np.empty(size, np.int64), np.empty(size, np.int64)
    bounds = np.empty(len(starts) + 1, np.int64)
    bounds[0] = n = 0
    for i in range(len(starts)):
        for at in range(starts[i], ends[i]):
            char_starts[n] = at
            n += (data[at] & 0xC0) != 0x80  # a byte 10xxxxxx continues a character
            char_ends[n - 1] = at + 1
        bounds[i + 1] = n
    return char_starts, char_ends, bounds


@kernel
def ngram_places(
    starts: Offsets, ends: Offsets, bounds: Offsets, low: int, high: int, keep_short: bool
) -> tuple[Offsets, Offsets, Offsets]:
    """The starts, ends and bounds of the n-grams of units that have these starts and ends."""
    new_bounds = np.empty(len(bounds), np.int64)
    new_bounds[0] = size = 0
    for group in range(len(bounds) - 1):
        length = bounds[group + 1] - bounds[group]
        for n in range(min(low, length) if keep_short else low, min(high, length) + 1):
            size += length - n + 1
        new_bounds[group + 1] = size
    new_starts, new_ends = np.empty(size, np.int64), np.empty(size, np.int64)
    at = np.uint64(0)
    for group in range(len(bounds) - 1):
        length = bounds[group + 1] - bounds[group]
        for n in range(min(low, length) if keep_short else low, min(high, length) + 1):
            first, last = np.uint64(bounds[group]), np.uint64(bounds[group] + n - 1)
            for k in range(np.uint64(length - n + 1)):
                new_starts[at + k] = starts[first + k]
                new_ends[at + k] = ends[last + k]
            at += np.uint64(length - n + 1)
    return new_starts, new_ends, new_bounds
