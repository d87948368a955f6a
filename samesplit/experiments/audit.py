"""The leakage audit: which test texts the models have already seen, exactly or nearly.

Two texts are near duplicates if the Jaccard similarity of their sets of character 5-grams is at
least `NEAR`. MinHash finds the likely pairs in linear time, and each one is then checked exactly.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.jit import kernel
from samesplit.tasks.base import Task
from samesplit.tasks.inputs import offsets_of

NEAR = 0.7
SHINGLE = 5
# Texts are paired if all the hashes of some band agree: 1 - (1 - J**4)**16, so 99% at J = 0.7.
N_BANDS, BAND_WIDTH = 16, 4
CHUNK = 4096


@dataclass(frozen=True)
class Leakage:
    """For each test row: a training row that it repeats, or -1, and how similar the two are."""

    twins: NDArray[np.intp]
    similarity: NDArray[np.float64]
    is_exact: NDArray[np.bool_]

    @property
    def n_exact(self) -> int:
        """How many test texts repeat one, apart from case, spacing and Unicode form."""
        return int(self.is_exact.sum())

    @property
    def n_near(self) -> int:
        """How many others nearly do."""
        return int((self.twins >= 0).sum()) - self.n_exact

    @property
    def clean_rows(self) -> NDArray[np.intp]:
        """The test rows that are neither."""
        return np.flatnonzero(self.twins < 0)


def find_leaks(task: Task, X_train: list[Any], X_test: list[Any]) -> Leakage:
    train, test = task.duplicate_keys(X_train), task.duplicate_keys(X_test)
    row_of = {key: row for row, key in enumerate(train)}
    twins = np.array([row_of.get(key, -1) for key in test], dtype=np.intp)
    is_exact = twins >= 0
    similarity = is_exact.astype(np.float64)
    candidates, estimates = _likeliest_twins(_signatures(train), _signatures(test))
    # An estimate from 64 hashes is rarely off by more than 0.2.
    for row in np.flatnonzero(~is_exact & (estimates >= NEAR - 0.2)):
        overlap = _jaccard(test[row], train[candidates[row]])
        if overlap >= NEAR:
            twins[row], similarity[row] = candidates[row], overlap
    return Leakage(twins, similarity, is_exact)


def _jaccard(a: str, b: str) -> float:
    first, second = ({t[i : i + SHINGLE] for i in range(len(t) - SHINGLE + 1)} for t in (a, b))
    shared = len(first & second)
    return shared / max(len(first) + len(second) - shared, 1)


def _signatures(texts: list[str]) -> NDArray[np.uint32]:
    n_hashes = N_BANDS * BAND_WIDTH
    multipliers = np.random.default_rng(0).integers(2**32, size=n_hashes, dtype=np.uint32) | 1
    signatures = np.full((len(texts), n_hashes), 2**32 - 1, dtype=np.uint32)
    for start in range(0, len(texts), CHUNK):
        chunk = texts[start : start + CHUNK]
        points = np.frombuffer("".join(chunk).encode("utf-32-le", "surrogatepass"), np.uint32)
        offsets = offsets_of(chunk)
        _min_hash(points, offsets, multipliers, signatures[start : start + CHUNK])
    return signatures


@kernel
def _min_hash(
    points: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    multipliers: NDArray[np.uint32],
    signatures: NDArray[np.uint32],
) -> None:
    # signature[text, k] = the least value of hash k over the text's shingles
    for text in range(len(signatures)):
        signature = signatures[text]
        for start in range(offsets[text], offsets[text + 1] - SHINGLE + 1):
            mixed = np.uint64(0)
            for i in range(SHINGLE):
                mixed = (mixed + np.uint64(points[start + i])) * np.uint64(0x9E3779B97F4A7C15)
            shingle = np.uint32(mixed >> np.uint64(32))
            for k in range(len(multipliers)):
                signature[k] = min(signature[k], np.uint32(shingle * multipliers[k]))


def _likeliest_twins(
    train: NDArray[np.uint32], test: NDArray[np.uint32]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For each test row, the most similar training row that shares a band, and the estimate."""
    twins, estimates = np.zeros(len(test), dtype=np.intp), np.zeros(len(test))
    mixers = np.random.default_rng(1).integers(2**63, size=BAND_WIDTH, dtype=np.uint64)
    for start in range(0, N_BANDS * BAND_WIDTH, BAND_WIDTH):
        train_keys, test_keys = (s[:, start : start + BAND_WIDTH] @ mixers for s in (train, test))
        keys, first_rows = np.unique(train_keys, return_index=True)
        places = np.searchsorted(keys, test_keys).clip(max=len(keys) - 1)
        rows = np.flatnonzero(keys[places] == test_keys)
        matches = first_rows[places[rows]]
        agreement = (test[rows] == train[matches]).mean(axis=1)
        better = agreement > estimates[rows]
        twins[rows[better]], estimates[rows[better]] = matches[better], agreement[better]
    return twins, estimates
