"""Maximal matching against a list of words."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.compact import CompactModel, check_array
from samesplit.baselines.segmentation.base import Segmenter, as_words
from samesplit.baselines.segmentation.characters import Classes, Codes
from samesplit.baselines.segmentation.rules import (
    CUT,
    JOIN,
    NO_RULES,
    OPEN,
    apply_rules,
    check_rules,
    customary_rules,
)
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.baselines.segmentation.trie import ROOT, Indices, child, letter_of, word_trie
from samesplit.jit import kernel
from samesplit.storable import check_state
from samesplit.tasks.segmentation import boundary_mask

# A word costs 1. These put covering the text first, few words second and frequent words third.
UNKNOWN_COST = 100.0
RARITY_COST = 0.001

Costs = NDArray[np.float64]


@kernel
def _cheapest_paths(
    letters: Indices, cells: Indices, word_costs: Costs, codes: Codes, gaps: Classes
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
            cell = child(cells, cell, letter_of(letters, codes[end]))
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
def _match(
    letters: Indices, cells: Indices, word_costs: Costs, codes: Codes, gaps: Classes, usual: Classes
) -> Flags:
    """A piece for each word on the cheapest path. Between words, cut where `usual` has CUT."""
    previous, is_word = _cheapest_paths(letters, cells, word_costs, codes, gaps)
    cuts = np.empty(len(gaps), np.bool_)
    for gap in range(len(gaps)):
        cuts[gap] = (gaps[gap] == CUT) | (gaps[gap] == OPEN) & (usual[gap] == CUT)
    end = len(codes)
    while end > 0:
        if is_word[end]:
            cuts[previous[end] : end] = False
            cuts[previous[end]] = cuts[end] = True
        end = previous[end]
    return cuts


class DictionarySegmenter(CompactModel, Segmenter):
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

    _derived = ("_trie", "_word_costs")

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

    @property
    def n_parameters_(self) -> int:
        return len(self.words_)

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
        self.counts_ = np.array([counts[word] for word in self.words_], dtype=np.uint32)
        self._prepare_lookups()
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_word_costs")

    def _pack(self) -> dict[str, Any]:
        return {"rules_": self.rules_, "words_": self.words_, "counts_": self.counts_}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.rules_, self.words_ = check_rules(state["rules_"]), state["words_"]
        check_state(isinstance(self.words_, list), "words")
        check_state(all(isinstance(word, str) and word for word in self.words_), "words")
        self.counts_ = check_array(state["counts_"], np.uint32, (len(self.words_),), "word counts")
        self._prepare_lookups()

    def _prepare_lookups(self) -> None:
        self._trie, word_at = word_trie(self.words_)
        shares = (self.counts_ + 1.0) / (self.counts_ + 1.0).sum()
        # The last cost is for the cells at which no word ends.
        self._word_costs = np.append(1 - RARITY_COST * np.log(shares), np.inf)[word_at]

    def _cuts(self, stream: Stream, gaps: Classes) -> Flags:
        # Where the gold set a rule aside, it still serves for pieces that are no known word.
        rules = customary_rules() if self.use_rules else NO_RULES
        usual = apply_rules(rules, stream.kinds, stream.starts, stream.edges, OPEN)
        letters, cells, _ = self._trie
        return _match(letters, cells, self._word_costs, stream.codes, gaps, usual)
