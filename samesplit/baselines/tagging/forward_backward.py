"""Sums over all paths through one sentence: the partition function and the marginals.

The sentence's edge is one more state, the last. A sentence of n words is a chain of n + 2
positions, whose first and last can only be the edge, so starts and ends need no code of their own.
Scores are exponentiated once, and each step is rescaled so that nothing overflows.
"""

from typing import NamedTuple

import numpy as np

from samesplit.baselines.solvers.lanes import LANES, add, load, multiply, repeat, store, sum_of
from samesplit.baselines.tagging.viterbi import Floats, padded_width
from samesplit.jit import kernel

# Keeps the product of two probabilities above zero, where float32 would underflow.
_FLOOR = np.float32(1e-17)


class Lattice(NamedTuple):
    """Working memory. Word t is at position t + 1, and columns past the edge are padding."""

    psi: Floats  # psi[t, j] = exp(the score of state j at position t)
    alpha: Floats  # the weight of all paths from the start to state j at t, psi[t, j] included
    beta: Floats  # the weight of all paths from state j at t to the end, psi[t, j] left out
    ahead: Floats  # psi[t, j] beta[t, j]
    marginals: Floats  # P(y_t = j)
    steps: Floats  # M[i, j] = exp(transitions[i, j])
    steps_back: Floats  # M transposed
    tops: Floats  # what was taken off the scores at t before they were exponentiated
    totals: Floats  # what alpha[t] was divided by


def new_lattice(max_words: int, n_states: int) -> Lattice:
    width = padded_width(n_states)
    return Lattice(
        *np.zeros((5, max_words + 2, width), dtype=np.float32),
        *np.zeros((2, n_states + 1, width), dtype=np.float32),
        *np.zeros((2, max_words + 2), dtype=np.float32),
    )


@kernel(fastmath=True)
def _exponentiate(table: Floats) -> None:
    """exp(x) = exp(x / 64)^64 by Taylor's series, in place. Unlike `np.exp`, this vectorises.

    x is kept within [-36, 20], so a forbidden step is very unlikely rather than impossible.
    """
    cells = table.reshape(-1)
    for cell in range(len(cells)):
        x = min(max(cells[cell], np.float32(-36)), np.float32(20)) * np.float32(1 / 64)
        series = np.float32(1)
        for n in range(7, 0, -1):
            series = np.float32(1) + series * x * np.float32(1 / n)
        for _ in range(6):
            series *= series
        cells[cell] = series


@kernel(fastmath=True)
def set_steps(lattice: Lattice, transitions: Floats) -> None:
    """Exponentiate transitions that `constrain` has prepared."""
    steps, steps_back = lattice.steps, lattice.steps_back
    n_rows, width = steps.shape
    for cell in range(0, n_rows * width, LANES):
        store(steps, cell, load(transitions, cell))
    _exponentiate(steps)
    for i in range(n_rows):
        for j in range(n_rows):
            steps_back[j, i] = steps[i, j]


@kernel(fastmath=True)
def _set_potentials(psi: Floats, tops: Floats, scores: Floats, edge: int) -> None:
    n_words, width = scores.shape
    for t in range(n_words):
        top = scores[t, 0]
        for j in range(1, edge):
            top = max(top, scores[t, j])
        tops[t + 1] = top
        for j in range(0, width, LANES):
            store(psi, (t + 1) * width + j, add(load(scores, t * width + j), repeat(-top)))
    _exponentiate(psi[1 : n_words + 1])
    for t in range(1, n_words + 1):
        psi[t, edge] = 0
    for j in range(width):
        psi[0, j] = psi[n_words + 1, j] = j == edge


@kernel(fastmath=True, inline="always")
def multiply_row(source: Floats, s: int, matrix: Floats, target: Floats, t: int) -> None:
    """target[t] = source[s] @ matrix"""
    n_rows, width = matrix.shape
    for j in range(0, width, LANES):
        total = repeat(_FLOOR)
        for i in range(np.uint64(n_rows)):
            total = add(total, multiply(repeat(source[s, i]), load(matrix, i * width + j)))
        store(target, t * width + j, total)


@kernel(fastmath=True, inline="always")
def dot_rows(left: Floats, right: Floats, t: int) -> np.float32:
    """left[t] . right[t]"""
    width, total = left.shape[1], repeat(0.0)
    for cell in range(t * width, (t + 1) * width, LANES):
        total = add(total, multiply(load(left, cell), load(right, cell)))
    return sum_of(total)


@kernel(fastmath=True, inline="always")
def _normalised_product(left: Floats, right: Floats, target: Floats, t: int) -> np.float32:
    """target[t] = left[t] * right[t] / total, where the total, returned, makes it sum to 1."""
    width, total = left.shape[1], dot_rows(left, right, t)
    scale = repeat(np.float32(1) / total)
    for cell in range(t * width, (t + 1) * width, LANES):
        store(target, cell, multiply(multiply(load(left, cell), load(right, cell)), scale))
    return total


@kernel(fastmath=True)
def forward_backward(lattice: Lattice, scores: Floats) -> None:
    """Fill the lattice for one sentence's padded scores. `set_steps` comes first.

    Afterwards, P(y_t = i, y_{t+1} = j) = alpha[t, i] M[i, j] ahead[t+1, j] / (alpha[t] . beta[t]).
    """
    psi, alpha, beta, ahead, marginals, steps, steps_back, tops, totals = lattice
    last = len(scores) + 1
    _set_potentials(psi, tops, scores, len(steps) - 1)
    for j in range(psi.shape[1]):
        alpha[0, j] = ahead[last, j] = psi[0, j]
    # The two passes share a loop, so that the processor works on one while it waits for the other.
    for t in range(1, last + 1):
        # alpha[t, j] = psi[t, j] sum_i alpha[t-1, i] M[i, j]
        multiply_row(alpha, t - 1, steps, alpha, t)
        totals[t] = _normalised_product(alpha, psi, alpha, t)
        # beta[s, i] = sum_j M[i, j] psi[s+1, j] beta[s+1, j]
        s = last - t
        multiply_row(ahead, s + 1, steps_back, beta, s)
        _normalised_product(beta, psi, ahead, s)
    # P(y_t = j) = alpha[t, j] beta[t, j] / (alpha[t] . beta[t])
    for t in range(1, last):
        _normalised_product(alpha, beta, marginals, t)


@kernel
def log_partition(lattice: Lattice, n_words: int) -> float:
    """log Z, where Z sums exp(score) over all paths: it is all that the forward pass took out."""
    log_z = np.log(np.float64(lattice.totals[n_words + 1]))
    for t in range(1, n_words + 1):
        log_z += lattice.tops[t] + np.log(np.float64(lattice.totals[t]))
    return log_z
