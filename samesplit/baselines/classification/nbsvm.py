"""An SVM on features scaled by naive Bayes."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.naive_bayes import find_floors, log_count_ratios
from samesplit.baselines.classification.svm import SVMClassifier
from samesplit.baselines.solvers.problem import Problem
from samesplit.parameters import check_rate
from samesplit.tasks.estimator import SearchSpace


class NBSVMClassifier(SVMClassifier):
    """An SVM on features scaled by naive Bayes."""

    search_space: ClassVar[SearchSpace] = {"C": (0.01, 10.0, "log"), "alpha": (0.01, 3.0, "log")}

    def __init__(
        self,
        C: float = 0.2,
        *,
        alpha: float = 0.1,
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

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_rate("alpha", self.alpha)

    def _problem(self, examples: Examples) -> Problem:
        ratios = log_count_ratios(examples, self.alpha, find_floors(examples.X))
        return replace(super()._problem(examples), scales=np.square(ratios, out=ratios))
