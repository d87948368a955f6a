"""The best path through a chain of tags. Every tagger decodes with this.

A path's score is the sum of `scores[t, y_t]` over its words and of `transitions[y_{t-1}, y_t]`
over its steps. The last row and column of `transitions` stand for the sentence's edge, so they
score the first and the last tag.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesplit.jit import kernel
from samesplit.tasks.tagging_codec import TagIds
from samesplit.tasks.tagging_inputs import Offsets

Floats = NDArray[np.float32]

# Finite, so that arithmetic on it is safe under fastmath, and far below any real score.
FORBIDDEN = np.float32(-1e30)


@kernel(fastmath=True)
def best_path(scores: Floats, transitions: Floats, path: TagIds) -> None:
    """Write one sentence's best path into `path`. `scores` is used up as working memory."""
    n_words, edge = scores.shape
    if n_words == 0:
        return
    # best[t, j] = scores[t, j] + max_i (best[t-1, i] + transitions[i, j])
    best, arriving = scores, np.empty(edge, np.float32)
    for j in range(edge):
        best[0, j] += transitions[edge, j]
    for t in range(1, n_words):
        arriving[:] = FORBIDDEN
        top = FORBIDDEN
        for i in range(edge):
            before = best[t - 1, i]
            top = max(top, before)
            for j in range(edge):
                arriving[j] = max(arriving[j], before + transitions[i, j])
        for j in range(edge):
            best[t, j] += arriving[j] - top  # less a constant, to stay precise in long sentences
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
def _best_paths(scores: Floats, offsets: Offsets, transitions: Floats, paths: TagIds) -> None:
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        best_path(scores[start:stop], transitions, paths[start:stop])


def constrain(transitions: ArrayLike, allowed: NDArray[np.bool_]) -> Floats:
    """`transitions`, with the steps that are not allowed ruled out."""
    return np.where(allowed, transitions, FORBIDDEN).astype(np.float32, copy=False)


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
    scores = np.array(scores, dtype=np.float32, order="C")
    offsets = np.ascontiguousarray(offsets, dtype=np.int64)
    steps = np.ascontiguousarray(constrain(transitions, allowed))
    if scores.ndim != 2 or not scores.shape[1] or steps.shape != (scores.shape[1] + 1,) * 2:
        raise ValueError(f"Scores of shape {scores.shape} do not fit transitions {steps.shape}.")
    if offsets[0] != 0 or offsets[-1] != len(scores) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"The offsets must rise from 0 to the {len(scores)} words.")
    paths = np.empty(len(scores), dtype=np.int32)
    _best_paths(scores, offsets, steps, paths)
    return paths
