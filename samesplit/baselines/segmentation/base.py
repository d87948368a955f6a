"""What all segmenters share: rules, words to keep whole, offsets, and pieces that join back."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.batches import batches_of
from samesplit.baselines.segmentation.characters import Classes, Codes
from samesplit.baselines.segmentation.rules import (
    CUT,
    JOIN,
    NO_RULES,
    OPEN,
    apply_rules,
    check_rules,
    rules_that_hold,
)
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.baselines.segmentation.trie import ROOT, Trie, child, letter_of, word_trie
from samesplit.jit import kernel
from samesplit.tasks import get_task
from samesplit.tasks.estimator import TaskEstimator
from samesplit.tasks.inputs import as_texts, offsets_of, ragged
from samesplit.tasks.segmentation import Pieces


def as_words(words: Any, name: str) -> tuple[str, ...]:
    """A user's list or set of words."""
    if isinstance(words, str):
        raise ValueError(f"{name} should be a list of words, not the string {words!r:.60}.")
    return tuple(as_texts(sorted(words) if isinstance(words, set | frozenset) else words, name))


_cached_trie = functools.lru_cache(maxsize=4)(word_trie)


@kernel
def _keep_whole(
    trie: Trie, word_at: NDArray[np.intp], codes: Codes, edges: NDArray[np.intp], gaps: Classes
) -> None:
    """Make a piece of each listed word, taking the leftmost and then the longest."""
    for text in range(len(edges) - 1):
        start = edges[text]
        while start < edges[text + 1]:
            cell, end = np.uint32(ROOT), start
            for i in range(start, edges[text + 1] if gaps[start] != JOIN else start):
                cell = child(trie.cells, cell, letter_of(trie.letters, codes[i]))
                if cell == ROOT:
                    break
                if word_at[cell] >= 0 and gaps[i + 1] != JOIN:
                    end = i + 1
            if end > start:
                gaps[start:end] = JOIN
                gaps[start] = gaps[end] = CUT
            start = max(end, start + 1)


class Segmenter(TaskEstimator):
    """A model that decides, for each gap between two characters, whether to cut there.

    Grapheme clusters, the rules and the words to keep whole settle some gaps first. A subclass
    decides the others in `_cuts`, and its `fit` calls `_learn_rules`.
    """

    task = "segmentation"
    # Short enough that a batch's arrays stay in the processor's cache.
    _batch_characters: ClassVar[int] = 1 << 17

    keep_whole: Sequence[str] | None
    keep_clusters: bool
    use_rules: bool

    def predict(self, X: Any) -> NDArray[np.object_]:
        """For each text, a list of pieces that join back to it exactly."""
        return self._segment(X, Stream.pieces)

    def predict_offsets(self, X: Any) -> NDArray[np.object_]:
        """For each text, a list of each piece's `(start, end)`, counted in code points."""
        return self._segment(X, Stream.offsets)

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self.rules_ = check_rules(state.get("rules_"))

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool: ...

    @abstractmethod
    def _cuts(self, stream: Stream, gaps: Classes) -> Flags:
        """Whether to cut at each gap, in keeping with those that are not OPEN."""

    def _check_gold(self, X: Any, y: Any) -> tuple[list[str], Pieces]:
        X, y = get_task(self.task).check(X, y)
        if not any(X):
            raise ValueError("There is no text to learn from: X is empty, or all its texts are.")
        return X, y

    def _learn_rules(self, stream: Stream, gold: Flags) -> None:
        self._words_to_keep()  # a bad list should fail now, not after training
        between_clusters = np.append(stream.starts, False)
        between_clusters[stream.edges] = False
        chosen = between_clusters[1:-1]
        left, right = stream.kinds[:-1][chosen], stream.kinds[1:][chosen]
        self.rules_ = rules_that_hold(left, right, gold[1:-1][chosen])

    def _words_to_keep(self) -> tuple[str, ...]:
        return () if self.keep_whole is None else as_words(self.keep_whole, "keep_whole")

    def _ruled_gaps(self, stream: Stream) -> Classes:
        """JOIN, CUT or OPEN for each gap, by the clusters and the rules."""
        rules = self.rules_ if self.use_rules else NO_RULES
        inside = JOIN if self.keep_clusters else OPEN
        return apply_rules(rules, stream.kinds, stream.starts, stream.edges, inside)

    def _batches(self, texts: list[str]) -> list[list[str]]:
        if len(texts) < 2:
            return [texts] if texts else []
        return [texts[a:b] for a, b in batches_of(offsets_of(texts), self._batch_characters)]

    def _segment(self, X: Any, read: Callable[[Stream, Flags], list[Any]]) -> NDArray[np.object_]:
        if not self.__sklearn_is_fitted__():  # scikit-learn's check is as slow as a line of text
            check_is_fitted(self)
        words = self._words_to_keep()
        rows = []
        for texts in self._batches(as_texts(X)):
            stream = Stream(texts)
            gaps = self._ruled_gaps(stream)
            if words:
                _keep_whole(*_cached_trie(words), stream.codes, stream.edges, gaps)
            rows += read(stream, self._cuts(stream, gaps))
        return ragged(rows)
