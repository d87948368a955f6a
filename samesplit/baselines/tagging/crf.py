"""A linear-chain conditional random field.

    P(y | x) = exp(score(x, y)) / Z(x),    Z(x) = the sum of exp(score(x, y')) over all valid y'

Each part has its file, and a textbook takes them in this order:

    templates.py          the features of a word
    linear.py             score(x, y), a sum of weights
    viterbi.py            the y with the highest score
    forward_backward.py   Z(x) and the marginals
    crf_training.py       the gradient, and the steps along it

The kernels add and multiply eight states at once (solvers/lanes.py), in tables whose rows are
padded to a multiple of eight. The formula above each loop says what it computes.
"""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from samesplit.baselines.tagging import crf_training
from samesplit.baselines.tagging.features import FeatureFunction
from samesplit.baselines.tagging.forward_backward import new_lattice
from samesplit.baselines.tagging.linear import LinearTagger, TrainingSet
from samesplit.baselines.tagging.posteriors import Posteriors, posteriors
from samesplit.baselines.tagging.viterbi import Floats, constrain
from samesplit.parameters import check_rate
from samesplit.tasks import get_task
from samesplit.tasks.base import LabelNames
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.inputs import ragged
from samesplit.tasks.tagging.codec import TagCodec, TagIds
from samesplit.tasks.tagging.inputs import Offsets, unflatten
from samesplit.tasks.tagging.spans import Span


