"""The default features: attributes of a word and of its neighbours, alone and together.

A template lists (attribute, offset) parts. At each word it gives one feature, such as
``lower[-1],lower=in,oslo``. A feature's key is 32 bits a part, `value id << 6 | template number`,
so no string is built until someone asks for a name.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.spelling import SPELLING_ATTRIBUTES
from samesplit.baselines.text.spans import PADDING, Ids, Spans
from samesplit.jit import kernel
from samesplit.tasks.tagging.inputs import Offsets

ATTRIBUTES = (*SPELLING_ATTRIBUTES, "usual_tags")
# The value with id 0, which every attribute has beyond the ends of the sentence.
EDGE = "<EDGE>"

Template = tuple[tuple[str, int], ...]


def _at(attribute: str, *offsets: int) -> Template:
    return tuple((attribute, offset) for offset in offsets)


# Stored models refer to these by position, so a change here is a change of the file format.
TEMPLATES: tuple[Template, ...] = (
    *(_at(attribute, 0) for attribute in SPELLING_ATTRIBUTES),
    *(_at("lower", offset) for offset in (-2, -1, 1, 2)),
    *(_at("suffix3", offset) for offset in (-1, 1)),
    *(_at("usual_tags", offset) for offset in (-1, 1)),
    *(_at("lower", *offsets) for offsets in ((-1, 0), (0, 1), (-1, 1))),
    *(_at("kind", *offsets) for offsets in ((-2, -1), (-1, 0), (0, 1), (1, 2), (-1, 0, 1))),
    *(_at("suffix2", *offsets) for offsets in ((-1, 0), (0, 1))),
    *(_at("usual_tags", *offsets) for offsets in ((-1, 0), (0, 1), (1, 2))),
    (("usual_tags", 0), ("kind", 0)),
)
TEMPLATE_NAMES = tuple(
    ",".join(f"{attribute}[{offset:+}]" if offset else attribute for attribute, offset in template)
    for template in TEMPLATES
)

# The first templates read only the word's spelling, and the others its context too.
N_SPELLING = len(SPELLING_ATTRIBUTES)

_TEMPLATE_BITS = 6
_PARTS = np.array(
    [
        (number, ATTRIBUTES.index(attribute), offset)
        for number, template in enumerate(TEMPLATES[N_SPELLING:], N_SPELLING)
        for attribute, offset in template
    ]
)
_KEY_BOUNDS = 4 * np.cumsum(
    [0, *map(len, TEMPLATES[N_SPELLING:])]
)  # in bytes, within one word's keys


@kernel
def _fill_keys(
    attributes: Ids, offsets: Offsets, parts: NDArray[np.int64], keys: NDArray[np.uint32]
) -> None:
    at = np.uint64(0)
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        for word in range(start, stop):
            for part in range(len(parts)):
                neighbour, attribute = word + parts[part, 2], np.uint64(parts[part, 1])
                inside = start <= neighbour < stop
                value = attributes[np.uint64(neighbour), attribute] if inside else 0
                keys[at] = value << _TEMPLATE_BITS | parts[part, 0]
                at += np.uint64(1)


def spelling_keys(spellings: Ids) -> Spans:
    """A key for each spelling template at each word, as strings of bytes."""
    keys = np.append(spellings << _TEMPLATE_BITS | np.arange(N_SPELLING), [0] * (PADDING // 4))
    bounds = 4 * np.arange(spellings.size + 1)
    return Spans(keys.astype(np.uint32).view(np.uint8), bounds[:-1], bounds[1:])


def context_keys(attributes: Ids, offsets: Offsets) -> Spans:
    """A key for each of the other templates at each word of these sentences.

    `attributes[word, attribute]` is a value's id, or -1 for a value that training did not have.
    """
    n_words, n_templates = offsets[-1] - offsets[0], len(TEMPLATES) - N_SPELLING
    keys = np.empty(n_words * len(_PARTS) + PADDING // 4, dtype=np.uint32)
    _fill_keys(attributes, offsets, _PARTS, keys)
    bounds = np.empty(n_words * n_templates + 1, dtype=np.int64)
    bounds[0] = 0
    word_starts = np.arange(n_words)[:, None] * _KEY_BOUNDS[-1]
    np.add(word_starts, _KEY_BOUNDS[1:], out=bounds[1:].reshape(-1, n_templates))
    return Spans(keys.view(np.uint8), bounds[:-1], bounds[1:])


def read_key(key: bytes) -> tuple[int, Sequence[int]]:
    """A key's template number, and the ids of its values."""
    parts = np.frombuffer(key, dtype=np.uint32)
    return int(parts[0]) % 2**_TEMPLATE_BITS, (parts >> _TEMPLATE_BITS).tolist()
