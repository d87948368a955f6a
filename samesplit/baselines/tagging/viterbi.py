"""The best path through a chain of tags. Every tagger decodes with this.

A path's score is the sum of `scores[t, y_t]` over its words and of `transitions[y_{t-1}, y_t]`
over its steps. The last row and column of `transitions` stand for the sentence's edge, so they
score the first and the last tag.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesplit.baselines.solvers.lanes import LANES, add, load, maximum, repeat, store
from samesplit.jit import kernel
from samesplit.tasks.tagging.codec import TagIds
from samesplit.tasks.tagging.inputs import Offsets

Floats = NDArray[np.float32]

# Finite, so that arithmetic on it is safe under fastmath, and far below any real score.
FORBIDDEN = np.float32(-1e30)


def padded_width(n_states: int) -> int:
    """Columns for the states and the edge, rounded up to whole groups of lanes."""
    return (n_states + LANES) // LANES * LANES


def padded(table: NDArray[Any], n_states: int, fill: Any = 0) -> Floats:
    """A float32 copy with more columns, up to the padded width, as the kernels take tables."""
    wide = np.full((len(table), padded_width(n_states)), fill, dtype=np.float32)
    wide[:, : table.shape[1]] = table
    return wide


@kernel(fastmath=True)
def best_path(scores: Floats, transitions: Floats, path: TagIds) -> None:
    """Write one sentence's best path into `path`. `scores` is used up as working memory."""
    n_words, edge, width = len(path), len(transitions) - 1, transitions.shape[1]
    if n_words == 0:
        return
    # best[t, j] = scores[t, j] + max_i (best[t-1, i] + transitions[i, j])
    best = scores
    for j in range(edge):
        best[0, j] += transitions[edge, j]
    for t in range(1, n_words):
        top = FORBIDDEN  # taken off every path, to stay precise in long sentences
        for i in range(edge):
            top = max(top, best[t - 1, i])
        for j in range(0, width, LANES):
            arriving = repeat(FORBIDDEN)
            for i in range(edge):
                through_i = add(repeat(best[t - 1, i]), load(transitions, i * width + j))
                arriving = maximum(arriving, through_i)
            cell = t * width + j
            store(best, cell, add(load(best, cell), add(arriving, repeat(-top))))
    # y_t = argmax_i (best[t, i] + transitions[i, y_{t+1}]), which is cheaper than back-pointers
    following = edge
    for t in range(n_words - 1, -1, -1):
        winner, top = 0, best[t, 0] + transitions[0, following]
        for i in range(1, edge):
            total = best[t, i] + transitions[i, following]
            if total > top:
                winner, top = i, total
        path[t] = following = winner


@kernel
def best_paths(scores: Floats, offsets: Offsets, transitions: Floats) -> TagIds:
    """`best_path` for many sentences. `scores` is left as it is, and need not be padded."""
    paths = np.empty(len(scores), np.int32)
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        copy = np.zeros((stop - start, transitions.shape[1]), np.float32)
        for t in range(stop - start):
            for j in range(len(transitions) - 1):
                copy[t, j] = scores[np.uint64(start + t), j]
        best_path(copy, transitions, paths[start:stop])
    return paths


def constrain(transitions: ArrayLike, allowed: NDArray[np.bool_]) -> Floats:
    """`transitions`, padded, with the steps that are not allowed ruled out."""
    return padded(np.where(allowed, transitions, FORBIDDEN), len(allowed) - 1, FORBIDDEN)


def viterbi(
    scores: ArrayLike, offsets: ArrayLike, allowed: NDArray[np.bool_], transitions: ArrayLike = 0.0
) -> TagIds:
    """The best allowed tag ids of many sentences, end to end.

    Parameters
    ----------
    scores : array of shape (n_words, n_states)
    offsets : array of shape (n_sentences + 1,)
        Where each sentence starts, and then `n_words`.
    allowed : bool array of shape (n_states + 1, n_states + 1)
        A `TagCodec`'s `allowed_`.
    transitions : array of the same shape, optional

    Examples
    --------
    >>> second_never_starts = np.array([[1, 1, 1], [1, 1, 1], [1, 0, 1]], dtype=bool)
    >>> viterbi([[0, 5], [0, 5]], [0, 2], second_never_starts)
    array([0, 1], dtype=int32)
    """
    scores, offsets = np.ascontiguousarray(scores, np.float32), np.array(offsets, dtype=np.int64)
    if scores.ndim != 2 or not scores.shape[1] or allowed.shape != (scores.shape[1] + 1,) * 2:
        raise ValueError(f"Scores of shape {scores.shape} do not fit transitions {allowed.shape}.")
    if offsets[0] != 0 or offsets[-1] != len(scores) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"The offsets must rise from 0 to the {len(scores)} words.")
    return best_paths(scores, offsets, constrain(transitions, allowed))
