"""Dual coordinate ascent, the solver for sparse rows.

Every row i has a dual variable a[i, k] per output, and the weights are kept equal to
W[j, k] = scales[j, k] sum_i x[i, j] a[i, k]. A pass visits the rows in random order, and sets each
row's duals to their best values given all the others. There is no learning rate, and the gap
between the primal and the dual objective tells how far the optimum still is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.solvers import losses
from samesplit.baselines.solvers.lanes import LANES
from samesplit.baselines.solvers.problem import Problem, Solution
from samesplit.baselines.solvers.rows import Floats, add_row, dot_row, for_kernel, new_table
from samesplit.jit import kernel

Array = NDArray[Any]

# A row whose gap is under this share of a mean row's is not worth a write to the weights.
NEGLIGIBLE_SHARE = 0.1


@kernel
def _visit(
    order: Array,
    values: Floats,
    columns: Array,
    starts: Array,
    ends: Array,
    targets: Array,
    costs: Array,
    loss: int,
    scales: Floats,
    lengths: Floats,
    constant: Array,
    table: Floats,
    intercepts: Array,
    duals: Floats,
    negligible: float,
    scratch: Floats,
) -> tuple[float, float]:
    """Improve each row in turn. Returns their shares of the objective and of the gap."""
    width = len(intercepts)
    z, q, steps = scratch[0], scratch[1], scratch[2]
    objective = gap = 0.0
    for i in order:
        x, at = values[starts[i] : ends[i]], columns[starts[i] : ends[i]]
        t, a = targets[i], duals[i]
        dot_row(x, at, table, width, z)
        for k in range(width):
            z[k] += intercepts[k]
            q[k] = lengths[i, k if lengths.shape[1] > 1 else 0] + constant[k]
            objective += a[k] * z[k] / 2  # summed over the rows, this is the penalty
        if loss == losses.SQUARED_HINGE:
            row_loss, row_gap = losses.squared_hinge_step(z, t, a, q, costs[i], steps)
        elif loss == losses.SIGMOID:
            row_loss, row_gap = losses.sigmoid_step(z, t, a, q, costs[i], steps)
        else:
            row_loss, row_gap = losses.softmax_step(z, t, a, q, costs[i], steps)
        objective += row_loss
        gap += row_gap
        if row_gap > negligible:
            add_row(x, at, table, width, steps, scales)
            for k in range(width):
                a[k] += steps[k]
                intercepts[k] += constant[k] * steps[k]
    return objective, gap


def _squared_constant(problem: Problem, lengths: Floats) -> Array:
    """Each intercept is the weight of a constant feature. Its size decides only the speed.

    A large one shortens every step. A small one leaves the intercept slow to move, above all where
    few rows pull on it.
    """
    costs = problem.costs
    positive = np.einsum("ik,i->k", problem.targets, costs)
    pull = np.minimum(positive, costs.sum() - positive) + costs.max()
    return 0.05 * lengths.mean(axis=0, dtype=np.float64) + 20 / pull


def ascend(
    problem: Problem, solution: Solution, tol: float, max_passes: int, rng: np.random.Generator
) -> None:
    """Improve `solution` in place, until the gap is within `tol` of the objective."""
    X, width = problem.X, problem.targets.shape[1]
    rows = np.flatnonzero(problem.costs)
    if problem.scales is None:
        scales, lengths = np.zeros(0, dtype=np.float32), X.squared_lengths.reshape(-1, 1)
    else:
        scales, matrix = new_table(*problem.scales.shape)
        matrix[:] = problem.scales
        lengths = X.scaled_squared_lengths(scales, width)
    constant = _squared_constant(problem, lengths[rows])
    targets = for_kernel(problem.targets, np.int8)
    costs = for_kernel(problem.costs, np.float64)
    data = (X.values, X.columns, X.starts, X.ends, targets, costs, problem.loss, scales)
    state = (solution.table, solution.intercepts, solution.duals)
    scratch = np.zeros((3, width + LANES), dtype=np.float32)
    parts = X.parts(width)
    negligible = 0.0
    for _ in range(max_passes):
        solution.n_iterations += 1
        order, objective, gap = rng.permutation(rows), 0.0, 0.0
        for part in parts:
            shares = _visit(order[part], *data, lengths, constant, *state, negligible, scratch)
            objective, gap = objective + shares[0], gap + shares[1]
        imbalance = solution.duals.sum(axis=0, dtype=np.float64)
        solution.converged = bool(gap + constant @ imbalance**2 <= tol * objective)
        if solution.converged:
            return
        # The constant feature's weight is penalised like any other. Moving that penalty's centre
        # to the current value cancels it in the end (the method of multipliers).
        solution.intercepts += constant * imbalance
        negligible = NEGLIGIBLE_SHARE * gap / len(rows)
