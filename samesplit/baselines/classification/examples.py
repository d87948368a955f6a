"""The training set as the solvers see it: a float32 matrix with each distinct example once.

A repeated example becomes one of greater weight, and the rows are put in an order that depends only
on their content. So the model does not depend on the order of its training data, a weight of two
is exactly the same as a repeat, and no copy of a held-out example stays behind in training.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.baselines.classification.labels import ID_COLUMN_ADVICE, MAX_CELLS, Labels
from samesplit.baselines.solvers import losses
from samesplit.baselines.solvers.matrix import Matrix
from samesplit.jit import kernel
from samesplit.tasks import get_task

Array = NDArray[Any]


@dataclass(frozen=True)
class Examples:
    """`targets` has a column per label in use. Two exclusive classes share a single one."""

    X: Matrix
    targets: NDArray[np.int8]
    weights: NDArray[np.float64]
    is_multilabel: bool

    @property
    def is_multiclass(self) -> bool:
        """Whether each example belongs to exactly one of three or more classes."""
        return not self.is_multilabel and self.targets.shape[1] > 1

    @property
    def log_loss(self) -> int:
        return losses.SOFTMAX if self.is_multiclass else losses.SIGMOID

    def strata(self) -> Array:
        """Each example's class, or its rarest label."""
        if self.is_multilabel:
            return np.asarray(get_task("multilabel").strata(self.targets))
        return self.targets.argmax(axis=1) if self.is_multiclass else self.targets[:, 0]

    def without(self, rows: Array) -> "Examples":
        """The same examples, with a weight of zero for these rows."""
        weights = self.weights.copy()
        weights[rows] = 0
        return replace(self, weights=weights)


def to_csr(matrix: Any) -> Any:
    """Someone else's matrix as float32 CSR, with no column twice in a row."""
    if isinstance(matrix, np.ndarray):
        X = _array_to_csr(matrix.astype(np.float32, copy=False))
    else:
        X = sparse.csr_array(matrix, dtype=np.float32)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if not np.isfinite(X.data @ X.data):
        raise ValueError("The features hold NaN or values too large for float32. Rescale them.")
    return X


def _array_to_csr(array: Array) -> Any:
    """SciPy's own conversion goes through coordinates, and takes as long as the fit."""
    is_entry = array != 0
    columns = np.broadcast_to(np.arange(array.shape[1], dtype=np.int32), array.shape)
    starts = np.append(0, np.cumsum(np.count_nonzero(is_entry, axis=1)))
    return sparse.csr_array((array[is_entry], columns[is_entry], starts), shape=array.shape)


@kernel
def _hash_rows(bits: Array, columns: Array, starts: Array, ends: Array, hashes: Array) -> None:
    """A sum of scrambled (column, value) pairs, which does not depend on their order."""
    half, odd = np.uint64(32), np.uint64(0xD6E8FEB86659FD93)
    for i in range(len(hashes)):
        row_bits, at = bits[starts[i] : ends[i]], columns[starts[i] : ends[i]]
        total = np.uint64(0)
        for p in range(len(at)):
            pair = (np.uint64(at[p]) << half) | np.uint64(row_bits[p])
            pair = (pair ^ (pair >> half)) * odd
            pair = (pair ^ (pair >> half)) * odd
            total += pair ^ (pair >> half)
        hashes[i] = total


def distinct_examples(X: Any, labels: Labels, weights: NDArray[np.float64]) -> Examples:
    n_classes, n_features = len(labels.classes), X.shape[1]
    is_binary = n_classes == 2 and not labels.is_multilabel
    if (1 if is_binary else n_classes) * n_features > MAX_CELLS:
        raise ValueError(
            f"{n_classes:,} classes times {n_features:,} features is over the limit of "
            f"{MAX_CELLS:,} weights. {ID_COLUMN_ADVICE} "
            "Or keep fewer features, as with vectorizer=WordCharVectorizer(min_df=3)."
        )
    targets = labels.indicators[:, 1:] if is_binary else labels.indicators
    if labels.is_multilabel:
        targets = targets.compress(labels.is_used, axis=1)
    whole, hashes = Matrix(X), np.empty(len(targets), dtype=np.uint64)
    bits = whole.values.view(np.uint32)
    for part in whole.parts(width=1):
        _hash_rows(bits, whole.columns, whole.starts[part], whole.ends[part], hashes[part])
    label_hashes = np.random.default_rng(0).integers(2**64, size=targets.shape[1], dtype=np.uint64)
    hashes += np.einsum("ik,k->i", targets.view(np.uint8), label_hashes)
    rows = np.flatnonzero(weights)
    _, first, copy_of = np.unique(hashes[rows], return_index=True, return_inverse=True)
    kept, merged_weights = rows[first], np.bincount(copy_of, weights[rows]).astype(np.float64)
    return Examples(Matrix(X, kept), targets[kept], merged_weights, labels.is_multilabel)
