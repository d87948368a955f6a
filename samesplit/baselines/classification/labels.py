"""Labels as a matrix of 0 and 1, and the weight of each example."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.tasks import get_task

# The most numbers in one table with a column per class: 4 GB as float32.
MAX_CELLS = 1_000_000_000
# With more classes than this, and hardly two examples alike, the labels are taken for ids.
MAX_UNSHARED_CLASSES = 1000
# The score of a label that no training example has.
NEVER = -50.0
ID_COLUMN_ADVICE = "Is the label column an id or a free text? Choose the column with the classes."


@dataclass(frozen=True)
class Labels:
    """`indicators[i, k]` is 1 if example i has the label `classes[k]`."""

    classes: NDArray[Any]
    indicators: NDArray[np.int8]
    is_multilabel: bool
    names: list[str] | None = None

    @property
    def is_used(self) -> NDArray[np.bool_]:
        """Whether some example has each label. A model must not depend on those that none has.

        A corpus gives training data a column for a label that only its test data has.
        """
        return np.any(self.indicators, axis=0)

    def learned_state(self) -> dict[str, Any]:
        """The attributes that a classifier keeps. A frame's columns name its labels."""
        named = {"label_names_": self.names} if self.names else {}
        return {"classes_": self.classes, "multilabel_": self.is_multilabel, **named}


def is_multilabel(y: Any) -> bool:
    """Whether y gives each example a row of labels rather than one."""
    if len(getattr(y, "shape", ())) == 2:
        return y.shape[1] > 1 or sparse.issparse(y)
    first = next(iter(y), None) if isinstance(y, Collection) else None
    return np.iterable(first) and not np.isscalar(first)


def encode_labels(y: Any) -> Labels:
    if is_multilabel(y):
        indicators = get_task("multilabel").check_y(y)
        if len(indicators) and not indicators.any():
            raise ValueError(
                "y holds only zeros, so there is no label to learn. Check its columns."
            )
        names = [str(name) for name in getattr(y, "columns", ())]
        return Labels(np.arange(indicators.shape[1]), np.ascontiguousarray(indicators), True, names)
    task = get_task("classification")
    y = task.check_y(y)
    classes = sorted(set(y))
    if len(classes) > max(MAX_UNSHARED_CLASSES, 0.9 * len(y)) or len(classes) * len(y) > MAX_CELLS:
        raise ValueError(
            f"y has {len(classes):,} different labels in {len(y):,} examples. {ID_COLUMN_ADVICE}"
        )
    indicators = np.zeros((len(y), len(classes)), dtype=np.int8)
    indicators[np.arange(len(y)), task.strata(y)] = 1
    return Labels(np.array(classes), indicators, False)


def widen(fitted: NDArray[Any], is_used: NDArray[np.bool_], filler: float) -> NDArray[Any]:
    """From a column for each label in use to one for every label."""
    widened = np.full((*fitted.shape[:-1], len(is_used)), filler, dtype=fitted.dtype)
    widened[..., is_used] = fitted
    return widened


def class_totals(indicators: NDArray[np.int8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The weight of the examples that have each label."""
    return np.einsum("ik,i->k", indicators, weights)


def weigh_examples(labels: Labels, sample_weight: Any, class_weight: Any) -> NDArray[np.float64]:
    """Each example's own weight times its class's, or times the mean of its labels' weights."""
    weights = _check_sample_weight(sample_weight, len(labels.indicators))
    if class_weight is not None:
        by_class = _check_class_weight(class_weight, labels, weights)
        n_labels = labels.indicators.sum(axis=1)
        sums = np.einsum("ik,k->i", labels.indicators, by_class)
        weights = weights * np.where(n_labels > 0, sums / np.maximum(n_labels, 1), 1)
    if not weights.any():
        raise ValueError("Every weight is zero, which leaves no example. Give some a positive one.")
    return weights


def _check_sample_weight(sample_weight: Any, n_examples: int) -> NDArray[np.float64]:
    weights = np.asarray(1 if sample_weight is None else sample_weight, dtype=np.float64)
    if weights.shape not in ((), (n_examples,)):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_examples} examples. "
            "Give one number for each."
        )
    weights = np.full(n_examples, weights)
    bad_rows = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad_rows):
        raise ValueError(
            f"sample_weight is {weights[bad_rows[0]]} in row {bad_rows[0]}. "
            "Use finite numbers of zero or more."
        )
    return weights


def _check_class_weight(
    class_weight: Any, labels: Labels, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = class_totals(labels.indicators, weights)
        return totals.sum() / (max(np.count_nonzero(totals), 1) * np.where(totals > 0, totals, 1))
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight is {class_weight!r:.60}. "
            "Use None, 'balanced' or a dict from label to weight."
        )
    classes = labels.classes.tolist()
    unknown = [label for label in class_weight if label not in classes]
    # A fold may lack a rare class. Only an unknown key beside an unweighted class is a slip.
    if unknown and any(label not in class_weight for label in classes):
        raise ValueError(
            f"class_weight names {unknown[0]!r}, which is not a label in y. "
            f"Use keys like {classes[0]!r}."
        )
    by_class = np.array([class_weight.get(label, 1) for label in classes], dtype=np.float64)
    if not (np.isfinite(by_class) & (by_class >= 0)).all():
        raise ValueError(
            f"class_weight is {class_weight!r:.60}. Use finite numbers of zero or more."
        )
    return by_class
