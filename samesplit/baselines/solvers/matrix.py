"""The training matrix as the solvers read it."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import row_norms

from samesplit.baselines.solvers.lanes import LANES
from samesplit.baselines.solvers.rows import (
    Columns,
    Floats,
    add_row,
    dot_row,
    for_kernel,
    new_table,
)
from samesplit.jit import kernel

Array = NDArray[Any]

# Multiplications in one call of a kernel: well under a second, so that Ctrl-C is heard.
WORK_PER_CALL = 500_000_000


class Matrix:
    """The rows `order` of a float32 CSR matrix, without a copy, which could take gigabytes.

    Row `i` is the entries `starts[i]` to `ends[i]` of `values` and `columns`. Columns may be in any
    order within a row, but none twice.
    """

    def __init__(self, source: Any, order: Array | None = None) -> None:
        self._source = source
        self._order = np.arange(source.shape[0]) if order is None else order
        self.values = for_kernel(source.data, np.float32)
        self.columns = for_kernel(source.indices, np.int32).view(np.uint32)
        self.starts = source.indptr[self._order].astype(np.int64)
        self.ends = source.indptr[self._order + 1].astype(np.int64)
        self.shape: tuple[int, int] = (len(self._order), source.shape[1])
        self.n_entries = int((self.ends - self.starts).sum())

    def take(self, rows: Any = slice(None)) -> Any:
        """A copy of these rows, as a CSR matrix."""
        return self._source[self._order[rows]]

    def parts(self, width: int) -> list[slice]:
        """The rows in runs that a kernel is soon done with, when it has `width` outputs."""
        size = 1 + self.shape[0] // (1 + self.n_entries * (width + LANES) // WORK_PER_CALL)
        return [slice(first, first + size) for first in range(0, self.shape[0], size)]

    def add_to(self, table: Floats, factors: Array) -> None:
        """table += X.T @ factors, which is quick where most factors are zero."""
        factors = for_kernel(factors, np.float32)
        steps, _ = new_table(1, factors.shape[1])
        for part in self.parts(factors.shape[1]):
            _add_rows(*self._arrays(part), factors[part], table, steps)

    def column_sums(self, weights: Array) -> Floats:
        """X.T @ weights"""
        table, sums = new_table(self.shape[1], 1)
        self.add_to(table, weights[:, None])
        return sums[:, 0]

    @functools.cached_property
    def squared_lengths(self) -> Floats:
        """For each row, the sum over j of x[j]^2."""
        return row_norms(self._source, squared=True)[self._order].astype(np.float32)

    def scaled_squared_lengths(self, scales: Floats, width: int) -> Floats:
        """For each row and output, the sum over j of x[j]^2 scales[j, k], from a flat table."""
        lengths = np.empty((self.shape[0], width), dtype=np.float32)
        squares = np.empty((self.ends - self.starts).max(initial=0), dtype=np.float32)
        sums, _ = new_table(1, width)
        for part in self.parts(width):
            _dot_squares(*self._arrays(part), scales, lengths[part], squares, sums)
        return lengths

    @property
    def is_dense(self) -> bool:
        """Whether it is full enough to be multiplied faster as an array."""
        return self.n_entries > 0.25 * self.shape[0] * self.shape[1]

    @functools.cached_property
    def as_float64(self) -> Any:
        """A copy for the primal solver: an array if it `is_dense`, and otherwise CSR."""
        return (self.take().toarray() if self.is_dense else self.take()).astype(np.float64)

    def _arrays(self, part: slice) -> tuple[Array, Array, Array, Array]:
        return self.values, self.columns, self.starts[part], self.ends[part]


@kernel
def _add_rows(
    values: Floats,
    columns: Columns,
    starts: Array,
    ends: Array,
    factors: Floats,
    table: Floats,
    steps: Floats,
) -> None:
    width = factors.shape[1]
    for i in range(len(factors)):
        for k in range(width):
            steps[k] = factors[i, k]
        row = slice(starts[i], ends[i])
        add_row(values[row], columns[row], table, width, steps, steps[:0])


@kernel
def _dot_squares(
    values: Floats,
    columns: Columns,
    starts: Array,
    ends: Array,
    table: Floats,
    results: Floats,
    squares: Floats,
    sums: Floats,
) -> None:
    width = results.shape[1]
    for i in range(len(results)):
        x, at = values[starts[i] : ends[i]], columns[starts[i] : ends[i]]
        for p in range(len(x)):
            squares[p] = x[p] * x[p]
        dot_row(squares[: len(x)], at, table, width, sums)
        for k in range(width):
            results[i, k] = sums[k]
