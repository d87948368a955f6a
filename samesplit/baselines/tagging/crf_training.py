"""Trains a CRF by stochastic gradient descent on -log P(gold | words), with AdaGrad steps.

For one sentence, the gradient is what the model expects less what the gold has:

    d/d scores[t, j]      = P(y_t = j) - [gold_t = j]
    d/d transitions[i, j] = sum_t P(y_{t-1} = i, y_t = j) - [gold_{t-1} = i, gold_t = j]
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.solvers.lanes import LANES, add, load, multiply, repeat, store
from samesplit.baselines.tagging.forward_backward import (
    Lattice,
    dot_rows,
    forward_backward,
    multiply_row,
    set_steps,
)
from samesplit.baselines.tagging.linear import TrainingSet
from samesplit.baselines.tagging.rows import Rows, add_to_row, score_words, value_at
from samesplit.baselines.tagging.viterbi import Floats, padded
from samesplit.jit import kernel
from samesplit.tasks.tagging.codec import TagCodec, TagIds
from samesplit.tasks.tagging.schemes import OUTSIDE

# A word whose gold tag is this close to certain has next to no gradient, and is skipped.
SETTLED = 0.05
# Transitions move once this many steps have added to their gradient.
STEPS_PER_UPDATE = 30
# How much of a state's update goes to those with its type, and to those with its prefix.
SHARED = 0.4
# Dropout reads its coins from a table of this size, which is tossed anew for each batch.
N_COINS = 1 << 13


class Learner(NamedTuple):
    """What training changes, and the tables that steer it. All tables are padded."""

    weights: Floats
    transitions: Floats
    weight_history: Floats  # AdaGrad's sums of squared gradients: one for each feature
    transition_history: Floats
    transition_gradient: Floats
    costs: Floats  # see `error_costs`
    sharing: Floats  # see `update_sharing`
    resting: NDArray[np.bool_]  # a sentence whose words were all settled sits out an epoch


def new_learner(
    data: TrainingSet,
    codec: TagCodec,
    weights: Floats,
    transitions: Floats,
    rate: float,
    costs: Floats,
) -> Learner:
    # Weights from an earlier fit count as the steps that it would take to reach them.
    history = np.float32(0.01) + np.einsum("fs,fs->f", weights, weights) / np.float32(rate**2)
    ones, zeros = np.ones_like(transitions), np.zeros_like(transitions)
    sharing, resting = update_sharing(codec), np.zeros(len(data.offsets) - 1, dtype=bool)
    return Learner(weights, transitions, history, ones, zeros, costs, sharing, resting)


def error_costs(codec: TagCodec, margin: float, miss_cost: float) -> Floats:
    """costs[gold, j] is added to state j's score in training, so gold must win by that much."""
    costs = margin * (1 - np.eye(codec.n_states))
    if codec.scheme_ is not None:
        outside = np.array(codec.states_) == OUTSIDE
        costs += miss_cost * np.outer(~outside, outside)
    return padded(costs, codec.n_states)


def update_sharing(codec: TagCodec) -> Floats:
    """A matrix for gradients to pass through, so that S-PER learns from B-PER and from S-LOC.

    It amounts to writing each weight as the sum of three: the state's, its type's and its prefix's.
    """
    sharing = np.eye(codec.n_states)
    if codec.scheme_ is not None:
        prefixes = np.array([state[0] for state in codec.states_])
        types = np.array([state[1:] or state == OUTSIDE for state in codec.states_], dtype=str)
        related = np.add(prefixes[:, None] == prefixes, types[:, None] == types, dtype=float)
        sharing = (1 - 2 * SHARED) * sharing + SHARED * related
    return padded(sharing, codec.n_states)


def room_for_sentence(data: TrainingSet) -> Rows:
    """Rows that can hold any one sentence."""
    size = np.diff(data.rows.bounds[data.offsets]).max() + 1
    bounds = np.zeros(np.diff(data.offsets).max() + 1, dtype=np.int64)
    return Rows(np.empty(size, np.int32), np.empty(size, np.float32), bounds)


def toss_coins(dropout: float, random: np.random.RandomState) -> Floats:
    """Factors for feature values: 0 for a dropped one, and on average 1."""
    return ((random.random_sample(N_COINS) >= dropout) / (1 - dropout)).astype(np.float32)


@kernel
def _drop_features(rows: Rows, start: int, stop: int, coins: Floats, kept: Rows) -> None:
    """Copy a sentence's rows to `kept`, without the features whose coin is 0."""
    ids, values, bounds = rows
    kept_ids, kept_values, kept_bounds = kept
    size = np.uint64(0)
    for t in range(start, stop):
        for at in range(np.uint64(bounds[t]), np.uint64(bounds[t + 1])):
            coin = coins[at % np.uint64(N_COINS)]
            kept_ids[size], kept_values[size] = ids[at], value_at(values, at) * coin
            size += np.uint64(coin != 0)
        kept_bounds[t - start + 1] = size


