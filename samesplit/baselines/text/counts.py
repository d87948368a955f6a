"""A sparse matrix of term counts while it is being built, pruned and weighted in place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import sparse

from samesplit.baselines.text.spans import Ids, Offsets
from samesplit.jit import kernel, map_in_threads

CsrArrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]

_BATCH_ENTRIES = 1 << 17


@dataclass
class Counts:
    """CSR arrays in which each document has one segment for each block of columns.

    Block `b` of document `d` is segment `s = d * n_blocks + b`, which has the entries `bounds[s]`
    to `bounds[s + 1]`. So blocks lie side by side from the start, and are never stacked.
    """

    data: NDArray[Any]
    indices: Ids
    bounds: Offsets
    n_blocks: int
    n_columns: int

    def batches(self) -> list[Offsets]:
        """`bounds` in pieces of whole documents: few enough entries to stay in the cache."""
        if self.bounds[-1] <= _BATCH_ENTRIES:
            return [self.bounds]
        rows = self.bounds[:: self.n_blocks]
        cuts = np.append(rows.searchsorted(np.arange(0, rows[-1], _BATCH_ENTRIES)), len(rows) - 1)
        return [self.bounds[a : b + 1] for a, b in pairwise(np.unique(cuts) * self.n_blocks)]

    def document_frequencies(self) -> Ids:
        frequencies = np.zeros(self.n_columns, np.int32)
        for bounds in self.batches():
            _tally(self.indices[bounds[0] : bounds[-1]], frequencies)
        return frequencies

    def totals(self) -> NDArray[np.float64]:
        totals = np.zeros(self.n_columns)
        for bounds in self.batches():
            entries = slice(bounds[0], bounds[-1])
            np.add.at(totals, self.indices[entries], self.data[entries].astype(np.float64))
        return totals

    def renumber(self, columns: Ids, n_columns: int) -> None:
        """Move column `c` to `columns[c]`, or drop it where that is -1."""
        size = 0
        for bounds in self.batches():
            size = _renumber(self.data, self.indices, bounds, columns, size)
        self.bounds[-1], self.n_columns = size, n_columns
        self.trim()

    def trim(self) -> None:
        """Give back the room after the last entry, without a copy."""
        self.data.resize(self.bounds[-1], refcheck=False)
        self.indices.resize(self.bounds[-1], refcheck=False)

    def to_arrays(self) -> CsrArrays:
        """SciPy's `data`, `indices` and `indptr`."""
        index_type = np.int32 if len(self.data) < 2**31 else np.int64
        indptr = self.bounds[:: self.n_blocks].astype(index_type)
        return self.data, self.indices.astype(index_type, copy=False), indptr


def stack(parts: Sequence[Counts]) -> Counts:
    """The documents of all the parts, copied by one thread for each."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.data) for part in parts)])
    data, indices = np.empty(starts[-1], parts[0].data.dtype), np.empty(starts[-1], np.int32)

    def copy(i: int) -> None:
        data[starts[i] : starts[i + 1]] = parts[i].data
        indices[starts[i] : starts[i + 1]] = parts[i].indices

    map_in_threads(copy, range(len(parts)), len(parts))
    bounds = [part.bounds[:-1] + start for part, start in zip(parts, starts, strict=False)]
    return replace(
        parts[0], data=data, indices=indices, bounds=np.concatenate([*bounds, starts[-1:]])
    )


def as_matrix(arrays: CsrArrays, n_columns: int) -> Any:
    """A CSR matrix, or a CSR array if scikit-learn is configured to return those."""
    wants_array = sklearn.get_config().get("sparse_interface") == "sparray"
    container = sparse.csr_array if wants_array else sparse.csr_matrix
    return container(arrays, shape=(len(arrays[2]) - 1, n_columns))


@kernel
def _tally(indices: Ids, frequencies: Ids) -> None:
    for k in range(len(indices)):
        frequencies[np.uint32(indices[k])] += 1


@kernel
def _renumber(data: NDArray[Any], indices: Ids, bounds: Offsets, columns: Ids, size: int) -> int:
    """Write the kept entries from `size` on. The last bound is the next batch's to change."""
    at = np.uint64(size)
    for segment in range(len(bounds) - 1):
        start, bounds[segment] = bounds[segment], at
        for k in range(np.uint64(start), np.uint64(bounds[segment + 1])):
            column = columns[np.uint32(indices[k])]
            indices[at], data[at] = column, data[k]
            at += np.uint64(column >= 0)
    return np.int64(at)
