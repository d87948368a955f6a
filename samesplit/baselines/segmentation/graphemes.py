"""Extended grapheme clusters: what a reader takes for one character (Unicode Standard Annex 29).

The annex's rules become a state machine. A state is the class of the last code point, except
where a rule looks further back.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.characters import CharacterClasses, Classes, Codes
from samesplit.jit import kernel

CR, LF, CONTROL, ZWJ, NON_JOINER, LINKER, LINKING_LETTER, EXTEND, SPACING_MARK = range(1, 10)
PREPEND, FLAG_HALF, PICTURE, CONSONANT, L, V, T, LV, LVT, OTHER = range(10, 20)
PICTURE_AND_ZWJ = 20  # a state only
N_STATES = 21

CLUSTER_CLASSES = CharacterClasses(
    {
        CR: r"\r",
        LF: r"\n",
        CONTROL: r"\p{GCB=Control}",
        ZWJ: r"\u200d",
        NON_JOINER: r"\u200c",
        LINKER: r"(?=\p{GCB=Extend})\p{InCB=Linker}",
        LINKING_LETTER: r"\p{InCB=Linker}",
        EXTEND: r"\p{GCB=Extend}",
        SPACING_MARK: r"\p{GCB=SpacingMark}",
        PREPEND: r"\p{GCB=Prepend}",
        FLAG_HALF: r"\p{GCB=Regional_Indicator}",
        PICTURE: r"\p{Extended_Pictographic}",
        CONSONANT: r"\p{InCB=Consonant}",
        L: r"\p{GCB=L}",
        V: r"\p{GCB=V}",
        T: r"\p{GCB=T}",
        LV: r"\p{GCB=LV}",
        LVT: r"\p{GCB=LVT}",
        OTHER: ".",
    }
)

# Hangul syllables, flags and joined emoji: the classes that carry a state's cluster on.
_CONTINUED_BY = {
    L: (L, V, LV, LVT),
    V: (V, T),
    LV: (V, T),
    T: (T,),
    LVT: (T,),
    FLAG_HALF: (FLAG_HALF,),
    PICTURE_AND_ZWJ: (PICTURE,),
}


def _joins(state: int, following: int, conjuncts: bool) -> bool:
    if state in (CR, LF, CONTROL) or following in (CR, LF, CONTROL):
        return (state, following) == (CR, LF)
    if following in (EXTEND, ZWJ, NON_JOINER, LINKER, SPACING_MARK) or state == PREPEND:
        return True
    if state in (LINKER, LINKING_LETTER):
        return conjuncts and following == CONSONANT
    return following in _CONTINUED_BY.get(state, ())


def _next_state(state: int, following: int) -> int:
    if state == PICTURE and following in (EXTEND, NON_JOINER, LINKER):
        return PICTURE
    if state == PICTURE and following == ZWJ:
        return PICTURE_AND_ZWJ
    if state in (LINKER, LINKING_LETTER) and following in (EXTEND, ZWJ):
        return LINKER
    if state == following == FLAG_HALF:
        return OTHER  # the flag is complete
    return following


@functools.cache
def machine(conjuncts: bool) -> Classes:
    """By state and following class: the next state, and whether a cluster starts there."""
    states = range(N_STATES)
    steps = [[(_next_state(s, c), not _joins(s, c, conjuncts)) for c in states] for s in states]
    return np.array(steps, dtype=np.uint8)


@kernel
def run_machine(steps: Classes, classes: Classes, edges: NDArray[np.intp]) -> NDArray[np.bool_]:
    starts = np.empty(len(classes), np.bool_)
    for text in range(len(edges) - 1):
        state = np.uint8(CONTROL)  # nothing joins a control character, nor the text before
        for i in range(np.uint64(edges[text]), np.uint64(edges[text + 1])):
            state, starts[i] = steps[state, classes[i], 0], steps[state, classes[i], 1]
    return starts


def cluster_starts(
    codes: Codes, edges: NDArray[np.intp], conjuncts: bool = True
) -> NDArray[np.bool_]:
    """Whether a cluster starts at each code point of the texts `codes[edges[i]:edges[i + 1]]`.

    `conjuncts=False` leaves out the rule that joins stacked consonants, whose reach changes from
    one Unicode version to the next.
    """
    CLUSTER_CLASSES.meet(codes)
    return run_machine(machine(conjuncts), CLUSTER_CLASSES.table[codes], edges)
