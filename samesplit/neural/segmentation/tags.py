"""BIES tags: a unit begins a word, is inside one, ends one, or is a single word by itself."""

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.stream import Flags
from samesplit.jit import kernel

BEGIN, INSIDE, END, SINGLE = range(4)
Tags = NDArray[np.int64]


def tags_of(cuts: Flags) -> Tags:
    """The tag of each unit, from a flag before each and one after the last."""
    before, after = cuts[:-1], cuts[1:]
    return np.where(before, np.where(after, SINGLE, BEGIN), np.where(after, END, INSIDE))


@kernel
def word_starts(tags: Tags, starts_text: Flags, repair: bool) -> Flags:
    """Whether a word starts at each unit, which for ICU is at every B and S.

    Tags can contradict each other, as in "B B" or "E I". With `repair`, a tag that suits its
    place in the word has the say on the gap after it, and only otherwise does the next tag.
    """
    starts = starts_text.copy()
    for i in range(1, len(tags)):
        tag = tags[i - 1]
        suits = tag in (BEGIN, SINGLE) if starts[i - 1] else tag == END
        if repair and suits:
            starts[i] |= tag != BEGIN
        else:
            starts[i] |= tags[i] in (BEGIN, SINGLE)
    return starts
