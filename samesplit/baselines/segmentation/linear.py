"""A linear model over the character n-grams at each gap."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.compact import CompactModel, check_array, pack_table, unpack_table
from samesplit.baselines.segmentation import ngrams
from samesplit.baselines.segmentation.base import Segmenter
from samesplit.baselines.segmentation.characters import N_CODES, Classes, Codes
from samesplit.baselines.segmentation.ngrams import Positions
from samesplit.baselines.segmentation.rules import CUT, N_KINDS, OPEN, check_rules
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.baselines.segmentation.training import Examples, Weights, train
from samesplit.baselines.segmentation.trie import ROOT, Indices, build_trie, check_keys, spell
from samesplit.baselines.text.prefetch import prefetch
from samesplit.jit import kernel
from samesplit.parameters import check_count, check_rate
from samesplit.storable import check_state
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.explanation import Explanation
from samesplit.tasks.segmentation import boundary_mask

if TYPE_CHECKING:
    import pandas as pd

MAX_NGRAM = 16
_AHEAD = 24  # rows that are on their way from memory while one is added


@kernel
def _decide(
    codes: Codes,
    kinds: Classes,
    edges: Positions,
    gaps: Classes,
    known: Indices,
    letters: Indices,
    cells: Indices,
    sums: Weights,
    biases: Weights,
) -> Flags:
    """score(gap) = bias + sum over the reaches r of sums[n-gram r places before the gap, r]"""
    width = sums.shape[1]
    symbols = ngrams.symbols_of(codes, kinds, edges, known)
    longest = ngrams.longest_ngrams(letters, cells, symbols, width - 1)
    cuts = np.ones(len(gaps), np.bool_)
    for text in range(len(edges) - 1):
        for gap in range(edges[text] + 1, edges[text + 1]):
            at, score = gap + text + 1, np.float32(0)
            prefetch(sums, np.uint64(longest[min(at + _AHEAD, len(longest) - 1)] * width))
            for reach in range(min(width, at + 1)):
                score += sums[longest[np.uint64(at - reach)], reach]
            score += biases[kinds[gap - 1], kinds[gap]]
            cuts[gap] = (gaps[gap] == CUT) | (gaps[gap] == OPEN) & (score > 0)
    return cuts


class LinearSegmenter(CompactModel, Segmenter):
    """Logistic regression on the character n-grams that touch each gap.

    Parameters
    ----------
    max_parameters : int or None
        The size budget: training prunes the least important weights until this many are left.
    max_ngram : int
        The length of the longest n-grams, up to 16.
    min_count : int or None
        Rarer n-grams get no weights. None is 1 below a million characters of training text, and
        grows with the square root of its size.
    epochs : int
    learning_rate : float
    keep_whole : list of str, optional
        Words that become one piece wherever they occur. It can be changed after `fit`.
    keep_clusters : bool
        Never cut inside a grapheme cluster.
    use_rules : bool
        Treat spaces, numbers, punctuation and words of spaced scripts in the customary way,
        except where the training gold does otherwise.
    random_state : int, RandomState or None

    Attributes
    ----------
    weights_ : array
        A row per n-gram, and a column for each place that the gap can have in it.
    biases_ : array
        By the kinds of character on the left and right of the gap.
    ngrams_ : array
        The n-grams, as a trie.
    characters_ : array
        The code points that stand for themselves in n-grams. The others stand for their kind.
    n_parameters_ : int
        The weights and biases that are not zero.

    Examples
    --------
    >>> gold = [["แมว", "กิน", "ปลา"], ["หมา", "กิน", "ข้าว"], ["ปลา", "กิน", "ข้าว"]]
    >>> model = LinearSegmenter().fit(["".join(words) for words in gold], gold)
    >>> model.predict(["แมวกินข้าว (12)"])[0]
    ['แมว', 'กิน', 'ข้าว', ' ', '(', '12', ')']
    """

    search_space: ClassVar[SearchSpace] = {
        "max_ngram": (3, 9),
        "learning_rate": (0.05, 1.0, "log"),
    }
    _derived = ("_known", "_trie", "_sums")

    def __init__(
        self,
        max_parameters: int | None = 300_000,
        *,
        max_ngram: int = 6,
        min_count: int | None = None,
        epochs: int = 6,
        learning_rate: float = 0.3,
        keep_whole: Sequence[str] | None = None,
        keep_clusters: bool = True,
        use_rules: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.max_parameters = max_parameters
        self.max_ngram = max_ngram
        self.min_count = min_count
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.keep_whole = keep_whole
        self.keep_clusters = keep_clusters
        self.use_rules = use_rules
        self.random_state = random_state

    @property
    def n_parameters_(self) -> int:
        return int(np.count_nonzero(self.weights_) + np.count_nonzero(self.biases_))

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from texts, and for each the list of pieces that join back to it."""
        self._check_parameters()
        X, y = self._check_gold(X, y)
        stream, gold = Stream(X), boundary_mask(y)
        self._learn_rules(stream, gold)
        min_count = self.min_count or 1 + math.isqrt(len(stream.codes) // 1_000_000)
        # Characters that occur once teach the model what to do with those that never did.
        characters = ngrams.frequent_characters(stream, max(2, min_count))
        known = ngrams.known_table(characters)
        symbols = ngrams.symbols_of(stream.codes, stream.kinds, stream.edges, known)
        keys, nodes, shortest = ngrams.frequent_ngrams(symbols, self.max_ngram, min_count)

        gaps = np.flatnonzero(self._ruled_gaps(stream) == OPEN)
        n_cells = (len(keys) + 1) * len(shortest)
        biases = n_cells + stream.kinds[gaps - 1].astype(np.int64) * N_KINDS + stream.kinds[gaps]
        positions, parents = ngrams.positions_of(stream, gaps), ngrams.parents_of(keys)
        weights = train(
            Examples(positions, biases, gold[gaps], nodes, parents, shortest),
            n_cells + N_KINDS**2,
            self.max_parameters,
            self.epochs,
            float(self.learning_rate),
            check_random_state(self.random_state),
        )

        rows = weights[:n_cells].reshape(-1, len(shortest))
        self.ngrams_, kept = ngrams.prune(keys, needed=np.count_nonzero(rows, axis=1) > 0)
        self.characters_, self.weights_ = characters, rows[kept]
        self.biases_ = weights[n_cells:].reshape(N_KINDS, N_KINDS).copy()
        self._prepare_lookups()
        return self

    def top_features(self, n: int = 10) -> "pd.DataFrame":
        """The `n` n-grams that speak most for a cut, and most against one. A bar marks the gap."""
        import pandas as pd

        check_is_fitted(self)
        check_count("n", n)
        nodes, reaches = np.nonzero(self.weights_)
        weights = self.weights_[nodes, reaches]
        rows = [
            (label, ngrams.feature_name(self.ngrams_, nodes[i], reaches[i]), weights[i])
            for label, sign in (("cut", 1), ("join", -1))
            for i in np.argsort(-sign * weights, kind="stable")[:n]
            if sign * weights[i] > 0
        ]
        return pd.DataFrame(rows, columns=["label", "feature", "weight"])

    def explain(self, text: str, position: int) -> Explanation:
        """The model's score for a cut before `text[position]`; above zero, it is for one.

        Grapheme clusters, the rules and `keep_whole` come before this score.
        """
        check_is_fitted(self)
        if not isinstance(text, str):
            raise TypeError(f"explain takes one string, not {type(text).__name__}.")
        if not (isinstance(position, Integral) and 0 < position < len(text)):
            raise ValueError(f"position must lie between 1 and {len(text) - 1}, not {position!r}.")
        stream, parents = Stream([text]), ngrams.parents_of(self.ngrams_)
        symbols = ngrams.symbols_of(stream.codes, stream.kinds, stream.edges, self._known)
        nodes = ngrams.longest_nodes(self._trie, symbols, self._sums.shape[1] - 1)[: position + 2]
        contributions, shares = [], np.zeros(len(text))
        for reach, node in zip(range(self._sums.shape[1]), nodes[::-1], strict=False):
            while node != ROOT:
                if weight := float(self.weights_[node, reach]):
                    contributions.append((ngrams.feature_name(self.ngrams_, node, reach), weight))
                    start = position - reach
                    covered = shares[max(start, 0) : start + len(spell(self.ngrams_, node))]
                    covered += weight / len(covered)
                node = parents[node]
        contributions.sort(key=lambda named: -abs(named[1]))
        bias = float(self.biases_[stream.kinds[position - 1], stream.kinds[position]])
        clusters = stream.pieces(np.append(stream.starts, True))[0]
        shares = np.add.reduceat(shares, np.flatnonzero(stream.starts))
        pieces = list(zip(clusters, shares.tolist(), strict=True))
        return Explanation("cut", bias + float(shares.sum()), bias, contributions, pieces)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_sums")

    def _pack(self) -> dict[str, Any]:
        names = ("rules_", "characters_", "ngrams_", "biases_")
        weights = pack_table(self.weights_)
        return {**{name: getattr(self, name) for name in names}, "weights_": weights}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.rules_, self.ngrams_ = check_rules(state["rules_"]), check_keys(state["ngrams_"])
        self.characters_ = check_array(state["characters_"], np.uint32, (None,), "characters")
        check_state(np.all(self.characters_ < N_CODES), "characters")
        self.biases_ = check_array(state["biases_"], np.float32, self.rules_.shape, "biases")
        self.weights_ = weights = unpack_table(state["weights_"], np.float32, "weights")
        check_state(len(weights) == len(self.ngrams_) + 1, "weights")
        check_state(1 < weights.shape[1] <= MAX_NGRAM + 1, "weights")
        self._prepare_lookups()

    def _check_parameters(self) -> None:
        for name in ("max_parameters", "min_count"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_count("epochs", self.epochs)
        check_count("max_ngram", self.max_ngram)
        check_rate("learning_rate", self.learning_rate)
        if self.max_ngram > MAX_NGRAM:
            raise ValueError(f"max_ngram can be at most {MAX_NGRAM}, not {self.max_ngram}.")

    def _prepare_lookups(self) -> None:
        self._known, self._trie = ngrams.known_table(self.characters_), build_trie(self.ngrams_)
        # With its prefixes' weights added in, the longest n-gram at a position speaks for all.
        sums = self.weights_.copy()
        ngrams.sum_along_paths(ngrams.parents_of(self.ngrams_), sums)
        self._sums = sums.take(self._trie.node_in, axis=0)

    def _cuts(self, stream: Stream, gaps: Classes) -> Flags:
        letters, cells, _ = self._trie
        lookups = self._known, letters, cells, self._sums, self.biases_
        return _decide(stream.codes, stream.kinds, stream.edges, gaps, *lookups)
