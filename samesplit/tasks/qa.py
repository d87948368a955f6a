"""Extractive question answering: the answer is a stretch of the context, or there is none."""

import re
import string
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.tasks.base import LabelNames, Piece, Task
from samesplit.tasks.counts import EXACT, Counts, column, exact_blocks, ratio
from samesplit.tasks.inputs import as_rows, check_same_length, is_missing

Pair = tuple[str, str]
NO_ANSWER = "(no answer)"

_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


class Answer(NamedTuple):
    """A stretch of the context. `start` counts code points, or is None where it is unknown.

    Examples
    --------
    >>> answer = Answer("Oslo", 13)
    >>> "Ida lives in Oslo."[answer.start :].startswith(answer.text)
    True
    """

    text: str
    start: int | None = None


class ScoredAnswer(NamedTuple):
    """A candidate that a model proposes: `text` is exactly `context[start:end]`."""

    text: str
    start: int
    end: int
    score: float


def locate(answer: Answer, context: str) -> Answer | None:
    """The answer with a start, as the context spells it, or None if it is not there.

    Without a start, whole words come first, so that ``art`` is not found inside ``party``.
    """
    if answer.start is not None:
        return (
            answer if answer.start >= 0 and context.startswith(answer.text, answer.start) else None
        )
    first = start = context.find(answer.text)
    while start >= 0:
        end = start + len(answer.text)
        if not (context[start - 1 : start].isalnum() or context[end : end + 1].isalnum()):
            return Answer(answer.text, start)
        start = context.find(answer.text, start + 1)
    if match := re.search(rf"(?<!\w){re.escape(answer.text)}(?!\w)", context, re.IGNORECASE):
        return Answer(match[0], match.start())
    return Answer(answer.text, first) if first >= 0 else None


def character_span(answers: Sequence[Answer], context: str) -> tuple[int, int] | None:
    """Where the first answer that is in the context starts and ends, without spaces round it.

    That is the answer which models train on.
    """
    for answer in answers:
        text, start = locate(answer, context) or Answer("")
        if start is not None:
            return start + len(text) - len(text.lstrip()), start + len(text.rstrip())
    return None


def scored_words(text: str) -> list[str]:
    """The words that SQuAD compares: lower case, without ASCII punctuation and English articles."""
    return _ARTICLES.sub(" ", text.lower().translate(_WITHOUT_PUNCTUATION)).split()


def _word_f1(gold: list[str], predicted: list[str]) -> float:
    shared = (Counter(gold) & Counter(predicted)).total()
    return 2 * shared / (len(gold) + len(predicted))


def match_scores(gold: Sequence[Answer], predicted: str) -> tuple[bool, float]:
    """Exact match and F1 against the closest acceptable answer. No answer is the empty text."""
    words = scored_words(predicted)
    acceptable = [found for answer in gold if (found := scored_words(answer.text))] or [[]]
    if words in acceptable:
        return True, 1.0
    return False, max(_word_f1(gold_words, words) for gold_words in acceptable)


def _as_answer(value: Any, row: int) -> Answer:
    text, start = value, None
    if isinstance(value, Mapping):
        text, start = value.get("text"), value.get("answer_start", value.get("start"))
    elif isinstance(value, ScoredAnswer) or (isinstance(value, tuple | list) and len(value) == 2):
        text, start = value[:2]
    if not isinstance(text, str) or not (start is None or isinstance(start, Integral)):
        raise ValueError(
            f"An answer is Answer(text, start) or a string, but row {row} of y has {value!r:.60}."
        )
    return Answer(str(text), None if start is None else int(start))


def _as_answers(value: Any, row: int) -> list[Answer]:
    if is_missing(value):
        raise ValueError(
            f"y has a missing value in row {row}. Use [] for a question without an answer."
        )
    if isinstance(value, Mapping) and isinstance(value.get("text"), list | np.ndarray):
        # Hugging Face's layout: one list of texts and one of starts.
        starts = value.get("answer_start", [None] * len(value["text"]))
        check_same_length(value["text"], starts, f"The texts and starts in row {row} of y")
        value = list(zip(value["text"], starts, strict=True))
    if isinstance(value, Answer) or not isinstance(value, list | tuple | np.ndarray):
        value = [value]
    answers = (_as_answer(item, row) for item in value)
    return [answer for answer in answers if answer.text.strip()]


def _as_pair(value: Any, row: int) -> Pair:
    if isinstance(value, Mapping):
        value = value.get("question"), value.get("context")
    if not isinstance(value, tuple | list | np.ndarray) or len(value) != 2:
        raise ValueError(
            f"X should be a list of (question, context) pairs, but row {row} is {value!r:.60}. "
            "Even a single pair goes in a list: [(question, context)]."
        )
    question, context = value
    for name, text in (("question", question), ("context", context)):
        if not isinstance(text, str):
            found = "missing" if is_missing(text) else f"of type {type(text).__name__}"
            raise ValueError(f"The {name} in row {row} of X is {found}, but should be a string.")
    return str(question), str(context)


