"""The score to beat: always the commonest label."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from samesplit.baselines.classification.base import Classifier
from samesplit.baselines.classification.calibration import best_threshold
from samesplit.baselines.classification.labels import class_totals
from samesplit.baselines.compact import check_array
from samesplit.storable import check_state


class MajorityClassifier(Classifier):
    """Predicts the commonest label, whatever the text. A tie goes to the label that sorts first.

    For multi-label data it predicts the one set of labels that has the best micro-F1 in training.

    Parameters
    ----------
    vectorizer : None or "passthrough"
        Whether X is texts or a matrix. Either is checked, and then ignored.
    class_weight : dict, "balanced" or None

    Attributes
    ----------
    class_prior_ : ndarray
        The weighted share of the examples that have each label: what `predict_proba` returns.
    threshold_ : float
        For multi-label data, the share above which a label is predicted.

    Examples
    --------
    >>> model = MajorityClassifier().fit(["hi", "hello", "win now"], ["ham", "ham", "spam"])
    >>> model.predict(["win big"]).tolist()
    ['ham']
    """

    def __init__(self, *, vectorizer: Any = None, class_weight: Any = None) -> None:
        self.vectorizer = vectorizer
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the labels."""
        _, labels, weights = self._start_fit(X, y, sample_weight)
        self.class_prior_ = shares = class_totals(labels.indicators, weights) / weights.sum()
        if labels.is_multilabel:
            self.threshold_ = best_threshold(shares, shares, np.ones(len(shares)))
        self._remember(labels)
        return self

    @property
    def n_parameters_(self) -> int:
        return len(self.class_prior_)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """`class_prior_`, once for each example."""
        n_examples = self._count(self._check_X(X))
        return np.tile(self.class_prior_, (n_examples, 1))

    def predict(self, X: Any) -> NDArray[Any]:
        """A label per example, or for multi-label data a row of 0 and 1."""
        n_examples = self._count(self._check_X(X))
        if self.multilabel_:
            return np.tile((self.class_prior_ > self.threshold_).astype(int), (n_examples, 1))
        return self.classes_[np.full(n_examples, self.class_prior_.argmax())]

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        check_array(self.class_prior_, np.float64, self.classes_.shape, "class shares")
        check_state(not self.multilabel_ or 0 < self.threshold_ < 1, "threshold")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
