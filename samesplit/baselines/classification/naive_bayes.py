"""Multinomial naive Bayes, which is a linear model whose weights are logs of counts."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.labels import class_totals
from samesplit.baselines.classification.linear import LinearClassifier
from samesplit.baselines.solvers.problem import Solution
from samesplit.baselines.solvers.rows import Floats, add_rows, new_table
from samesplit.parameters import check_rate
from samesplit.tasks.estimator import SearchSpace

# Stands in for the weight of a class with no example, whose log would be infinite.
NO_WEIGHT = 1e-9


def find_floors(X: Any) -> Floats:
    """Counts are never negative, so a feature that can be is counted from its lowest value."""
    if X.data.min(initial=0) < 0:
        return np.minimum(X.min(axis=0).toarray().ravel(), 0)
    return np.zeros(X.shape[1], dtype=np.float32)


def count_features(X: Any, memberships: NDArray[np.float32], floors: Floats) -> Floats:
    """counts[j, k] = sum over i of (X[i, j] - floors[j]) memberships[i, k]"""
    table, counts = new_table(X.shape[1], memberships.shape[1])
    add_rows(X, memberships, table)
    signed = np.flatnonzero(floors)
    shifted = counts[signed] - np.outer(floors[signed], memberships.sum(axis=0))
    counts[signed] = np.maximum(shifted, 0)
    return counts


def to_log_shares(counts: Floats, alpha: float) -> Floats:
    """In place:  log P(j | k) = log (counts[j, k] + alpha) / sum over j of the same."""
    counts += np.float32(alpha)
    counts /= np.einsum("jk->k", counts, dtype=np.float64).astype(np.float32)
    return np.log(counts, out=counts)


def log_count_ratios(examples: Examples, alpha: float, floors: Floats) -> Floats:
    """log P(j | label k) - log P(j | not label k)"""
    weights = examples.weights.astype(np.float32)[:, None]
    inside = count_features(examples.X, examples.targets * weights, floors)
    outside = count_features(examples.X, weights, floors) - inside
    ratios = to_log_shares(inside, alpha)
    ratios -= to_log_shares(np.maximum(outside, 0, out=outside), alpha)
    return ratios


class NaiveBayesClassifier(LinearClassifier):
    """Multinomial naive Bayes:  score(k) = log P(k) + sum_j x_j log P(j | k).

    Parameters
    ----------
    alpha : float
        What is added to every count, so that an unseen feature does not rule a class out.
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
        alpha: float = 0.02,
        *,
        calibrate: bool = True,
        vectorizer: Any = None,
        class_weight: Any = None,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.alpha = alpha
        self.calibrate = calibrate
        self.vectorizer = vectorizer
        self.class_weight = class_weight
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_rate("alpha", self.alpha)

    def _solve(
        self, examples: Examples, rng: np.random.Generator, start: Solution | None, rough: bool
    ) -> Solution:
        solution = Solution.zeros(0, examples.X.shape[1], examples.targets.shape[1])
        inside = class_totals(examples.targets, examples.weights)
        floors = find_floors(examples.X)
        if examples.is_multiclass:
            memberships = examples.targets * examples.weights.astype(np.float32)[:, None]
            counts = count_features(examples.X, memberships, floors)
            solution.weights[:] = to_log_shares(counts, self.alpha)
            # Adding the same to all classes changes no probability. With a mean of zero, a
            # weight shows whether its feature speaks for or against the class.
            solution.weights[:] -= solution.weights.mean(axis=1, keepdims=True)
            outside = examples.weights.sum()
        else:
            solution.weights[:] = log_count_ratios(examples, self.alpha, floors)
            outside = examples.weights.sum() - inside
        solution.intercepts = np.log(np.maximum(inside, NO_WEIGHT) / np.maximum(outside, NO_WEIGHT))
        solution.intercepts -= floors @ solution.weights
        solution.n_iterations, solution.converged = 1, True
        return solution

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
