"""What the two classical models share: reading pairs, and turning token spans into answers."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.compact import CompactModel, check_array
from samesplit.baselines.qa.base import QAEstimator, Ranking
from samesplit.baselines.qa.passages import Passages, Tokens, learn_rarity, read_pairs, weigh
from samesplit.jit import kernel
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.qa import Answer, Pair, ScoredAnswer

# A candidate answer, from its first to its last token.
SPAN = np.dtype([("first", "<i8"), ("last", "<i8"), ("score", "<f8")])
Spans = NDArray[np.void]

_PAIRS_AT_ONCE = 2048


@kernel
def best_spans(spans: Spans, top_k: int) -> Spans:
    """The `top_k` spans with the highest scores, by insertion. Ties keep their order."""
    best, n_best = np.empty(min(top_k, len(spans)), SPAN), 0
    for span in spans:
        if n_best < len(best) or span["score"] > best[-1]["score"]:
            n_best = min(n_best + 1, len(best))
            place = n_best - 1
            while place > 0 and best[place - 1]["score"] < span["score"]:
                best[place] = best[place - 1]
                place -= 1
            best[place] = span
    return best


class LexicalQA(CompactModel, QAEstimator):
    """A model over token records, which learns how rare each word is from the training contexts."""

    @abstractmethod
    def _rank_spans(self, question: Tokens, context: Tokens, top_k: int) -> tuple[Spans, float]:
        """The best spans of a context that has tokens, and the confidence in answering."""

    def _start_fit(
        self, X: Any, y: Any, X_val: Any, y_val: Any
    ) -> tuple[list[Pair], list[list[Answer]], list[Pair], list[list[Answer]]]:
        self.__dict__.pop("no_answer_threshold_", None)  # a fit that fails leaves it unfitted
        task = get_task("qa")
        X, y = task.check(X, y)
        if not X:
            raise ValueError("X is empty: fit needs at least one question.")
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val go together: pass both or neither.")
        return X, y, *(([], []) if X_val is None else task.check(X_val, y_val))

    def _read_training_pairs(self, pairs: list[Pair]) -> Passages:
        passages = read_pairs(pairs)
        self.stems_, self.idf_ = learn_rarity(passages)
        weigh(passages.tokens, self.stems_, self.idf_)
        return passages

    def _rank(self, pairs: list[Pair], top_k: int) -> list[Ranking]:
        rankings = []
        for first in range(0, len(pairs), _PAIRS_AT_ONCE):
            chunk = pairs[first : first + _PAIRS_AT_ONCE]
            tokens, questions, contexts = read_pairs(chunk)
            weigh(tokens, self.stems_, self.idf_)
            bounds = np.hstack([questions, contexts]).tolist()
            for (_, text), (a, b, c, d) in zip(chunk, bounds, strict=True):
                rankings.append(self._rank_one(text, tokens[a:b], tokens[c:d], top_k))
        return rankings

    def _rank_one(self, text: str, question: Tokens, context: Tokens, top_k: int) -> Ranking:
        if not len(context):
            return Ranking([], -np.inf)
        spans, confidence = self._rank_spans(question, context, int(top_k))
        candidates = []
        for first, last, score in spans.tolist():
            start, end = int(context["start"][first]), int(context["end"][last])
            candidates.append(ScoredAnswer(text[start:end], start, end, score))
        return Ranking(candidates, confidence)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "no_answer_threshold_")

    def _pack(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("stems_", "idf_", "no_answer_threshold_")}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.stems_ = stems = check_array(state["stems_"], np.int32, (None,), "word stems")
        check_state(np.all(stems[:-1] < stems[1:]), "word stems")
        self.idf_ = check_array(state["idf_"], np.float32, (len(stems) + 1,), "word rarities")
        check_state(np.all((self.idf_ > 0) & (self.idf_ <= 1)), "word rarities")
        self.no_answer_threshold_ = threshold = state["no_answer_threshold_"]
        is_number = isinstance(threshold, float) and not np.isnan(threshold)
        check_state(threshold is None or is_number, "no-answer threshold")
