"""What every question-answering model shares: ranked candidates, and when to give no answer."""

from abc import abstractmethod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from samesplit.parameters import check_count
from samesplit.tasks import get_task
from samesplit.tasks.estimator import TaskEstimator
from samesplit.tasks.inputs import ragged
from samesplit.tasks.qa import Answer, Pair, ScoredAnswer, match_scores


class Ranking(NamedTuple):
    """One question's candidates, best first, and how sure the model is that it should answer."""

    candidates: list[ScoredAnswer]
    confidence: float


def best_threshold(confidences: NDArray[np.float64], gains: NDArray[np.float64]) -> float:
    """The threshold that maximises the summed gain of the questions whose confidence is above it.

    It lies midway between two confidences, or one beyond them all.
    """
    levels, level_of = np.unique(confidences, return_inverse=True)
    cuts = np.concatenate([levels[:1] - 1, (levels[:-1] + levels[1:]) / 2, levels[-1:] + 1])
    lost_below = np.concatenate([[0], np.bincount(level_of, gains).cumsum()])
    return float(cuts[lost_below.argmin()])


class QAEstimator(TaskEstimator):
    """A model that ranks stretches of the context.

    A subclass has the parameter `no_answer_threshold`, writes `_rank`, and ends its `fit` with
    `_choose_threshold`.
    """

    task = "qa"
    no_answer_threshold: float | str | None
    no_answer_threshold_: float | None

    @abstractmethod
    def _rank(self, pairs: list[Pair], top_k: int) -> list[Ranking]:
        """Each pair's `top_k` best candidates."""

    def predict(self, X: Any) -> NDArray[np.object_]:
        """For each `(question, context)`, a list of one `Answer`, or of none."""
        check_is_fitted(self, "no_answer_threshold_")
        return ragged(self._decide(self._rank(get_task("qa").check_X(X), 1)))

    def predict_answers(self, X: Any, top_k: int = 5) -> NDArray[np.object_]:
        """For each `(question, context)`, up to `top_k` of `ScoredAnswer`, the best first.

        Scores lie in [0, 1]. The candidates are listed even where `predict` gives no answer.
        """
        check_is_fitted(self, "no_answer_threshold_")
        check_count("top_k", top_k)
        rankings = self._rank(get_task("qa").check_X(X), top_k)
        return ragged([ranking.candidates for ranking in rankings])

    def _learns_threshold(self, y: list[list[Answer]]) -> bool:
        """Whether the threshold is left to the data, and this gold has questions to abstain on."""
        given = self.no_answer_threshold
        is_number = isinstance(given, Real) and not np.isnan(float(given))
        if not (given is None or given == "auto" or is_number):
            raise ValueError(f"no_answer_threshold is 'auto', a number or None, not {given!r}.")
        return given == "auto" and not all(y)

    def _decide(self, rankings: list[Ranking]) -> list[list[Answer]]:
        threshold = -np.inf if self.no_answer_threshold_ is None else self.no_answer_threshold_
        return [
            [Answer(best.text, best.start) for best in candidates[:1] if confidence > threshold]
            for candidates, confidence in rankings
        ]

    def _choose_threshold(
        self, X_val: list[Pair], y_val: list[list[Answer]], rankings: list[Ranking] | None = None
    ) -> None:
        """Set the threshold with the best validation F1. Pass `rankings` if they are at hand."""
        given, outcomes = self.no_answer_threshold, []
        if self._learns_threshold(y_val):
            rankings = rankings or self._rank(X_val, 1)
            for (candidates, confidence), gold in zip(rankings, y_val, strict=True):
                for best in candidates[:1]:
                    gain = match_scores(gold, best.text)[1] - match_scores(gold, "")[1]
                    outcomes.append((confidence, gain))
        fixed = float(given) if isinstance(given, Real) else None
        self.no_answer_threshold_ = best_threshold(*np.array(outcomes).T) if outcomes else fixed
