"""Multinomial logistic regression over the spans of a context."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.compact import pack_table, unpack_table
from samesplit.baselines.qa import span_model
from samesplit.baselines.qa.lexical import LexicalQA, Spans
from samesplit.baselines.qa.passages import Passages, Tokens, read_pairs, weigh
from samesplit.baselines.qa.span_model import COVERS, ENDS, STARTS, WHOLE, SpanModel
from samesplit.baselines.qa.templates import SPAN_FEATURES, TOKEN_FEATURES
from samesplit.datasets.corpus import Split
from samesplit.datasets.splitting import holdout
from samesplit.parameters import check_count, check_rate, check_share
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.explanation import Explanation
from samesplit.tasks.qa import Answer, Pair, character_span

MAX_ANSWER_TOKENS = 256
_FEWEST_HELD_OUT = 10
_TOKENS_PER_CALL = 1_000_000  # a fraction of a second, so that Ctrl-C is heard


def _gold_tokens(X: list[Pair], y: list[list[Answer]], passages: Passages) -> NDArray[np.int64]:
    """The first and last token that each answer touches, or -1 for no answer."""
    gold = np.full((len(X), 2), -1)
    starts, ends = (np.ascontiguousarray(passages.tokens[name]) for name in ("start", "end"))
    for row, (a, b) in enumerate(passages.contexts.tolist()):
        if span := character_span(y[row], X[row][1]):
            gold[row] = (
                ends[a:b].searchsorted(span[0], "right"),
                starts[a:b].searchsorted(span[1]) - 1,
            )
    return gold


class LogisticQA(LexicalQA):
    """Ranks every short span of the context on lexical features, with no parser or download.

    The features say where the question's words stand around a span, what kind of words the span
    has and borders on, and how those go with what is asked. The prediction is the span with the
    highest expected F1, which is also its score, among the 20 likeliest.

    Parameters
    ----------
    epochs : int
    learning_rate : float
        AdaGrad's step. Small steps and few epochs are the regularisation.
    max_answer_tokens : int or None
        The longest candidate. None covers 97% of the training answers, from 8 up to 64 tokens.
        A longer training answer is learned by its beginning.
    no_answer_threshold : "auto", float or None
        `predict` answers when ln(expected F1 of the answer / that of none) is above this. "auto"
        takes the value with the best validation F1 if some training questions have no answer;
        otherwise it is None: always answer.
    validation_fraction : float
        The share of contexts to hold out if the threshold needs it and `X_val` is not given.
    random_state : int
        Seeds the order of the examples and the held-out share.

    Attributes
    ----------
    weights_ : array of shape (hashed features, 3)
        For an answer that starts at, ends at or covers a token with the feature.
    max_answer_tokens_ : int
    no_answer_threshold_ : float or None

    Examples
    --------
    >>> X = [("Who bakes?", "Per sails. Ida bakes."), ("Who sails?", "Per sails. Ida bakes.")]
    >>> model = LogisticQA().fit(X, ["Ida", "Per"])
    >>> model.predict([("Who sings?", "Eva rows. Olav sings.")])[0]
    [Answer(text='Olav', start=10)]
    """

    search_space: ClassVar[SearchSpace] = {"learning_rate": (0.01, 0.3, "log"), "epochs": (1, 8)}

    def __init__(
        self,
        *,
        epochs: int = 3,
        learning_rate: float = 0.05,
        max_answer_tokens: int | None = None,
        no_answer_threshold: float | str | None = "auto",
        validation_fraction: float = 0.1,
        random_state: Any = 0,
    ) -> None:
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.max_answer_tokens = max_answer_tokens
        self.no_answer_threshold = no_answer_threshold
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    @property
    def n_parameters_(self) -> int:
        return int(np.count_nonzero(self.weights_))

    def _check_parameters(self) -> None:
        check_count("epochs", self.epochs)
        if self.max_answer_tokens is not None:
            check_count("max_answer_tokens", self.max_answer_tokens)
        if (self.max_answer_tokens or 0) > MAX_ANSWER_TOKENS:
            raise ValueError(
                f"max_answer_tokens={self.max_answer_tokens} is over the limit of "
                f"{MAX_ANSWER_TOKENS}. Use None to fit it to the training answers."
            )
        check_rate("learning_rate", self.learning_rate)
        check_share("validation_fraction", self.validation_fraction)

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Train on each question's first answer. `X_val` serves the no-answer threshold only."""
        self._check_parameters()
        X, y, X_val, y_val = self._start_fit(X, y, X_val, y_val)
        if self._learns_threshold(y):
            if not X_val and len(X) * self.validation_fraction >= _FEWEST_HELD_OUT:
                split = Split(X, y)
                kept, held, _ = holdout(
                    get_task("qa"), split, self.validation_fraction, self.random_state
                )
                X, y, X_val, y_val = kept.X, kept.y, held.X, held.y
            if all(y_val):  # too few examples to hold out one without an answer
                X_val, y_val = X, y
        passages = self._read_training_pairs(X)
        self._train(passages, _gold_tokens(X, y, passages))
        self._choose_threshold(X_val, y_val)
        return self

    def _train(self, passages: Passages, gold: NDArray[np.int64]) -> None:
        answered, lengths = gold[:, 0] >= 0, np.diff(passages.contexts)[:, 0]
        if not answered.any():
            raise ValueError("No training question has an answer, so there is nothing to learn.")
        usual = np.quantile(np.diff(gold[answered]) + 1, 0.97, method="higher")
        self.max_answer_tokens_ = int(self.max_answer_tokens or np.clip(usual, 8, 64))
        gold[:, 1] = np.minimum(gold[:, 1], gold[:, 0] + self.max_answer_tokens_ - 1)

        n_rows = 1 << int(np.clip(np.ceil(np.log2(lengths.sum())), 14, 21))
        model = self._model(np.zeros((n_rows, 4), dtype=np.float32))
        rng, rate = np.random.default_rng(self.random_state), float(self.learning_rate)
        for _ in range(self.epochs):
            order = rng.permutation(np.flatnonzero(lengths))
            for examples in np.array_split(order, 1 + lengths.sum() // _TOKENS_PER_CALL):
                span_model.train_on(model, passages, gold, examples, rate, not answered.all())
        self.weights_ = model.weights[:, :3].copy()

    def _model(self, weights: NDArray[np.float32]) -> SpanModel:
        return SpanModel(
            weights, TOKEN_FEATURES.offsets, SPAN_FEATURES.offsets, self.max_answer_tokens_
        )

    def _rank_spans(self, question: Tokens, context: Tokens, top_k: int) -> tuple[Spans, float]:
        spans, log_odds = span_model.rank_spans(
            self._model(self.weights_), question, context, top_k
        )
        return spans, log_odds + np.log(spans["score"][0])

    def explain(self, x: Pair) -> Explanation:
        """What each feature template adds to the raw score of the best answer to one pair.

        A name such as ``starts: asks kind`` is the role of the weight, then the facts combined.
        """
        check_is_fitted(self)
        [pair] = get_task("qa").check_X([x])
        tokens, [(a, b)], [(c, d)] = read_pairs([pair])
        if c == d:
            raise ValueError("The context is empty, so there is no answer to explain.")
        weigh(tokens, self.stems_, self.idf_)
        question, context, model = tokens[a:b], tokens[c:d], self._model(self.weights_)
        best = span_model.rank_spans(model, question, context, 1)[0]
        token_rows, span_rows = span_model.features_of(model, question, context, best)
        terms = {
            "starts": (TOKEN_FEATURES, self.weights_[token_rows[:1], STARTS]),
            "ends": (TOKEN_FEATURES, self.weights_[token_rows[-1:], ENDS]),
            "covers": (TOKEN_FEATURES, self.weights_[token_rows, COVERS]),
            "whole": (SPAN_FEATURES, self.weights_[span_rows, WHOLE]),
        }
        contributions = [
            (f"{role}: {name}", value)
            for role, (features, weights) in terms.items()
            for name, value in zip(features.names, weights.sum(0, float).tolist(), strict=True)
        ]
        contributions.sort(key=lambda item: -abs(item[1]))
        decision, text = sum(value for _, value in contributions), pair[1]
        start, end = context["start"][best["first"][0]], context["end"][best["last"][0]]
        pieces = [(text[:start], 0.0), (text[start:end], decision), (text[end:], 0.0)]
        return Explanation(text[start:end], decision, 0.0, contributions, pieces)

    def _pack(self) -> dict[str, Any]:
        weights, longest = pack_table(self.weights_), self.max_answer_tokens_
        return {**super()._pack(), "weights_": weights, "max_answer_tokens_": longest}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self.weights_ = weights = unpack_table(state["weights_"], np.float32, "weights")
        check_state(len(weights).bit_count() == 1 and weights.shape[1] == 3, "weights")
        self.max_answer_tokens_ = longest = state["max_answer_tokens_"]
        check_state(type(longest) is int and 1 <= longest <= MAX_ANSWER_TOKENS, "answer length")
