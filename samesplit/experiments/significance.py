"""Intervals for scores, and tests for the differences between them."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from samesplit.experiments.resampling import N_BOOTSTRAPS, N_PERMUTATIONS, Resampler
from samesplit.tasks.counts import EXACT, Counts

ALPHA = 0.05


def wilson_interval(share: float, n: int) -> tuple[float, float]:
    """The 95% interval of a proportion. It stays honest near 0 and 1, where a bootstrap fails."""
    z = ndtri(1 - ALPHA / 2)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return float(max(centre - half, 0)), float(min(centre + half, 1))


def percentile_interval(
    centre: float, moves: NDArray[np.float64], n_units: int, floor: float
) -> tuple[float, float]:
    """The 95% bootstrap interval, kept between `floor` and 1.

    Plain percentiles are too narrow with few units, so they are widened by as much as Student's t
    is wider than the normal distribution.
    """
    if n_units < 2:
        return floor, 1.0
    tail = ndtr(math.sqrt(n_units / (n_units - 1)) * stdtrit(n_units - 1, ALPHA / 2))
    low, high = np.clip(centre + np.quantile(moves, [tail, 1 - tail]), floor, 1)
    return float(min(low, centre)), float(max(high, centre))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the i-th smallest of m is multiplied by m - i + 1, keeping the order."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()


@dataclass(frozen=True)
class PairedTest:
    """A difference in score, its 95% interval, and its p-value before any correction."""

    diff: float
    low: float
    high: float
    p_value: float


class Estimate:
    """One model's score on a test set, from one run or one per seed, and its uncertainty."""

    def __init__(self, name: str, runs: Sequence[Counts], metric: str, resampler: Resampler):
        self._resampler, self._metric = resampler, runs[0].metric(metric)
        scores = [run.score(metric) for run in runs]
        self.score = float(np.mean(scores))
        self.spread = float(np.std(scores, ddof=1)) if len(runs) > 1 else 0.0
        self._counts = resampler.sum_by_unit(runs, self._metric)
        # Where the mean over seeds might fall with other seeds. Drawing from Student's t, not
        # from the few seeds at hand, allows for how little those say about the spread.
        rng = np.random.default_rng([resampler.seed, zlib.crc32(ascii(name).encode())])
        draws = rng.standard_t(max(len(runs) - 1, 1), max(N_BOOTSTRAPS, N_PERMUTATIONS))
        self._seed_moves = draws * self.spread / math.sqrt(len(runs))
        self._moves = resampler.bootstrap(self._counts, self._metric)
        self._moves += self._seed_moves[:N_BOOTSTRAPS]

    def interval(self) -> tuple[float, float]:
        if self._metric is EXACT and not self._resampler.is_grouped and not self.spread:
            return wilson_interval(self.score, self._resampler.n_groups)
        return percentile_interval(self.score, self._moves, self._resampler.n_units, floor=0)

    def minus(self, other: "Estimate") -> PairedTest:
        """The paired bootstrap's interval and the two-sided paired permutation test."""
        diff, moves = self.score - other.score, self._moves - other._moves
        low, high = percentile_interval(diff, moves, self._resampler.n_units, floor=-1)
        by_chance = self._resampler.permute(self._counts, other._counts, self._metric)
        by_chance += (self._seed_moves - other._seed_moves)[:N_PERMUTATIONS]
        # The margin keeps rounding from breaking ties, which count against the difference.
        as_large = np.count_nonzero(np.abs(by_chance) >= abs(diff) * (1 - 1e-6) - 1e-12)
        return PairedTest(diff, low, high, float(as_large + 1) / (N_PERMUTATIONS + 1))
