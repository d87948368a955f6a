"""A softmax over every short span of the context, and over giving no answer.

    score(i, j) = starts(i) + ends(j) + Σ_{i ≤ k ≤ j} covers(k) + whole(i, j)

Each term is a sum of weights of hashed features, and no answer scores 0. The first three terms
cost little per span, so `whole` is computed only for the spans that they leave within `_BEAM`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.qa.facts import MARGIN, Facts, find_facts, log_bucket
from samesplit.baselines.qa.lexical import SPAN, Spans, best_spans
from samesplit.baselines.qa.passages import Passages, Tokens
from samesplit.baselines.qa.templates import MAX_FACTS, SPAN_FACTS
from samesplit.baselines.qa.words import Kind
from samesplit.jit import kernel

Rows = NDArray[np.int32]

# The columns of the weights. `WHOLE` shares the table, since its features hash to other rows.
STARTS, ENDS, COVERS, WHOLE = 0, 1, 2, 0
_BEAM = 7.0
_SMALLEST_GRADIENT = 0.003
_RIVALS = 20
_MIX = 0x2545F4914F6CDD1D


class SpanModel(NamedTuple):
    """`weights` has a power of two rows. While training, a fourth column sums squared gradients."""

    weights: NDArray[np.float32]
    token_templates: NDArray[np.int64]
    span_templates: NDArray[np.int64]
    max_tokens: int


@kernel
def _hash_features(facts: Facts, templates: NDArray[np.int64], margin: int, n_rows: int) -> Rows:
    """The row of weights for each record inside the margin, and each template."""
    fields, width = facts.view(np.int64), facts.itemsize // 8
    rows = np.empty((len(facts) - 2 * margin, len(templates)), np.int32)
    for i in range(len(rows)):
        here = (i + margin) * width
        for t in range(len(templates)):
            value = (t + width * len(templates)) * _MIX
            for slot in range(MAX_FACTS):
                value = (value ^ fields[np.uint64(here + templates[t, slot])]) * _MIX
            rows[i, t] = (value >> 36) & (n_rows - 1)
    return rows


@kernel
def _sum_weights(rows: Rows, weights: NDArray[np.float32]) -> NDArray[np.float64]:
    sums = np.empty((len(rows), 3))
    for i in range(len(rows)):
        starts = ends = covers = np.float32(0)
        for t in range(rows.shape[1]):
            row = np.uint32(rows[i, t])
            starts += weights[row, STARTS]
            ends += weights[row, ENDS]
            covers += weights[row, COVERS]
        sums[i, STARTS], sums[i, ENDS], sums[i, COVERS] = starts, ends, covers
    return sums


@kernel
def _beam(sums: NDArray[np.float64], max_tokens: int, gold_first: int, gold_last: int) -> Spans:
    """The spans that score within `_BEAM` of the best one, and the gold one."""
    scores, best = np.full((len(sums), max_tokens), -np.inf), -np.inf
    for first in range(len(sums)):
        score = sums[first, STARTS]
        for last in range(first, min(first + max_tokens, len(sums))):
            score += sums[last, COVERS]
            scores[first, last - first] = score + sums[last, ENDS]
            best = max(best, scores[first, last - first])
    spans, n_spans = np.empty(scores.size, SPAN), 0
    for first in range(len(sums)):
        for last in range(first, min(first + max_tokens, len(sums))):
            score = scores[first, last - first]
            if score >= best - _BEAM or (first == gold_first and last == gold_last):
                span, n_spans = spans[n_spans], n_spans + 1
                span["first"], span["last"], span["score"] = first, last, score
    return spans[:n_spans]


@kernel
def _note_spans(facts: Facts, spans: Spans) -> Facts:
    noted = np.zeros(len(spans), SPAN_FACTS)
    for s in range(len(spans)):
        fact, i, j = noted[s], spans[s]["first"] + MARGIN, spans[s]["last"] + MARGIN
        first, last, pattern, depth, quotes, matches = facts[i], facts[j], 0, 0, 0, 0
        for k in range(i, j + 1):
            kind = facts[k]["kind"] - 1
            if k == i or facts[k]["kind"] != facts[k - 1]["kind"]:
                pattern = pattern * 37 + kind + 1
            depth += (kind == Kind.OPENING) - (kind == Kind.CLOSING)
            quotes += kind == Kind.QUOTE
            matches += facts[k]["role"] > 1
        fact["asks"], fact["focus"] = first["asks"], first["focus"]
        fact["length"], fact["pattern"] = log_bucket(j - i + 1), pattern
        fact["matches"], fact["brackets"] = min(matches, 3), 2 * (depth != 0) + quotes % 2
        fact["first"], fact["last"] = first["kind"], last["kind"]
        fact["before"], fact["after"] = facts[i - 1]["common"], facts[j + 1]["common"]
        fact["before_kind"], fact["after_kind"] = facts[i - 1]["kind"], facts[j + 1]["kind"]
        fact["left_near"], fact["right_near"] = first["left_near"], last["right_near"]
        fact["left_role"], fact["right_role"] = facts[i - 1]["role"], facts[j + 1]["role"]
    return noted


@kernel
def _forward(
    model: SpanModel, question: Tokens, context: Tokens, gold_first: int, gold_last: int
) -> tuple[Spans, float, Rows, Rows]:
    """The spans with their probabilities given that there is an answer, the log odds that there
    is one, and the features of the tokens and of the spans."""
    facts, n_rows = find_facts(question, context), len(model.weights)
    token_rows = _hash_features(facts, model.token_templates, np.int64(MARGIN), n_rows)
    spans = _beam(_sum_weights(token_rows, model.weights), model.max_tokens, gold_first, gold_last)
    span_rows = _hash_features(_note_spans(facts, spans), model.span_templates, np.int64(0), n_rows)
    sums, best, total = _sum_weights(span_rows, model.weights), -np.inf, 0.0
    for s in range(len(spans)):
        spans[s]["score"] += sums[s, WHOLE]
        best = max(best, spans[s]["score"])
    for span in spans:
        span["score"] = np.exp(span["score"] - best)
        total += span["score"]
    for span in spans:
        span["score"] /= total
    return spans, best + np.log(total), token_rows, span_rows


@kernel
def _update(
    weights: NDArray[np.float32], rows: Rows, gradients: NDArray[np.float64], rate: float
) -> None:
    """AdaGrad with one accumulator a row: G += |g|², w −= rate × g / √(1 + G)."""
    for i in range(len(rows)):
        starts, ends, covers = gradients[i, STARTS], gradients[i, ENDS], gradients[i, COVERS]
        squared = starts * starts + ends * ends + covers * covers
        if squared < _SMALLEST_GRADIENT**2:
            continue
        for row in rows[i]:
            weights[row, 3] += squared
            step = rate / np.sqrt(np.float32(1) + weights[row, 3])
            weights[row, STARTS] -= step * starts
            weights[row, ENDS] -= step * ends
            weights[row, COVERS] -= step * covers


@kernel
def train_on(
    model: SpanModel,
    passages: Passages,
    gold: NDArray[np.int64],
    examples: NDArray[np.int64],
    rate: float,
    can_abstain: bool,
) -> None:
    """One step for each example: the gradient of −ln p(gold) is p(span) − [span is gold].

    `gold` holds each answer's first and last token, or -1 where there is no answer.
    """
    tokens, questions, contexts = passages
    for e in examples:
        question = tokens[questions[e, 0] : questions[e, 1]]
        context = tokens[contexts[e, 0] : contexts[e, 1]]
        spans, log_odds, token_rows, span_rows = _forward(
            model, question, context, gold[e, 0], gold[e, 1]
        )
        answering = 1 / (1 + np.exp(-log_odds)) if can_abstain else 1.0
        of_tokens, of_spans = np.zeros((len(context), 3)), np.zeros((len(spans), 3))
        for s in range(len(spans)):
            first, last = spans[s]["first"], spans[s]["last"]
            gradient = answering * spans[s]["score"] - (first == gold[e, 0] and last == gold[e, 1])
            of_spans[s, WHOLE] = gradient
            of_tokens[first, STARTS] += gradient
            of_tokens[last, ENDS] += gradient
            for k in range(first, last + 1):
                of_tokens[k, COVERS] += gradient
        _update(model.weights, token_rows, of_tokens, rate)
        _update(model.weights, span_rows, of_spans, rate)


@kernel
def rank_spans(
    model: SpanModel, question: Tokens, context: Tokens, top_k: int
) -> tuple[Spans, float]:
    """The best spans by the token F1 that each can expect, and the log odds of an answer.

    expected(a) = Σ_b p(b) × 2 |a ∩ b| / (|a| + |b|), with a and b among the `_RIVALS` likeliest.
    """
    spans, log_odds, _, _ = _forward(model, question, context, np.int64(-1), np.int64(-1))
    rivals = best_spans(spans, np.int64(_RIVALS))
    candidates = rivals.copy()
    for a in candidates:
        a["score"] = 0.0
        for b in rivals:
            shared = min(a["last"], b["last"]) - max(a["first"], b["first"]) + 1
            both = a["last"] - a["first"] + b["last"] - b["first"] + 2
            a["score"] += b["score"] * 2 * max(shared, 0) / both
    return best_spans(candidates, top_k), log_odds


def features_of(
    model: SpanModel, question: Tokens, context: Tokens, span: Spans
) -> tuple[Rows, Rows]:
    """The rows of weights for each token of a single span, and for the span as a whole."""
    facts, n_rows = find_facts(question, context), len(model.weights)
    token_rows = _hash_features(facts, model.token_templates, MARGIN, n_rows)
    span_rows = _hash_features(_note_spans(facts, span), model.span_templates, 0, n_rows)
    return token_rows[span["first"][0] : span["last"][0] + 1], span_rows
