"""Turns counts into TF-IDF or BM25 weights, in place."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from samesplit.baselines.text.counts import Counts
from samesplit.baselines.text.spans import Ids, Offsets
from samesplit.jit import kernel, map_in_threads
from samesplit.storable import check_state

WEIGHTINGS = ("tfidf", "textbook", "smoothed", "bm25")
_POWERS = {None: 0, "l1": 1, "l2": 2}


def inverse_frequencies(
    frequencies: Ids, n: int, dtype: DTypeLike, weighting: str = "tfidf", smooth: bool = True
) -> NDArray[Any]:
    """The idf of terms that are in `frequencies` of `n` documents. Only "tfidf" reads `smooth`."""
    df = frequencies.astype(dtype)
    if weighting == "bm25":
        return np.log1p((n - df + 0.5) / (df + 0.5))
    if weighting == "textbook":  # a fixed vocabulary may have terms that no document has
        return np.log(n / np.maximum(df, 1))
    if weighting == "smoothed":
        return np.log((n + 1) / (df + 1))
    return np.log((n + int(smooth)) / (df + int(smooth))) + 1


def check_idf(idf: Any, n_terms: int) -> None:
    """Refuse a loaded idf that is not a number for each term."""
    check_state(isinstance(idf, np.ndarray) and idf.shape == (n_terms,), "idf")
    # Without smoothing, a given term that no document has gets an infinite idf.
    check_state(idf.dtype.kind in "iuf" and not np.isnan(idf).any(), "idf")


class Saturation(NamedTuple):
    """BM25's term frequency: tf (k1 + 1) / (tf + k1 (1 - b + b length / mean_length))."""

    k1: float
    b: float
    mean_length: float

    def apply(self, tf: NDArray[Any], bounds: Offsets) -> None:
        lengths = np.diff(np.append(0, np.cumsum(tf, dtype=np.float64))[bounds - bounds[0]])
        damping = self.k1 * (1 - self.b + self.b * lengths / self.mean_length)
        tf *= (self.k1 + 1) / (tf + np.repeat(damping, np.diff(bounds)))


def weigh(
    counts: Counts,
    *,
    binary: bool,
    sublinear: bool,
    idf: NDArray[Any] | None,
    norm: str | None,
    block_weights: Sequence[float] = (1.0,),
    unknown_weights: Sequence[float] = (0.0,),
    saturation: Saturation | None = None,
    n_jobs: int | None = None,
) -> None:
    """Set each entry to tf * idf, then scale each block of each row to its weight in `norm`.

    Each occurrence of an unknown term counts in its block's norm as an entry of `unknown_weights`.
    """
    data = counts.data
    factors = data[:0] if idf is None else np.ascontiguousarray(idf, data.dtype)
    if idf is not None and factors.shape != (counts.n_columns,):
        raise ValueError(
            f"idf_ has shape {factors.shape}, but there are {counts.n_columns} terms. Fit again, "
            "or set one value for each term."
        )
    weights = np.array((block_weights, unknown_weights), np.float64)

    def weigh_batch(batch: tuple[slice, Offsets]) -> None:
        segments, bounds = batch
        tf = data[bounds[0] : bounds[-1]]
        if binary:
            tf.fill(1)
        if saturation:
            saturation.apply(tf, bounds)
        elif sublinear and not binary:
            np.log(tf, out=tf)
            tf += 1
        n_unknown = counts.n_unknown[segments]
        _scale(data, counts.indices, bounds, n_unknown, factors, _POWERS[norm], weights)

    map_in_threads(weigh_batch, counts.batches(), n_jobs)


@kernel(fastmath={"reassoc"})
def _scale(
    data: NDArray[Any],
    indices: Ids,
    bounds: Offsets,
    n_unknown: Ids,
    idf: NDArray[Any],
    power: int,
    weights: NDArray[np.float64],
) -> None:
    if len(idf):
        for k in range(np.uint64(bounds[0]), np.uint64(bounds[-1])):
            data[k] *= idf[np.uint32(indices[k])]
    for segment in range(len(bounds) - 1):
        start, end = np.uint64(bounds[segment]), np.uint64(bounds[segment + 1])
        block = segment % weights.shape[1]
        block_weight, unknown = weights[0, block], weights[1, block]
        total = 0.0
        if power:
            total = n_unknown[segment] * (unknown * unknown if power == 2 else unknown)
            for k in range(start, end):
                value = np.float64(data[k])
                total += value * value if power == 2 else abs(value)
        length = np.sqrt(total) if power == 2 else total
        factor = block_weight / (length if length else 1.0)
        for k in range(start, end):
            data[k] *= factor
