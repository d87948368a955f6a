"""Scores as functions of summed per-example counts.

Counts add up, so a bootstrap or a permutation test sums rows again and never scores again.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from samesplit.extras import unknown_name

Totals = NDArray[np.float64]


@dataclass(frozen=True)
class Metric:
    """`formula` takes the totals of the blocks in `needs`, each of shape `(..., width)`.

    It returns shape `(...)`, so that one call scores thousands of resamples.
    """

    needs: tuple[str, ...]
    formula: Callable[..., Totals]


@dataclass(frozen=True)
class Counts:
    """What one model got right and wrong, example by example.

    Attributes
    ----------
    blocks : dict of sparse matrices
        One row per example. Every task gives ``exact`` (1 where the whole example is right) and
        ``examples`` (ones). ``correct``, ``predicted`` and ``gold`` have a column per class, where
        the task has classes.
    metrics : dict of Metric
        The metrics that these counts support.
    classes : sequence
        What the per-class columns stand for.
    rule : str
        The scoring rule in words, where the task has more than one.
    """

    blocks: Mapping[str, sparse.csr_array]
    metrics: Mapping[str, Metric]
    classes: Sequence[Hashable] = ()
    rule: str = ""

    def metric(self, name: str) -> Metric:
        if name not in self.metrics:
            raise ValueError(unknown_name("metric", name, self.metrics))
        return self.metrics[name]

    def total(self, block: str) -> Totals:
        return np.asarray(self.blocks[block].sum(axis=0), dtype=np.float64)

    def score(self, name: str) -> float:
        """One metric, over all the examples."""
        metric = self.metric(name)
        return float(metric.formula(*map(self.total, metric.needs)))

    def scores(self) -> dict[str, float]:
        """Every metric, by name."""
        return {name: self.score(name) for name in self.metrics}

    def take(self, rows: NDArray[np.intp]) -> "Counts":
        blocks = {name: block[rows] for name, block in self.blocks.items()}
        return Counts(blocks, self.metrics, self.classes, self.rule)

    def is_exact(self) -> NDArray[np.bool_]:
        """For each example, whether it is wholly right."""
        return self.blocks["exact"].toarray()[:, 0] > 0

    def per_class(self) -> list[dict[str, Any]]:
        """Precision, recall, F1 and support of each class that is in the gold or was predicted."""
        if not self.classes:
            return []
        correct, predicted, gold = map(self.total, _MATCHES)
        return [
            {
                "class": self.classes[i],
                "precision": float(divide(correct[i], predicted[i])),
                "recall": float(divide(correct[i], gold[i])),
                "f1": float(_f1(correct[i], predicted[i], gold[i])),
                "support": int(gold[i]),
            }
            for i in np.flatnonzero(predicted + gold).tolist()
        ]


def column(values: ArrayLike) -> sparse.csr_array:
    """A block with one number per example."""
    return sparse.csr_array(np.asarray(values, dtype=np.float64).reshape(-1, 1))


def tally(examples: ArrayLike, classes: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    """A block that counts how often each (example, class) pair occurs."""
    pairs = np.asarray(examples, dtype=np.intp), np.asarray(classes, dtype=np.intp)
    return sparse.csr_array((np.ones(len(pairs[0])), pairs), shape=shape)


def exact_blocks(is_exact: ArrayLike) -> dict[str, sparse.csr_array]:
    """The two blocks that every task gives."""
    return {"exact": column(is_exact), "examples": column(np.ones(np.shape(is_exact)))}


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Totals:
    """The quotient, or 0 where there was nothing to count."""
    denominator = np.asarray(denominator, dtype=np.float64)
    return np.asarray(numerator) / np.where(denominator == 0, np.inf, denominator)


def _f1(correct: Totals, predicted: Totals, gold: Totals) -> Totals:
    return divide(2 * correct, predicted + gold)


def _macro(per_class: Totals, predicted: Totals, gold: Totals) -> Totals:
    # A class that is neither in the gold nor predicted has no score to average.
    return divide(per_class.sum(-1), (predicted + gold > 0).sum(-1))


def ratio(part: str, whole: str) -> Metric:
    """The share that block `part` is of block `whole`."""
    return Metric((part, whole), lambda a, b: divide(a.sum(-1), b.sum(-1)))


def micro_f1(correct: str, predicted: str, gold: str) -> Metric:
    """F1 of three blocks, each summed over its classes."""
    return Metric((correct, predicted, gold), lambda c, p, g: _f1(c.sum(-1), p.sum(-1), g.sum(-1)))


_MATCHES = ("correct", "predicted", "gold")

EXACT = ratio("exact", "examples")
MICRO_METRICS = {
    "f1": micro_f1(*_MATCHES),
    "precision": ratio("correct", "predicted"),
    "recall": ratio("correct", "gold"),
}
MACRO_METRICS = {
    "macro_f1": Metric(_MATCHES, lambda c, p, g: _macro(_f1(c, p, g), p, g)),
    "macro_precision": Metric(_MATCHES, lambda c, p, g: _macro(divide(c, p), p, g)),
    "macro_recall": Metric(_MATCHES, lambda c, p, g: _macro(divide(c, g), p, g)),
    "weighted_f1": Metric(_MATCHES, lambda c, p, g: divide((_f1(c, p, g) * g).sum(-1), g.sum(-1))),
}


def one_class_metrics(index: int) -> dict[str, Metric]:
    """Precision, recall and F1 of a single class."""
    return {
        "f1": Metric(_MATCHES, lambda c, p, g: _f1(c, p, g)[..., index]),
        "precision": Metric(("correct", "predicted"), lambda c, p: divide(c, p)[..., index]),
        "recall": Metric(("correct", "gold"), lambda c, g: divide(c, g)[..., index]),
    }
