"""What the HMM, the perceptron and the CRF share: scores per word, transitions, and Viterbi."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.viterbi import Floats, viterbi
from samesplit.storable import check_state
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec, TagIds
from samesplit.tasks.tagging.estimator import BaseTagger
from samesplit.tasks.tagging.inputs import Offsets, batches_of

MAX_WEIGHTS = 500_000_000
_BATCH_WORDS = 50_000
_BATCH_STEPS = 2**30  # pairs of states that a kernel gets through in well under a second


def check_size(n_features: int, n_states: int) -> None:
    if n_features * n_states > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features for each of {n_states:,} tags are more than the limit of "
            f"{MAX_WEIGHTS:,} weights. Check that the tag column is not one of words or ids, or "
            "use coarser tags."
        )


def check_table(table: Any, shape: tuple[int, ...], what: str) -> None:
    """Refuse a loaded array that a kernel could not take."""
    fits = isinstance(table, np.ndarray) and table.dtype == np.float32 and table.shape == shape
    check_state(fits and np.isfinite(table).all(), what)


def batch_words(n_states: int) -> int:
    """How many words to hand to a kernel at once, to bound memory and to let Ctrl-C through."""
    return min(_BATCH_WORDS, _BATCH_STEPS // n_states**2)


class ChainTagger(BaseTagger):
    """A tagger whose score for a sequence is a sum over its words and over its pairs of tags."""

    transitions_: Floats

    @abstractmethod
    def _scores(self, X: list[list[Any]]) -> Floats:
        """The score of each state at each word."""

    def _best_paths(self, scores: Floats, offsets: Offsets) -> TagIds:
        states = scores[:, : self.codec_.n_states]
        return viterbi(states, offsets, self.codec_.allowed_, self.transitions_)

    def _scored_batches(self, X: list[list[Any]]) -> Iterator[tuple[Floats, Offsets]]:
        offsets = offsets_of(X)
        for first, last in batches_of(offsets, batch_words(self.codec_.n_states)):
            yield self._scores(X[first:last]), offsets[first : last + 1] - offsets[first]

    def predict(self, X: Any) -> NDArray[np.object_]:
        """The best valid sequence of tags for each sentence, as an array of lists."""
        batches = self._scored_batches(self._check_sentences(X))
        return np.concatenate(
            [self.codec_.decode(self._best_paths(*batch), batch[1]) for batch in batches]
        )

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        check_state(isinstance(self.codec_, TagCodec), "tags")
        check_table(self.transitions_, self.codec_.allowed_.shape, "transitions")
