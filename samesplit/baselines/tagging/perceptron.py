"""The averaged structured perceptron (Collins, 2002), on the CRF's features."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from samesplit.baselines.tagging.features import FeatureFunction
from samesplit.baselines.tagging.linear import LinearTagger, TrainingSet
from samesplit.baselines.tagging.rows import score_words, value_at
from samesplit.baselines.tagging.viterbi import Floats, best_path, constrain
from samesplit.jit import kernel
from samesplit.tasks.base import LabelNames
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.tagging.codec import TagCodec

# The gold must win by this much. Without it, a tie that falls right would teach nothing.
MARGIN = 1.0


class PerceptronTagger(LinearTagger):
    """Tags each training sentence, and where it errs moves the weights towards the gold.

    The model is the average of the weights over all of training. It has no probabilities.

    Parameters
    ----------
    epochs, extra_features, label_names, random_state
        As in `CRFTagger`.

    Examples
    --------
    >>> X = [["the", "dog", "barks"], ["a", "cat", "sleeps"]]
    >>> tagger = PerceptronTagger().fit(X, [["DET", "NOUN", "VERB"]] * 2)
    >>> tagger.predict([["the", "cat", "barks"]])[0]
    ['DET', 'NOUN', 'VERB']
    """

    search_space: ClassVar[SearchSpace] = {"epochs": (3, 20)}

    def __init__(
        self,
        *,
        epochs: int | None = None,
        extra_features: FeatureFunction | None = None,
        label_names: LabelNames = None,
        random_state: Any = 0,
    ) -> None:
        self.epochs = epochs
        self.extra_features = extra_features
        self.label_names = label_names
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from sentences, each a list of words or of feature dicts, and their tags."""
        return self._fit(X, y)

    def _train(
        self, data: TrainingSet, codec: TagCodec, weights: Floats, transitions: Floats
    ) -> Floats:
        # An update made after n of N sentences is missing from the first n of the N weights, so
        # mean(weights) = last weights - sum(n * update) / N. The `late` tables hold that sum.
        steps = constrain(transitions, codec.allowed_)
        late_weights, late_steps = np.zeros(weights.shape, np.float32), np.zeros_like(steps)
        random, n_seen = check_random_state(self.random_state), 0
        for _, sentences in self._batches(data.offsets, codec.n_states, random):
            _learn_from(data, sentences, n_seen, weights, steps, late_weights, late_steps)
            n_seen += len(sentences)
        late_weights /= n_seen
        weights -= late_weights
        return steps - late_steps / np.float32(n_seen)


@kernel(inline="always")
def _move(table: Floats, late: Floats, row: int, column: int, change: float, n_seen: int) -> None:
    table[row, column] += change
    late[row, column] += change * n_seen


@kernel
def _learn_from(
    data: TrainingSet,
    sentences: NDArray[np.int64],
    n_seen: int,
    weights: Floats,
    steps: Floats,
    late_weights: Floats,
    late_steps: Floats,
) -> None:
    """weights += features(x, gold) - features(x, guess), for each sentence."""
    rows, offsets, gold = data
    ids, values, bounds = rows
    edge = len(steps) - 1
    for sentence in sentences:
        start, n_words = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        scores = np.empty((n_words, weights.shape[1]), dtype=np.float32)
        guess = np.empty(n_words, dtype=np.int32)
        score_words(rows, start, weights, scores)
        for t in range(n_words):
            scores[t, gold[start + t]] -= MARGIN
        best_path(scores, steps, guess)
        right_before = wrong_before = edge
        for t in range(n_words + 1):
            right, wrong = (gold[start + t], guess[t]) if t < n_words else (edge, edge)
            if right != wrong or right_before != wrong_before:
                _move(steps, late_steps, right_before, right, 1.0, n_seen)
                _move(steps, late_steps, wrong_before, wrong, -1.0, n_seen)
            if right != wrong:
                for at in range(bounds[start + t], bounds[start + t + 1]):
                    value = value_at(values, at)
                    _move(weights, late_weights, ids[at], right, value, n_seen)
                    _move(weights, late_weights, ids[at], wrong, -value, n_seen)
            right_before, wrong_before = right, wrong
        n_seen += 1
