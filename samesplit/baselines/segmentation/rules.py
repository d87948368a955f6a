"""What kinds of character say about a gap, before any model is asked.

Gold rarely shows every kind: it may have no spaces, brackets or Latin words at all. So each pair of
kinds has a customary rule, such as "cut between a letter and a bracket", which holds unless the
gold contradicts it. Where it does, the model learns that pair from the gold.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.characters import CharacterClasses, Classes
from samesplit.jit import kernel
from samesplit.storable import check_state

# The verdict on a gap. An OPEN gap is for the model to decide.
JOIN, CUT, OPEN = 0, 1, 2

SPACE, CONTROL, DIGIT, POINT, DECIMAL_POINT, BRACKET, PUNCTUATION, SYMBOL = range(1, 9)
HAN, HIRAGANA, KATAKANA, UNSPACED, LETTER = range(9, 14)
KIND_NAMES = (
    *("edge", "space", "control", "digit", "point", "decimal point", "bracket", "punctuation"),
    *("symbol", "Han", "hiragana", "katakana", "unspaced letter", "letter"),
)
N_KINDS = len(KIND_NAMES)

# A rule goes once the gold contradicts it in more than this share of its cases.
TOLERANCE = 0.05

KINDS = CharacterClasses(
    {
        SPACE: r"\p{Zs}",
        CONTROL: r"[\p{Z}\p{GCB=Control}\r\n]",
        DIGIT: r"\p{Nd}",
        POINT: r"[.,]",
        BRACKET: r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"]",
        PUNCTUATION: r"\p{P}",
        HAN: r"\p{Han}",
        HIRAGANA: r"\p{Hiragana}",
        KATAKANA: r"[\p{Katakana}\u30fc\uff70]",
        UNSPACED: r"[\p{Line_Break=SA}\p{Tibetan}\p{Yi}\p{Javanese}\p{Balinese}]",
        LETTER: r"[\p{L}\p{M}]",
        SYMBOL: ".",
    }
)


# A table of rules has a verdict for the kinds on the left and on the right of a gap.
NO_RULES = np.full((N_KINDS, N_KINDS), OPEN, dtype=np.uint8)


@kernel
def put_in_context(kinds: Classes, starts: NDArray[np.bool_], edges: NDArray[np.intp]) -> None:
    """Give a cluster the kind of its first character, and tell decimal points from other points."""
    for text in range(len(edges) - 1):
        own, own_starts = kinds[edges[text] : edges[text + 1]], starts[edges[text] :]
        for i in range(1, len(own)):
            own[i] = own[i] if own_starts[i] else own[i - 1]
        for i in range(1, len(own) - 1):
            if own[i] == POINT and own[i - 1] == DIGIT and own[i + 1] == DIGIT:
                own[i] = DECIMAL_POINT


@functools.cache
def customary_rules() -> Classes:
    """Numbers, runs of spaces and words of spaced scripts stay whole, apart from all else."""
    rules = np.full((N_KINDS, N_KINDS), CUT, dtype=np.uint8)
    for kind in (SPACE, DIGIT, LETTER):
        rules[kind, kind] = JOIN
    rules[DIGIT, DECIMAL_POINT] = rules[DECIMAL_POINT, DIGIT] = JOIN
    unspaced = [HAN, HIRAGANA, KATAKANA, UNSPACED]
    rules[np.ix_(unspaced, unspaced)] = OPEN
    return rules


def rules_that_hold(left: Classes, right: Classes, is_cut: NDArray[np.bool_]) -> Classes:
    """The customary rules, less those that gold gaps between these kinds contradict."""
    rules = customary_rules().copy()
    pairs = left.astype(np.uint16) * N_KINDS + right
    cases = np.bincount(pairs, minlength=rules.size).reshape(rules.shape)
    cuts = np.bincount(pairs[is_cut], minlength=rules.size).reshape(rules.shape)
    contradictions = np.where(rules == CUT, cases - cuts, cuts)
    rules[contradictions > TOLERANCE * cases] = OPEN
    return rules


@kernel
def apply_rules(
    rules: Classes, kinds: Classes, starts: NDArray[np.bool_], edges: NDArray[np.intp], inside: int
) -> Classes:
    """The verdict on each gap, which is `inside` within a cluster and CUT at a text's edge."""
    gaps = np.empty(len(kinds) + 1, np.uint8)
    for i in range(1, len(kinds)):
        verdict = rules[kinds[i - 1], kinds[i]]
        gaps[i] = verdict if starts[i] else inside
    for edge in edges:
        gaps[edge] = CUT
    return gaps


def check_rules(table: Any) -> Classes:
    """A loaded table of rules, as `apply_rules` needs it."""
    rules = np.asarray(table)
    check_state(
        rules.shape == (N_KINDS, N_KINDS) and np.isin(rules, (JOIN, CUT, OPEN)).all(), "rules"
    )
    return rules.astype(np.uint8, order="C")
