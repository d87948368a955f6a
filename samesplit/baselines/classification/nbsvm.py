"""An SVM on features scaled by naive Bayes."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.likelihoods import Likelihoods
from samesplit.baselines.classification.svm import SVMClassifier
from samesplit.baselines.solvers.problem import Problem
from samesplit.parameters import check_rate
from samesplit.tasks.estimator import SearchSpace


class NBSVMClassifier(SVMClassifier):
    """NBSVM (Wang and Manning, 2012): an SVM that favours the features naive Bayes finds telling.

    For each class, feature j is multiplied by |r_j| ^ power, where r_j is the log of how much
    likelier the feature is inside the class than outside it. `coef_` includes that factor.

    Parameters
    ----------
    C : float
        Larger values fit the training data more closely.
    alpha : float
        What is added to every count behind r.
    power : float
        1 is the published method, and values near 0 approach a plain SVM.
    vectorizer, class_weight, threshold, tol, max_iter, random_state, n_jobs
        As in `SVMClassifier`.

    Examples
    --------
    >>> texts = ["the match ended in a draw", "shares fell sharply", "a late goal won the match"]
    >>> model = NBSVMClassifier().fit(texts, ["sport", "business", "sport"])
    >>> model.predict(["what a goal", "shares fell"]).tolist()
    ['sport', 'business']
    """

    search_space: ClassVar[SearchSpace] = {
        "C": (0.03, 3.0, "log"),
        "alpha": (0.001, 1.0, "log"),
        "power": (0.1, 1.0),
    }

    def __init__(
        self,
        C: float = 0.3,
        *,
        alpha: float = 0.005,
        power: float = 0.5,
        vectorizer: Any = None,
        class_weight: Any = None,
        threshold: float | None = None,
        tol: float = 1e-2,
        max_iter: int = 1000,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(
            C,
            vectorizer=vectorizer,
            class_weight=class_weight,
            threshold=threshold,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.alpha = alpha
        self.power = power

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_rate("alpha", self.alpha)
        check_rate("power", self.power)

    def _problem(self, examples: Examples) -> Problem:
        scales = Likelihoods(examples, self.alpha, proportional=False).ratios()
        np.abs(scales, out=scales)
        scales **= 2 * self.power
        return replace(super()._problem(examples), scales=scales)
