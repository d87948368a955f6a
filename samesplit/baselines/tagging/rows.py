"""Words as sparse rows of features, and their scores under a table of weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samesplit.baselines.solvers.lanes import LANES, add, load, multiply, repeat, store
from samesplit.baselines.tagging.viterbi import Floats
from samesplit.baselines.text.spans import Ids
from samesplit.jit import kernel
from samesplit.tasks.tagging.inputs import Offsets

ALL_ONES = np.empty(0, dtype=np.float32)


class Rows(NamedTuple):
    """Word t has the features `ids[bounds[t]:bounds[t + 1]]`. `values` may be `ALL_ONES`."""

    ids: Ids
    values: Floats
    bounds: Offsets

    def all_values(self) -> Floats:
        return self.values if len(self.values) else np.ones(len(self.ids), dtype=np.float32)


@kernel(inline="always")
def value_at(values: Floats, at: int) -> np.float32:
    return values[at] if len(values) else np.float32(1)


@kernel
def count_uses(ids: Ids, n_features: int) -> Ids:
    uses = np.zeros(n_features, np.int32)
    for feature in ids:
        uses[np.uint32(feature)] += 1
    return uses


def stack_rows(parts: Sequence[Rows]) -> Rows:
    """The words of all parts, in order."""
    ids, values, bounds = zip(*parts, strict=True)
    lengths = np.concatenate([[0], *map(np.diff, bounds)])
    return Rows(np.concatenate(ids), np.concatenate(values), lengths.cumsum(dtype=np.int64))


def join_rows(left: Rows, right: Rows) -> Rows:
    """The same words, with the features of both."""
    places = np.repeat(left.bounds[1:], np.diff(right.bounds))
    ids = np.insert(left.ids, places, right.ids)
    values = np.insert(left.all_values(), places, right.values)
    return Rows(ids, values, left.bounds + right.bounds)


@kernel(fastmath=True)
def score_words(rows: Rows, first: int, weights: Floats, scores: Floats) -> None:
    """scores[t, j] = sum_f x[first + t, f] weights[f, j], in padded tables."""
    ids, values, bounds = rows
    n_words, width = scores.shape
    for t in range(n_words):
        # Three groups of lanes go together, so that no sum waits for its own last addition.
        for i in range(0, width, 3 * LANES):
            j, k = min(i + LANES, width - LANES), min(i + 2 * LANES, width - LANES)
            sum_i = sum_j = sum_k = repeat(0.0)
            for at in range(np.uint64(bounds[first + t]), np.uint64(bounds[first + t + 1])):
                row, value = ids[at] * width, repeat(value_at(values, at))
                sum_i = add(sum_i, multiply(value, load(weights, row + i)))
                sum_j = add(sum_j, multiply(value, load(weights, row + j)))
                sum_k = add(sum_k, multiply(value, load(weights, row + k)))
            store(scores, t * width + i, sum_i)
            store(scores, t * width + j, sum_j)
            store(scores, t * width + k, sum_k)


@kernel(fastmath=True, inline="always")
def add_to_row(table: Floats, row: int, factor: float, source: Floats, source_row: int) -> None:
    """table[row] += factor source[source_row], in padded tables."""
    width = table.shape[1]
    for j in range(0, width, LANES):
        change = multiply(repeat(factor), load(source, source_row * width + j))
        store(table, row * width + j, add(load(table, row * width + j), change))
