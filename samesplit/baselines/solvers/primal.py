"""L-BFGS on the weights themselves, the solver for dense or badly scaled columns.

Dual steps shrink as rows grow long and alike, as embeddings and raw measurements do. Here the
columns are centred, scaled and decorrelated, which changes the path to the optimum but not the
optimum.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.optimize import minimize

from samesplit.baselines.solvers.losses import LOSSES
from samesplit.baselines.solvers.problem import Problem, Solution

Array = NDArray[np.float64]

# A rough second derivative of the losses near the optimum, where most rows are classified well.
CURVATURE = 0.01
# L-BFGS knows only its last gain, which can be hundreds of times less than what is left.
GAIN_PER_TOL = 1e-3
# Decorrelating takes time in the cube of the number of columns, which few rows do not repay.
MAX_DECORRELATED, MAX_COLUMNS_PER_ROW = 2048, 2


def _decorrelate(scaled: Array) -> tuple[Any, Any]:
    """A change of basis in which these centred columns are uncorrelated, and its inverse."""
    curvatures = scaled.T @ scaled
    # The penalty makes the diagonal up to one. A trace more allows for identical columns.
    np.fill_diagonal(curvatures, np.maximum(curvatures.diagonal(), 1) * (1 + 1e-9))
    factor = linalg.cholesky(curvatures)
    return linalg.lapack.dtrtri(factor)[0], factor


def _change(basis: Array | None, coordinates: Any) -> Array:
    return coordinates if basis is None else basis @ coordinates


def descend(problem: Problem, solution: Solution, tol: float, max_iter: int) -> None:
    """Improve `solution` in place, until it is within about `tol` of the least objective."""
    X, costs = problem.X.as_float64, problem.costs
    scales = 1.0 if problem.scales is None else np.maximum(problem.scales, 1e-12)
    means = X.T @ costs / costs.sum()
    squares = X.power(2) if sparse.issparse(X) else X**2
    spreads = np.maximum(squares.T @ costs - costs.sum() * means**2, 0)
    # One unit of every parameter bends the objective about equally.
    units = 1 / np.sqrt(CURVATURE * spreads[:, None] + 1 / scales)
    if sparse.issparse(X) or X.shape[1] > min(MAX_DECORRELATED, MAX_COLUMNS_PER_ROW * len(costs)):
        basis = from_weights = None
    else:
        scaled = np.subtract(X, means, out=squares)
        scaled *= np.sqrt(CURVATURE * costs)[:, None]
        scaled *= units.mean(axis=1)
        basis, from_weights = _decorrelate(scaled)
    X_transposed, basis_transposed = X.T, None if basis is None else basis.T
    intercept_unit = 1 / np.sqrt(CURVATURE * costs.sum())
    width, typical_cost = len(solution.intercepts), costs.mean()

    def unpack(parameters: Array) -> tuple[Any, Any]:
        weights = _change(basis, parameters[width:].reshape(-1, width)) * units
        return weights, parameters[:width] * intercept_unit - means @ weights

    def objective(parameters: Array) -> tuple[float, Array]:
        weights, intercepts = unpack(parameters)
        row_losses, slopes = LOSSES[problem.loss](X @ weights + intercepts, problem.targets)
        slopes *= costs[:, None]
        total, shrunk = slopes.sum(axis=0), weights / scales
        by_weight = X_transposed @ slopes - np.outer(means, total) + shrunk
        gradient = _change(basis_transposed, by_weight * units)
        value = costs @ row_losses + np.vdot(weights, shrunk) / 2
        return value / typical_cost, np.append(total * intercept_unit, gradient) / typical_cost

    centred = solution.intercepts + means @ solution.weights
    start = np.append(centred / intercept_unit, _change(from_weights, solution.weights / units))
    options = {"maxiter": max_iter, "ftol": GAIN_PER_TOL * tol, "gtol": 0}
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    solution.weights[:], solution.intercepts = unpack(result.x)
    solution.n_iterations += max(1, result.nit)
    solution.converged, solution.is_primal = result.nit < max_iter, True
