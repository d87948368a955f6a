"""Facts about each context token in the light of the question: small integers or hashes.

`templates.py` combines them into features. Stored weights depend on both files.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.qa.passages import Tokens, match_weights
from samesplit.baselines.qa.words import Kind, hash_of
from samesplit.jit import kernel

Facts = NDArray[np.void]

_FACT_NAMES = (
    "zero",
    # The token itself. `common` is the word if it is frequent, and otherwise its kind.
    *("word", "stem", "ending", "kind", "common", "rarity", "place"),
    # The question, as `Asked` describes it.
    *("asks", "focus", "form", "before_asking", "verb", "final"),
    # The question word that the token repeats, if any: its role, its place in the question, and
    # how many neighbours on each side repeat it too.
    *("role", "match", "from_asking", "left_run", "right_run"),
    # Matches on each side in the sentence: nearby, in all, and the closest one.
    *("left_near", "left_all", "left_gap", "left_role", "left_stem"),
    *("right_near", "right_all", "right_gap", "right_role", "right_stem"),
    # Signed distances to the question's key words, and the clause's share of all its words.
    *("to_focus", "to_verb", "to_final", "to_before", "clause"),
    # The sentence: its share of the question, and how it compares with the other sentences.
    *("share", "rank", "lead", "bigrams", "previous_share", "sentence"),
)
FACTS = np.dtype([(name, "<i8") for name in _FACT_NAMES])
# Rows of zeros on each side of the facts, so that a template can look past the ends.
MARGIN = 2

_HOW, _WHAT, _WHICH = map(hash_of, ("how", "what", "which"))
_NO_KIND = len(Kind)
_COMMON_IDF = 0.5


class Asked(NamedTuple):
    """Places in the question, or -1. In "In what year did Ida move home?" they are as shown."""

    asking: int  # what
    focus: int  # year: the last word of the phrase that says what is wanted
    before: int  # none: the last content word before the asking word
    verb: int  # move: the first common content word after the focus
    final: int  # home


@kernel
def _parse(question: Tokens) -> Asked:
    asking, focus, before, verb, final = 0, -1, -1, -1, -1
    for q in range(len(question) - 1, -1, -1):
        if question[q]["kind"] == Kind.ASKING and (
            asking == 0 or question[q]["word"] in (_WHAT, _WHICH, _HOW) or q == 0
        ):
            asking = q
    q = asking + 1
    while q < len(question) and question[q]["kind"] in (Kind.BE, Kind.DETERMINER):
        q += 1
    if asking < len(question) and question[asking]["word"] in (_WHAT, _WHICH, _HOW):
        while q < len(question) and question[q]["kind"] < Kind.FUNCTION:
            if question[q]["kind"] == Kind.PARTICIPLE:
                break
            focus, q = q, q + 1
            if question[focus]["kind"] in (Kind.PLURAL, Kind.ABSTRACT_NOUN):
                break
    for q in range(len(question)):
        if question[q]["kind"] < Kind.FUNCTION:
            if q < asking:
                before = q
            elif q > max(asking, focus):
                final = q
                if verb < 0 and question[q]["kind"] < Kind.NAME:
                    verb = q
    return Asked(asking, focus, before, verb, final)


@kernel
def _stem_at(tokens: Tokens, place: int) -> int:
    return tokens[place]["stem"] if 0 <= place < len(tokens) else -1


@kernel
def _kind_at(tokens: Tokens, place: int) -> int:
    return tokens[place]["kind"] if 0 <= place < len(tokens) else _NO_KIND


@kernel
def log_bucket(distance: int) -> int:
    """0 to 4 stay as they are; then 5-6, 7-9, 10-14, 15-22 and all beyond share a number."""
    return min(distance, 5) + (distance > 6) + (distance > 9) + (distance > 14) + (distance > 22)


@kernel
def _note_words(question: Tokens, context: Tokens, asked: Asked, facts: Facts) -> None:
    asks, after = _stem_at(question, asked.asking), asked.asking + 1
    if asked.asking < len(question) and question[asked.asking]["word"] == _HOW:
        asks += _stem_at(question, after)  # "how many" and "how long" ask for different things
    following = _kind_at(question, max(after, asked.focus + 1))
    form = 4 * following + 2 * (asked.before >= 0) + (asked.focus == after)
    for i in range(len(context)):
        token, fact = context[i], facts[i]
        fact["word"], fact["stem"], fact["ending"] = token["word"], token["stem"], token["ending"]
        fact["kind"], fact["rarity"] = token["kind"] + 1, int(token["idf"] * 5)
        is_common = token["idf"] < _COMMON_IDF and token["kind"] != Kind.NAME
        fact["common"] = token["word"] if is_common else token["kind"] + 1
        fact["asks"], fact["form"] = asks, form
        fact["focus"] = _stem_at(question, asked.focus) if asked.focus >= 0 else asks
        fact["before_asking"] = _stem_at(question, asked.asking - 1)
        fact["verb"] = _stem_at(question, asked.verb)
        fact["final"] = _stem_at(question, len(question) - 2)


@kernel
def _run(question: Tokens, q: int, context: Tokens, i: int, step: int) -> int:
    """How many words, up to 3, go on matching to the left or to the right of `q` and `i`."""
    for n in range(1, 4):
        stem = _stem_at(question, q + n * step)
        if stem < 0 or stem != _stem_at(context, i + n * step):
            return n - 1
    return 3


@kernel
def _note_matches(
    question: Tokens, context: Tokens, asked: Asked, weights: NDArray[np.float64], facts: Facts
) -> NDArray[np.int64]:
    """Align each token with the question word that has the longest matching run around it."""
    aligned = np.full(len(context), -1)
    for i in range(len(context)):
        fact, longest = facts[i], -1
        for q in range(len(question)):
            if question[q]["stem"] != context[i]["stem"]:
                continue
            left = _run(question, q, context, i, np.int64(-1))
            right = _run(question, q, context, i, np.int64(1))
            if left + right > longest:
                longest, aligned[i] = left + right, q
                fact["left_run"], fact["right_run"] = left + 1, right + 1
        q = aligned[i]
        if q < 0:
            continue
        fact["match"] = 1 + int(np.ceil(min(weights[q], 0.3) * 10))
        beyond = q - max(asked.asking, asked.focus) if q > asked.asking else q - asked.asking
        fact["from_asking"] = 5 + max(-4, min(beyond, 5))
        fact["role"] = 1 if context[i]["kind"] >= Kind.FUNCTION else 2 + (q < asked.asking)
        for role, place in enumerate((asked.final, asked.verb, asked.before, asked.focus)):
            if q == place:
                fact["role"] = 4 + role
    return aligned


@kernel
def _sweep(
    aligned: NDArray[np.int64], weights: NDArray[np.float64], facts: Facts
) -> NDArray[np.int64]:
    """For each token, the matches before it: near, all, gap, role and stem."""
    found, seen = np.zeros((len(facts), 5), np.int64), np.zeros(len(weights), np.bool_)
    near, total, last = 0.0, 0.0, -1
    for i in range(len(facts)):
        found[i, 0], found[i, 1] = int(np.sqrt(near) * 8), int(np.ceil(total * 6))
        if last >= 0:
            found[i, 2] = log_bucket(i - last)
            found[i, 3], found[i, 4] = facts[last]["role"], facts[last]["stem"]
        near *= 0.8
        if facts[i]["role"] > 1:
            q, last = aligned[i], i
            near += weights[q]
            total += 0.0 if seen[q] else weights[q]
            seen[q] = True
    return found


@kernel
def _share(aligned: NDArray[np.int64], weights: NDArray[np.float64]) -> float:
    """The summed weight of the distinct question words that these tokens repeat."""
    seen, share = np.zeros(len(weights), np.bool_), 0.0
    for q in aligned:
        if q >= 0 and not seen[q]:
            seen[q], share = True, share + weights[q]
    return share


@kernel
def _signed_distances(aligned: NDArray[np.int64], q: int) -> NDArray[np.int64]:
    """Bucketed distance to the nearest token aligned with `q`: positive if that comes first."""
    distances, last = np.zeros(len(aligned), np.int64), -1
    if q < 0:
        return distances
    for i in range(len(aligned)):
        if last >= 0:
            distances[i] = log_bucket(i - last)
        if aligned[i] == q:
            for j in range((last + i) // 2 + 1 if last >= 0 else 0, i):
                distances[j] = -log_bucket(i - j)
            distances[i], last = 10, i
    return distances


@kernel
def _note_surroundings(
    aligned: NDArray[np.int64], weights: NDArray[np.float64], asked: Asked, facts: Facts
) -> None:
    """Takes one sentence."""
    left = _sweep(aligned, weights, facts)
    right = _sweep(aligned[::-1].copy(), weights, facts[::-1].copy())[::-1]
    to_focus = _signed_distances(aligned, asked.focus)
    to_verb = _signed_distances(aligned, asked.verb)
    to_final = _signed_distances(aligned, asked.final)
    to_before = _signed_distances(aligned, asked.before)
    clause_start = 0
    for i in range(len(facts)):
        f = facts[i]
        f["left_near"], f["left_all"], f["left_gap"], f["left_role"], f["left_stem"] = left[i]
        f["right_near"], f["right_all"], f["right_gap"], f["right_role"], f["right_stem"] = right[i]
        f["to_focus"], f["to_verb"] = to_focus[i], to_verb[i]
        f["to_final"], f["to_before"] = to_final[i], to_before[i]
        f["place"] = 3 * min(i, 2) + min(len(facts) - 1 - i, 2)
        if f["kind"] > Kind.OPENING or i == len(facts) - 1:
            share = int(np.ceil(_share(aligned[clause_start : i + 1], weights) * 6))
            for j in range(clause_start, i + 1):
                facts[j]["clause"] = share
            clause_start = i + 1


@kernel
def _note_sentences(
    context: Tokens,
    aligned: NDArray[np.int64],
    weights: NDArray[np.float64],
    asked: Asked,
    facts: Facts,
) -> None:
    n_sentences = context[-1]["sentence"] + 1
    bounds, shares = np.zeros(n_sentences + 1, np.int64), np.zeros(n_sentences)
    for i in range(len(context)):
        bounds[context[i]["sentence"] + 1] = i + 1
    top = np.zeros(3)  # the three largest shares
    for s in range(n_sentences):
        share = shares[s] = _share(aligned[bounds[s] : bounds[s + 1]], weights)
        for place in range(3):
            top[place], share = max(top[place], share), min(top[place], share)
    for s in range(n_sentences):
        sentence = facts[bounds[s] : bounds[s + 1]]
        _note_surroundings(aligned[bounds[s] : bounds[s + 1]], weights, asked, sentence)
        rank = (shares[s] < top[0]) + (shares[s] < top[1]) + (shares[s] < top[2])
        lead = int(np.ceil((shares[s] - top[0 if rank else 1]) * 10))
        bigrams = 0
        for fact in sentence:
            bigrams += fact["left_run"] > 1
        for fact in sentence:
            fact["share"], fact["rank"], fact["lead"] = int(np.ceil(shares[s] * 8)), rank, lead
            fact["bigrams"], fact["sentence"] = log_bucket(bigrams), min(s, 4)
            fact["previous_share"] = 1 + int(shares[s - 1] * 4) if s else 0


@kernel
def find_facts(question: Tokens, context: Tokens) -> Facts:
    """The facts of a context that has tokens, between two `MARGIN`s."""
    padded = np.zeros(len(context) + 2 * MARGIN, FACTS)
    facts = padded[MARGIN:-MARGIN]
    asked, weights = _parse(question), match_weights(question, context)
    _note_words(question, context, asked, facts)
    aligned = _note_matches(question, context, asked, weights, facts)
    _note_sentences(context, aligned, weights, asked, facts)
    return padded
