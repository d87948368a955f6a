"""The part of the estimator contract that every model shares."""

from collections.abc import Mapping
from typing import Any, ClassVar

from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from samesplit.storable import Storable
from samesplit.tasks import get_task

# Parameter name to a list of choices, to `(low, high)`, or to `(low, high, "log")`.
SearchSpace = Mapping[str, list[Any] | tuple[Any, ...]]


class TaskEstimator(Storable):
    """A scikit-learn estimator for one task.

    A subclass sets `task`, writes `fit` and `predict`, and leaves `n_parameters_` after `fit`.
    `compare` and `tune` pass these keywords to a `fit` that names them: `X_val` and `y_val`;
    `on_epoch`, a function of the epoch's number and validation score, which may raise to stop the
    run; and `checkpoint`, a folder to resume from.
    """

    task: ClassVar[str]
    search_space: ClassVar[SearchSpace] = {}

    def prepare(self) -> None:
        """Download and import what `fit` needs. `compare` calls this before it starts the clock."""

    def score(self, X: Any, y: Any) -> float:
        """The task's default metric, in [0, 1]."""
        task = get_task(self.task)
        X, y = task.check(X, y)
        label_names = getattr(self, "label_names", None)
        options = task.scoring_options([], y[:0], X, label_names)
        counts = task.count(y, task.check_y(self.predict(X)), **options)
        return counts.score(task.default_metric(y, label_names))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


class TaskClassifier(ClassifierMixin, TaskEstimator):
    """A classifier, of one label per text or, if `multilabel_`, of several."""

    task = "classification"
    classes_: NDArray[Any]
    multilabel_: bool

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, as in scikit-learn; for multi-label data, micro-F1.

        It does not switch to macro-F1 on skewed classes, so that all folds of a search agree.
        """
        from sklearn.metrics import accuracy_score, f1_score

        predicted = self.predict(X)
        if self.multilabel_:
            y = get_task("multilabel").check_y(y)
            return float(f1_score(y, predicted, average="micro", sample_weight=sample_weight))
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
