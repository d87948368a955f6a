"""What the CRF and the perceptron share: a weight for each feature and state, and their display."""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.batches import batches_of
from samesplit.baselines.tagging import inspection
from samesplit.baselines.tagging.chain import ChainTagger, batch_words
from samesplit.baselines.tagging.features import UNKNOWN_FEATURE, FeatureFunction, Features
from samesplit.baselines.tagging.rows import Rows, count_uses, score_words
from samesplit.baselines.tagging.viterbi import Floats, padded_width
from samesplit.baselines.tagging.weights import (
    check_size,
    features_that_matter,
    final_weights,
    pack_weights,
    scale_down,
    unpack_weights,
)
from samesplit.parameters import check_count
from samesplit.tasks import get_task
from samesplit.tasks.base import LabelNames
from samesplit.tasks.explanation import Explanation
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import NOTHING_TO_LEARN, TagCodec, TagIds
from samesplit.tasks.tagging.inputs import Offsets, flatten, has_feature_dicts

if TYPE_CHECKING:
    import pandas as pd

# With `epochs=None`, a small corpus gets more passes, until this many words have been seen.
MIN_EPOCHS, MAX_EPOCHS, MIN_WORDS = 6, 50, 100_000

# The share of training that is done, and the sentences to learn from next.
Batches = Iterator[tuple[float, NDArray[np.int64]]]


class TrainingSet(NamedTuple):
    rows: Rows
    offsets: Offsets
    gold: TagIds


class LinearTagger(ChainTagger):
    """score(x, y) = sum_t (sum_f x[t, f] weights_[f, y_t] + transitions_[y_{t-1}, y_t])"""

    epochs: int | None
    extra_features: FeatureFunction | None
    label_names: LabelNames
    random_state: Any

    features_: Features
    _weights: Floats  # padded
    _derived = ("_weights",)

    @property
    def weights_(self) -> Floats:
        """The weight of each feature (row) for each of `codec_.states_` (column)."""
        return self._weights[:, : self.codec_.n_states]

    @property
    def n_parameters_(self) -> int:
        return int(np.count_nonzero(self._weights) + self.codec_.allowed_.sum())

    @abstractmethod
    def _train(
        self, data: TrainingSet, codec: TagCodec, weights: Floats, transitions: Floats
    ) -> Floats:
        """Improve the padded weights in place, and return better transitions."""

    def _fit(self, X: Any, y: Any, resume: bool = False) -> Self:
        X, y = get_task(self.task).check(X, y)
        if self.epochs is not None:
            check_count("epochs", self.epochs)
        if not (self.extra_features is None or callable(self.extra_features)):
            raise ValueError(
                f"extra_features is {self.extra_features!r:.60}, not a function of (words, i)."
            )
        if resume:
            codec, features = self.codec_, copy.deepcopy(self.features_)
        else:
            codec = TagCodec(self.label_names, bioes=True).fit(y)
            features = Features(has_feature_dicts(X))
        gold = _encode_known_tags(codec, y)
        rows = features.learn(X, gold, codec, self.extra_features)
        n_features = len(features.table)
        if not len(rows.ids):
            raise ValueError("X has no features: every dict is empty, or holds only zeros.")
        check_size(n_features, codec.n_states)

        weights = np.zeros((n_features, padded_width(codec.n_states)), dtype=np.float32)
        transitions = self.transitions_ if resume else np.zeros(codec.allowed_.shape, np.float32)
        scales = scale_down(rows, n_features)
        if resume:
            weights[: len(self._weights)] = self._weights * scales[: len(self._weights), None]
        data = TrainingSet(rows, offsets_of(X), gold)
        transitions = self._train(data, codec, weights, transitions)
        uses = count_uses(rows.ids, n_features)
        del rows, data  # before the weights are copied, to lower the peak of memory

        matters = features_that_matter(weights)
        matters[UNKNOWN_FEATURE] = True
        kept = features.keep(np.flatnonzero(matters), uses)
        self._weights = final_weights(weights, scales, kept)
        self.transitions_ = np.where(codec.allowed_, transitions[:, : len(transitions)], 0)
        self.codec_, self.features_ = codec, features
        return self

    def _batches(self, offsets: Offsets, n_states: int, random: np.random.RandomState) -> Batches:
        """The sentences of all epochs, each epoch in a new order."""
        lengths = np.diff(offsets)
        n_epochs = self.epochs or int(np.clip(MIN_WORDS // offsets[-1], MIN_EPOCHS, MAX_EPOCHS))
        for epoch in range(n_epochs):
            order = random.permutation(np.flatnonzero(lengths))
            shuffled_offsets = np.append(0, lengths[order].cumsum())
            for first, last in batches_of(shuffled_offsets, batch_words(n_states)):
                yield epoch / n_epochs, order[first:last]

    def _scores(self, X: list[list[Any]]) -> Floats:
        scores = np.empty((sum(map(len, X)), self._weights.shape[1]), dtype=np.float32)
        start = 0
        for rows in self.features_.batches(X, self.extra_features):
            stop = start + len(rows.bounds) - 1
            score_words(rows, 0, self._weights, scores[start:stop])
            start = stop
        return scores

    def top_features(self, n: int = 10) -> "pd.DataFrame":
        """Each state's `n` largest weights, in the columns `tag`, `feature` and `weight`."""
        return inspection.top_features(self, n)

    def top_transitions(self, n: int | None = 10) -> "pd.DataFrame":
        """The `n` largest weights of allowed steps, in the columns `from`, `to` and `weight`."""
        return inspection.top_transitions(self, n)

    def explain(self, words: Any, position: int, tag: Any = None) -> Explanation:
        """Why the word at `position` gets its tag, or what `tag` scores there.

        `words` is one sentence, as a list or as a string. The score counts the word's features
        and the steps from and to its neighbours' predicted tags.
        """
        return inspection.explain(self, words, position, tag)

    def _pack(self) -> dict[str, Any]:
        weights = pack_weights(self.weights_)
        return {**super()._pack(), "features_": self.features_.export(), "weights_": weights}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self.features_ = Features.restore(state["features_"], self.codec_)
        n_features, n_states = len(self.features_.table), self.codec_.n_states
        self._weights = unpack_weights(state["weights_"], n_features, n_states)


def _encode_known_tags(codec: TagCodec, y: list[list[Any]]) -> TagIds:
    gold = codec.encode(y)
    if not len(gold):
        raise ValueError(NOTHING_TO_LEARN)
    if gold.min() < 0:
        raise ValueError(
            "warm_start cannot add tags, and the first fit never saw "
            f"{flatten(y)[gold.argmin()]!r} used like this. Fit a new tagger on all the data."
        )
    return gold
