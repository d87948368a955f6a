"""What the linear classifiers share: features, calibration, prediction and inspection."""

import warnings
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.classification import held_out, inspection
from samesplit.baselines.classification.base import Classifier
from samesplit.baselines.classification.calibration import (
    HeldOut,
    best_threshold,
    fit_scaling,
)
from samesplit.baselines.classification.examples import Examples, distinct_examples, to_csr
from samesplit.baselines.classification.labels import NEVER, class_totals, widen
from samesplit.baselines.compact import check_array
from samesplit.baselines.solvers.problem import Solution
from samesplit.baselines.text.count_vectorizer import CountVectorizer
from samesplit.baselines.text.tfidf_vectorizer import TfidfVectorizer
from samesplit.baselines.text.word_char import WordCharVectorizer
from samesplit.storable import check_state
from samesplit.tasks.explanation import Explanation

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[Any]

# Texts vectorized at a time in `predict`, which bounds its memory.
BATCH_SIZE = 20_000


def _as_float32(X: Any) -> Any:
    """A CSR matrix in float32. SciPy's `astype` would sort each row first."""
    if X.dtype == np.float32:
        return X
    return sparse.csr_array((X.data.astype(np.float32), X.indices, X.indptr), shape=X.shape)


class LinearClassifier(Classifier):
    """Scores are `features @ coef_.T + intercept_`. A subclass writes `_solve`.

    Attributes
    ----------
    vectorizer_ : transformer or None
        The fitted vectorizer. None for "passthrough".
    coef_ : ndarray of shape (classes, features)
        A single row for two classes, whose scores are positive for `classes_[1]`.
    intercept_ : ndarray of shape (classes,)
    slopes_ : ndarray of shape (classes,)
        What scores are multiplied by to become log odds.
    threshold_ : float
        For multi-label data, the probability above which a label is predicted. `intercept_` is
        shifted so that this is where the score passes zero.
    n_iter_ : int
        The solver's iterations over the whole training set. `save` leaves it out.
    """

    # The slope to expect before seeing any held-out score.
    _usual_slope: ClassVar[float] = 1.0
    calibrate: bool = True
    threshold: float | None
    random_state: Any
    n_jobs: int | None
    slopes_: NDArray[np.float64]

    def _check_parameters(self) -> None:
        threshold = self.threshold
        if not (
            threshold is None or (isinstance(threshold, float | np.floating) and 0 < threshold < 1)
        ):
            raise ValueError(f"threshold is {threshold!r}. Use None, or a number between 0 and 1.")

    def _solve(
        self, examples: Examples, rng: np.random.Generator, start: Solution | None, rough: bool
    ) -> Solution:
        """Fit to the examples of non-zero weight. `rough` fits serve only to score held-out rows.

        `start` is the last rough fit, which this may change.
        """
        raise NotImplementedError

    def prepare(self) -> None:
        """Build the tables of characters, which the first model in a process would be timed for."""
        WordCharVectorizer().fit([""])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from texts and their labels, or from texts and a 0/1 matrix of labels."""
        X, labels, weights = self._start_fit(X, y, sample_weight)
        self._check_parameters()
        present = labels.classes[class_totals(labels.indicators, weights) > 0].tolist()
        if len(present) < 2 and not labels.is_multilabel:
            raise ValueError(
                f"The training data has only one class, {present[0]!r}. Add examples of another."
            )
        examples = distinct_examples(self._fit_features(X, y), labels, weights)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        held, start = self._score_held_out(examples, rng)
        solution = self._solve(examples, rng, start, rough=False)
        if not solution.converged:
            warnings.warn(
                f"{type(self).__name__} stopped after {solution.n_iterations} iterations, short of "
                "the optimum. Lower C, normalise the features, or raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.weights_, self.intercept_ = solution.weights, solution.intercepts
        self.n_iter_ = solution.n_iterations
        self._calibrate(examples, held)
        if labels.is_multilabel and not labels.is_used.all():
            self.weights_ = widen(self.weights_, labels.is_used, 0)
            self.intercept_ = widen(self.intercept_, labels.is_used, NEVER)
            self.slopes_ = widen(self.slopes_, labels.is_used, 1)
        self._remember(labels)
        return self

    def _fit_features(self, X: Any, y: Any) -> Any:
        self.vectorizer_: Any = None
        if self._takes_matrix:
            return to_csr(X)
        if self.vectorizer is None:
            self.vectorizer_ = WordCharVectorizer(n_jobs=self.n_jobs)
        elif hasattr(self.vectorizer, "fit_transform"):
            self.vectorizer_ = clone(self.vectorizer)
        else:
            raise ValueError(
                f"vectorizer is {self.vectorizer!r:.60}. "
                "Use None, 'passthrough' or a transformer such as TfidfVectorizer()."
            )
        features = self.vectorizer_.fit_transform(X, y)
        if type(self.vectorizer_) in (WordCharVectorizer, CountVectorizer, TfidfVectorizer):
            return _as_float32(features)  # ours name no column twice, so they need no sorting
        return to_csr(features)

    def _score_held_out(
        self, examples: Examples, rng: np.random.Generator
    ) -> tuple[HeldOut, Solution | None]:
        """Scores of rough fits on the rows they left out, and the last of those fits."""
        folds = held_out.choose_folds(examples.strata(), rng) if self.calibrate else []
        scores, solution = [np.zeros((0, examples.targets.shape[1]))], None
        normalised = self._normalised_columns(examples) if folds else slice(0)
        for fold in folds:
            rest, solution = examples.without(fold), None  # free the last weights first
            solution = self._solve(rest, rng, None, rough=True)
            features = held_out.as_new(rest, fold, normalised)
            scores.append(features @ solution.weights + solution.intercepts)
        rows = np.concatenate([np.zeros(0, dtype=np.intp), *folds])
        return HeldOut(np.vstack(scores), examples.targets[rows], examples.weights[rows]), solution

    def _normalised_columns(self, examples: Examples) -> slice:
        """Those whose length a vectorizer fixes after it has dropped the terms it does not know."""
        if isinstance(self.vectorizer_, WordCharVectorizer):
            return slice(self.vectorizer_.n_word_features_, None if self.vectorizer_.norm else 0)
        return slice(None if held_out.is_normalised_vocabulary(examples.X) else 0)

    def _calibrate(self, examples: Examples, held: HeldOut) -> None:
        self.slopes_, offsets, _ = fit_scaling(held, examples, self._usual_slope)
        if examples.is_multilabel:
            self.threshold_ = self.threshold or best_threshold(
                expit(held.scores * self.slopes_ + offsets).ravel(),
                held.targets.ravel(),
                np.repeat(held.weights, len(offsets)),
            )
            offsets = offsets - logit(self.threshold_)
        self.intercept_ = self.intercept_ + offsets / self.slopes_

    @property
    def n_parameters_(self) -> int:
        return self.weights_.size + self.intercept_.size

    @property
    def coef_(self) -> NDArray[np.float32]:
        return self.weights_.T

    def _scores(self, X: Any) -> NDArray[np.float64]:
        X = self._check_X(X)
        if self.vectorizer_ is None:
            return self._score_features(X)
        scores = np.empty((len(X), len(self.intercept_)))
        for first in range(0, len(X), BATCH_SIZE):
            batch = slice(first, first + BATCH_SIZE)
            scores[batch] = self._score_features(self.vectorizer_.transform(X[batch]))
        return scores

    def _score_features(self, features: Any) -> NDArray[np.float64]:
        if sparse.issparse(features):  # in any other type, SciPy would convert all the weights
            return _as_float32(features.tocsr()) @ self.weights_ + self.intercept_
        return np.asarray(features) @ self.weights_ + self.intercept_

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score per class; for two classes, one number that is positive for `classes_[1]`."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        """A label per example, or for multi-label data a row of 0 and 1."""
        scores = self._scores(X)
        if self.multilabel_:
            return (scores > 0).astype(int)
        if scores.shape[1] == 1:
            return self.classes_[(scores[:, 0] > 0).astype(np.intp)]
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A probability for each of `classes_`. Multi-label rows need not add up to one."""
        log_odds = self._scores(X) * self.slopes_
        if self.multilabel_:
            return expit(np.clip(log_odds + logit(self.threshold_), -700, 36))  # never 0 or 1
        if log_odds.shape[1] == 1:
            return expit(np.hstack([-log_odds, log_odds]))
        return softmax(log_odds, axis=1) if len(log_odds) else log_odds

    def top_features(self, n: int = 10) -> "pd.DataFrame":
        """The `n` features that speak most for each class: `label`, `feature` and `weight`."""
        check_is_fitted(self)
        return inspection.top_features(self, n)

    def explain(self, text: str, label: Any = None) -> Explanation:
        """What each feature of `text` adds to the score of `label`, by default the likeliest.

        Labels that are numbers with names, such as a frame's columns, go by either.
        """
        check_is_fitted(self)
        return inspection.explain(self, text, label)

    def export_state(self) -> dict[str, Any]:
        return {name: value for name, value in super().export_state().items() if name != "n_iter_"}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        n_classes, vectorizer = len(self.classes_), self.vectorizer_
        width = 1 if n_classes == 2 and not self.multilabel_ else n_classes
        if self._takes_matrix:
            check_state(vectorizer is None, "vectorizer")
            n_features = state["n_features_in_"]
        else:
            check_state(hasattr(vectorizer, "transform"), "vectorizer")
            # Somebody else's vectorizer does not say, and a mismatch is then an error in `predict`.
            n_features = getattr(vectorizer, "n_features_", len(self.weights_))
        check_array(self.weights_, np.float32, (n_features, width), "weights")
        check_array(self.intercept_, np.float64, (width,), "intercepts")
        check_array(self.slopes_, np.float64, (width,), "slopes")
        check_state((self.slopes_ > 0).all(), "slopes")
        check_state(not self.multilabel_ or 0 < self.threshold_ < 1, "threshold")
