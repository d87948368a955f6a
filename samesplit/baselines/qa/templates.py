"""The features of `LogisticQA`. Each template names the facts whose values are hashed together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.qa.facts import FACTS

# Facts about a whole candidate; `span_model._note_spans` fills them in.
SPAN_FACTS = np.dtype(
    [
        (name, "<i8")
        for name in (
            *("zero", "asks", "focus", "length", "pattern", "matches", "brackets"),
            *("before", "first", "last", "after", "before_kind", "after_kind"),
            *("left_near", "right_near", "left_role", "right_role"),
        )
    ]
)

# `kind-1` is the kind of the token before. A token's feature has three weights: for an answer
# that starts at the token, one that ends at it, and one that covers it.
_OF_TOKENS = """
    word | ending kind | kind rarity place | common-1 kind | kind common+1 | word-1 | word+1
    kind-1 kind kind+1 | kind-2 kind-1 kind | kind kind+1 kind+2
    asks kind rarity | asks word | asks ending | asks common-1 | asks common+1
    asks kind-1 kind | asks kind kind+1 | asks form place
    focus kind | focus stem | focus ending | focus common-1 | focus common+1
    before_asking common-1 | final common-1 | verb common-1 | verb kind
    role match kind | role-1 role role+1 | role left_run right_run | asks role
    role-1 kind-1 left_run-1 | role+1 kind+1 right_run+1 | role-2 kind-1 | role+2 kind+1
    form from_asking-1 | form from_asking+1 | form role-1 | form role+1
    left_near right_near | left_all right_all form | left_gap right_gap
    left_gap left_role asks | right_gap right_role asks | left_role right_role form
    left_gap left_role common-1 | right_gap right_role common+1
    to_focus kind | to_verb form | to_final form | to_before | clause rank
    share rank | lead | bigrams rank | previous_share rank sentence
"""
_OF_SPANS = """
    asks length | focus length | pattern asks | pattern before_kind after_kind
    before after | first last length | matches brackets length | left_near right_near
    left_role right_role before_kind after_kind
"""
MAX_FACTS = 4


class Templates(NamedTuple):
    """For each template, its name and where its facts lie from the record's start, in fields."""

    names: list[str]
    offsets: NDArray[np.int64]


def _compile(text: str, record: np.dtype) -> Templates:
    fields = list(record.names or ())
    names = [part.strip() for part in text.strip().replace("\n", "|").split("|")]
    offsets = np.zeros((len(names), MAX_FACTS), dtype=np.int64)  # field 0 is always zero
    for row, name in enumerate(names):
        for slot, fact in enumerate(name.split()):
            field = fact.rstrip("+-12")
            offsets[row, slot] = int(fact[len(field) :] or 0) * len(fields) + fields.index(field)
    return Templates(names, offsets)


TOKEN_FEATURES = _compile(_OF_TOKENS, FACTS)
SPAN_FEATURES = _compile(_OF_SPANS, SPAN_FACTS)
