"""What every question-answering model shares: ranked candidates, and when to give no answer."""

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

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


def check_positive_integer(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} should be a whole number of at least 1, not {value!r}.")


class QAEstimator(TaskEstimator):
    """A model that ranks stretches of the context.

    A subclass has the parameter `no_answer_threshold`, writes `_rank`, and ends its `fit` with
    `_choose_threshold`.
    """

    task = "qa"
    no_answer_threshold: float | str | None
    no_answer_threshold_: float | None

    def _rank(self, pairs: list[Pair], top_k: int) -> list[Ranking]:
        raise NotImplementedError

    def predict(self, X: Any) -> NDArray[np.object_]:
        """For each `(question, context)`, a list of one `Answer`, or of none."""
        check_is_fitted(self, "no_answer_threshold_")
        threshold = -np.inf if self.no_answer_threshold_ is None else self.no_answer_threshold_
        return ragged(
            [
                [Answer(best.text, best.start) for best in candidates if confidence > threshold]
                for candidates, confidence in self._rank(get_task("qa").check_X(X), 1)
            ]
        )

    def predict_answers(self, X: Any, top_k: int = 5) -> NDArray[np.object_]:
        """For each `(question, context)`, up to `top_k` of `ScoredAnswer`, the best first.

        Scores lie in [0, 1]. The candidates are listed even where `predict` gives no answer.
        """
        check_is_fitted(self, "no_answer_threshold_")
        check_positive_integer("top_k", top_k)
        rankings = self._rank(get_task("qa").check_X(X), top_k)
        return ragged([ranking.candidates for ranking in rankings])

    def _learns_threshold(self, y: list[list[Answer]]) -> bool:
        """Whether the threshold is left to the data, and this gold has questions to abstain on."""
        given = self.no_answer_threshold
        if not (given is None or given == "auto" or isinstance(given, Real)):
            raise ValueError(f"no_answer_threshold is 'auto', a number or None, not {given!r}.")
        return given == "auto" and not all(y)

    def _choose_threshold(self, X_val: list[Pair], y_val: list[list[Answer]]) -> None:
        """Set the threshold that gives the best F1 on the validation questions."""
        given = self.no_answer_threshold
        self.no_answer_threshold_ = float(given) if isinstance(given, Real) else None
        if not self._learns_threshold(y_val):
            return
        outcomes = [
            (confidence, match_scores(gold, candidates[0].text)[1] - match_scores(gold, "")[1])
            for (candidates, confidence), gold in zip(self._rank(X_val, 1), y_val, strict=True)
            if candidates
        ]
        if outcomes:
            self.no_answer_threshold_ = best_threshold(*np.array(outcomes).T)
