"""The linear support vector machine."""

from typing import Any, ClassVar

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.regularised import RegularisedClassifier
from samesplit.baselines.solvers.losses import SQUARED_HINGE
from samesplit.baselines.solvers.problem import Problem
from samesplit.tasks.estimator import SearchSpace


class SVMClassifier(RegularisedClassifier):
    """A linear SVM for each class against the rest, with calibrated probabilities.

    With y = +1 or -1, it minimises  |w|^2 / 2 + C sum_i max(0, 1 - y_i (w x_i + b))^2.

    Parameters
    ----------
    C : float
        Larger values fit the training data more closely. It means what it does in `LinearSVC`.
    vectorizer : transformer, "passthrough" or None
        None is TF-IDF of word and character n-grams. With "passthrough", X is a matrix.
    class_weight : dict, "balanced" or None
    threshold : float or None
        For multi-label data, the probability above which a label is predicted. None chooses the
        one with the best micro-F1 on held-out examples.
    tol : float
        The solver stops within about this share of the least objective.
    max_iter : int
    random_state : int
        Seeds the order of the examples, and which are held out for calibration.
    n_jobs : int
        Threads for the default vectorizer. The result does not depend on it.

    Examples
    --------
    >>> texts = ["the match ended in a draw", "shares fell sharply", "a late goal won the match"]
    >>> model = SVMClassifier().fit(texts, ["sport", "business", "sport"])
    >>> model.predict(["what a goal", "shares fell"]).tolist()
    ['sport', 'business']
    """

    search_space: ClassVar[SearchSpace] = {"C": (0.03, 10.0, "log")}
    _usual_slope = 3.0

    def __init__(
        self,
        C: float = 0.5,
        *,
        vectorizer: Any = None,
        class_weight: Any = None,
        threshold: float | None = None,
        tol: float = 1e-2,
        max_iter: int = 1000,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.C = C
        self.vectorizer = vectorizer
        self.class_weight = class_weight
        self.threshold = threshold
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _problem(self, examples: Examples) -> Problem:
        return Problem(examples.X, examples.targets, self.C * examples.weights, SQUARED_HINGE)
