"""The answer is the phrase that the question's words crowd around."""

from typing import Any, ClassVar, Self

import numpy as np

from samesplit.baselines.qa.lexical import SPAN, LexicalQA, Spans, best_spans
from samesplit.baselines.qa.passages import Tokens, match_weights
from samesplit.baselines.qa.words import Kind
from samesplit.jit import kernel
from samesplit.parameters import check_count
from samesplit.tasks.estimator import SearchSpace

_MAX_PHRASE_TOKENS = 8
# A match in a neighbouring sentence counts for this share of one in the phrase's own.
_OTHER_SENTENCE = 0.25


@kernel
def _phrases(question: Tokens, context: Tokens) -> Spans:
    """The runs of content words that the question does not use, with any "of" or dash inside."""
    spans, n_spans, is_open = np.zeros(len(context), SPAN), 0, False
    for i in range(len(context)):
        is_new = context[i]["kind"] < Kind.FUNCTION
        for word in question:
            is_new &= word["stem"] != context[i]["stem"]
        if is_new:
            if not is_open or i - spans[n_spans - 1]["first"] >= _MAX_PHRASE_TOKENS:
                spans[n_spans]["first"] = i
                n_spans += 1
            spans[n_spans - 1]["last"], is_open = i, True
        elif context[i]["kind"] not in (Kind.OF, Kind.AND, Kind.DASH):
            is_open = False
    return spans[:n_spans]


@kernel
def _rank_phrases(question: Tokens, context: Tokens, window: int, top_k: int) -> Spans:
    """With r the phrase's summed idf, and q the words of the question:

    score = √(r / (1 + r)) × Σ_q weight(q) × (1 − distance to q / window)
    """
    weights, spans = match_weights(question, context), _phrases(question, context)
    for span in spans:
        first, last, overlap, rarity = span["first"], span["last"], 0.0, 0.0
        for q in range(len(question)):
            nearness = 0.0
            for i in range(max(first - window, 0), min(last + window + 1, len(context))):
                if context[i]["stem"] == question[q]["stem"]:
                    same = context[i]["sentence"] == context[first]["sentence"]
                    distance = max(first - i, i - last, 1) - 1
                    nearness = max(
                        nearness, (1 - distance / window) * (1 if same else _OTHER_SENTENCE)
                    )
            overlap += weights[q] * nearness
        for i in range(first, last + 1):
            rarity += context[i]["idf"]
        span["score"] = overlap * (rarity / (1 + rarity)) ** 0.5
    return best_spans(spans, top_k)


class SlidingWindowQA(LexicalQA):
    """Word overlap and distance: no weight is trained.

    Candidates are the context's phrases that do not repeat the question. Each scores by the
    question words in a window around it, of which rare and near ones count most.

    Parameters
    ----------
    window : int
        How many tokens to look at on each side of a candidate.
    no_answer_threshold : "auto", float or None
        `predict` answers when the best score is above this. "auto" takes the value with the best
        validation F1 if some questions have no answer; otherwise it is None: always answer.

    Attributes
    ----------
    no_answer_threshold_ : float or None
    stems_, idf_ : arrays
        How rare each hashed word stem is in the training contexts.

    Examples
    --------
    >>> X = [("Where does Ida live?", "Per sails boats. Ida lives in Oslo.")]
    >>> SlidingWindowQA().fit(X, ["Oslo"]).predict(X)[0]
    [Answer(text='Oslo', start=30)]
    """

    search_space: ClassVar[SearchSpace] = {"window": (5, 60, "log")}

    def __init__(
        self, *, window: int = 30, no_answer_threshold: float | str | None = "auto"
    ) -> None:
        self.window = window
        self.no_answer_threshold = no_answer_threshold

    @property
    def n_parameters_(self) -> int:
        return len(self.idf_)

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Learn how rare words are. As no answer is learned, X can stand in for `X_val`."""
        check_count("window", self.window)
        X, y, X_val, y_val = self._start_fit(X, y, X_val, y_val)
        self._read_training_pairs(X)
        self._choose_threshold(*((X, y) if all(y_val) else (X_val, y_val)))
        return self

    def _rank_spans(self, question: Tokens, context: Tokens, top_k: int) -> tuple[Spans, float]:
        spans = _rank_phrases(question, context, int(min(self.window, 1 << 31)), top_k)
        return spans, spans["score"][0] if len(spans) else -np.inf
