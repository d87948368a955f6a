"""A text classifier on a pretrained encoder."""

from dataclasses import dataclass
from typing import Any

from samesplit.neural.classification.base import NeuralClassifier
from samesplit.neural.devices import Batch
from samesplit.neural.transformer import TransformerEstimator
from samesplit.neural.windows import Window


@dataclass(eq=False, repr=False, kw_only=True)
class TransformerClassifier(NeuralClassifier, TransformerEstimator):
    """Encoder, an optional head or LSTM, the mean over all pieces, and a linear layer.

    A text that is longer than the encoder's window is cut into several. Each learns the text's
    label, and their logits are averaged. `TransformerEstimator` describes the shared parameters.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        As in scikit-learn.

    Examples
    --------
    >>> from samesplit.datasets import load
    >>> corpus = load("sample")
    >>> model = TransformerClassifier("google/bert_uncased_L-2_H-128_A-2")
    >>> model.fit(corpus.train.X, corpus.train.y).predict_proba(corpus.test.X)  # doctest: +SKIP
    """

    class_weight: Any = None

    def _learn_features(self, X: list[str]) -> None:
        self._start_encoder()

    def _n_outputs(self) -> int:
        return self.n_logits_

    def _features(self, X: list[str]) -> list[list[int]]:
        return self.pieces_.ids(X)

    def _parts(self, features: list[int]) -> list[Window]:
        return self.pieces_.windows(features)

    def _feature_length(self, features: Window) -> int:
        return len(features.ids)

    def _collate_features(self, features: list[Window]) -> Batch:
        return {**self._collate_windows(features), "pool": True}
