"""One sparse row against a table of weights.

The table is flat: feature j's weight for output k is at `j * width + k`, so one memory access
serves `LANES` outputs. The last group of lanes runs over into the next feature's weights. Reading
them is harmless and zero is added to them, but every flat array needs `LANES` spare cells.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.solvers.lanes import LANES, add, load, multiply, repeat, store
from samesplit.jit import kernel

Floats = NDArray[np.float32]
Columns = NDArray[np.uint32]


def for_kernel(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """Contiguous and writeable, as any other kind of array would be compiled for anew."""
    return np.require(array, dtype, ["C", "W"])


def new_table(n_rows: int, width: int) -> tuple[Floats, Floats]:
    """A table of zeros: flat with its spare cells, and as a matrix that shares their memory."""
    flat = np.zeros(n_rows * width + LANES, dtype=np.float32)
    return flat, flat[:-LANES].reshape(n_rows, width)


@kernel
def dot_row(values: Floats, columns: Columns, table: Floats, width: int, scores: Floats) -> None:
    """scores[k] = sum over j of x[j] table[j, k]"""
    if width == 1:
        score = np.float32(0)
        for p in range(len(values)):
            score += values[p] * table[columns[p]]
        scores[0] = score
        return
    for first in range(0, width, LANES):
        total = repeat(0.0)
        for p in range(len(values)):
            total = add(total, multiply(repeat(values[p]), load(table, columns[p] * width + first)))
        store(scores, first, total)


@kernel
def add_row(
    values: Floats, columns: Columns, table: Floats, width: int, steps: Floats, scales: Floats
) -> None:
    """table[j, k] += x[j] steps[k] scales[j, k], where empty `scales` stand for ones."""
    is_scaled = len(scales) > 0
    if width == 1:
        for p in range(len(values)):
            scale = scales[columns[p]] if is_scaled else np.float32(1)
            table[columns[p]] += values[p] * steps[0] * scale
        return
    for first in range(0, width, LANES):
        moves = False
        for k in range(first, first + LANES):
            moves |= steps[k] != 0
        if not moves:
            continue
        step = load(steps, first)
        for p in range(len(values)):
            cell = columns[p] * width + first
            change = multiply(repeat(values[p]), step)
            if is_scaled:
                change = multiply(change, load(scales, cell))
            store(table, cell, add(load(table, cell), change))
