"""The tags that each word usually has in the training data, such as ``NOUN|VERB``.

They say much about a word's neighbours, and that a word is new. A training word must not see its
own tag among them, or the model would trust them blindly. So the training data is cut into blocks,
and each block's words are described from the other blocks.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.baselines.text.spans import Ids, encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.tasks.counts import tally
from samesplit.tasks.tagging.codec import TagCodec

UNSEEN = "unseen"
N_BLOCKS = 4
USUAL_SHARE = 0.1

Integers = NDArray[np.integer[Any]]


def coarse_tags(codec: TagCodec) -> tuple[list[str], Integers]:
    """The tags that are counted, which for chunk tags are the types, and each state's place."""
    types = [state[2:] or state for state in codec.states_] if codec.scheme_ else codec.states_
    places = {name: place for place, name in enumerate(sorted(set(types)))}
    return list(places), np.array([places[name] for name in types])


def usual_tags(counts: sparse.csr_array, names: Sequence[str], values: StringTable) -> Ids:
    """For each row of tag counts, its usual tags as one string, by its id in `values`."""
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    usual = counts.copy()
    usual.data = (counts.data > USUAL_SHARE * counts.sum(axis=1)[rows]).astype(np.float64)
    usual.eliminate_zeros()
    usual.sort_indices()
    # Different sets of tags have different sums of random numbers, so each is named only once.
    sums = usual @ np.random.default_rng(0).random(len(names))
    _, examples, set_of_row = np.unique(sums, return_index=True, return_inverse=True)
    sets = usual[examples]
    strings = (
        "|".join(names[tag] for tag in sets.indices[start:stop]) or UNSEEN
        for start, stop in pairwise(sets.indptr)
    )
    return values.look_up(encode(strings), add=True)[set_of_row]


def usual_tags_elsewhere(
    words: Integers, tags: Integers, names: Sequence[str], values: StringTable
) -> Ids:
    """`usual_tags` for each training word, counted in the blocks that it is not in.

    Blocks are runs of the data, so a name that only one document has counts as unseen in it.
    """
    n_values = len(values)
    blocks = np.arange(len(words)) * N_BLOCKS // len(words)
    pairs, pair_of_word = np.unique(blocks * n_values + words, return_inverse=True)
    everywhere = tally(words, tags, (n_values, len(names)))[pairs % n_values]
    in_own_block = tally(pair_of_word, tags, everywhere.shape)
    return usual_tags(everywhere - in_own_block, names, values)[pair_of_word]
