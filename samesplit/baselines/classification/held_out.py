"""Chooses the examples to calibrate on, and makes them look as new texts will."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.solvers.matrix import Matrix

Array = NDArray[Any]

# Between these many examples are held out: in all folds of a small set, or one of a large set.
ENOUGH, PLENTY = 1000, 10_000
MIN_FOLDS, USUAL_FOLDS = 5, 10


def choose_folds(strata: Array, rng: np.random.Generator) -> list[Array]:
    """Sets of rows to leave out in turn. A stratum's only row is never left out."""
    rows = rng.permutation(np.flatnonzero(np.bincount(strata)[strata] > 1))
    rows = rows[np.argsort(strata[rows], kind="stable")]
    n_folds = max(MIN_FOLDS, min(len(rows) // ENOUGH, USUAL_FOLDS), len(rows) // PLENTY)
    n_needed = max(1, round(n_folds * ENOUGH / max(len(rows), 1)))
    return [rows[fold::n_folds] for fold in range(min(n_needed, n_folds, len(rows)))]


def is_normalised_vocabulary(X: Matrix) -> bool:
    """Whether rows have length 1 and no column is empty, as in TF-IDF fitted on these rows."""
    lengths = np.sqrt(X.squared_lengths)
    is_normalised = np.allclose(lengths[lengths > 0], 1, atol=1e-3)
    return bool(is_normalised and X.column_sums(np.ones_like(lengths)).all())


def as_new(rest: Examples, fold: Array, normalised: slice) -> Any:
    """The rows of `fold`, as a vectorizer fitted on only the `rest` would give them.

    It would not know the features that only the fold has. It would scale what it does know of the
    `normalised` columns up to their full length, and so give larger scores.
    """
    rows, is_known = rest.X.take(fold), rest.X.column_sums(rest.weights) != 0
    is_normalised = np.zeros(rows.shape[1], dtype=bool)
    is_normalised[normalised] = True
    known, inside = is_known[rows.indices], is_normalised[rows.indices]
    owners, squares = np.repeat(np.arange(len(fold)), np.diff(rows.indptr)), rows.data**2 * inside
    full, left = (np.bincount(owners, part, len(fold)) for part in (squares, squares * known))
    growth = np.sqrt(full / np.where(left > 0, left, 1))
    rows.data *= known * np.where(inside, growth[owners], 1)
    return rows
