"""One label per text."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.extras import unknown_name
from samesplit.tasks.base import LabelNames, Task
from samesplit.tasks.counts import (
    EXACT,
    MACRO_METRICS,
    Counts,
    exact_blocks,
    one_class_metrics,
    tally,
)
from samesplit.tasks.inputs import as_rows, check_same_length, is_missing

# From this ratio of largest to smallest class, accuracy says too little about the small ones.
SKEW_RATIO = 3


def label_name(label: Any, label_names: LabelNames) -> Any:
    """The name of an integer label, where it has one; otherwise the label itself."""
    label = label.item() if isinstance(label, np.generic) else label
    if label_names is not None and type(label) is int and 0 <= label < len(label_names):
        return label_names[label]
    return label


class Classification(Task):
    name = "classification"

    def check_y(self, y: Any) -> list[Any]:
        labels = as_rows(y, "y")
        if set(map(type, labels)) in ({str}, {int}, {bool}):
            return labels
        labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
        for row, label in enumerate(labels):
            if is_missing(label):
                raise ValueError(f"y has a missing label in row {row}. Label that row or drop it.")
            if not (isinstance(label, str | int) or (type(label) is float and label.is_integer())):
                advice = (
                    'For several per example, choose task="tagging" or task="multilabel".'
                    if np.iterable(label)
                    else "If these are scores, turn them into classes first."
                )
                raise ValueError(
                    f"A label is a string, an integer or a bool, but row {row} of y is "
                    f"{label!r:.60}. {advice}"
                )
            if isinstance(label, str) != isinstance(labels[0], str):
                raise ValueError(
                    f"y mixes strings and numbers: row 0 is {labels[0]!r} and row {row} is "
                    f"{label!r}. Convert the labels to one type."
                )
        return labels

    def classes(self, y: Any, **options: Any) -> set[Hashable]:
        return {*y, *(options.get("known_labels", ()))}

    def count(  # type: ignore[override]
        self,
        y_true: Any,
        y_pred: Any,
        classes: Sequence[Hashable] | None = None,
        positive: Any = None,
        known_labels: Sequence[Any] = (),
    ) -> Counts:
        """`positive` is the label that `f1`, `precision` and `recall` are about.

        By default, as in scikit-learn, it is the later of exactly two labels: of `known_labels`,
        which are those of training, or without them of the gold and the predictions.
        """
        check_same_length(y_true, y_pred, "The gold and the predictions")
        if len(y_true) and isinstance(y_true[0], str) != isinstance(y_pred[0], str):
            raise ValueError(
                f"The gold has labels like {y_true[0]!r}, but the predictions have labels like "
                f"{y_pred[0]!r}, so none could match. Convert them to one type."
            )
        classes = sorted({*y_true, *y_pred, *known_labels}) if classes is None else classes
        index = {label: i for i, label in enumerate(classes)}
        gold = np.fromiter(map(index.__getitem__, y_true), np.intp, len(y_true))
        predicted = np.fromiter(map(index.__getitem__, y_pred), np.intp, len(y_pred))
        rows, right, shape = np.arange(len(gold)), gold == predicted, (len(gold), len(classes))
        blocks = {
            **exact_blocks(right),
            "correct": tally(rows[right], gold[right], shape),
            "predicted": tally(rows, predicted, shape),
            "gold": tally(rows, gold, shape),
        }
        metrics = {"accuracy": EXACT, **MACRO_METRICS}
        if positive is None and len(labels := known_labels or classes) == 2:
            positive = labels[1]
        if positive is not None:
            if positive not in index:
                raise ValueError(unknown_name("positive label", positive, map(repr, classes)))
            metrics |= one_class_metrics(index[positive])
        return Counts(blocks, metrics, classes)

    def scoring_options(
        self, X_train: list[Any], y_train: Any, X: list[Any], label_names: LabelNames
    ) -> dict[str, Any]:
        return {"known_labels": sorted(set(y_train))}

    def default_metric(self, y: Any, label_names: LabelNames = None) -> str:
        sizes = np.sort(list(Counter(y).values()))
        # The lower quartile, so that a few stray labels among many do not decide.
        small = np.quantile(sizes, 0.25, method="lower")
        return "macro_f1" if sizes[-1] >= SKEW_RATIO * small else "accuracy"

    def confusions(
        self, y_true: Any, y_pred: Any, label_names: LabelNames = None
    ) -> Counter[tuple[str, str]]:
        named: Counter[tuple[str, str]] = Counter()
        for (gold, predicted), n in Counter(zip(y_true, y_pred, strict=True)).items():
            named[str(label_name(gold, label_names)), str(label_name(predicted, label_names))] += n
        return named

    def strata(self, y: Any) -> NDArray[np.intp]:
        index = {label: i for i, label in enumerate(sorted(set(y)))}
        return np.fromiter(map(index.__getitem__, y), np.intp, len(y))

    def to_plain(self, y_one: Any, label_names: LabelNames = None) -> Any:
        return label_name(y_one, label_names)

    def to_text(self, x: Any, y_one: Any, label_names: LabelNames = None) -> str:
        return str(label_name(y_one, label_names))

    def as_written(self, y: Any, label_names: LabelNames = None) -> list[str]:
        return [str(label_name(label, label_names)) for label in y]

    def statistics(self, X: list[Any], y: Any, label_names: LabelNames = None) -> dict[str, Any]:
        sizes = {str(label_name(label, label_names)): n for label, n in Counter(y).most_common()}
        return {**super().statistics(X, y), "classes": len(sizes), "counts": sizes}