@kernel(fastmath=True)
def add_transition_gradient(lattice: Lattice, gold: TagIds, settled: float, total: Floats) -> int:
    """Add one sentence's gradient to `total`, and return how many steps were not settled.

    A step between two words whose gold tags are within `settled` of certain is left out.
    """
    _, alpha, beta, ahead, marginals, steps, _, _, _ = lattice
    edge, width, n_steps = len(steps) - 1, steps.shape[1], 0
    previous, was_open = edge, False
    for t in range(len(gold) + 1):  # the step from position t to t + 1
        tag = gold[t] if t < len(gold) else edge
        is_open = t < len(gold) and marginals[t + 1, tag] < 1 - settled
        if is_open or was_open:
            # total[i, j] += alpha[t, i] M[i, j] ahead[t+1, j] / (alpha[t] . beta[t])
            scale = np.float32(1) / dot_rows(alpha, beta, t)
            for i in range(edge + 1):
                for j in range(0, width, LANES):
                    onward = multiply(load(steps, i * width + j), load(ahead, (t + 1) * width + j))
                    pairs = multiply(repeat(alpha[t, i] * scale), onward)
                    store(total, i * width + j, add(load(total, i * width + j), pairs))
            total[previous, tag] -= 1
            n_steps += 1
        previous, was_open = tag, is_open
    return n_steps


@kernel(fastmath=True)
def _update_weights(
    learner: Learner, rows: Rows, lattice: Lattice, gold: TagIds, rate: np.float32
) -> None:
    """weights[f] -= rate x[t, f] gradient[t] / sqrt(history[f]), for every unsettled word t."""
    ids, values, bounds = rows
    weights, history, sharing = learner.weights, learner.weight_history, learner.sharing
    gradient, direction = lattice.marginals, lattice.psi  # both are no longer needed
    for t in range(len(gold)):
        if gradient[t + 1, gold[t]] >= 1 - SETTLED:
            continue
        gradient[t + 1, gold[t]] -= 1
        multiply_row(gradient, t + 1, sharing, direction, t + 1)
        squared = dot_rows(gradient, direction, t + 1)
        for at in range(np.uint64(bounds[t]), np.uint64(bounds[t + 1])):
            feature, value = np.uint32(ids[at]), values[at]
            history[feature] += value * value * squared
            step = -rate * value / np.sqrt(history[feature])
            add_to_row(weights, feature, step, direction, t + 1)


@kernel(fastmath=True)
def _update_transitions(learner: Learner, rate: np.float32) -> None:
    transitions, history = learner.transitions.ravel(), learner.transition_history.ravel()
    gradient = learner.transition_gradient.ravel()
    for cell in range(len(gradient)):
        history[cell] += gradient[cell] * gradient[cell]
        transitions[cell] -= rate * gradient[cell] / np.sqrt(history[cell])
        gradient[cell] = 0


@kernel(fastmath=True)
def learn_from(
    learner: Learner,
    data: TrainingSet,
    sentences: NDArray[np.int64],
    rate: np.float32,
    transition_rate: np.float32,
    coins: Floats,
    kept: Rows,
    lattice: Lattice,
) -> None:
    """One gradient step for each of these sentences. `kept` and `lattice` are working memory."""
    rows, offsets, all_gold = data
    weights, costs, resting = learner.weights, learner.costs, learner.resting
    all_scores = np.empty_like(lattice.psi)
    set_steps(lattice, learner.transitions)
    n_steps = 0
    for sentence in sentences:
        if resting[sentence]:
            resting[sentence] = False
            continue
        start, stop = offsets[sentence], offsets[sentence + 1]
        gold, scores = all_gold[start:stop], all_scores[: stop - start]
        _drop_features(rows, start, stop, coins, kept)
        # scores[t, j] = sum_f x[t, f] weights[f, j] + costs[gold_t, j]
        score_words(kept, 0, weights, scores)
        for t in range(len(gold)):
            add_to_row(scores, t, 1.0, costs, gold[t])
        forward_backward(lattice, scores)
        n_open = add_transition_gradient(lattice, gold, SETTLED, learner.transition_gradient)
        resting[sentence] = n_open == 0
        n_steps += n_open
        _update_weights(learner, kept, lattice, gold, rate)
        if n_steps >= STEPS_PER_UPDATE:
            _update_transitions(learner, transition_rate)
            set_steps(lattice, learner.transitions)
            n_steps = 0
    _update_transitions(learner, transition_rate)
