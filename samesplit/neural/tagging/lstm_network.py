"""The LSTM tagger's layers: a vector for each word, a bidirectional LSTM, and tag scores."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from samesplit.neural.devices import Batch
from samesplit.neural.dropout import Dropout
from samesplit.neural.heads import PaddedLSTM
from samesplit.neural.tagging.words import SHAPES

# The sizes at which the parts of a word's vector start, so that none drowns the others.
EMBEDDING_SIZE, CHARACTER_SIZE, PRETRAINED_SIZE = 0.05, 0.3, 0.3
LETTER_WIDTH = 24
# An attribute that training has this many times is hidden half of the time, before `word_dropout`.
RARE_COUNT = 2


class CharacterCNN(nn.Module):
    """Filters over a word's character trigrams, and each filter's maximum. Nothing is padded."""

    def __init__(self, n_characters: int, width: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(n_characters, LETTER_WIDTH)
        self.filters = nn.Linear(3 * LETTER_WIDTH, width)

    def forward(self, trigrams: Tensor, offsets: Tensor) -> Tensor:
        responses = self.filters(self.letters(trigrams).flatten(1))
        every_row = torch.arange(len(responses), device=responses.device)
        return CHARACTER_SIZE * functional.embedding_bag(every_row, responses, offsets, mode="max")


class WordEmbedder(nn.Module):
    """Side by side: the form, the sum of the shapes and affixes, the characters, a given vector."""

    hiding_rates: Tensor

    def __init__(
        self,
        n_attributes: int,
        width: int,
        characters: CharacterCNN | None,
        pretrained: nn.Embedding | None,
        word_dropout: float,
    ) -> None:
        super().__init__()
        self.attributes = nn.EmbeddingBag(n_attributes, width, mode="sum", sparse=True)
        nn.init.normal_(self.attributes.weight, std=EMBEDDING_SIZE)
        self.characters, self.pretrained, self.word_dropout = characters, pretrained, word_dropout
        self.register_buffer("hiding_rates", torch.zeros(n_attributes), persistent=False)
        self.n_outputs = 2 * width
        self.n_outputs += 0 if characters is None else characters.filters.out_features
        self.n_outputs += 0 if pretrained is None else pretrained.embedding_dim

    def start_from(self, counts: NDArray[np.integer], vectors: NDArray[np.float32]) -> None:
        """Take how often training has each attribute, and the pretrained vectors, if any."""
        rarity = torch.from_numpy(RARE_COUNT / (RARE_COUNT + counts))
        self.hiding_rates.copy_(self.word_dropout + (1 - self.word_dropout) * rarity)
        if self.pretrained is not None:
            size = float(np.sqrt(np.mean(np.square(vectors)))) or 1.0
            self.pretrained.weight[1:] = torch.from_numpy(vectors * (PRETRAINED_SIZE / size))

    def forward(self, words: Batch) -> Tensor:
        """From what `collate_words` gives to `[sentences, longest, n_outputs]`."""
        rows = words["rows"].flatten()
        attributes, vectors = words["attributes"][rows], words["vectors"][rows]
        if self.training:
            # One draw a word: what is hidden is its rarest attributes, just as for a new word.
            draws = torch.rand(len(rows), 1, device=rows.device)
            is_shown = draws >= self.hiding_rates[attributes]
            is_shown[:, SHAPES] = True
            attributes, vectors = (
                attributes * is_shown,
                vectors * (draws[:, 0] >= self.word_dropout),
            )
        parts = [self.attributes(attributes[:, :1]), self.attributes(attributes[:, 1:])]
        if self.characters is not None:  # once for each distinct word
            parts.append(self.characters(words["trigrams"], words["offsets"]).index_select(0, rows))
        if self.pretrained is not None:
            parts.append(self.pretrained(vectors))
        return torch.cat(parts, dim=1).unflatten(0, words["rows"].shape)


class LSTMNetwork(nn.Module):
    def __init__(
        self, embedder: WordEmbedder, width: int, n_layers: int, dropout: float, n_tags: int
    ) -> None:
        super().__init__()
        self.embedder, self.dropout = embedder, Dropout(dropout)
        self.lstm = PaddedLSTM(embedder.n_outputs, width, n_layers, True, dropout)
        self.output = nn.Linear(2 * width, n_tags)
        # These serve only in training. Their first class is the edge of the sentence.
        self.next_tag = nn.Linear(width, 1 + n_tags)
        self.previous_tag = nn.Linear(width, 1 + n_tags)

    def states(self, words: Batch) -> Tensor:
        return self.lstm(self.dropout(self.embedder(words)), words["mask"])

    def forward(self, words: Batch) -> Tensor:
        return self.output(self.states(words))

    def neighbour_loss(self, states: Tensor, tags: Tensor) -> Tensor:
        """The mean loss of each direction's guess at the tag of the word that it will read next.

        The guess can use only context, which the LSTM would otherwise neglect for as long as
        remembering the training words is enough. `tags` is -1 on the padding.
        """
        is_word, classes = tags >= 0, functional.pad(tags + 1, (1, 1))
        forwards, backwards = states.chunk(2, dim=-1)
        scores = torch.cat([self.next_tag(forwards), self.previous_tag(backwards)])
        targets = torch.stack([classes[:, 2:], classes[:, :-2]]).where(is_word, -1)
        return functional.cross_entropy(scores.flatten(0, 1), targets.flatten(), ignore_index=-1)
