"""Multinomial naive Bayes, which is a linear model whose weights are logs of counts."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.labels import class_totals
from samesplit.baselines.classification.likelihoods import NO_SIZE, Likelihoods
from samesplit.baselines.classification.linear import LinearClassifier
from samesplit.baselines.solvers.problem import Solution
from samesplit.extras import unknown_name
from samesplit.parameters import check_rate
from samesplit.tasks.estimator import SearchSpace

SMOOTHINGS = ("proportional", "equal")


class NaiveBayesClassifier(LinearClassifier):
    """Multinomial naive Bayes:  score(k) = log P(k) + sum_j x_j log P(j | k).

    Parameters
    ----------
    alpha : float
        What is added to every count, so that an unseen feature does not rule a class out.
    smoothing : {"proportional", "equal"}
        "equal" adds `alpha` in every class, as textbooks and `MultinomialNB` do, which swamps the
        counts of small classes. "proportional" scales it by each class's total count over the mean.
    calibrate : bool
        Whether to rescale the probabilities on held-out examples. False leaves the model's own,
        which are too sure of themselves because features are not independent.
    vectorizer, class_weight, threshold, random_state, n_jobs
        As in `SVMClassifier`.

    Examples
    --------
    >>> texts = ["the match ended in a draw", "shares fell sharply", "a late goal won the match"]
    >>> model = NaiveBayesClassifier().fit(texts, ["sport", "business", "sport"])
    >>> model.predict(["what a goal", "shares fell"]).tolist()
    ['sport', 'business']
    """

    search_space: ClassVar[SearchSpace] = {"alpha": (0.001, 1.0, "log")}

    def __init__(
        self,
        alpha: float = 0.04,
        *,
        smoothing: str = "proportional",
        calibrate: bool = True,
        vectorizer: Any = None,
        class_weight: Any = None,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.alpha = alpha
        self.smoothing = smoothing
        self.calibrate = calibrate
        self.vectorizer = vectorizer
        self.class_weight = class_weight
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_rate("alpha", self.alpha)
        if self.smoothing not in SMOOTHINGS:
            raise ValueError(unknown_name("smoothing", self.smoothing, SMOOTHINGS))

    def _solve(
        self, examples: Examples, rng: np.random.Generator, start: Solution | None, rough: bool
    ) -> Solution:
        likelihoods = Likelihoods(examples, self.alpha, self.smoothing == "proportional")
        solution = start or Solution.zeros(0, examples.X.shape[1], examples.targets.shape[1])
        inside = class_totals(examples.targets, examples.weights)
        if examples.is_multiclass:
            logs, outside = likelihoods.of_classes(), examples.weights.sum()
            # Adding the same to all classes changes no probability. With a mean of zero, a
            # weight shows whether its feature speaks for or against the class.
            means = np.einsum("jk->j", logs) / np.float32(len(inside))
            np.subtract(logs, means[:, None], out=solution.weights)
        else:
            solution.weights[:], outside = likelihoods.ratios(), examples.weights.sum() - inside
        priors = np.log(np.maximum(inside, NO_SIZE) / np.maximum(outside, NO_SIZE))
        solution.intercepts = priors - likelihoods.floors @ solution.weights
        solution.n_iterations, solution.converged = 1, True
        return solution

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
