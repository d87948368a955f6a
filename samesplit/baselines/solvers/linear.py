"""Fits a linear model with whichever solver suits the matrix."""

from typing import Any

import numpy as np

from samesplit.baselines.solvers.dual import ascend
from samesplit.baselines.solvers.losses import SOFTMAX
from samesplit.baselines.solvers.primal import descend
from samesplit.baselines.solvers.problem import Problem, Solution

# Normalised text takes 5 to 50 dual passes. Many more mean that the columns are badly scaled.
DUAL_PATIENCE = 150
# L-BFGS keeps about 250 bytes for each weight.
MAX_PRIMAL_WEIGHTS = 4_000_000


def fit_linear(
    problem: Problem,
    *,
    tol: float = 1e-3,
    max_iter: int = 1000,
    random_state: Any = 0,
    start: Solution | None = None,
) -> Solution:
    """Solve `problem`, to within about the share `tol` of its least objective.

    `start` is the solution for the same rows with some left out, or with other scales. It is
    changed in place. Each of the `max_iter` iterations reads the matrix once or twice.

    Examples
    --------
    >>> from scipy import sparse
    >>> from samesplit.baselines.solvers.losses import SIGMOID
    >>> from samesplit.baselines.solvers.matrix import Matrix
    >>> X = sparse.csr_array(np.eye(6, dtype=np.float32))
    >>> targets = np.array([[1], [1], [1], [0], [0], [0]], dtype=np.int8)
    >>> solution = fit_linear(Problem(Matrix(X), targets, np.full(6, 10.0), SIGMOID))
    >>> (X @ solution.weights + solution.intercepts > 0).ravel().tolist()
    [True, True, True, False, False, False]
    """
    n_rows, width = problem.targets.shape
    solution = start or Solution.zeros(n_rows, problem.X.shape[1], width)
    solution.n_iterations, solution.converged = 0, False
    suits_primal = solution.weights.size <= MAX_PRIMAL_WEIGHTS
    if not (solution.is_primal or (suits_primal and problem.X.is_dense)):
        if start and problem.scales is not None:
            solution.table[:] = 0
            problem.X.add_to(solution.table, solution.duals)
            solution.weights[:] *= problem.scales
        max_passes = min(max_iter, DUAL_PATIENCE) if suits_primal else max_iter
        ascend(problem, solution, tol, max_passes, np.random.default_rng(random_state))
    if not solution.converged and solution.n_iterations < max_iter:
        descend(problem, solution, tol, max_iter - solution.n_iterations)
    if problem.loss == SOFTMAX:  # adding the same to every score changes nothing
        solution.intercepts -= solution.intercepts.mean()
    return solution
