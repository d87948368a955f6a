"""Features as keys of a few bytes, so that no string is built until someone asks for a name.

A key has 32 bits for each part of its template: `value id << 6 | template number`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.templates import (
    ATTRIBUTES,
    CONTEXT_ATTRIBUTES,
    EDGE_ID,
    N_OF_ONE_WORD,
    TEMPLATES,
)
from samesplit.baselines.text.spans import PADDING, Bytes, Ids, Spans
from samesplit.baselines.text.string_table import StringTable
from samesplit.jit import kernel
from samesplit.storable import check_state
from samesplit.tasks.tagging.inputs import Offsets

_TEMPLATE_BITS = 6
_TEMPLATE_MASK = 2**_TEMPLATE_BITS - 1
# The number of a feature that the user wrote. Its one value is its name.
USERS = _TEMPLATE_MASK

# A row for each part of each template. The offset is that of the word whose attribute it reads.
_NUMBER, _COLUMN, _OFFSET, _IS_FIRST = range(4)
_ONE_WORD_PARTS = np.array(
    [
        (number, ATTRIBUTES.index(attribute), 0, True)
        for number, [(attribute, _)] in enumerate(TEMPLATES[:N_OF_ONE_WORD])
    ]
)
_CONTEXT_PARTS = np.array(
    [
        (number, CONTEXT_ATTRIBUTES.index(attribute), offset, part == 0)
        for number, template in enumerate(TEMPLATES[N_OF_ONE_WORD:], N_OF_ONE_WORD)
        for part, (attribute, offset) in enumerate(template)
    ]
)
_USER_PARTS = np.array([(USERS, 0, 0, True)])


@kernel
def _keys(attributes: Ids, offsets: Offsets, parts: NDArray[np.int64]) -> tuple[Bytes, Offsets]:
    """A key for each word and template, end to end, and where each starts and the last one ends.

    `attributes[word, column]` is a value's id, or -1 for a value that training did not have.
    """
    size = (offsets[-1] - offsets[0]) * len(parts)
    keys, bounds = np.empty(size + PADDING // 4, np.uint32), np.empty(size + 1, np.int64)
    bounds[0] = at = n_keys = np.uint64(0)
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        for word in range(start, stop):
            for part in range(len(parts)):
                other, column = word + parts[part, _OFFSET], np.uint64(parts[part, _COLUMN])
                value = attributes[np.uint64(other), column] if start <= other < stop else EDGE_ID
                keys[at] = value << _TEMPLATE_BITS | parts[part, _NUMBER]
                at, n_keys = at + np.uint64(1), n_keys + np.uint64(parts[part, _IS_FIRST])
                bounds[n_keys] = np.uint64(4) * at
    return keys.view(np.uint8), bounds[: n_keys + np.uint64(1)]


def _as_spans(data: Bytes, bounds: Offsets) -> Spans:
    return Spans(data, bounds[:-1], bounds[1:])


def one_word_keys(spellings: Ids) -> Spans:
    """For each spelling, the keys that it gives to its own word and to that word's neighbours."""
    return _as_spans(*_keys(spellings, np.array([0, len(spellings)]), _ONE_WORD_PARTS))


def context_keys(attributes: Ids, offsets: Offsets) -> Spans:
    """The keys of the other templates, at each word of these sentences."""
    return _as_spans(*_keys(attributes, offsets, _CONTEXT_PARTS))


def user_keys(names: Ids) -> Spans:
    return _as_spans(*_keys(names.reshape(-1, 1), np.array([0, len(names)]), _USER_PARTS))


def read_key(table: StringTable, feature: int) -> tuple[int, Sequence[int]]:
    """A feature's template number, and the ids of its values."""
    data, starts, ends = table.spans
    parts = data[starts[feature] : ends[feature]].view(np.uint32)
    return int(parts[0]) & _TEMPLATE_MASK, (parts >> _TEMPLATE_BITS).tolist()


def values_in(table: StringTable) -> NDArray[np.integer]:
    """The value ids in all of these keys."""
    return table.data.view(np.uint32) >> _TEMPLATE_BITS


def with_new_values(table: StringTable, new_ids: Ids) -> StringTable:
    """The same keys, with each value id `i` replaced by `new_ids[i]`."""
    numbers = table.data.view(np.uint32) & _TEMPLATE_MASK
    parts = new_ids.astype(np.uint32)[values_in(table)] << _TEMPLATE_BITS | numbers
    data = np.append(parts.view(np.uint8), np.zeros(PADDING, np.uint8))
    return StringTable(table.spans._replace(data=data))


def check_keys(table: StringTable, n_values: int) -> None:
    """Refuse a loaded table in which a key, after the first and empty one, cannot be read."""
    _, starts, ends = table.spans
    check_state(len(table) and ends[0] == 0 and not (ends & 3).any(), "features")
    n_parts = np.zeros(USERS + 1, dtype=np.int64)
    n_parts[: len(TEMPLATES)], n_parts[USERS] = list(map(len, TEMPLATES)), 1
    numbers = table.data.view(np.uint32)[starts[1:] >> 2] & _TEMPLATE_MASK
    check_state(np.array_equal(4 * n_parts[numbers], (ends - starts)[1:]), "features")
    check_state(values_in(table).max(initial=0) < n_values, "features")
