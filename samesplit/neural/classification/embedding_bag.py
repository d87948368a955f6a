"""A classifier over the pooled embeddings of a text's n-grams."""

from dataclasses import dataclass
from typing import ClassVar

from torch import nn

from samesplit.baselines.text.word_char import WordCharVectorizer
from samesplit.neural.classification.bags import BagClassifier, BagNetwork
from samesplit.parameters import check_count
from samesplit.tasks.estimator import SearchSpace

# The default vectorizer's limit on word n-grams, and on character n-grams.
MAX_FEATURES = 100_000


@dataclass(eq=False, repr=False, kw_only=True)
class EmbeddingBagClassifier(BagClassifier):
    """A learned vector for each n-gram, their weighted sum over the text, and a linear layer.

    This is fastText's architecture. `BagClassifier` describes the shared parameters.

    Parameters
    ----------
    embedding_width : int

    Examples
    --------
    >>> from samesplit.datasets import load
    >>> corpus = load("sample")
    >>> model = EmbeddingBagClassifier().fit(corpus.train.X, corpus.train.y)
    >>> model.predict(["I forgot my password", "Where is my parcel?"]).tolist()
    ['account', 'delivery']
    """

    embedding_width: int = 64
    dropout: float = 0.6

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (1e-4, 3e-2, "log"),
        "dropout": (0.0, 0.8),
        "embedding_width": [32, 64, 128],
    }
    _base_rate = 0.025

    def _default_vectorizer(self) -> WordCharVectorizer:
        return WordCharVectorizer(max_features=MAX_FEATURES)

    def _build_network(self) -> BagNetwork:
        check_count("embedding_width", self.embedding_width)
        table = self._new_table(self.embedding_width)
        return BagNetwork(table, nn.Linear(self.embedding_width, self.n_logits_))
