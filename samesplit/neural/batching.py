"""Which items go together in a batch. Functions take lengths and give positions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Rows = NDArray[np.intp]

# Sorting this many batches' worth at a time removes most padding and still varies the batches.
BATCHES_PER_POOL = 50


def training_batches(
    lengths: Rows, batch_size: int, rng: np.random.Generator, by_length: bool
) -> list[Rows]:
    """One epoch's batches in random order; with `by_length`, each holds items of like length."""
    order = rng.permutation(len(lengths))
    if by_length:
        pools = np.arange(len(order)) // (batch_size * BATCHES_PER_POOL)
        order = order[np.lexsort((lengths[order], pools))]
    starts = rng.permutation(np.arange(0, len(order), batch_size))
    return [order[start : start + batch_size] for start in starts]


def next_batch_size(longest: int, max_tokens: int) -> int:
    """How many items fit a budget of tokens when padded to `longest`; at least one."""
    return max(1, max_tokens // max(1, longest))


def budget_batches(lengths: Sequence[int], max_tokens: int) -> list[Rows]:
    """Batches from the longest items down, each within `max_tokens` when padded."""
    order = np.argsort(-np.asarray(lengths, dtype=np.intp), kind="stable")
    batches, start = [], 0
    while start < len(order):
        size = next_batch_size(lengths[order[start]], max_tokens)
        batches.append(order[start : start + size])
        start += size
    return batches


def mean_of_parts(outputs: Sequence[NDArray[Any]], counts: Sequence[int]) -> NDArray[Any]:
    """Each example's mean output, where example i was cut into the next `counts[i]` items."""
    starts = np.cumsum(counts) - counts
    return np.add.reduceat(np.array(outputs), starts) / np.array(counts, dtype=np.float32)[:, None]


def coarse(length: int) -> int:
    """The next of 32, 48, 64, 96, 128, 192 and so on, so that batches have few shapes."""
    step = 2 ** max(4, length.bit_length() - 2)
    return max(32, length + -length % step)


def pad(rows: Sequence[Any], value: int = 0, few_shapes: bool = False) -> torch.Tensor:
    """Integer sequences as one `[rows, longest]` tensor, at least one wide."""
    longest = max([1, *map(len, rows)])
    padded = np.full((len(rows), coarse(longest) if few_shapes else longest), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)


def length_mask(lengths: Sequence[int]) -> torch.Tensor:
    """True where `pad` leaves a real value."""
    return torch.arange(max([1, *lengths])) < torch.tensor(lengths)[:, None]
