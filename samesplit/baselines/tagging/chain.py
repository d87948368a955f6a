"""What the HMM, the perceptron and the CRF share: scores per word, transitions, and Viterbi."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.batches import batches_of
from samesplit.baselines.compact import CompactModel, check_array
from samesplit.baselines.tagging.viterbi import Floats, best_paths, constrain
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagIds, check_codec
from samesplit.tasks.tagging.estimator import BaseTagger
from samesplit.tasks.tagging.inputs import Offsets

_BATCH_WORDS = 50_000
_BATCH_STEPS = 2**30  # pairs of states that a kernel gets through in well under a second


def batch_words(n_states: int) -> int:
    """How many words to hand to a kernel at once, to bound memory and to let Ctrl-C through."""
    return min(_BATCH_WORDS, _BATCH_STEPS // n_states**2)


class ChainTagger(CompactModel, BaseTagger):
    """A tagger whose score for a sequence is a sum over its words and over its pairs of tags."""

    transitions_: Floats

    @abstractmethod
    def _scores(self, X: list[list[Any]]) -> Floats:
        """The score of each state at each word."""

    def _best_paths(self, scores: Floats, offsets: Offsets) -> TagIds:
        return best_paths(scores, offsets, constrain(self.transitions_, self.codec_.allowed_))

    def _scored_batches(self, X: list[list[Any]]) -> Iterator[tuple[Floats, Offsets]]:
        offsets = offsets_of(X)
        for first, last in batches_of(offsets, batch_words(self.codec_.n_states)):
            yield self._scores(X[first:last]), offsets[first : last + 1] - offsets[first]

    def predict(self, X: Any) -> NDArray[np.object_]:
        """The best valid sequence of tags for each sentence, as an array of lists."""
        batches = [
            self.codec_.decode(self._best_paths(scores, offsets), offsets)
            for scores, offsets in self._scored_batches(self._check_sentences(X))
        ]
        return np.concatenate(batches)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "codec_")

    def _pack(self) -> dict[str, Any]:
        return {"codec_": self.codec_, "transitions_": self.transitions_}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.codec_ = check_codec(state["codec_"])
        shape = self.codec_.allowed_.shape
        self.transitions_ = check_array(state["transitions_"], np.float32, shape, "transitions")
