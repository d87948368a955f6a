"""How likely each feature is under each label, estimated by counting."""

from typing import Any

import numpy as np

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.solvers.rows import Floats, new_table

# Stands in for the size of a class with no example, whose log would be infinite.
NO_SIZE = 1e-9


class Likelihoods:
    """log P(j | k) = log (counts[j, k] + alpha_k) - log sum over j of the same.

    Every alpha_k is `alpha`, or if `proportional`, `alpha` times the class's size over the mean.
    Counts are never negative, so a feature that can be is counted from its lowest value, its floor.
    """

    def __init__(self, examples: Examples, alpha: float, proportional: bool) -> None:
        self.X, self.targets = examples.X, examples.targets
        self.weights = examples.weights.astype(np.float32)[:, None]
        self.alpha, self.proportional = alpha, proportional
        self.floors = np.zeros(self.X.shape[1], dtype=np.float32)
        if self.X.values.min(initial=0) < 0:
            rows = self.X.take()
            np.minimum.at(self.floors, rows.indices, rows.data)
        self.totals = self._count(self.weights)

    def of_classes(self) -> Floats:
        """log P(j | k)"""
        return self._to_log_shares(self._count(self.targets * self.weights))

    def ratios(self) -> Floats:
        """log P(j | label k) - log P(j | not label k)"""
        inside = self._count(self.targets * self.weights)
        outside = self.totals - inside
        ratios = self._to_log_shares(inside)
        ratios -= self._to_log_shares(np.maximum(outside, 0, out=outside))
        return ratios

    def _count(self, memberships: Any) -> Floats:
        """counts[j, k] = sum over i of (X[i, j] - floors[j]) memberships[i, k]"""
        table, counts = new_table(self.X.shape[1], memberships.shape[1])
        self.X.add_to(table, memberships)
        signed = np.flatnonzero(self.floors)
        shifted = counts[signed] - np.outer(self.floors[signed], memberships.sum(axis=0))
        counts[signed] = np.maximum(shifted, 0)
        return counts

    def _to_log_shares(self, counts: Floats) -> Floats:
        """In place, as the table can take hundreds of megabytes."""
        sizes = np.einsum("jk->k", counts, dtype=np.float64) + NO_SIZE
        mean_size = self.totals.sum(dtype=np.float64) / max(len(sizes), 2) + NO_SIZE
        alphas = self.alpha * (sizes / mean_size if self.proportional else np.ones(len(sizes)))
        counts += alphas.astype(np.float32)
        counts /= (sizes + len(counts) * alphas).astype(np.float32)
        return np.log(counts, out=counts)
