"""Logistic regression over the n-grams that touch each gap, pruned to a budget as it learns.

The features are never written out as a matrix, which would take gigabytes for a few million words:
a gap reads them from the trie nodes of the positions before it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.ngrams import Positions
from samesplit.baselines.segmentation.trie import Indices
from samesplit.jit import kernel

Weights = NDArray[np.float32]

MARGIN = 3.0  # a gap goes on teaching until its score is this far on the right side
SHRINKAGE = 0.2
NEGLIGIBLE_ERROR = 0.01
PRUNING_SHARE = 0.7  # of the epochs; the others refit the weights that are left
BLOCK = 32  # neighbouring gaps read the same rows, so they are shuffled in blocks
BLOCKS_PER_CALL = 1 << 15  # Ctrl-C is noticed between calls


class Examples(NamedTuple):
    """Gaps to learn from. The weights are one array: a row for each node, and then the biases."""

    positions: Positions  # for each gap, where the character after it is in `nodes`
    biases: NDArray[np.int64]  # for each gap, the index of its bias
    is_cut: NDArray[np.bool_]
    nodes: Indices
    parents: Indices
    shortest: Indices  # for each reach, the first node that is long enough


@kernel(inline="always")
def list_features(examples: Examples, gap: int, features: NDArray[np.int64]) -> int:
    """Fill `features` with the indices of a gap's weights, and return how many there are."""
    position, width = examples.positions[gap], len(examples.shortest)
    features[0], n_features = examples.biases[gap], 1
    for reach in range(min(width, position + 1)):
        node = examples.nodes[position - reach]
        while node >= examples.shortest[reach]:
            features[n_features] = node * width + reach
            n_features += 1
            node = examples.parents[node]
    return n_features


@kernel(fastmath=True)
def _learn_blocks(
    examples: Examples, blocks: Positions, weights: Weights, squares: Weights, rate: float
) -> None:
    """AdaGrad, where a weight whose sum of `squares` is zero has been pruned.

    error = sigmoid(score - MARGIN * sign of the label) - label
    square += error^2
    weight -= rate * (error + SHRINKAGE * |error| * weight) / sqrt(square)
    """
    features = np.empty(len(examples.shortest) ** 2, np.int64)
    for block in blocks:
        for gap in range(block, min(block + BLOCK, len(examples.is_cut))):
            n_features, is_cut = list_features(examples, gap, features), examples.is_cut[gap]
            score = -MARGIN if is_cut else MARGIN
            for i in range(n_features):
                score += weights[features[i]]
            error = 1 / (1 + np.exp(min(-score, 30.0))) - is_cut
            if abs(error) < NEGLIGIBLE_ERROR:
                continue
            for i in range(n_features):
                j = features[i]
                if squares[j] > 0:
                    squares[j] += error * error
                    gradient = error + SHRINKAGE * abs(error) * weights[j]
                    weights[j] -= rate * gradient / np.sqrt(squares[j])


def _prune(weights: Weights, squares: Weights, budget: int, steps_left: int) -> None:
    """Go one of `steps_left` equal ratios towards the budget. The least important weights go:
    those that are small, and that few errors have touched."""
    alive = np.flatnonzero(weights)
    n_dropped = len(alive) - round(budget * (len(alive) / budget) ** (1 - 1 / steps_left))
    if n_dropped > 0:
        importance = weights[alive] ** 2 * np.sqrt(squares[alive])
        weights[alive[np.argpartition(importance, n_dropped)[:n_dropped]]] = 0
        squares[weights == 0] = 0


def train(
    examples: Examples,
    n_weights: int,
    budget: int | None,
    epochs: int,
    learning_rate: float,
    rng: np.random.RandomState,
) -> Weights:
    """The weights, of which at most `budget` are not zero."""
    weights, squares = np.zeros(n_weights, np.float32), np.ones(n_weights, np.float32)
    pruning_epochs = max(1, int(epochs * PRUNING_SHARE))
    for epoch in range(epochs):
        blocks = rng.permutation(np.arange(0, len(examples.is_cut), BLOCK))
        for first in range(0, len(blocks), BLOCKS_PER_CALL):
            some = blocks[first : first + BLOCKS_PER_CALL]
            _learn_blocks(examples, some, weights, squares, learning_rate)
        if budget is not None:
            _prune(weights, squares, budget, steps_left=max(1, pruning_epochs - epoch))
    return weights
