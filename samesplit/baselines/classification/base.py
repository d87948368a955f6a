"""What all the classical classifiers share: reading X and y."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from samesplit.baselines.classification.labels import (
    Labels,
    encode_labels,
    is_multilabel,
    weigh_examples,
)
from samesplit.storable import check_csr, check_state
from samesplit.tasks.estimator import TaskClassifier
from samesplit.tasks.inputs import as_texts, check_same_length


class Classifier(TaskClassifier):
    """Takes texts, or with `vectorizer="passthrough"` a matrix, and one label or many for each.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels, or for multi-label data the column numbers.
    multilabel_ : bool
        Whether y was a matrix of 0 and 1.
    n_parameters_ : int
    """

    vectorizer: Any
    class_weight: Any

    @property
    def _takes_matrix(self) -> bool:
        return isinstance(self.vectorizer, str) and self.vectorizer == "passthrough"

    def _start_fit(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Any, Labels, NDArray[np.float64]]:
        """Forget the last fit, and return the checked X, the labels and the examples' weights."""
        for name in TaskClassifier.export_state(self):
            delattr(self, name)
        if y is None:
            raise ValueError("This classifier requires y to be passed, but the target y is None.")
        X = self._check_X(X, reset=True)
        if self._takes_matrix and not is_multilabel(y):
            y = column_or_1d(y, warn=True)
            if y.dtype.kind == "f":
                check_classification_targets(y)
        labels = encode_labels(y)
        check_same_length(range(self._count(X)), labels.indicators)
        if len(labels.indicators) == 0:
            raise ValueError("X and y are empty. Give at least one example to learn from.")
        return X, labels, weigh_examples(labels, sample_weight, self.class_weight)

    def _remember(self, labels: Labels) -> None:
        """The last step of `fit`, so that a fit that fails leaves the model unfitted."""
        self.__dict__.update(labels.learned_state())

    def _check_X(self, X: Any, reset: bool = False) -> Any:
        """A list of texts, or a matrix that is either CSR or an array."""
        if not reset:
            check_is_fitted(self)
        if not self._takes_matrix:
            if sparse.issparse(X) or (
                isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iuf"
            ):
                raise TypeError(
                    "X is a matrix of numbers, but this classifier takes texts. "
                    "Build it with vectorizer='passthrough' to give it features."
                )
            return as_texts(X)
        dtypes = [np.float32, np.float64]
        X = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=dtypes, ensure_min_samples=int(reset)
        )
        if sparse.issparse(X):  # neither SciPy's products nor our kernels check the columns
            check_csr(X)
        return X

    @staticmethod
    def _count(X: Any) -> int:
        return len(X) if isinstance(X, list) else X.shape[0]

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        classes, names = self.classes_, state.get("label_names_")
        check_state(isinstance(self.multilabel_, bool), "kind of labels")
        check_state(isinstance(classes, np.ndarray) and classes.ndim == 1, "classes")
        expected = np.arange(len(classes)) if self.multilabel_ else np.unique(classes)
        check_state(len(classes) and np.array_equal(classes, expected), "classes")
        if names is not None:
            check_state(type(names) is list and set(map(type, names)) == {str}, "label names")
            check_state(len(names) == len(classes) or not self.multilabel_, "label names")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = not self._takes_matrix
        tags.input_tags.two_d_array = tags.input_tags.sparse = self._takes_matrix
        return tags
