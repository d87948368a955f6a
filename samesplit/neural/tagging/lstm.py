"""A bidirectional LSTM tagger over words and characters, trained from scratch."""

from collections import Counter
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from samesplit.neural.devices import Batch
from samesplit.neural.tagging.base import NeuralTagger, Stretch
from samesplit.neural.tagging.lstm_network import CharacterCNN, LSTMNetwork, WordEmbedder
from samesplit.neural.tagging.vectors import read_vectors
from samesplit.neural.tagging.words import (
    EDGE,
    UNKNOWN,
    Word,
    attributes_of,
    characters_of,
    collate_words,
    count_attributes,
    new_vocab,
)
from samesplit.parameters import check_count, check_share
from samesplit.tasks.estimator import SearchSpace

# The share of the loss that comes from guessing the neighbours' tags.
NEIGHBOUR_SHARE = 0.375
# Default epochs are as many as read this number of words, within the limits.
WORDS_TO_READ, MIN_DEFAULT_EPOCHS, MAX_DEFAULT_EPOCHS = 5_000_000, 4, 20


@dataclass(eq=False, repr=False)
class LSTMTagger(NeuralTagger):
    """Word, affix, shape and character embeddings, a bidirectional LSTM, and an optional CRF.

    It needs no download and suits any script. `NeuralEstimator` lists the attributes.

    Parameters
    ----------
    vectors : path or mapping, optional
        Pretrained word vectors: a GloVe or word2vec text file, or a dict from word to vector. They
        stay frozen, beside the learned embeddings, and are stored with the model. A word is looked
        up as written and then in lower case.
    max_vectors : int
        Keep this many vectors from the start of `vectors`, and those of the training words.
    crf : bool
        Score whole tag sequences. Predictions are valid in their tag scheme either way.
    embedding_width : int
        The width of a word's embedding, and of the sum of its shapes' and affixes'.
    character_width : int
        Filters over character trigrams; 0 for none.
    lstm_width, lstm_layers : int
        The width of each direction, and the number of layers.
    dropout : float
        Dropout before and after each LSTM layer.
    word_dropout : float
        How often training hides a frequent word and its affixes. Rare ones are hidden more often.
    epochs, batch_size : int, optional
        By default they follow the size of the data; `schedule_` has the values.
    learning_rate : float
    max_steps : int, optional
        The most updates to make.
    patience : int or None
        Stop after this many epochs below the best validation score.
    validation_fraction : float or None
        The share to hold out if `fit` gets no validation data.
    label_names : list of str, optional
        The names of integer tags.
    device : str
        "auto", "cpu", "cuda", "cuda:1", "mps"...
    random_state : int or None
    verbose : bool or None
        Progress on stderr. None draws a bar only in a terminal or a notebook.

    Examples
    --------
    >>> X = [["Ida", "lives", "in", "Oslo"], ["Rain", "fell", "in", "Lima"]] * 20
    >>> y = [["B-PER", "O", "O", "B-LOC"], ["O", "O", "O", "B-LOC"]] * 20
    >>> LSTMTagger(epochs=5).fit(X, y).predict([["Ida", "lives", "in", "Lima"]])[0]
    ['B-PER', 'O', 'O', 'B-LOC']
    """

    vectors: Any = None
    _: KW_ONLY
    max_vectors: int = 100_000
    crf: bool = True
    embedding_width: int = 64
    character_width: int = 64
    lstm_width: int = 128
    lstm_layers: int = 1
    dropout: float = 0.4
    word_dropout: float = 0.15
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.006
    max_steps: int | None = None
    patience: int | None = None
    validation_fraction: float | None = 0.1
    label_names: Any = None
    device: str = "auto"
    random_state: Any = 0
    verbose: bool | None = None

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (1e-3, 2e-2, "log"),
        "dropout": (0.1, 0.6),
        "word_dropout": (0.0, 0.3),
        "lstm_width": [64, 128, 256],
    }

    def _check_parameters(self) -> None:
        for name in ("max_vectors", "embedding_width", "lstm_width", "lstm_layers"):
            check_count(name, getattr(self, name))
        check_count("character_width", self.character_width, least=0)
        check_share("dropout", self.dropout)
        check_share("word_dropout", self.word_dropout)

    def _learn_features(self, X: list[list[str]]) -> None:
        self._check_parameters()
        words = Counter(chain.from_iterable(X))
        self.mean_length_ = words.total() / sum(map(bool, X))
        counts = count_attributes(words)
        self.attributes_ = new_vocab().fit(counts)
        # A character in only one word is unknown, so that the unknown character is trained too.
        self.characters_ = new_vocab(EDGE, min_freq=2).fit(map(characters_of, words))
        vectors = {}
        if self.vectors is not None:
            vectors = read_vectors(self.vectors, self.max_vectors, {*words, *map(str.lower, words)})
            vectors.pop(UNKNOWN, None)
        self.vector_words_ = new_vocab().fit([list(vectors)])
        table = np.array([vectors[word] for word in self.vector_words_.get_itos()[1:]])
        self.vector_width_ = table.shape[-1]
        # `_build_network` takes this away, so it is never stored.
        self.start_ = np.array([counts[attribute] for attribute in self.attributes_]), table

    def _build_network(self) -> LSTMNetwork:
        characters, pretrained = None, None
        if self.character_width:
            characters = CharacterCNN(len(self.characters_), self.character_width)
        if self.vector_width_:
            zeros = torch.zeros(len(self.vector_words_), self.vector_width_)
            pretrained = nn.Embedding.from_pretrained(zeros, freeze=True)
        embedder = WordEmbedder(
            len(self.attributes_), self.embedding_width, characters, pretrained, self.word_dropout
        )
        if hasattr(self, "start_"):
            embedder.start_from(*self.start_)
            del self.start_
        return LSTMNetwork(embedder, self.lstm_width, self.lstm_layers, self.dropout, self.n_tags_)

    def _look_up(self, word: str) -> Word:
        return Word(
            attributes=self.attributes_.encode(attributes_of(word)),
            characters=self.characters_.encode(characters_of(word)),
            vector=self.vector_words_[word] or self.vector_words_[word.lower()],
        )

    def _features(self, X: list[list[str]]) -> list[list[Word]]:
        distinct = {word: self._look_up(word) for word in set(chain.from_iterable(X))}
        return [[distinct[word] for word in words] for words in X]

    def _collate_features(self, features: list[list[Word]]) -> Batch:
        return {"words": collate_words(features, self.characters_[EDGE])}

    def _n_targets(self, item: Stretch) -> int:
        """`_loss` is a mean over sentences."""
        return 1

    def _loss(self, batch: Batch) -> torch.Tensor:
        words = batch["features"]["words"]
        states = self.network_.states(words)
        own = self._tag_loss(self.network_.output(states), batch)
        neighbours = self.network_.neighbour_loss(states, batch["tags"])
        per_word = (1 - NEIGHBOUR_SHARE) * own + NEIGHBOUR_SHARE * neighbours
        # A batch holds sentences of like length. With a plain mean over its words, the words of
        # short sentences would count for many times more than those of long ones.
        return per_word * words["mask"].sum() / (len(states) * self.mean_length_)

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        epochs = WORDS_TO_READ // (n_items * self.mean_length_)
        return {
            "epochs": int(np.clip(epochs, MIN_DEFAULT_EPOCHS, MAX_DEFAULT_EPOCHS)),
            "batch_size": int(np.clip(n_items // 100, 8, 64)),
            "warmup": 0.05,
            "max_tokens": 2**14,
        }
