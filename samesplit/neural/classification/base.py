"""What the neural classifiers share: labels, weights, the loss and probabilities."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import special
from sklearn.utils.validation import check_is_fitted
from torch.nn import functional

from samesplit.baselines.classification.calibration import best_threshold
from samesplit.baselines.classification.labels import NEVER, encode_labels, weigh_examples, widen
from samesplit.datasets.corpus import Split
from samesplit.neural.batching import mean_of_parts
from samesplit.neural.devices import Batch
from samesplit.neural.estimator import Folder, NeuralEstimator
from samesplit.neural.trainer import OnEpoch
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.base import Task
from samesplit.tasks.estimator import TaskClassifier


class Item(NamedTuple):
    """One input of the network, and what it should learn from it."""

    features: Any
    target: Any = None
    weight: float = 1.0


class NeuralClassifier(TaskClassifier, NeuralEstimator):
    """A network that gives one logit per class, for binary, multi-class and multi-label data.

    A subclass takes `class_weight`, and writes `_learn_features`, `_features`, `_feature_length`,
    `_collate_features` and `_build_network`. The network is called with the collated features as
    keywords, and returns `[items, n_logits_]`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, or for multi-label data the column numbers.
    multilabel_ : bool
    has_logit_ : ndarray of bool
        Which of `classes_` the network scores: all but the labels that no training example has.
    threshold_ : float
        For multi-label data, the probability above which a label is predicted. It is chosen on
        the validation data, and is 0.5 without any.
    """

    class_weight: Any

    @property
    def n_logits_(self) -> int:
        return int(self.has_logit_.sum())

    def _learn_features(self, X: list[Any]) -> None:
        """Set what `_features` and `_build_network` need, such as a vocabulary."""

    def _features(self, X: list[Any]) -> Sequence[Any]:
        """One object per example, such as its word ids."""
        raise NotImplementedError

    def _feature_length(self, features: Any) -> int:
        return len(features)

    def _collate_features(self, features: list[Any]) -> Batch:
        raise NotImplementedError

    def _parts(self, features: Any) -> Sequence[Any]:
        """An example in parts of like size that fit the network. Their logits are averaged."""
        return (features,)

    def _task(self) -> Task:
        return get_task("multilabel" if self.multilabel_ else "classification")

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        on_epoch: OnEpoch | None = None,
        checkpoint: Folder | None = None,
    ) -> Self:
        """Train on texts and their labels, or on texts and a 0/1 matrix with a column per label.

        `sample_weight` multiplies each example's loss. `NeuralEstimator.fit` describes the rest.
        """
        self._forget()
        with self._fitting():
            labels = encode_labels(y)
            self.__dict__.update(labels.learned_state())
            data = Split(*self._task().check(X, y))
            rows, validation = self._hold_out(data, X_val, y_val, needed=on_epoch is not None)
            weights = weigh_examples(labels, sample_weight, self.class_weight)
            self.has_logit_ = labels.is_used
            targets = labels.indicators.compress(self.has_logit_, axis=1)
            targets = targets if self.multilabel_ else targets.argmax(axis=1)
            rows = rows[weights[rows] > 0]
            texts, targets, weights = data.take(rows).X, targets[rows], weights[rows]
            self._learn_features(texts)
            self._start_network()
            if self.multilabel_:
                self.threshold_ = 0.5
                self._start_at_base_rates(targets)
            parts, counts = self._cut(texts)
            part_weights = np.repeat(weights / counts, counts)
            part_weights /= part_weights.mean()
            items = list(map(Item, parts, targets.repeat(counts, axis=0), part_weights.tolist()))
            self._train_on(items, validation, on_epoch, checkpoint, (texts, targets, weights))
            if self.multilabel_ and validation is not None:
                self._validation_score(validation.X, validation.y)  # for the weights that were kept
        return self

    def _start_at_base_rates(self, targets: NDArray[Any]) -> None:
        """Most labels are rare, and the first epoch should not go on learning that."""
        bias = getattr(getattr(self.network_, "output", None), "bias", None)
        if bias is not None:
            rates = (targets.sum(axis=0) + 0.5) / (len(targets) + 1)
            bias.data.copy_(torch.from_numpy(special.logit(rates)))

    def _cut(self, X: list[Any]) -> tuple[list[Any], list[int]]:
        """The parts of all examples, and how many each example has."""
        cut = [self._parts(features) for features in self._features(X)]
        return [part for example in cut for part in example], list(map(len, cut))

    def _length(self, item: Item) -> int:
        return self._feature_length(item.features)

    def _collate(self, items: Sequence[Item]) -> Batch:
        batch: Batch = {"features": self._collate_features([item.features for item in items])}
        if items[0].target is not None:
            batch["targets"] = torch.from_numpy(np.array([item.target for item in items]))
            batch["weights"] = torch.tensor([item.weight for item in items])
        return batch

    def _logits(self, batch: Batch) -> torch.Tensor:
        return self.network_(**batch["features"]).float()

    def _loss(self, batch: Batch) -> torch.Tensor:
        logits, targets = self._logits(batch), batch["targets"]
        if self.multilabel_:
            losses = functional.binary_cross_entropy_with_logits(
                logits, targets.float(), reduction="none"
            ).sum(dim=1)
        else:
            losses = functional.cross_entropy(logits, targets, reduction="none")
        return (losses * batch["weights"]).mean()

    def _validation_score(self, X: Any, y: Any) -> float:
        """For multi-label data, this also chooses `threshold_`."""
        if not self.multilabel_:
            return self._score_of(self.predict(X), y)
        probabilities = self.predict_proba(X)
        if probabilities.shape != y.shape:
            raise ValueError(f"y_val has {y.shape[1]} labels, but y has {len(self.classes_)}.")
        self.threshold_ = best_threshold(probabilities.ravel(), y.ravel(), np.ones(y.size))
        return self._score_of(probabilities > self.threshold_, y)

    def _example_logits(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        X = self._task().check_X(X)
        if not X:
            return np.zeros((0, len(self.classes_)))
        parts, counts = self._cut(X)
        outputs = self._run(list(map(Item, parts)), lambda batch: self._logits(batch).cpu().numpy())
        return widen(mean_of_parts(outputs, counts).astype(np.float64), self.has_logit_, NEVER)

    def _restore_network(self, stored: dict[str, Any]) -> None:
        is_valid = self.has_logit_.dtype == bool and self.has_logit_.shape == self.classes_.shape
        check_state(is_valid, "classes")
        super()._restore_network(stored)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The logits. For two classes, or for each of many labels, positive means predicted."""
        logits = self._example_logits(X)
        if self.multilabel_:
            return logits - special.logit(self.threshold_)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A probability for each of `classes_`. Multi-label rows need not add up to 1."""
        logits = self._example_logits(X)
        return special.expit(logits) if self.multilabel_ else special.softmax(logits, axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """A label per text, or for multi-label data a row of 0 and 1."""
        logits = self._example_logits(X)
        if self.multilabel_:
            return (logits > special.logit(self.threshold_)).astype(int)
        return self.classes_[logits.argmax(axis=1)]

    def _score_of(self, predicted: Any, y: Any) -> float:
        task = self._task()
        y = task.check_y(y)
        return task.count(y, task.check_y(predicted)).score(task.default_metric(y))