class CRFTagger(LinearTagger):
    """A linear-chain CRF over plain words or feature dicts. It gives only valid tag sequences.

    Parameters
    ----------
    epochs : int, optional
        Passes over the data. By default 6, and up to 50 for a small corpus.
    learning_rate : float
        AdaGrad's rate in the first epoch. It falls by equal steps from there.
    dropout : float
        The share of a word's features that is hidden at each visit. This is the regulariser.
    margin : float
        How much the gold tag should outscore any other in training (softmax-margin).
    miss_cost : float
        A further margin over O for words in an entity. More gives more recall and less precision.
        With `margin` and `miss_cost` at 0, training is by plain maximum likelihood.
    transitions : bool
        False drops the weights between tags, which leaves logistic regression on each word.
    extra_features : callable, optional
        `extra_features(words, i)` returns a dict of features to add to the default ones.
    warm_start : bool
        Whether `fit` goes on from the last fit's weights. New features are added; new tags are not.
    label_names : list of str, optional
        The names of integer tags.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : list
    codec_ : TagCodec
        `codec_.states_` names the columns of the weights. Chunk tags are in BIOES there.
    weights_ : array of shape (n_features, n_states)
        Rounded to the 16 bits that are stored.
    transitions_ : array of shape (n_states + 1, n_states + 1)
        From row to column. The last index is the sentence's edge.

    Examples
    --------
    >>> X = [["Ida", "lives", "in", "Oslo"], ["Bo", "works", "in", "New", "York"]]
    >>> y = [["B-PER", "O", "O", "B-LOC"], ["B-PER", "O", "O", "B-LOC", "I-LOC"]]
    >>> crf = CRFTagger().fit(X, y)
    >>> crf.predict([["Ida", "works", "in", "Bergen"]])[0]
    ['B-PER', 'O', 'O', 'B-LOC']
    >>> [(span.text, span.label, span.start) for span in crf.entities("Bo lives in New York")]
    [('Bo', 'PER', 0), ('New York', 'LOC', 12)]
    """

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.05, 0.8, "log"),
        "dropout": (0.0, 0.4),
        "margin": (0.0, 4.0),
        "miss_cost": (0.0, 5.0),
    }

    def __init__(
        self,
        *,
        epochs: int | None = None,
        learning_rate: float = 0.2,
        dropout: float = 0.2,
        margin: float = 1.0,
        miss_cost: float = 2.0,
        transitions: bool = True,
        extra_features: FeatureFunction | None = None,
        warm_start: bool = False,
        label_names: LabelNames = None,
        random_state: Any = 0,
    ) -> None:
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.margin = margin
        self.miss_cost = miss_cost
        self.transitions = transitions
        self.extra_features = extra_features
        self.warm_start = warm_start
        self.label_names = label_names
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from sentences, each a list of words or of feature dicts, and their tags."""
        check_rate("learning_rate", self.learning_rate)
        for name, most in (("dropout", 0.9), ("margin", 10), ("miss_cost", 10)):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise ValueError(f"{name} must lie between 0 and {most}, not {value!r}.")
        return self._fit(X, y, resume=self.warm_start and hasattr(self, "features_"))

    def _train(
        self, data: TrainingSet, codec: TagCodec, weights: Floats, transitions: Floats
    ) -> Floats:
        if self.transitions:
            steps = constrain(transitions, codec.allowed_)
        else:
            steps = constrain(0.0, np.ones_like(codec.allowed_))
        costs = crf_training.error_costs(codec, self.margin, self.miss_cost)
        learner = crf_training.new_learner(data, codec, weights, steps, self.learning_rate, costs)
        kept = crf_training.room_for_sentence(data)
        lattice = new_lattice(np.diff(data.offsets).max(), codec.n_states)
        random = check_random_state(self.random_state)
        for progress, sentences in self._batches(data.offsets, codec.n_states, random):
            rate = np.float32(self.learning_rate * (1 - progress))
            transition_rate = np.float32(rate / 2 if self.transitions else 0)
            coins = crf_training.toss_coins(self.dropout, random)
            crf_training.learn_from(
                learner, data, sentences, rate, transition_rate, coins, kept, lattice
            )
        return steps

    def _inferences(self, X: list[list[Any]]) -> Iterator[tuple[Offsets, TagIds, Posteriors]]:
        for scores, offsets in self._scored_batches(X):
            paths = self._best_paths(scores, offsets)
            yield offsets, paths, posteriors(scores, offsets, paths, self.transitions_, self.codec_)

    def predict_proba(self, X: Any) -> NDArray[np.object_]:
        """For each sentence, the marginals as an array of shape `(n_words, len(classes_))`."""
        batches = self._inferences(self._check_sentences(X))
        return ragged(
            [p for offsets, _, found in batches for p in unflatten(found.of_classes, offsets)]
        )

    def predict_marginals(self, X: Any) -> NDArray[np.object_]:
        """`predict_proba` in sklearn-crfsuite's form: a dict from tag to marginal per word."""
        return ragged(
            [
                [dict(zip(self.classes_, word, strict=True)) for word in sentence.tolist()]
                for sentence in self.predict_proba(X)
            ]
        )

    def predict_spans(self, X: Any) -> list[list[Span]]:
        """Each sentence's entities, with offsets in words and the probability of each."""
        X = self._check_sentences(X)
        done: list[list[Span]] = []
        for offsets, paths, found in self._inferences(X):
            batch = X[len(done) : len(done) + len(offsets) - 1]
            sentences = self._spans_of(batch, self.codec_.decode(paths, offsets))
            done += (
                [s._replace(confidence=found.of_stretch(at + s.start, at + s.end)) for s in spans]
                for at, spans in zip(offsets[:-1].tolist(), sentences, strict=True)
            )
        return done

    def log_likelihood(self, X: Any, y: Any) -> NDArray[np.float64]:
        """log P(y | x) of each sentence, and minus infinity for tags that training did not have.

        An invalid sequence is first mended, as in `fit`.
        """
        X, y = get_task(self.task).check(self._check_sentences(X), y)
        steps = np.where(self.codec_.allowed_, self.transitions_, -np.inf)
        edge = self.codec_.n_states
        done: list[float] = []
        for scores, offsets in self._scored_batches(X):
            tags = self.codec_.encode(y[len(done) : len(done) + len(offsets) - 1])
            found = posteriors(scores, offsets, tags.clip(0), self.transitions_, self.codec_)
            words = np.where(tags < 0, -np.inf, scores[np.arange(len(tags)), tags])
            words = words + steps[self.codec_.previous_ids(tags, offsets), tags].astype(np.float64)
            filled = np.flatnonzero(np.diff(offsets))
            totals = -found.log_partitions
            totals[filled] += np.add.reduceat(words, offsets[filled])
            totals[filled] += steps[tags[offsets[filled + 1] - 1], edge]
            done += totals.tolist()
        return np.array(done)
