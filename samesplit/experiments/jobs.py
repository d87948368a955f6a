"""The one kind of work in every experiment: fit a copy of an estimator, then predict.

A model, a seed, a fold, a training size and a tuning trial differ only in the job's fields.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from samesplit.datasets.corpus import Corpus, Split
from samesplit.datasets.splitting import Rows
from samesplit.experiments.estimators import (
    final_step,
    fit_takes,
    fresh,
    parameters,
    parts,
    size_in_bytes,
)
from samesplit.jit import compile_seconds
from samesplit.storable import Storable
from samesplit.tasks import get_task


class StopTrialError(Exception):
    """Raised by a job's `on_epoch` to give the fit up."""


@dataclass(frozen=True, eq=False)
class Job:
    """What to fit, on which rows, and what to bring back.

    Attributes
    ----------
    label : str
        What progress lines call it.
    rows : dict
        For each of "train", "val" and "test" that is listed, the rows of the corpus's training
        split that stand in for that split.
    predict_on : tuple of str
        The splits to predict.
    keep_model : bool
        Whether the fitted model comes back.
    on_epoch : callable or None
        Passed to a `fit` that takes it. It comes back in the outcome, with whatever it recorded.
    """

    label: str
    estimator: Any
    rows: dict[str, Rows] = field(default_factory=dict)
    predict_on: tuple[str, ...] = ("val", "test")
    keep_model: bool = False
    on_epoch: Any = None

    def splits(self, corpus: Corpus) -> dict[str, Split]:
        return corpus.splits() | {name: corpus.train.take(rows) for name, rows in self.rows.items()}


@dataclass
class Outcome:
    """What a job gave. After an error, or a stopped trial, there are no predictions."""

    predictions: dict[str, Any] = field(default_factory=dict)
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    size_bytes: int | None = None
    n_parameters: int | None = None
    device: str = "cpu"
    history: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    model: Any = None
    on_epoch: Any = None


def _own_copy(values: Any) -> Any:
    """A copy that a model may shuffle or edit without harming the next model."""
    if not isinstance(values, list):
        return values.copy() if isinstance(values, np.ndarray | dict) else values
    return values.copy() if set(map(type, values)) <= {str} else list(map(_own_copy, values))


def _holds_numbers(y: Any) -> bool:
    """Whether labels or tags are numbers. Strings are their own names."""
    labels = (label for row in y for label in (row if isinstance(row, list) else [row]))
    return not isinstance(next(labels, ""), str)


def fit_on(estimator: Any, corpus: Corpus, train: Split, val: Split | None, **extras: Any) -> Any:
    """Fit `estimator` itself. Its last step gets the validation split and extras if it asks."""
    last, names = final_step(estimator), corpus.label_names if _holds_numbers(train.y) else None
    if val is not None and fit_takes(last, "X_val"):
        extras |= {"X_val": val.X, "y_val": val.y}
    taken = {k: v for k, v in extras.items() if v is not None and fit_takes(last, k)}
    if names and parameters(last).get("label_names", ()) is None:
        last.set_params(label_names=names)
    _fit_through(estimator, train.X, train.y, taken)
    if names:  # `save` keeps these, so that the CLI can print names for numbers
        estimator.label_names_ = [str(name) for name in names]
    return estimator


def _fit_through(estimator: Any, X: Any, y: Any, keywords: dict[str, Any]) -> None:
    """`Pipeline.fit` would not take the validation data through the earlier steps."""
    if not (keywords and hasattr(estimator, "steps")):
        estimator.fit(X, y, **keywords)
        return
    if len(estimator.steps) > 1:
        earlier = estimator[:-1]
        X = earlier.fit_transform(X, y)
        estimator.steps[:-1] = earlier.steps
        if "X_val" in keywords:
            keywords = keywords | {"X_val": earlier.transform(keywords["X_val"])}
    _fit_through(estimator[-1], X, y, keywords)


def run_job(job: Job, corpus: Corpus, checkpoint: Path | None = None) -> Outcome:
    """Do the job. A model's failure becomes the outcome's `error`."""
    outcome = Outcome(on_epoch=job.on_epoch)
    if checkpoint is not None and not checkpoint.parent.is_dir():
        checkpoint = None  # this is a cluster node that does not share the output folder
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", UserWarning)
        try:
            _fit_and_predict(job, corpus, checkpoint, outcome)
        except StopTrialError:
            pass
        except Exception as error:
            outcome.predictions, outcome.error = {}, f"{type(error).__name__}: {error}"
    advice = (str(item.message) for item in caught if issubclass(item.category, UserWarning))
    outcome.warnings = list(dict.fromkeys(advice))
    return outcome


def _fit_and_predict(job: Job, corpus: Corpus, checkpoint: Path | None, outcome: Outcome) -> None:
    task, splits, model = get_task(corpus.task), job.splits(corpus), fresh(job.estimator)
    for part in parts(model):
        if isinstance(part, Storable) and hasattr(part, "prepare"):
            part.prepare()
    own = {
        name: Split(_own_copy(s.X), _own_copy(s.y)) for name, s in splits.items() if name != "test"
    }
    with _stopwatch(outcome, "fit_seconds"):
        extras = {"on_epoch": job.on_epoch, "checkpoint": checkpoint}
        fit_on(model, corpus, own["train"], own.get("val"), **extras)
    outcome.size_bytes = size_in_bytes(model)
    last = final_step(model)
    outcome.n_parameters = int(last.n_parameters_) if hasattr(last, "n_parameters_") else None
    outcome.device = next((str(p.device_) for p in parts(model) if hasattr(p, "device_")), "cpu")
    if isinstance(last, Storable):
        outcome.history = list(getattr(last, "history_", []))
    for name in job.predict_on:
        X = _own_copy(splits[name].X)
        with _stopwatch(outcome, "predict_seconds"):  # the last split's time is the one kept
            predicted = model.predict(X)
        outcome.predictions[name] = task.check_y(predicted)
        # Predictions of the wrong shape or type are this model's failure, not the comparison's.
        task.count(splits[name].y, outcome.predictions[name])
    outcome.model = model if job.keep_model else None


@contextmanager
def _stopwatch(outcome: Outcome, field_name: str) -> Iterator[None]:
    def now() -> float:
        torch = sys.modules.get("torch")
        if torch is not None and torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter() - compile_seconds()

    started = now()
    try:
        yield
    finally:
        setattr(outcome, field_name, max(now() - started, 0.0))
