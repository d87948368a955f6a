"""Tables of question, context and answer."""

import contextlib
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from samesplit.datasets.answers import Question
from samesplit.datasets.examples import counted
from samesplit.datasets.options import Request
from samesplit.datasets.tables import cells, columns, names, spills, texts
from samesplit.datasets.tables.table import Table
from samesplit.tasks.qa import Answer


def holds_questions(table: Table, request: Request) -> bool:
    if request.task is not None:
        return request.task == "qa"
    if request.has_any(("question", "context")):
        return True
    if request.peek("text") is not None or not table.positions(names.QUESTION[0]):
        return False
    context, answer, label = (
        table.positions(frozenset().union(*tiers))
        for tiers in (names.CONTEXT, names.ANSWER, names.LABEL)
    )
    if request.peek("label") is not None:
        return bool(context)
    return bool(answer and (context or not label))


def _required(table: Table, request: Request, option: str, tiers: names.Tiers) -> int:
    position = columns.by_option_or_name(table, request, option, tiers)
    if position is None:
        raise ValueError(
            f"{table.place}: no column is called {min(tiers[0])}, only "
            f"{table.listed(range(len(table.names)))}. Name the one to use with {option}=."
        )
    return position


def question_pairs(table: Table, request: Request) -> list[tuple[str, str]]:
    question = _required(table, request, "question", names.QUESTION)
    context = _required(table, request, "context", names.CONTEXT + names.TEXT)
    questions = texts.checked_column(table, question, "question")
    contexts = texts.checked_column(table, context, "context")
    return list(zip(questions, contexts, strict=True))


def _start(value: Any, source: str) -> int | None:
    if type(value) is int:
        return None if value == -1 else value
    if cells.is_blank(value):
        return None
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        if float(value).is_integer():
            return _start(int(float(value)), source)
    raise ValueError(f"{source}: answer_start is {value!r:.40}, not a whole number.")


def _as_list(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list) else [value]


def _text_and_start(answer: Any, start: Any, source: str) -> tuple[Any, Any]:
    """Of a record or an `Answer`, its own; of anything else, what was given."""
    if isinstance(answer, dict):
        if "text" not in answer:
            raise ValueError(f"{source}: the answer {answer!r:.60} has no 'text'.")
        return answer["text"], answer.get("answer_start", answer.get("start"))
    return answer if isinstance(answer, Answer) else (answer, start)


def _answer(item: Any, start: Any, source: str) -> Answer | None:
    text, start = _text_and_start(item, start, source)
    if type(text) is not str:
        if isinstance(text, list | tuple) and len(text) == 2 and not isinstance(text[1], str):
            text, start = text
        if isinstance(text, list | tuple | dict):
            raise ValueError(f"{source}: an answer is a text, not {text!r:.60}.")
    if cells.is_blank(text):
        return None
    at = _start(start, source)
    return Answer(str(text).strip() if at is None else str(text), at)


def read_answers(gold: Any, start: Any, source: str) -> list[Answer]:
    """Answers from a text, a record, a record of lists, or a list of texts, records or pairs."""
    items, starts = map(_as_list, _text_and_start(gold, start, source))
    found = map(_answer, items, chain(starts, repeat(None)), repeat(source))
    return [answer for answer in found if answer]


def labelled_questions(
    table: Table, request: Request, groups: list[Any] | None
) -> Iterator[Question]:
    pairs, nothing = question_pairs(table, request), [None] * len(table)
    texts.report_empty([question for question, _ in pairs], table, request, "question")
    answer = _required(table, request, "label", names.ANSWER)
    spills.check_not_spilled(table, answer)
    gold = cells.parse_lists(table.column(answer))
    for row, cell in enumerate(gold):
        if isinstance(cell, str) and cells.is_nested(cell) and cell not in pairs[row][1]:
            raise ValueError(
                f"{table.sources[row]}: {cell!r:.60} is a record that was saved as text. Save the "
                "table as JSON Lines or Parquet, or with the columns answer and answer_start."
            )
    start = columns.by_name(table, names.ANSWER_START, "answer_start")
    starts = nothing if start is None else cells.parse_lists(table.column(start))
    if groups is None and (title := columns.by_name(table, names.TITLE, "group")) is not None:
        groups = [None if cells.is_blank(cell) else str(cell) for cell in table.column(title)]
    if n_blank := sum(map(cells.is_blank, gold)):
        request.note(
            f"{table.name} has {counted(n_blank, 'question')} with an empty answer, which means "
            "that the context does not answer it."
        )
    rows = zip(table.sources, pairs, gold, starts, groups or nothing, strict=True)
    for source, (question, context), answers, at, group in rows:
        yield Question(source, question, context, read_answers(answers, at, source), group)
