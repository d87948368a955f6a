"""A sparse matrix of term counts while it is being built, pruned and weighted in place."""

import functools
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
_MOVED_AT_ONCE = 1 << 21


@dataclass
class Counts:
    """CSR arrays in which each document has one segment for each block of columns.

    Block `b` of document `d` is segment `s = d * n_blocks + b`, which has the entries `bounds[s]`
    to `bounds[s + 1]`. So blocks lie side by side from the start, and are never stacked.

    Until `assemble`, `data` is int32 and the arrays are longer than the entries need: `data` long
    enough to hold them in their final type, in memory that is not yet touched.
    """

    data: NDArray[Any]
    indices: Ids
    bounds: Offsets
    n_unknown: Ids  # for each segment, the occurrences of terms that have no column
    n_blocks: int
    n_columns: int

    def batches(self) -> list[tuple[slice, Offsets]]:
        """Runs of whole documents that fit in the cache, as their segments and their bounds."""
        if self.bounds[-1] <= _BATCH_ENTRIES:
            return [(slice(None), self.bounds)]
        rows = self.bounds[:: self.n_blocks]
        cuts = np.append(rows.searchsorted(np.arange(0, rows[-1], _BATCH_ENTRIES)), len(rows) - 1)
        pairs = pairwise(np.unique(cuts) * self.n_blocks)
        return [(slice(first, stop), self.bounds[first : stop + 1]) for first, stop in pairs]

    def document_frequencies(self) -> Ids:
        frequencies = np.zeros(self.n_columns, np.int32)
        for _, bounds in self.batches():
            _tally(self.indices[bounds[0] : bounds[-1]], frequencies)
        return frequencies

    def totals(self) -> NDArray[np.int64]:
        totals = np.zeros(self.n_columns, np.int64)
        for _, bounds in self.batches():
            entries = slice(bounds[0], bounds[-1])
            np.add.at(totals, self.indices[entries], self.data[entries].astype(np.int64))
        return totals

    def renumber(self, columns: Ids, n_columns: int) -> None:
        """Move column `c` to `columns[c]`, or drop it where that is -1."""
        size = 0
        for _, bounds in self.batches():
            size = _renumber(self.data, self.indices, bounds, columns, size)
        self.bounds[-1], self.n_columns = size, n_columns

    def finish(self, dtype: np.dtype[Any]) -> None:
        """Convert `data` to a dtype of four or eight bytes and cut the arrays, without a copy."""
        size = self.bounds.item(-1)
        if size <= _BATCH_ENTRIES:
            self.data, self.indices = self.data[:size].astype(dtype), self.indices[:size]
            return
        self.indices.resize(size, refcheck=False)
        self.data.resize(size * dtype.itemsize // 4, refcheck=False)
        narrow, self.data = self.data[:size], self.data.view(dtype)
        # From the end, so that wider values overwrite only those that have been read.
        for start in reversed(range(0, size, _BATCH_ENTRIES)):
            batch = slice(start, start + _BATCH_ENTRIES)
            self.data[batch] = narrow[batch].astype(dtype)  # a copy, as the two overlap

    def to_arrays(self) -> CsrArrays:
        """SciPy's `data`, `indices` and `indptr`."""
        index_type = np.int32 if len(self.data) < 2**31 else np.int64
        indptr = self.bounds[:: self.n_blocks].astype(index_type)
        return self.data, self.indices.astype(index_type, copy=False), indptr


def assemble(parts: Sequence[Counts], dtype: np.dtype[Any]) -> Counts:
    """The finished counts of the documents of all the parts, which are used up."""
    if len(parts) == 1:
        parts[0].finish(dtype)
        return parts[0]
    starts = np.cumsum([0, *(part.bounds[-1] for part in parts)])
    data, indices = np.empty(starts[-1], dtype), np.empty(starts[-1], np.int32)

    def move(i: int) -> None:
        # From the end, giving up what has been copied, so that no entry is held twice for long.
        for source, target in ((parts[i].data, data), (parts[i].indices, indices)):
            target = target[starts[i] : starts[i + 1]]
            for first in reversed(range(0, len(target), _MOVED_AT_ONCE)):
                stop = min(first + _MOVED_AT_ONCE, len(target))
                target[first:stop] = source[first:stop]
                source.resize(first, refcheck=False)

    map_in_threads(move, range(len(parts)), len(parts))
    pieces = [part.bounds[:-1] + start for part, start in zip(parts, starts, strict=False)]
    bounds = np.concatenate([*pieces, starts[-1:]])
    n_unknown = np.concatenate([part.n_unknown for part in parts])
    return replace(parts[0], data=data, indices=indices, bounds=bounds, n_unknown=n_unknown)


def as_matrix(arrays: CsrArrays, n_columns: int) -> Any:
    """A CSR matrix, or a CSR array if scikit-learn is configured to return those."""
    wants_array = sklearn.get_config().get("sparse_interface") == "sparray"
    container = sparse.csr_array if wants_array else sparse.csr_matrix
    n_rows = len(arrays[2]) - 1
    if n_rows != 1:
        return container(arrays, shape=(n_rows, n_columns))
    # SciPy's constructor takes as long to check one row as it took to count it.
    matrix = container.__new__(container)
    vars(matrix).update(vars(_empty_row(container, n_columns)))
    matrix.data, matrix.indices, matrix.indptr = arrays
    return matrix


@functools.lru_cache(maxsize=16)
def _empty_row(container: Any, n_columns: int) -> Any:
    return container((1, n_columns))


@kernel
def _tally(indices: Ids, frequencies: Ids) -> None:
    for k in range(len(indices)):
        frequencies[np.uint32(indices[k])] += 1


@kernel
def _renumber(data: Ids, indices: Ids, bounds: Offsets, columns: Ids, size: int) -> int:
    """Write the kept entries from `size` on. The last bound is the next batch's to change."""
    at = np.uint64(size)
    for segment in range(len(bounds) - 1):
        start, bounds[segment] = bounds[segment], at
        for k in range(np.uint64(start), np.uint64(bounds[segment + 1])):
            column = columns[np.uint32(indices[k])]
            indices[at], data[at] = column, data[k]
            at += np.uint64(column >= 0)
    return int(np.int64(at))
