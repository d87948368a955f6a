"""Any number of labels per text, as a row of an indicator matrix."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.tasks.base import LabelNames, Task
from samesplit.tasks.classification import label_name
from samesplit.tasks.counts import EXACT, MACRO_METRICS, MICRO_METRICS, Counts, exact_blocks
from samesplit.tasks.inputs import is_missing


class Multilabel(Task):
    name = "multilabel"

    @property
    def model_family(self) -> str:
        return "classification"

    def check_y(self, y: Any) -> NDArray[np.int8]:
        advice = (
            "Multi-label y is a matrix of 0 and 1 with a column for each of two or more labels; "
            "sklearn.preprocessing.MultiLabelBinarizer makes one from lists of labels."
        )
        try:
            matrix = y.toarray() if sparse.issparse(y) else np.asarray(y)
        except ValueError:
            raise ValueError(f"The rows of y differ in length. {advice}") from None
        if matrix.ndim != 2 or matrix.shape[1] < 2 or matrix.dtype.kind not in "biufO":
            raise ValueError(f"y has shape {matrix.shape} and type {matrix.dtype}. {advice}")
        if matrix.dtype == object:  # pandas' NA cannot be compared
            matrix = np.where(np.vectorize(is_missing, [bool])(matrix), np.nan, matrix)
        bad_rows = np.flatnonzero(((matrix != 0) & (matrix != 1)).any(axis=1))
        if len(bad_rows):
            raise ValueError(f"y has a value other than 0 and 1 in row {bad_rows[0]}. {advice}")
        return matrix.astype(np.int8, copy=False)

    def classes(self, y: Any, **options: Any) -> set[Hashable]:
        return set(range(y.shape[1]))

    def count(  # type: ignore[override]
        self, y_true: Any, y_pred: Any, classes: Sequence[Hashable] | None = None
    ) -> Counts:
        if y_true.shape != y_pred.shape:
            raise ValueError(
                f"The gold has shape {y_true.shape}, but the predictions have {y_pred.shape}."
            )
        matrices = {"correct": y_true & y_pred, "predicted": y_pred, "gold": y_true}
        blocks = {name: sparse.csr_array(m, dtype=np.float64) for name, m in matrices.items()}
        blocks |= exact_blocks((y_true == y_pred).all(axis=1))
        metrics = {"micro_f1": MICRO_METRICS["f1"], **MICRO_METRICS, **MACRO_METRICS}
        return Counts(blocks, {**metrics, "accuracy": EXACT}, range(y_true.shape[1]))

    def default_metric(self, y: Any, label_names: LabelNames = None) -> str:
        return "micro_f1"

    def strata(self, y: Any) -> NDArray[np.intp]:
        """Each example's rarest label, since that is the one a split is likeliest to lose."""
        rarest = np.where(y, y.sum(axis=0, dtype=np.int32), len(y) + 1).argmin(axis=1)
        return np.where(y.any(axis=1), rarest + 1, 0)

    def to_plain(self, y_one: Any, label_names: LabelNames = None) -> list[Any]:
        return [label_name(label, label_names) for label in np.flatnonzero(y_one)]

    def to_text(self, x: Any, y_one: Any, label_names: LabelNames = None) -> str:
        return ", ".join(map(str, self.to_plain(y_one, label_names)))

    def statistics(self, X: list[Any], y: Any, label_names: LabelNames = None) -> dict[str, Any]:
        sizes = y.sum(axis=0)
        order = np.argsort(-sizes, kind="stable")
        counts = {str(label_name(i, label_names)): int(sizes[i]) for i in order}
        return {
            **super().statistics(X, y),
            "classes": y.shape[1],
            "labels_per_example": float(sizes.sum() / max(len(y), 1)),
            "counts": counts,
        }
