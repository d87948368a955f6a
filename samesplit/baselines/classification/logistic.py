"""Logistic regression."""

from typing import Any, ClassVar

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.regularised import RegularisedClassifier
from samesplit.baselines.solvers.problem import Problem
from samesplit.tasks.estimator import SearchSpace


class LogisticClassifier(RegularisedClassifier):
    """Multinomial logistic regression, or one binary regression per label for multi-label data.

    It minimises  |W|^2 / 2 - C sum_i log P(y_i | x_i),  as `LogisticRegression` does.

    Parameters
    ----------
    C : float
        Larger values fit the training data more closely.
    calibrate : bool
        Whether to calibrate on held-out examples. False leaves the objective's exact optimum, with
        a multi-label threshold of 0.5.
    vectorizer, class_weight, threshold, tol, max_iter, random_state, n_jobs
        As in `SVMClassifier`.

    Examples
    --------
    >>> texts = ["the match ended in a draw", "shares fell sharply", "a late goal won the match"]
    >>> model = LogisticClassifier().fit(texts, ["sport", "business", "sport"])
    >>> model.predict(["what a goal", "shares fell"]).tolist()
    ['sport', 'business']
    """

    search_space: ClassVar[SearchSpace] = {"C": (0.3, 100.0, "log")}

    def __init__(
        self,
        C: float = 10.0,
        *,
        calibrate: bool = True,
        vectorizer: Any = None,
        class_weight: Any = None,
        threshold: float | None = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.C = C
        self.calibrate = calibrate
        self.vectorizer = vectorizer
        self.class_weight = class_weight
        self.threshold = threshold
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _problem(self, examples: Examples) -> Problem:
        return Problem(examples.X, examples.targets, self.C * examples.weights, examples.log_loss)
