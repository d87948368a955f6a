"""Turns scores into probabilities, by fitting a few numbers to scores of held-out examples.

Each number is pulled gently towards a usual value. That keeps it finite when the held-out examples
are all classified right, and sensible when there are few of them or none.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from samesplit.baselines.solvers import losses

Array = NDArray[Any]

# Standard deviations of the priors: on what all labels share, and on one label's difference.
SHARED_SPREAD, LABEL_SPREAD = 1.5, 0.3


@dataclass(frozen=True)
class HeldOut:
    """Scores for examples that the model had not seen, with their gold and their weights."""

    scores: Array
    targets: Array
    weights: Array


def fit_slopes(
    held: HeldOut, loss: int, usual_slope: float, per_label: bool
) -> tuple[Array, Array]:
    """The slopes and offsets for which `slopes * scores + offsets` has the least log loss.

    Without `per_label`, there is one slope and no offset (temperature scaling), so that the best
    class stays the best. With it, each label has both (Platt scaling).
    """
    width = held.scores.shape[1]
    weights = held.weights / held.weights.mean() if len(held.weights) else held.weights
    # Row 0 holds logs of slopes and row 1 offsets. Column 0 is added to all the other columns.
    spreads = np.zeros((2, 1 + width))
    spreads[0, 0] = SHARED_SPREAD
    if per_label:
        spreads[:, 0], spreads[:, 1:] = SHARED_SPREAD, LABEL_SPREAD

    def unpack(deviations: Array) -> tuple[Array, Array]:
        parts = deviations.reshape(spreads.shape) * spreads
        log_slopes, offsets = parts[:, :1] + parts[:, 1:]
        return usual_slope * np.exp(log_slopes), offsets

    def objective(deviations: Array) -> tuple[float, Array]:
        slopes, offsets = unpack(deviations)
        logits = held.scores * slopes
        row_losses, errors = losses.LOSSES[loss](logits + offsets, held.targets)
        by_label = np.array([weights @ (errors * logits), weights @ errors])
        gradient = np.column_stack([by_label.sum(axis=1), by_label]) * spreads
        return weights @ row_losses + deviations @ deviations / 2, gradient.ravel() + deviations

    start, bounds = np.zeros(spreads.size), [(-15, 15)] * spreads.size
    options = {"ftol": 1e-5}
    return unpack(minimize(objective, start, jac=True, bounds=bounds, options=options).x)


def best_threshold(probabilities: Array, hits: Array, weights: Array) -> float:
    """The cut-off with the best micro-F1, given each decision's probability, gold and weight."""
    if not np.any(hits * weights):
        return 0.5
    order = np.argsort(-probabilities)
    correct, predicted = np.cumsum((hits * weights)[order]), np.cumsum(weights[order])
    # With calibrated probabilities, the best cut-off is half the best F1 (Lipton et al., 2014).
    # That varies much less from sample to sample than the place where the best F1 was seen.
    return float(np.max(correct / (predicted + correct[-1])))
