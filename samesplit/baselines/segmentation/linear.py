"""A linear model over the character n-grams at each gap."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.segmentation import ngrams
from samesplit.baselines.segmentation.base import Segmenter
from samesplit.baselines.segmentation.characters import N_CODES, Classes
from samesplit.baselines.segmentation.ngrams import Positions
from samesplit.baselines.segmentation.rules import CUT, N_KINDS, OPEN
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.baselines.segmentation.training import Examples, Weights, train
from samesplit.baselines.segmentation.trie import ROOT, Indices, build_trie, check_keys, spell
from samesplit.jit import kernel
from samesplit.parameters import check_count, check_rate
from samesplit.storable import check_state
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.explanation import Explanation
from samesplit.tasks.segmentation import boundary_mask

if TYPE_CHECKING:
    import pandas as pd

MAX_NGRAM = 16


@kernel
def _decide(
    gaps: Classes, kinds: Classes, edges: Positions, cells: Indices, sums: Weights, biases: Weights
) -> Flags:
    """score(gap) = bias + sum over the reaches r of sums[cell r places before the gap, r]"""
    scores = np.zeros(len(cells) + sums.shape[1], np.float32)
    for reach in range(sums.shape[1]):
        ahead = scores[reach:]
        for i in range(len(cells)):
            ahead[i] += sums[cells[i], reach]
    cuts = np.ones(len(gaps), np.bool_)
    for text in range(len(edges) - 1):
        for gap in range(edges[text] + 1, edges[text + 1]):
            score = biases[kinds[gap - 1], kinds[gap]] + scores[gap + text + 1]
            cuts[gap] = (gaps[gap] == CUT) | (gaps[gap] == OPEN) & (score > 0)
    return cuts


class LinearSegmenter(Segmenter):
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
    weights_ : sparse array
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
    _lookups = ("_known", "_trie", "_sums")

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

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from texts, and for each the list of pieces that join back to it."""
        self._check_parameters()
        X, y = self._check_gold(X, y)
        stream, gold = Stream(X), boundary_mask(y)
        self._learn_rules(stream, gold)
        min_count = self.min_count or 1 + math.isqrt(len(stream.codes) // 1_000_000)
        # Characters that occur once teach the model what to do with those that never did.
        self.characters_ = ngrams.frequent_characters(stream, max(2, min_count))
        known = ngrams.known_table(self.characters_)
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
        self.weights_ = sparse.csr_array(rows[kept])
        self.biases_ = weights[n_cells:].reshape(N_KINDS, N_KINDS).copy()
        self.n_parameters_ = int(np.count_nonzero(weights))
        self._prepare_lookups()
        return self

    def top_features(self, n: int = 10) -> "pd.DataFrame":
        """The `n` n-grams that speak most for a cut, and most against one. A bar marks the gap."""
        import pandas as pd

        check_is_fitted(self)
        cells = self.weights_.tocoo()
        rows = [
            (label, ngrams.feature_name(self.ngrams_, cells.row[i], cells.col[i]), cells.data[i])
            for label, sign in (("cut", 1), ("join", -1))
            for i in np.argsort(-sign * cells.data, kind="stable")[:n]
            if sign * cells.data[i] > 0
        ]
        return pd.DataFrame(rows, columns=["label", "feature", "weight"])

    def explain(self, text: str, position: int) -> Explanation:
        """The model's score for a cut before `text[position]`; above zero, it is for one.

        Grapheme clusters, the rules and `keep_whole` come before this score.
        """
        check_is_fitted(self)
        if not 0 < position < len(text):
            raise ValueError(f"position must lie between 1 and {len(text) - 1}, not {position}.")
        stream, parents = Stream([text]), ngrams.parents_of(self.ngrams_)
        nodes = self._trie.node_in[self._longest_ngrams(stream)[: position + 2]]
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

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        check_keys(self.ngrams_)
        weights, biases, characters = self.weights_, self.biases_, self.characters_
        check_state(isinstance(weights, sparse.csr_array | sparse.csr_matrix), "weights")
        weights.check_format()
        check_state(weights.shape[0] == len(self.ngrams_) + 1, "weights")
        check_state(
            weights.dtype == np.float32 and 1 < weights.shape[1] <= MAX_NGRAM + 1, "weights"
        )
        check_state(biases.dtype == np.float32 and biases.shape == (N_KINDS, N_KINDS), "biases")
        check_state(characters.dtype == np.uint32 and np.all(characters < N_CODES), "characters")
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
        sums = self.weights_.toarray()
        ngrams.sum_along_paths(ngrams.parents_of(self.ngrams_), sums)
        self._sums = sums[self._trie.node_in]

    def _longest_ngrams(self, stream: Stream) -> Indices:
        symbols = ngrams.symbols_of(stream.codes, stream.kinds, stream.edges, self._known)
        return ngrams.longest_ngrams(self._trie, symbols, self._sums.shape[1] - 1)

    def _cuts(self, stream: Stream, gaps: Classes) -> Flags:
        cells = self._longest_ngrams(stream)
        return _decide(gaps, stream.kinds, stream.edges, cells, self._sums, self.biases_)
