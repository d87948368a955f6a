"""A first-order hidden Markov model, counted from tagged sentences.

    P(words, tags) = prod_t P(tag_t | tag_{t-1}) P(word_t | tag_t)

By Bayes' rule, P(word | tag) is P(tag | word) / P(tag) times a factor that no choice of tags
changes. That turns unknown words into a question of estimating P(tag | word) from their spelling.
"""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.chain import ChainTagger, check_size, check_table
from samesplit.baselines.tagging.spelling import distinct_words, forms_of
from samesplit.baselines.tagging.viterbi import Floats
from samesplit.baselines.text.spans import Ids, encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.parameters import check_rate
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.base import LabelNames
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.inputs import check_plain_words, flatten

N_CLUES = 6


def _clues(word: str) -> tuple[str, ...]:
    """What is known of a word, from the vaguest to the word itself. The digit keeps them apart."""
    word, lower, _, kind = forms_of(word)
    endings = f"1{kind} {lower[-1:]}", f"2{kind} {lower[-2:]}", f"3{kind} {lower[-3:]}"
    return f"0{kind}", *endings, f"4{lower}", f"5{word}"


def _look_up_clues(words: list[str], table: StringTable, add: bool) -> Ids:
    clues = encode(clue for word in words for clue in _clues(word))
    return table.look_up(clues, add).reshape(-1, N_CLUES)


def _count(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Floats:
    cells = np.ravel_multi_index((rows, columns), shape).ravel()
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)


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
        # Unknown words are like rare ones, so for the vaguer clues each word counts once a tag.
        pair_words, pair_tags = np.divmod(np.unique(words * edge + tags), edge)
        counts = _count(clues[pair_words, :-1], pair_tags[:, None], (len(table), edge))
        counts += _count(clues[words, -1], tags, counts.shape)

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
        # P(tag | clue) = (count(clue, tag) + s P(tag | vaguer clue)) / (count(clue) + s)
        s, belief = np.float32(self.smoothing), self.prior_
        for clue in clues.T:
            counts = self.counts_[clue] * (clue >= 0)[:, None]
            belief = (counts + s * belief) / (counts.sum(axis=1, keepdims=True) + s)
        return np.log(np.maximum(belief / self.prior_, 1e-30))[words]

    def export_state(self) -> dict[str, Any]:
        return {**super().export_state(), "clues_": self.clues_.export()}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state({**state, "clues_": StringTable.restore(state["clues_"])})
        check_table(self.counts_, (len(self.clues_), self.codec_.n_states), "counts")
        check_table(self.prior_, (self.codec_.n_states,), "tag shares")
        check_state(len(self.counts_) and self.counts_.min() >= 0 < self.prior_.min(), "counts")
