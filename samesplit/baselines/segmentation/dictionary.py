"""Maximal matching against a list of words."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.base import Segmenter, as_words
from samesplit.baselines.segmentation.characters import Classes, Codes
from samesplit.baselines.segmentation.rules import CUT, JOIN, customary_rules
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.baselines.segmentation.trie import ROOT, Trie, child, letter_of, word_trie
from samesplit.jit import kernel
from samesplit.storable import check_state
from samesplit.tasks.segmentation import boundary_mask

# A word costs 1. These put covering the text first, few words second and frequent words third.
UNKNOWN_COST = 100.0
RARITY_COST = 0.001


@kernel
def _cheapest_paths(
    trie: Trie, word_costs: NDArray[np.float64], codes: Codes, gaps: Classes
) -> tuple[NDArray[np.intp], Flags]:
    """For each gap, where the last piece of the cheapest path to it starts, and if it is a word.

    cost[end] = min over start of cost[start] + the cost of the piece from start to end
    """
    cost = np.full(len(gaps), np.inf)
    previous, is_word = np.zeros(len(gaps), np.intp), np.zeros(len(gaps), np.bool_)
    for start in range(len(codes)):
        if gaps[start] == JOIN:
            continue
        if gaps[start] == CUT:  # every path comes through here
            cost[start] = 0
        cell, end = np.uint32(ROOT), start
        while end == start or gaps[end] != CUT:
            cell = child(trie.cells, cell, letter_of(trie.letters, codes[end]))
            if cell == ROOT:
                break
            end += 1
            if cost[start] + word_costs[cell] < cost[end]:
                cost[end], previous[end], is_word[end] = cost[start] + word_costs[cell], start, True
        end = start + 1
        while gaps[end] == JOIN:
            end += 1
        if cost[start] + UNKNOWN_COST < cost[end]:
            cost[end], previous[end], is_word[end] = cost[start] + UNKNOWN_COST, start, False
    return previous, is_word


@kernel
def _trace_back(previous: NDArray[np.intp], is_word: Flags, cuts: Flags) -> None:
    """Make a piece of each word on the path, and leave `cuts` as it is between the words."""
    end = len(cuts) - 1
    while end > 0:
        if is_word[end]:
            cuts[previous[end] : end] = False
            cuts[previous[end]] = cuts[end] = True
        end = previous[end]


class DictionarySegmenter(Segmenter):
    """Cuts a text into the fewest known words that cover as much of it as can be covered.

    Ties go to the more frequent words. A run of characters that no word covers is one piece.

    Parameters
    ----------
    words : list of str, optional
        The dictionary. By default it is the words of the training gold.
    keep_whole, keep_clusters, use_rules
        As in `LinearSegmenter`.

    Attributes
    ----------
    words_ : list of str
    counts_ : array
        How often each word is in the gold.
    n_parameters_ : int
        The number of words.

    Examples
    --------
    >>> model = DictionarySegmenter(["ไป", "หา", "หาม", "มเหสี", "เห", "สี"]).fit()
    >>> model.predict(["ไปหามเหสี"])[0]
    ['ไป', 'หา', 'มเหสี']
    """

    _lookups = ("_trie", "_word_costs")

    def __init__(
        self,
        words: Sequence[str] | None = None,
        *,
        keep_whole: Sequence[str] | None = None,
        keep_clusters: bool = True,
        use_rules: bool = True,
    ) -> None:
        self.words = words
        self.keep_whole = keep_whole
        self.keep_clusters = keep_clusters
        self.use_rules = use_rules

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Count the words of the gold `y`. With a list of `words`, no gold is needed."""
        if y is None and self.words is None:
            raise ValueError("There are no words to match. Pass words=, or give fit X and y.")
        y = [] if y is None else self._check_gold(X, y)[1]
        counts = Counter(chain.from_iterable(y))
        listed = [] if self.words is None else sorted({*as_words(self.words, "words")} - {""})
        # A listed word is gold too: "e-mail" contradicts the rule that cuts at punctuation.
        y = [*y, *([word] for word in listed)]
        self._learn_rules(Stream(list(map("".join, y))), boundary_mask(y))
        self.words_ = sorted(counts) if self.words is None else listed
        self.counts_ = np.array([counts[word] for word in self.words_], dtype=np.int64)
        self.n_parameters_ = len(self.words_)
        self._prepare_lookups()
        return self

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        check_state(all(isinstance(word, str) and word for word in self.words_), "words")
        check_state(self.counts_.shape == (len(self.words_),), "word counts")
        check_state(np.all(self.counts_ >= 0), "word counts")
        self._prepare_lookups()

    def _prepare_lookups(self) -> None:
        self._trie, word_at = word_trie(self.words_)
        shares = (self.counts_ + 1) / (self.counts_ + 1).sum()
        # The last cost is for the cells at which no word ends.
        self._word_costs = np.append(1 - RARITY_COST * np.log(shares), np.inf)[word_at]

    def _cuts(self, stream: Stream, gaps: Classes) -> Flags:
        cuts = gaps == CUT
        if self.use_rules:  # where the gold set a rule aside, it still serves for unknown pieces
            cuts |= (self._ruled_gaps(stream, customary_rules()) == CUT) & (gaps != JOIN)
        _trace_back(*_cheapest_paths(self._trie, self._word_costs, stream.codes, gaps), cuts)
        return cuts
