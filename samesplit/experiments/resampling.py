"""The bootstrap and the permutation test, over independent units of a test set.

A unit is a group (a document, an article) or, without groups, a row. Every model is resampled
with the same draws, which is what makes the differences paired.
"""

import functools
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.datasets.splitting import codes_of
from samesplit.tasks.counts import Counts, Metric

N_BOOTSTRAPS = 2000
N_PERMUTATIONS = 4999
MIN_GROUPS = 10
# Beyond this, units are dealt at random into this many larger ones. Sums of independent units are
# independent too, so both procedures stay valid, and their cost stops growing with the test set.
MAX_UNITS = 4000

# For each block that a metric needs, a row of counts per unit.
UnitCounts = list[NDArray[np.float32]]


class Resampler:
    """The units of one test set, and the random draws over them."""

    def __init__(self, n_rows: int, groups: Sequence[Hashable] | None, seed: int = 0) -> None:
        self.seed, self.note = seed, ""
        units = np.arange(n_rows) if groups is None else codes_of(groups)
        self.n_groups = int(units.max()) + 1
        if self.n_groups < min(MIN_GROUPS, n_rows):
            self.note = (
                f"The test set has only {self.n_groups} of the {MIN_GROUPS} groups needed to "
                "resample by group, so rows were resampled, and intervals may be too narrow."
            )
            units, self.n_groups = np.arange(n_rows), n_rows
        self.is_grouped = self.n_groups < n_rows
        self.n_units = min(self.n_groups, MAX_UNITS)
        units = (self._rng(0).permutation(self.n_groups) % self.n_units)[units]
        self._membership = sparse.csr_array((np.ones(n_rows), (units, np.arange(n_rows))))

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    @functools.cached_property
    def _times_drawn(self) -> NDArray[np.float32]:
        """How often each bootstrap sample draws each unit."""
        rng, n = self._rng(1), self.n_units
        draws = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(N_BOOTSTRAPS))
        return np.fromiter(draws, np.dtype((np.float32, (n,))), N_BOOTSTRAPS)

    @functools.cached_property
    def _swapped(self) -> NDArray[np.float32]:
        """Whether each permutation swaps the two models' predictions on each unit."""
        shape = (N_PERMUTATIONS, self.n_units)
        return self._rng(2).integers(2, size=shape, dtype=np.bool_).astype(np.float32)

    def sum_by_unit(self, runs: Sequence[Counts], metric: Metric) -> UnitCounts:
        """A model's counts per unit, averaged over its runs."""
        means = (sum(run.blocks[name] for run in runs) / len(runs) for name in metric.needs)
        return [(self._membership @ mean).astype(np.float32).toarray() for mean in means]

    def bootstrap(self, counts: UnitCounts, metric: Metric) -> NDArray[np.float64]:
        """How far the score moves in each bootstrap sample."""
        resampled = ((self._times_drawn @ block).astype(np.float64) for block in counts)
        return metric.formula(*resampled) - metric.formula(*_totals(counts))

    def permute(self, a: UnitCounts, b: UnitCounts, metric: Metric) -> NDArray[np.float64]:
        """Score of `a` minus score of `b`, in each permutation."""
        moved = [self._swapped @ (theirs - ours) for ours, theirs in zip(a, b, strict=True)]
        a_totals = (total + change for total, change in zip(_totals(a), moved, strict=True))
        b_totals = (total - change for total, change in zip(_totals(b), moved, strict=True))
        return metric.formula(*a_totals) - metric.formula(*b_totals)


def _totals(counts: UnitCounts) -> list[NDArray[np.float64]]:
    return [block.sum(axis=0, dtype=np.float64) for block in counts]