def _check_in_context(question: str, context: str, answers: list[Answer], row: int) -> None:
    for text, start in answers:
        if start is not None and not locate(Answer(text, start), context):
            found = locate(Answer(text), context)
            advice = f"It is at {found.start}" if found else "It is nowhere in the context"
            raise ValueError(
                f"In row {row} ({question!r:.60}), the answer {text!r:.60} is not at {start}. "
                f"{advice}; give the offset in the untrimmed context, or start=None."
            )
    if answers and not character_span(answers, context):
        raise ValueError(
            f"In row {row} ({question!r:.60}), the answer {answers[0].text!r:.60} is not in the "
            "context. Copy it from the context, or use [] if the context does not answer it."
        )


class QuestionAnswering(Task):
    name = "qa"
    input_fields = ("question", "context")

    def check_X(self, X: Any) -> list[Pair]:
        """Pairs, mappings or a two-column frame; columns named question and context may swap."""
        if [str(name).lower() for name in getattr(X, "columns", ())] == ["context", "question"]:
            X = X[list(X.columns)[::-1]]
        return [_as_pair(value, row) for row, value in enumerate(as_rows(X, n_columns=2))]

    def check_y(self, y: Any) -> list[list[Answer]]:
        """A row lists answers, or is a single one. A blank text is no answer."""
        return [_as_answers(value, row) for row, value in enumerate(as_rows(y, "y", None))]

    def check(self, X: Any, y: Any) -> tuple[list[Pair], list[list[Answer]]]:
        X, y = super().check(X, y)
        for row, ((question, context), answers) in enumerate(zip(X, y, strict=True)):
            _check_in_context(question, context, answers, row)
        return X, y

    def count(  # type: ignore[override]
        self, y_true: Any, y_pred: Any, classes: Sequence[Hashable] | None = None
    ) -> Counts:
        """Of several predicted answers, the first is scored."""
        check_same_length(y_true, y_pred, "The gold and the predictions")
        texts = (answers[0].text if answers else "" for answers in y_pred)
        exact, f1 = np.array(list(map(match_scores, y_true, texts)), dtype=float).reshape(-1, 2).T
        blocks = {**exact_blocks(exact), "f1": column(f1)}
        metrics = {"f1": ratio("f1", "examples"), "exact_match": EXACT}
        answerable = self.strata(y_true)
        if not answerable.all():
            blocks |= {
                "answerable": column(answerable),
                "answerable_f1": column(answerable * f1),
                "answerable_exact": column(answerable * exact),
                "unanswerable": column(1 - answerable),
                "unanswerable_exact": column((1 - answerable) * exact),
            }
            metrics |= {
                "answerable_f1": ratio("answerable_f1", "answerable"),
                "answerable_exact_match": ratio("answerable_exact", "answerable"),
                "unanswerable_accuracy": ratio("unanswerable_exact", "unanswerable"),
            }
        return Counts(blocks, metrics)

    def default_metric(self, y: Any, label_names: LabelNames = None) -> str:
        return "f1"

    def confusions(
        self, y_true: Any, y_pred: Any, label_names: LabelNames = None
    ) -> Counter[tuple[str, str]]:
        """Answering against abstaining, where some questions have no answer."""
        if all(y_true):
            return Counter()
        names = {True: "answer", False: NO_ANSWER}
        pairs = zip(y_true, y_pred, strict=True)
        return Counter((names[bool(gold)], names[bool(predicted)]) for gold, predicted in pairs)

    def strata(self, y: Any) -> NDArray[np.intp]:
        """1 for a question with an answer, and 0 for one without."""
        return np.fromiter(map(bool, y), np.intp, len(y))

    def implied_groups(self, X: list[Pair]) -> list[str]:
        return [context for _, context in X]

    def text_of(self, x: Pair) -> str:
        return "\n".join(x)

    def to_plain(self, y_one: Any, label_names: LabelNames = None) -> list[dict[str, Any]]:
        return [answer._asdict() for answer in y_one]

    def to_text(self, x: Any, y_one: Any, label_names: LabelNames = None) -> str:
        texts = dict.fromkeys(" ".join(answer.text.split()) for answer in y_one)
        return " | ".join(texts) or NO_ANSWER

    def highlight(self, x: Pair, y_one: Any, label_names: LabelNames = None) -> list[Piece]:
        text, span = x[1], character_span(y_one, x[1])
        if span is None:
            return []
        start, end = span
        pieces = [(text[:start], None), (text[start:end], ""), (text[end:], None)]
        return [piece for piece in pieces if piece[0]]

    def statistics(self, X: list[Pair], y: Any, label_names: LabelNames = None) -> dict[str, Any]:
        lengths = [len(answers[0].text.split()) for answers in y if answers]
        return {
            **super().statistics(X, y),
            "contexts": len(set(self.implied_groups(X))),
            "unanswerable": len(y) - len(lengths),
            "mean_answer_words": float(np.mean(lengths or [0])),
        }
