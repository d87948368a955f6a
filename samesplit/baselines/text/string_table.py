"""A hash table that numbers distinct strings 0, 1, 2... in the order that it meets them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.buffers import with_room
from samesplit.baselines.text.prefetch import prefetch
from samesplit.baselines.text.spans import (
    PADDING,
    Bytes,
    Ids,
    Offsets,
    Spans,
    copy_string,
    decode,
    encode,
    pack,
    read_eight,
)
from samesplit.baselines.text.string_order import sorted_order
from samesplit.jit import kernel
from samesplit.storable import check_state

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / golden ratio: its multiples spread evenly
_BATCH, _AHEAD = 4096, 32
_HALF = np.uint64(32)


class StringTable:
    """Distinct strings and their ids. Any number of threads may look up, while none adds.

    Examples
    --------
    >>> table = StringTable()
    >>> table.look_up(encode(["tea", "milk", "tea"]), add=True).tolist()
    [0, 1, 0]
    >>> table.look_up(encode(["milk", "sugar"])).tolist()
    [1, -1]
    """

    def __init__(self, distinct: Spans | None = None) -> None:
        self._data, _, ends = encode([]) if distinct is None else pack(distinct)
        self._offsets = np.append(0, ends)
        self._size = len(ends)
        self.drop_slots()

    @classmethod
    def from_terms(cls, terms: Sequence[str]) -> Self:
        return cls(encode(terms))

    def __len__(self) -> int:
        return self._size

    @property
    def spans(self) -> Spans:
        """The strings, by id."""
        return Spans(self._data, self._offsets[: self._size], self._offsets[1 : self._size + 1])

    @property
    def data(self) -> Bytes:
        """The strings' bytes, end to end."""
        return self._data[: self._offsets[self._size]]

    def look_up(self, strings: Spans, add: bool = False) -> Ids:
        """Each string's id. A new string gets the next id with `add`, and -1 without."""
        ids = np.empty(len(strings.starts), np.int32)
        if not len(self._slots):
            self._build_slots(2 * self._size)
        done = 0
        while True:
            done, self._size = _look_up(
                *strings, done, add, ids, self._slots, self._data, self._offsets, self._size
            )
            if done == len(ids):
                return ids
            self._make_room(int(strings.ends[done] - strings.starts[done]))

    def _make_room(self, n_bytes: int) -> None:
        used, n_slots = int(self._offsets[self._size]), len(self._slots) // 2
        self._data = with_room(self._data, used, used + n_bytes + PADDING, 1 << 16)
        self._offsets = with_room(self._offsets, self._size + 1, self._size + 2, 1 << 13)
        if 3 * self._size + 3 > 2 * n_slots:
            self.drop_slots()
            self._build_slots(max(2 * n_slots, min(8 * n_slots, 1 << 16), 1 << 13))

    def _build_slots(self, at_least: int) -> None:
        slots = np.zeros(2 << max(at_least - 1, 1).bit_length(), np.uint64)
        ids = np.empty(self._size, np.int32)
        # Adding the strings to an empty table writes each one over itself.
        _, size = _look_up(*self.spans, 0, True, ids, slots, self._data, self._offsets, 0)
        check_state(size == self._size, "vocabulary: a term is repeated")
        self._slots = slots

    def drop_slots(self) -> None:
        """Free the memory that only look-ups need. The next one builds the slots again."""
        self._slots = np.empty(0, np.uint64)

    def absorb(self, other: Self) -> Ids:
        """Add the other table's strings, and return their ids here."""
        return self.look_up(other.spans, add=True)

    def sort(self, ids: NDArray[np.intp]) -> NDArray[np.intp]:
        """These ids, in the alphabetical order of their strings."""
        return ids[sorted_order(self.spans.take(ids))]

    def select(self, ids: NDArray[np.intp]) -> Self:
        """A table of only these strings, numbered in this order."""
        return type(self)(self.spans.take(ids))

    def names(self, ids: Any = slice(None)) -> list[str]:
        return decode(self.spans.take(ids))

    def export(self) -> dict[str, Any]:
        """Plain data for `restore`."""
        lengths = np.diff(self._offsets[: self._size + 1])
        return {
            "bytes": self.data,
            "lengths": lengths.astype(np.min_scalar_type(lengths.max(initial=0))),
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        data, lengths = np.asarray(state["bytes"]), np.asarray(state["lengths"])
        check_state(data.dtype == np.uint8 and data.ndim == 1, "vocabulary text")
        check_state(
            lengths.dtype.kind == "u"
            and lengths.ndim == 1
            and lengths.max(initial=0) <= len(data)
            and lengths.sum() == len(data),
            "term lengths",
        )
        table = cls()
        table._data = np.concatenate([data, np.zeros(PADDING, np.uint8)])
        table._offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))
        table._size = len(lengths)
        table._build_slots(2 * len(table))  # refuses repeated strings
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, (self.export(),)


@kernel
def _mix(value: np.uint64) -> np.uint64:
    value *= _GOLDEN
    return (value ^ (value >> _HALF)) * _GOLDEN


@kernel
def _look_up(
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    first: int,
    add: bool,
    ids: Ids,
    slots: NDArray[np.uint64],
    stored: Bytes,
    offsets: Offsets,
    size: int,
) -> tuple[int, int]:
    """Fill `ids[first:]` until the table is full. Return how far it got, and the table's size.

    Open addressing with linear probing, in slots that are at most two thirds full. A slot is two
    items: its string's first eight bytes, then `length << 32 | id + 1`. So a short string is
    recognised from its slot alone. An empty slot holds zeros.
    """
    one, mask = np.uint64(1), np.uint64(len(slots) - 2)
    heads, homes = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.uint64)
    for batch in range(first, len(starts), _BATCH):
        base, n = np.uint64(batch), min(_BATCH, len(starts) - batch)
        for k in range(n):
            at, end = starts[base + np.uint64(k)], ends[base + np.uint64(k)]
            heads[k] = read_eight(data, at, end)
            digest = _mix(heads[k] + np.uint64(end - at))
            while end - at > 8:
                at += 8
                digest = _mix(digest ^ read_eight(data, at, end))
            homes[k] = (digest >> _HALF) & mask

        for k in range(n):
            # A large table is mostly outside the cache, and waiting for it is the main cost.
            prefetch(slots, homes[np.uint64(min(k + _AHEAD, n - 1))])
            i, slot, head = base + np.uint64(k), homes[k], heads[k]
            length = np.uint64(ends[i] - starts[i])
            while slots[slot + one]:
                tag = slots[slot + one]
                if not (slots[slot] ^ head) | (tag >> _HALF ^ length):
                    at, difference = 8, np.uint64(0)
                    while at < np.int64(length) and not difference:
                        after = np.uint32(tag)
                        other = read_eight(stored, offsets[after - one] + at, offsets[after])
                        difference = other ^ read_eight(data, starts[i] + at, ends[i])
                        at += 8
                    if not difference:
                        break
                slot = (slot + one + one) & mask

            tag = slots[slot + one]
            if add and not tag:
                used = offsets[size]
                no_slot = 3 * size + 3 > len(slots) or size + 1 >= len(offsets)
                if no_slot or used + np.int64(length) + PADDING > len(stored):
                    return batch + k, size
                copy_string(data, starts[i], ends[i], stored, used)
                size += 1
                offsets[size] = used + np.int64(length)
                tag = length << _HALF | np.uint64(size)
                slots[slot], slots[slot + one] = head, tag
            ids[i] = np.int32(tag) - 1
    return len(starts), size
