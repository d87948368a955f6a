"""The classifiers on matrices, against scikit-learn's checks and its own models."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from samesplit.baselines import (
    LogisticClassifier,
    MajorityClassifier,
    NaiveBayesClassifier,
    NBSVMClassifier,
    SVMClassifier,
)
from samesplit.baselines.classification import held_out
from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.solvers.matrix import Matrix

LINEAR = [NaiveBayesClassifier, LogisticClassifier, SVMClassifier, NBSVMClassifier]


def topic_counts(n_rows, n_classes, seed=0):
    """Word counts of short documents, each word seen twice over so that naive Bayes is too sure."""
    topics = np.random.default_rng(0).dirichlet(np.full(150, 1.5), n_classes)
    rng = np.random.default_rng(seed)
    y = rng.choice(n_classes, n_rows, p=np.arange(2, n_classes + 2) / sum(range(2, n_classes + 2)))
    counts = sparse.csr_array(rng.multinomial(12, topics[y]), dtype=float)
    return sparse.csr_matrix(sparse.hstack([counts, counts])), y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [MajorityClassifier, *LINEAR])
def test_check_estimator(kind):
    results = check_estimator(kind(vectorizer="passthrough"))
    assert sum(result["status"] == "passed" for result in results) > 55


@pytest.mark.parametrize("n_classes", [2, 4])
def test_uncalibrated_naive_bayes_equals_sklearn(n_classes):
    X, y = topic_counts(300, n_classes)
    weights = np.random.default_rng(0).random(300)
    ours = NaiveBayesClassifier(0.7, smoothing="equal", calibrate=False, vectorizer="passthrough")
    ours.fit(X, y, weights)
    theirs = MultinomialNB(alpha=0.7).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
def test_uncalibrated_logistic_equals_sklearn(n_classes, class_weight):
    X, y = topic_counts(300, n_classes)
    X, shared = normalize(X), {"C": 2.0, "tol": 1e-8, "class_weight": class_weight}
    ours = LogisticClassifier(calibrate=False, vectorizer="passthrough", **shared).fit(X, y)
    theirs = LogisticRegression(**shared).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=5e-3)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)


def test_calibration_leaves_the_svm_trained_on_every_row():
    X, y = topic_counts(300, 3)
    X = normalize(X)
    ours = SVMClassifier(C=1, tol=1e-7, vectorizer="passthrough").fit(X, y)
    theirs = LinearSVC(C=1, tol=1e-8, intercept_scaling=50, dual=False).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=5e-3)


@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize(("n_rows", "n_classes"), [(600, 2), (600, 5), (6000, 5)])
def test_confidence_matches_accuracy_on_new_data(kind, n_rows, n_classes):
    (X, y), (X_new, y_new) = topic_counts(n_rows, n_classes), topic_counts(5000, n_classes, seed=1)
    model = kind(vectorizer="passthrough").fit(normalize(X), y)
    probabilities = model.predict_proba(normalize(X_new))
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y_new
    for part in np.array_split(np.argsort(confidence), 3):
        assert confidence[part].mean() == pytest.approx(right[part].mean(), abs=0.08)


@pytest.mark.parametrize(
    ("n_rows", "n_folds", "n_held"),
    [(3, 2, 2), (501, 5, 500), (20_001, 1, 2000), (300_001, 1, 10_000)],
)
def test_how_many_rows_are_held_out(n_rows, n_folds, n_held):
    strata = np.minimum(np.arange(n_rows), 1)
    folds = held_out.choose_folds(strata, np.random.default_rng(0))
    held = set(np.concatenate(folds))
    assert (len(folds), len(held)) == (n_folds, n_held)
    assert 0 not in held  # the only row of its class


def test_held_out_rows_lose_the_features_that_only_they_have():
    X = sparse.csr_array(np.array([[1, 0, 1, 0], [3, 4, 3, 4]], dtype=np.float32))
    rest = Examples(Matrix(X), np.array([[0], [1]]), np.array([1.0, 0.0]), False)
    rows = held_out.as_new(rest, np.array([1]), normalised=slice(2, None))
    assert rows.toarray().tolist() == [[3, 0, 5, 0]]
    assert X.sum() == 16


def test_proportional_smoothing_gives_a_small_class_its_own_word():
    X = sparse.eye_array(50, format="csr")[[0] * 2 + list(range(1, 50)) * 20] * 2
    y = [1] * 2 + [0] * 980
    shared = {"alpha": 1, "calibrate": False, "vectorizer": "passthrough"}
    assert NaiveBayesClassifier(**shared).fit(X, y).predict(X[[0, 5]] / 2).tolist() == [1, 0]
    assert NaiveBayesClassifier(smoothing="equal", **shared).fit(X, y).predict(X[[0]] / 2) == [0]


@pytest.mark.parametrize("kind", LINEAR)
def test_row_order_does_not_matter_and_a_weight_is_a_repeat(kind):
    X, y = topic_counts(120, 3)
    rng = np.random.default_rng(0)
    weights = rng.integers(0, 4, 120)
    repeats = rng.permutation(np.repeat(np.arange(120), weights))
    weighted = kind(vectorizer="passthrough").fit(X, y, weights)
    repeated = kind(vectorizer="passthrough").fit(X[repeats], y[repeats])
    np.testing.assert_array_equal(weighted.predict_proba(X), repeated.predict_proba(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [LogisticClassifier, SVMClassifier])
def test_dense_columns_of_very_different_scale(kind):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = kind(vectorizer="passthrough").fit(X, y)
    assert model.score(X, y) > 0.98
    assert set(model.top_features(2)["feature"]) <= set(X.columns)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [LogisticClassifier, SVMClassifier])
def test_correlated_dense_columns_take_few_iterations(kind):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(500, 30))
    y = (hidden[:, -3:] + rng.normal(size=(500, 3)) / 2).argmax(axis=1)
    X = hidden * np.logspace(2, 0, 30) @ rng.normal(size=(30, 30)) + 1000
    model = kind(vectorizer="passthrough").fit(np.hstack([X, X]), y)
    assert model.score(np.hstack([X, X]), y) > 0.75
    assert model.n_iter_ < 60


@settings(max_examples=120)
@given(st.sampled_from(LINEAR), st.integers(0, 10**6), st.booleans(), st.sampled_from([0.1, 1.0]))
def test_any_small_problem_gives_probabilities_that_agree(kind, seed, multilabel, density):
    rng = np.random.default_rng(seed)
    n_rows, n_columns, n_classes = rng.integers([2, 1, 2], [20, 12, 10])
    X = rng.normal(size=(n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < density)
    X, weights = X * 10.0 ** rng.integers(-3, 3), 10.0 ** rng.uniform(-2, 2, n_rows)
    y = np.append([0, 1], rng.integers(n_classes, size=n_rows - 2))
    if multilabel:
        y = rng.integers(2, size=(n_rows, n_classes))
        y[0, 0] = 1
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        model = kind(vectorizer="passthrough").fit(X, y, weights)
        probabilities = model.predict_proba(X)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    if not multilabel:
        chosen = probabilities[model.predict(X)[:, None] == model.classes_]
        np.testing.assert_array_equal(chosen, probabilities.max(axis=1))


def test_repeated_entries_are_added_up_without_changing_the_input():
    X, y = topic_counts(60, 2)
    halves = sparse.csr_matrix((np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr))
    halves.resize(X.shape)
    models = [SVMClassifier(vectorizer="passthrough").fit(matrix, y) for matrix in (X, halves)]
    np.testing.assert_array_equal(models[0].coef_, models[1].coef_)
    assert halves.nnz == 2 * X.nnz


@pytest.mark.parametrize("column", [-1, 300])
def test_a_column_out_of_range_is_refused(column):
    X, y = topic_counts(20, 2)
    model = SVMClassifier(vectorizer="passthrough").fit(X, y)
    X.indices[3] = column
    with pytest.raises(ValueError, match="indices must be"):
        model.predict(X)
    with pytest.raises(ValueError, match="indices must be"):
        model.fit(X, y)


def test_too_many_weights_are_refused():
    X = sparse.eye_array(600, 5_000_000, format="csr")
    with pytest.raises(ValueError, match="300 classes times 5,000,000 features"):
        SVMClassifier(vectorizer="passthrough").fit(X, np.arange(600) // 2)


def test_stopping_early_warns():
    X, y = topic_counts(100, 3)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        LogisticClassifier(vectorizer="passthrough", max_iter=1).fit(X, y)


def test_a_matrix_model_has_no_text_to_explain():
    X, y = topic_counts(30, 2)
    model = SVMClassifier(vectorizer="passthrough").fit(X, pd.Series(y))
    assert model.top_features(1)["feature"].str.fullmatch(r"x\d+").all()
    with pytest.raises(ValueError, match="never sees a text"):
        model.explain("hello")


@pytest.mark.parametrize("kind", LINEAR)
def test_a_fit_makes_no_copy_of_the_matrix(kind):
    rng = np.random.default_rng(0)
    columns = np.arange(0, 2000, 10, dtype="i4") + rng.integers(10, size=(20_000, 200), dtype="i4")
    starts = np.arange(0, columns.size + 1, 200, dtype="i4")
    X = sparse.csr_array((np.full(columns.size, 0.05, "f4"), columns.ravel(), starts))
    model, y = kind(vectorizer="passthrough"), columns[:, 0] < 5
    model.fit(X[:50], y[:50])  # compiles
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * (X.data.nbytes + X.indices.nbytes)
