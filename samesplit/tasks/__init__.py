"""What X and y are for each task: validation, scoring and display."""

import functools
import pkgutil
from typing import TYPE_CHECKING, Any

from samesplit.extras import lazy_exports, unknown_name
from samesplit.tasks.base import Task

if TYPE_CHECKING:
    from samesplit.tasks.qa import Answer as Answer

TASKS = {
    "classification": "samesplit.tasks.classification:Classification",
    "multilabel": "samesplit.tasks.multilabel:Multilabel",
    "tagging": "samesplit.tasks.tagging:Tagging",
    "segmentation": "samesplit.tasks.segmentation:Segmentation",
    "qa": "samesplit.tasks.qa:QuestionAnswering",
}

__getattr__ = lazy_exports(__name__, {"Answer": "samesplit.tasks.qa:Answer"})[0]
__all__ = ["TASKS", "Answer", "Task", "evaluate", "get_task", "infer_task"]


def __dir__() -> list[str]:
    return __all__


@functools.cache
def get_task(name: str) -> Task:
    """The task called `name`."""
    if name not in TASKS:
        raise ValueError(unknown_name("task", name, TASKS))
    return pkgutil.resolve_name(TASKS[name])()


def infer_task(X: Any, y: Any) -> Task:
    """The one task that the data fits; otherwise an error that says why there is not one."""
    fitting, objections = [], {}
    for task in map(get_task, TASKS):
        try:
            task.check(X, y)
            fitting.append(task)
        except (ValueError, TypeError) as error:
            objections[task.name] = str(error)
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        names = " and ".join(task.name for task in fitting)
        raise ValueError(f"The data fits more than one task: {names}. Choose one with task=.")
    reasons = "".join(f"\n  as {name}: {reason}" for name, reason in objections.items())
    raise ValueError(f"The data fits no task.{reasons}")


def evaluate(
    y_true: Any, y_pred: Any, task: str = "classification", **options: Any
) -> dict[str, float]:
    """Score predictions with every metric of a task.

    Parameters
    ----------
    y_true, y_pred
        Gold and predicted y, in the task's form.
    task : {"classification", "multilabel", "tagging", "segmentation", "qa"}
    **options
        The task's scoring rules: ``positive`` for classification (the label that ``f1`` is
        about); ``strict``, ``scheme`` and ``label_names`` for tagging; ``count_whitespace`` and
        ``known_words`` for segmentation.

    Returns
    -------
    dict
        Metric name to a value in [0, 1].

    Examples
    --------
    >>> evaluate(["a", "b", "b", "a"], ["a", "b", "a", "a"])["accuracy"]
    0.75
    """
    scorer = get_task(task)
    y_true, y_pred = scorer.check_y(y_true), scorer.check_y(y_pred)
    if not len(y_true):
        raise ValueError("There are no examples to score.")
    return scorer.count(y_true, y_pred, **options).scores()
