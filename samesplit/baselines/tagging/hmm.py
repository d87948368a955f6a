"""A first-order hidden Markov model, counted from tagged sentences.

    P(words, tags) = prod_t P(tag_t | tag_{t-1}) P(word_t | tag_t)

By Bayes' rule, P(word | tag) is P(tag | word) / P(tag) times a factor that no choice of tags
changes. That turns unknown words into a question of estimating P(tag | word) from their spelling.
"""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.compact import check_array, pack_table, unpack_table
from samesplit.baselines.tagging.chain import ChainTagger
from samesplit.baselines.tagging.lines import encode_lines
from samesplit.baselines.tagging.spelling import distinct_words, forms_in_lines
from samesplit.baselines.tagging.viterbi import Floats
from samesplit.baselines.tagging.weights import check_size
from samesplit.baselines.text.spans import Ids
from samesplit.baselines.text.string_table import StringTable
from samesplit.jit import kernel
from samesplit.parameters import check_rate
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.base import LabelNames
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.inputs import check_plain_words, flatten

N_CLUES = 6


def _look_up_clues(words: list[str], table: StringTable, add: bool) -> Ids:
    """What is known of each word, from the vaguest to the word itself. A digit keeps them apart."""
    normal, lowers, shapes = forms_in_lines(words)
    forms = zip(normal.split("\n"), lowers.split("\n"), shapes, strict=False)
    clues = [
        f"0{kind}\n1{kind} {lower[-1:]}\n2{kind} {lower[-2:]}\n3{kind} {lower[-3:]}\n"
        f"4{lower}\n5{word}\n"
        for word, lower, (_, kind) in forms
    ]
    return table.look_up(encode_lines("".join(clues)), add).reshape(-1, N_CLUES)


def _count(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Floats:
    counts = np.zeros(shape[0] * shape[1], dtype=np.float32)
    cells, sizes = np.unique(np.ravel_multi_index((rows, columns), shape), return_counts=True)
    counts[cells] = sizes
    return counts.reshape(shape)


@kernel
def _emissions(clues: Ids, counts: Floats, prior: Floats, s: np.float32) -> Floats:
    """log (P(tag | word) / P(tag)) for each word, from its clues that training had.

    P(tag | clue) = (count(clue, tag) + s P(tag | vaguer clue)) / (count(clue) + s)
    """
    scores, n_tags = np.empty((len(clues), len(prior)), np.float32), len(prior)
    for word in range(len(clues)):
        belief = prior.copy()
        for clue in clues[word]:
            if clue >= 0:
                total = counts[clue].sum() + s
                for tag in range(n_tags):
                    belief[tag] = (counts[clue, tag] + s * belief[tag]) / total
        for tag in range(n_tags):
            scores[word, tag] = np.log(max(belief[tag] / prior[tag], np.float32(1e-30)))
    return scores


class HMMTagger(ChainTagger):
    """A hidden Markov model that guesses unknown words from their shape and their ending.

    Parameters
    ----------
    smoothing : float
        How many observations the estimate from a vaguer clue is worth against a sharper one.
    label_names : list of str, optional
        The names of integer tags.

    Attributes
    ----------
    transitions_ : array of shape (n_states + 1, n_states + 1)
        log P(column | row) over `codec_.states_`. The last index is the sentence's edge.

    Examples
    --------
    >>> X = [["the", "dog", "barks"], ["a", "cat", "sleeps"]]
    >>> tagger = HMMTagger().fit(X, [["DET", "NOUN", "VERB"]] * 2)
    >>> tagger.predict([["the", "fox", "runs"]])[0]
    ['DET', 'NOUN', 'VERB']
    """

    search_space: ClassVar[SearchSpace] = {"smoothing": (0.1, 10.0, "log")}

    def __init__(self, *, smoothing: float = 1.0, label_names: LabelNames = None) -> None:
        self.smoothing = smoothing
        self.label_names = label_names

    @property
    def n_parameters_(self) -> int:
        return int(np.count_nonzero(self.counts_) + self.codec_.allowed_.sum())

    def fit(self, X: Any, y: Any) -> Self:
        """Count from sentences, each a list of words, and their tags."""
        X, y = get_task(self.task).check(X, y)
        check_plain_words(X, self)
        check_rate("smoothing", self.smoothing)
        codec = TagCodec(self.label_names, bioes=True).fit(y)
        tags, offsets, edge = codec.encode(y), offsets_of(X), codec.n_states

        table = StringTable()
        distinct, words = distinct_words(flatten(X))
        clues = _look_up_clues(distinct, table, add=True)
        check_size(len(table), edge)
        order = table.sort(np.arange(len(table)))  # or the stored words would read as the text
        table, clues = table.select(order), np.argsort(order).astype(np.int32)[clues]
        # Unknown words are like rare ones, so for the vaguer clues each word counts once a tag.
        pair_words, pair_tags = np.divmod(np.unique(words * edge + tags), edge)
        counted_clues = np.append(clues[pair_words, :-1], clues[words, -1])
        counted_tags = np.append(pair_tags.repeat(N_CLUES - 1), tags)
        counts = _count(counted_clues, counted_tags, (len(table), edge))

        steps = _count(codec.previous_ids(tags, offsets), tags, (edge + 1, edge + 1))
        steps[:, edge] = np.bincount(tags[np.unique(offsets[offsets > 0]) - 1], minlength=edge + 1)
        steps += np.float32(0.1)
        self.transitions_ = np.log(steps / steps.sum(axis=1, keepdims=True))
        self.prior_ = steps[:edge].sum(axis=1) / steps[:edge].sum()
        self.codec_, self.clues_, self.counts_ = codec, table, counts
        return self

    def _scores(self, X: list[list[Any]]) -> Floats:
        check_plain_words(X, self)
        distinct, words = distinct_words(flatten(X))
        clues = _look_up_clues(distinct, self.clues_, add=False)
        return _emissions(clues, self.counts_, self.prior_, np.float32(self.smoothing))[words]

    def _pack(self) -> dict[str, Any]:
        clues, counts = self.clues_.export(), pack_table(self.counts_)
        return {**super()._pack(), "clues_": clues, "counts_": counts, "prior_": self.prior_}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        check_rate("smoothing", self.smoothing)
        self.clues_, n_states = StringTable.restore(state["clues_"]), self.codec_.n_states
        self.counts_ = unpack_table(state["counts_"], np.float32, "counts")
        self.prior_ = check_array(state["prior_"], np.float32, (n_states,), "tag shares")
        check_state(self.counts_.shape == (len(self.clues_), n_states), "counts")
        check_state(self.counts_.min() >= 0 and self.prior_.min() > 0, "counts")
