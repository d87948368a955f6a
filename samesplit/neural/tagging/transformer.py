"""A tagger on a pretrained encoder."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import torch
from sklearn.utils.validation import check_is_fitted

from samesplit.extras import unknown_name
from samesplit.neural.batching import pad
from samesplit.neural.devices import Batch
from samesplit.neural.tagging.base import NeuralTagger, Stretch
from samesplit.neural.transformer import TransformerEstimator
from samesplit.neural.windows import Window
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.inputs import as_sentences, flatten

SUBWORDS = ("first", "last", "mean", "all")


class Features(NamedTuple):
    """A window, and the pieces `starts[i]:stops[i]` of it whose mean state gives output i."""

    window: Window
    starts: Sequence[int]
    stops: Sequence[int]


def word_windows(edges: Sequence[int], room: int) -> Iterator[tuple[range, range]]:
    """Cut a sentence into windows of whole words that overlap by up to a quarter.

    Word i has the pieces `edges[i]:edges[i + 1]`, at most half of `room`. Yields each window's
    words, and those that it predicts: an overlap is split in the middle.
    """
    n_words, start, kept_from = len(edges) - 1, 0, 0
    while (stop := bisect_right(edges, edges[start] + room) - 1) < n_words:
        following = bisect_left(edges, edges[stop] - room // 4)
        middle = (following + stop + 1) // 2
        yield range(start, stop), range(kept_from, middle)
        start, kept_from = following, middle
    yield range(start, n_words), range(kept_from, n_words)


@dataclass(eq=False, repr=False, kw_only=True)
class TransformerTagger(TransformerEstimator, NeuralTagger):
    """Encoder, dropout, an optional LSTM, LayerNorm, a linear layer and an optional CRF.

    A sentence that is longer than the encoder's window is covered by overlapping windows, in
    training and in prediction. `TransformerEstimator` describes the shared parameters.

    Parameters
    ----------
    subword : {"first", "last", "mean", "all"}
        Which pieces stand for a word. "all" trains on every piece, with B turned to I after the
        first, and predicts from the first.
    crf : bool
        Learn scores for pairs of neighbouring tags. Predictions are valid sequences either way.
    label_names : list of str, optional
        The names of integer tags.

    Examples
    --------
    >>> from samesplit.datasets import load
    >>> corpus = load("sample-tagging")
    >>> tagger = TransformerTagger("FacebookAI/roberta-base", lstm_layers=1)
    >>> tagger.fit(corpus.train.X, corpus.train.y).entities("Ida lives in Oslo")  # doctest: +SKIP
    """

    encoder: Any = field(default="distilbert/distilbert-base-cased", kw_only=False)
    subword: str = "first"
    crf: bool = False
    label_names: Any = None

    _base_epochs = 4

    def _learn_features(self, X: list[list[str]]) -> None:
        if self.subword not in SUBWORDS:
            raise ValueError(unknown_name("subword", self.subword, SUBWORDS))
        self._start_encoder()

    def _n_outputs(self) -> int:
        return self.n_tags_

    def _word_ids(self, X: list[list[str]]) -> list[list[list[int]]]:
        """Each word's pieces. A word longer than half a window is read by its two ends."""
        limit = self.pieces_.room() // 2
        return [
            [
                w if len(w) <= limit else w[: limit - limit // 2] + w[len(w) - limit // 2 :]
                for w in s
            ]
            for s in self.pieces_.word_ids(X)
        ]

    def _stretches(self, X: list[list[str]]) -> list[Stretch]:
        stretches = []
        for sentence, before in zip(self._word_ids(X), offsets_of(X).tolist(), strict=False):
            ids, edges = flatten(sentence), [0, *accumulate(map(len, sentence))]
            for words, kept in word_windows(edges, self.pieces_.room()):
                window = self.pieces_.window(ids, edges[words.start], edges[words.stop])
                shift = window.offset - window.start
                own_edges = [edge + shift for edge in edges[words.start : words.stop + 1]]
                numbers = (range(before + r.start, before + r.stop) for r in (words, kept))
                stretches.append(self._stretch(window, own_edges, *numbers))
        return stretches

    def _stretch(self, window: Window, edges: list[int], words: range, kept: range) -> Stretch:
        starts, stops = edges[:-1], edges[1:]
        if self.subword == "all":
            owners = [
                w for w, (a, b) in zip(words, pairwise(edges), strict=True) for _ in range(a, b)
            ]
            pieces = Features(
                window, range(edges[0], edges[-1]), range(edges[0] + 1, edges[-1] + 1)
            )
            return Stretch(pieces, owners, [start - edges[0] for start in starts], kept)
        if self.subword == "first":
            stops = [start + 1 for start in starts]
        elif self.subword == "last":
            starts = [stop - 1 for stop in stops]
        return Stretch(Features(window, starts, stops), words, range(len(words)), kept)

    def _feature_length(self, features: Features) -> int:
        return len(features.window.ids)

    def _collate_features(self, features: list[Features]) -> Batch:
        windows, starts, stops = zip(*features, strict=True)
        spans = torch.stack(
            [pad(ends, 0, self._needs_few_shapes()) for ends in (starts, stops)], -1
        )
        return {**self._collate_windows(windows), "spans": spans}

    def align(self, words: Sequence[str]) -> list[tuple[str, list[str]]]:
        """Each word of one sentence, with the pieces that the encoder reads for it."""
        check_is_fitted(self)
        X = as_sentences([words])
        name = self.pieces_.tokenizer.id_to_token
        pairs = zip(X[0], self._word_ids(X)[0], strict=True)
        return [(word, [str(name(id)) for id in ids]) for word, ids in pairs]
