"""The part of the estimator contract that every model shares."""

from collections.abc import Mapping
from typing import Any, ClassVar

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
