"""Three losses, each as the primal solver and as the dual solver need it.

For a row with scores z, targets t in {0, 1} and cost c, the dual variables at the optimum are
a = -c dloss/dz. A dual step moves one row's `a` towards that, knowing that a change of `a` changes
z by q times as much, where q is the row's squared length. It writes the changes to `steps`, and
returns the row's loss and its share of the duality gap, both before the step.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from samesplit.jit import kernel

Array = NDArray[Any]
TINY = 1e-30


def squared_hinge(scores: Array, targets: Array) -> tuple[Array, Array]:
    """Each row's sum over k of max(0, 1 - y z)^2 with y = 2t - 1, and the gradient."""
    signs = 2.0 * targets - 1
    slack = np.maximum(0, 1 - signs * scores)
    return (slack**2).sum(axis=1), -2 * signs * slack


@kernel
def squared_hinge_step(
    z: Array, t: Array, a: Array, q: Array, c: float, steps: Array
) -> tuple[float, float]:
    loss = gap = 0.0
    for k in range(len(t)):
        sign = 1.0 if t[k] else -1.0
        slack, old = 1 - sign * z[k], sign * a[k]
        # The dual is a parabola in alpha = y a >= 0, whose top is at
        # alpha + (1 - y z - alpha / 2c) / (q + 1 / 2c)
        new = old + (2 * c * slack - old) / (2 * c * q[k] + 1)
        steps[k] = sign * ((new if new > 0 else 0.0) - old)
        paid = c * slack * slack if slack > 0 else 0.0
        loss += paid
        gap += paid - old * slack + old * old / (4 * c)
    return loss, gap


def sigmoid(scores: Array, targets: Array) -> tuple[Array, Array]:
    """Each row's sum over k of log(1 + exp z) - t z, and the gradient."""
    return (np.logaddexp(0, scores) - targets * scores).sum(axis=1), expit(scores) - targets


@kernel
def sigmoid_step(
    z: Array, t: Array, a: Array, q: Array, c: float, steps: Array
) -> tuple[float, float]:
    loss = gap = 0.0
    for k in range(len(t)):
        margin = np.float64(z[k] if t[k] else -z[k])
        # The model's and the dual's probability of the wrong answer. They meet at the optimum.
        model, dual = 1 / (1 + math.exp(margin)), abs(a[k]) / c
        # A Newton step, with the sigmoid's slope taken halfway between the two.
        middle = (model + dual) / 2
        slope = abs(middle * (1 - middle)) + TINY
        change = c * (model - dual) / (1 + c * q[k] * slope)
        steps[k] = change if t[k] else -change
        loss -= c * (math.log(1 - model) if margin > -20 else margin)
        gap += c * (model - dual) ** 2 / (2 * slope)  # their divergence, to second order
    return loss, gap


def softmax(scores: Array, targets: Array) -> tuple[Array, Array]:
    """Each row's -log softmax(z)[true class], and the gradient."""
    shifted = np.subtract(scores, scores.max(axis=1, keepdims=True), order="F")  # quicker row sums
    shares = np.exp(shifted)
    totals = shares.sum(axis=1)
    return np.log(totals) - (shifted * targets).sum(axis=1), shares / totals[:, None] - targets


@kernel
def softmax_step(
    z: Array, t: Array, a: Array, q: Array, c: float, steps: Array
) -> tuple[float, float]:
    top = z[0]
    for k in range(len(t)):
        top = z[k] if z[k] > top else top
    total = true_score = 0.0
    for k in range(len(t)):
        steps[k] = math.exp(z[k] - top)
        total += steps[k]
        true_score += t[k] * z[k]
    # The model's distribution is softmax(z), and the dual's is t - a / c. With m halfway between
    # them, a Newton step changes the dual's by (model - dual - shift m) / (1 + c q m), where the
    # shift keeps its sum at one. The two parts of that step overwrite `steps` and `z`.
    gap = moved = movable = 0.0
    for k in range(len(t)):
        model, dual = steps[k] / total, t[k] - a[k] / c
        middle = (model + abs(dual)) / 2 + TINY
        damping = 1 / (1 + c * q[k] * middle)
        steps[k], z[k] = (model - dual) * damping, middle * damping
        moved += steps[k]
        movable += z[k]
        gap += (model - dual) ** 2 / (2 * middle)  # their divergence, to second order
    for k in range(len(t)):
        steps[k] = c * (moved / movable * z[k] - steps[k])
    return c * (top + math.log(total) - true_score), c * gap


SQUARED_HINGE, SIGMOID, SOFTMAX = range(3)
LOSSES = (squared_hinge, sigmoid, softmax)
