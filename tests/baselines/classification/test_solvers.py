import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from samesplit.baselines.solvers import matrix
from samesplit.baselines.solvers.linear import fit_linear
from samesplit.baselines.solvers.losses import LOSSES, SIGMOID, SOFTMAX, SQUARED_HINGE
from samesplit.baselines.solvers.matrix import Matrix
from samesplit.baselines.solvers.problem import Problem
from samesplit.baselines.solvers.rows import add_row, dot_row, new_table

KINDS = [(SQUARED_HINGE, 1), (SQUARED_HINGE, 11), (SIGMOID, 1), (SIGMOID, 3), (SOFTMAX, 11)]


def make_problem(loss, width, cost=3.0, density=0.08, scaled=False):
    """Noisy labels of very unequal frequency, so that the intercepts matter."""
    rng = np.random.default_rng(0)
    X = normalize(sparse.random_array((200, 60), density=density, rng=rng, dtype=np.float32))
    n_classes = max(width, 2)
    scores = X @ rng.normal(size=(60, n_classes)) + rng.gumbel(size=(200, n_classes)) / 2
    classes = (scores + np.linspace(1, 0, n_classes)).argmax(axis=1)
    targets = np.eye(n_classes, dtype=np.int8)[classes][:, -width:]
    scales = rng.uniform(0.1, 3, (60, width)).astype(np.float32) if scaled else None
    return Problem(Matrix(X.tocsr()), targets, cost * rng.choice([0, 1, 1, 2.5], 200), loss, scales)


def objective(problem, weights, intercepts):
    scales = 1 if problem.scales is None else problem.scales
    row_losses, slopes = LOSSES[problem.loss](
        problem.X.as_float64 @ weights + intercepts, problem.targets
    )
    slopes *= problem.costs[:, None]
    gradient = np.vstack([problem.X.as_float64.T @ slopes + weights / scales, slopes.sum(axis=0)])
    return problem.costs @ row_losses + np.sum(weights**2 / scales) / 2, gradient.ravel()


def excess(problem, solution):
    """How far above the least objective a solution is, as a share."""
    start = np.vstack([solution.weights, solution.intercepts])

    def function(flat):
        table = flat.reshape(start.shape)
        return objective(problem, table[:-1], table[-1])

    best = minimize(function, start.ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-12})
    return function(start.ravel())[0] / best.fun - 1


@settings(max_examples=40)
@given(st.integers(1, 20), st.integers(1, 12), st.booleans())
def test_row_kernels_equal_matrix_products(width, n_features, scaled):
    rng = np.random.default_rng(width)
    X = sparse.random_array((5, n_features), density=0.6, rng=rng, format="csr", dtype=np.float32)
    factors = rng.normal(size=(5, width)) * rng.integers(2, size=(5, width))
    table, weights = new_table(n_features, width)
    order = rng.permutation(5)
    Matrix(X, order).add_to(table, factors)
    np.testing.assert_allclose(weights, X[order].T @ factors, atol=1e-5)
    lengths = Matrix(X, order[:3]).scaled_squared_lengths(table, width)
    np.testing.assert_allclose(lengths, X[order[:3]].power(2) @ weights, atol=1e-5)

    values, columns = X[[0]].data, Matrix(X[[0]]).columns
    flat, steps = new_table(1, width)
    dot_row(values, columns, table, width, flat)
    np.testing.assert_allclose(steps, X[[0]] @ weights, atol=1e-5)

    flat[width:] = 0
    flat_scales, scales = new_table(n_features, width)
    scales[:] = rng.random(scales.shape) if scaled else 1
    expected = weights + (X[[0]].T @ steps) * scales
    add_row(values, columns, table, width, flat, flat_scales if scaled else flat_scales[:0])
    np.testing.assert_allclose(weights, expected, atol=1e-5)
    assert not table[weights.size :].any()


@pytest.mark.parametrize(("loss", "width"), KINDS)
@pytest.mark.parametrize("density", [0.08, 1.0])
@pytest.mark.parametrize("scaled", [False, True])
def test_solution_is_within_tol_of_the_optimum(loss, width, density, scaled):
    problem = make_problem(loss, width, density=density, scaled=scaled)
    solution = fit_linear(problem, tol=1e-3)
    assert solution.converged
    assert solution.is_primal == (density == 1)
    assert excess(problem, solution) < 1e-3


@pytest.mark.parametrize(("loss", "width"), KINDS)
@pytest.mark.parametrize("cost", [1e-3, 1e3])
def test_extreme_costs(loss, width, cost):
    problem = make_problem(loss, width, cost)
    assert excess(problem, fit_linear(problem, tol=1e-4, max_iter=3000)) < 5e-3


@pytest.mark.parametrize(("loss", "width"), [(SIGMOID, 1), (SOFTMAX, 4)])
def test_logistic_weights_equal_sklearn(loss, width):
    problem = make_problem(loss, width)
    y = problem.targets.argmax(axis=1) if width > 1 else problem.targets[:, 0]
    theirs = LogisticRegression(tol=1e-8, max_iter=1000)
    theirs.fit(problem.X.as_float64, y, sample_weight=problem.costs)
    ours = fit_linear(problem, tol=1e-9)
    np.testing.assert_allclose(ours.weights.T, theirs.coef_, atol=2e-3)
    np.testing.assert_allclose(ours.intercepts, theirs.intercept_, atol=2e-3)


def test_svm_weights_equal_sklearn_with_a_free_intercept():
    problem = make_problem(SQUARED_HINGE, 1)
    theirs = LinearSVC(intercept_scaling=100, tol=1e-10)
    theirs.fit(problem.X.take(), problem.targets[:, 0], sample_weight=problem.costs)
    ours = fit_linear(problem, tol=1e-9)
    np.testing.assert_allclose(ours.weights.T, theirs.coef_, atol=2e-3)
    np.testing.assert_allclose(ours.intercepts, theirs.intercept_, atol=2e-3)


def test_a_raw_number_beside_text_features_is_handed_to_the_primal_solver():
    text = make_problem(SOFTMAX, 3)
    lengths = np.random.default_rng(1).uniform(100, 900, (200, 1)).astype(np.float32)
    X = sparse.hstack([text.X.take(), lengths], "csr")
    problem = Problem(Matrix(X), text.targets, text.costs, SOFTMAX)
    solution = fit_linear(problem)
    assert solution.is_primal
    assert excess(problem, solution) < 1e-3


@pytest.mark.parametrize("scaled", [False, True])
def test_warm_start_reaches_the_same_optimum(scaled):
    problem = make_problem(SQUARED_HINGE, 3, scaled=scaled)
    costs = problem.costs * (np.arange(200) % 5 > 0)
    scales = problem.scales[::-1] if scaled else None
    start = fit_linear(Problem(problem.X, problem.targets, costs, problem.loss, scales))
    assert excess(problem, fit_linear(problem, start=start)) < 1e-3


def test_cutting_a_pass_into_short_calls_changes_nothing(monkeypatch):
    problem = make_problem(SOFTMAX, 3, scaled=True)
    whole = fit_linear(problem, start=fit_linear(problem, max_iter=2))
    monkeypatch.setattr(matrix, "WORK_PER_CALL", 1000)
    in_parts = fit_linear(problem, start=fit_linear(problem, max_iter=2))
    np.testing.assert_array_equal(in_parts.weights, whole.weights)


def test_running_out_of_iterations_is_reported():
    solution = fit_linear(make_problem(SOFTMAX, 3), max_iter=2)
    assert (solution.converged, solution.n_iterations) == (False, 2)
