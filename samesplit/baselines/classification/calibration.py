"""Turns scores into probabilities, by fitting a few numbers to scores of held-out examples.

Each number is pulled gently towards a usual value. That keeps it finite when the held-out examples
are all classified right, and sensible when there are few of them or none.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.solvers import losses

Array = NDArray[Any]

# Standard deviations of the priors: on what all labels share, and on one label's difference.
SHARED_SPREAD, LABEL_SPREAD = 1.5, 0.3
# Intercepts are moved only for this share of the log loss, and if few classes have one example.
CLEAR_GAIN, MAX_LONE_SHARE = 0.03, 0.05


class HeldOut(NamedTuple):
    """Scores for examples that the model had not seen, with their gold and their weights."""

    scores: Array
    targets: Array
    weights: Array


class Scaling(NamedTuple):
    """Log odds are `slopes * scores + offsets`. `cost` is the held-out log loss plus the pulls."""

    slopes: Array
    offsets: Array
    cost: float


def fit_scaling(held: HeldOut, examples: Examples, usual_slope: float) -> Scaling:
    """Platt scaling of each label for multi-label data, and otherwise one slope for all classes.

    With little data, new texts get much smaller scores than training texts, so the intercepts weigh
    too much and the commonest class wins too often. One more number mends that: a multiple of each
    class's log frequency.
    """
    n_rows, width = examples.targets.shape
    sizes = examples.targets.sum(axis=0)
    log_odds = np.log((sizes + 1) / (n_rows - sizes + 1))
    ones, zeros = np.ones(width), np.zeros(width)
    one_slope, one_offset = np.append(ones, zeros), np.append(zeros, ones)
    by_frequency = np.append(zeros, 2 * (log_odds - log_odds.mean() if width > 1 else log_odds))
    fit = functools.partial(_fit_directions, held, examples.log_loss, usual_slope)
    if examples.is_multilabel:
        return fit([one_slope, one_offset, by_frequency], per_label=True)
    plain = fit([one_slope])
    # A class's only example is never held out, so rare classes would look rarer than they are.
    if np.count_nonzero(np.bincount(examples.strata()) == 1) > MAX_LONE_SHARE * n_rows:
        return plain
    shifted = fit([one_slope, by_frequency])
    return shifted if shifted.cost < (1 - CLEAR_GAIN) * plain.cost else plain


def _fit_directions(
    held: HeldOut, loss: int, usual_slope: float, shared: list[Array], per_label: bool = False
) -> Scaling:
    """Log slopes and then offsets are a sum of directions, times factors with a normal prior.

    `per_label` adds a factor for each slope and each offset by itself.
    """
    directions = SHARED_SPREAD * np.array(shared)
    n_shared, n_own = len(directions), directions.shape[1] * per_label
    weights = held.weights / held.weights.mean() if len(held.weights) else held.weights

    def unpack(factors: Array) -> tuple[Array, Array]:
        values = factors[:n_shared] @ directions
        values[:n_own] += LABEL_SPREAD * factors[n_shared:]
        log_slopes, offsets = values.reshape(2, -1)
        return usual_slope * np.exp(log_slopes), offsets

    def objective(factors: Array) -> tuple[float, Array]:
        slopes, offsets = unpack(factors)
        scaled = held.scores * slopes
        row_losses, errors = losses.LOSSES[loss](scaled + offsets, held.targets)
        by_value = np.append(weights @ (errors * scaled), weights @ errors)
        gradient = np.append(directions @ by_value, LABEL_SPREAD * by_value[:n_own])
        return weights @ row_losses + factors @ factors / 2, gradient + factors

    start = np.zeros(n_shared + n_own)
    bounds = [(-15, 15)] * len(start)  # keeps a trial step from overflowing
    result = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-5})
    return Scaling(*unpack(result.x), result.fun)


def best_threshold(probabilities: Array, hits: Array, weights: Array) -> float:
    """The cut-off with the best micro-F1, given each decision's probability, gold and weight."""
    if not np.any(hits * weights):
        return 0.5
    order = np.argsort(-probabilities)
    correct, predicted = np.cumsum((hits * weights)[order]), np.cumsum(weights[order])
    # With calibrated probabilities, the best cut-off is half the best F1 (Lipton et al., 2014).
    # That varies much less from sample to sample than the place where the best F1 was seen.
    return float(np.max(correct / (predicted + correct[-1])))
