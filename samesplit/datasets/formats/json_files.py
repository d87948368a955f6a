"""JSON and JSON Lines: a table of records, or one of the question-answering layouts."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.answers import Question, collect_questions
from samesplit.datasets.examples import Examples, batches
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats import qa_layouts
from samesplit.datasets.options import Request
from samesplit.datasets.tables import names
from samesplit.datasets.tables.frames import table_of_columns
from samesplit.datasets.tables.labelled import read_table
from samesplit.datasets.tables.table import Table, table_of_records
from samesplit.datasets.tables.unlabelled import table_inputs

STREAMED_ROWS = 2000
_DECODER = json.JSONDecoder()
Records = Iterator[tuple[int, Any]]


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        if text[0] == "{":  # a third quicker than `loads`, which looks for spaces at both ends
            value, end = _DECODER.raw_decode(text)
            if end == len(text):
                return value
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{name}:{first_line + error.lineno - 1}: this is not valid JSON at column "
            f"{error.colno} ({error.msg}). JSON has no comments, code fences or trailing commas."
        ) from None
    except (RecursionError, ValueError):
        raise ValueError(
            f"{name}:{first_line}: the JSON is nested too deeply, or has a number too long to read."
        ) from None


def _values(file: DataFile) -> Records:
    """Each line's value, or the one value that spans the lines."""
    lines = enumerate(file.lines(limits.MAX_JSON_LINE), 1)
    filled = (pair for pair in lines if pair[1] and not pair[1].isspace())
    for number, line in islice(filled, 1):
        try:
            first = _parse(line, file.name, number)
        except ValueError:
            first = _parse("\n".join(chain([line], (rest for _, rest in lines))), file.name, number)
        yield number, first
    for number, line in filled:
        yield number, _parse(line, file.name, number)


def _are_columns(document: dict[str, Any]) -> bool:
    if names.WORDS[0] & {key for key, cells in document.items() if _holds(cells, str)}:
        return False  # a single sentence
    return {type(column) for column in document.values()} in ({list}, {dict})


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _unwrap(name: str, document: Any) -> list[Any] | Table | None:
    """The records or columns in a file's only value, or None if that value is itself a record."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or qa_layouts.layout_of(document):
        return None
    if isinstance(document.get("data"), list):
        if _holds(document.get("columns"), str) and _holds(document["data"], list):
            return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
        return document["data"]
    if names.X_NAMES & set(map(names.plain_name, document)) and not _are_columns(document):
        return None
    lists = [key for key, value in document.items() if _holds(value, dict)]
    if len(lists) > 1:
        raise ValueError(
            f"{name} holds several lists of records ({', '.join(lists):.80}). Save each in a file "
            "of its own; a folder with train.json and test.json loads as those splits."
        )
    if lists and not names.X_NAMES & set(map(names.plain_name, document)):
        return document[lists[0]]
    return table_of_columns(name, document) if _are_columns(document) else None


def _as_record(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, list):
        return {str(i): cell for i, cell in enumerate(value)}
    raise ValueError(f"{place}: a record is an object of names and values, not {value!r:.40}.")


def _tables(name: str, records: Records, has_lines: bool, size: int | None) -> Iterator[Table]:
    for batch in batches(records, size):
        rows = [
            v if type(v) is dict else _as_record(v, _place(name, n, has_lines)) for n, v in batch
        ]
        yield table_of_records(name, rows, [number for number, _ in batch], has_lines)


def _place(name: str, number: int, has_lines: bool) -> str:
    return f"{name}:{number}" if has_lines else f"{name}[{number}]"


def _contents(
    file: DataFile, size: int | None
) -> tuple[Iterator[Table], Iterator[Question] | None]:
    """The file as tables, unless it has a question-answering layout."""
    values = _values(file)
    head, has_lines = list(islice(values, 2)), True
    if len(head) == 1 and (inner := _unwrap(file.name, head[0][1])) is not None:
        if isinstance(inner, Table):
            return iter([inner] if inner.numbers else []), None
        head, has_lines = list(enumerate(inner)), False
    records = chain(head, values)
    if layout := head and qa_layouts.layout_of(head[0][1]):
        placed = ((_place(file.name, number, has_lines), record) for number, record in records)
        return iter([]), qa_layouts.questions(layout, file.name, placed)
    return _tables(file.name, records, has_lines, size), None


def read(file: DataFile, request: Request) -> Examples:
    tables, questions = _contents(file, None)
    if questions is not None:
        return collect_questions(questions, request)
    table = next(tables, None)
    return read_table(table, request) if table else Examples("classification")


def inputs(file: DataFile, request: Request) -> Iterator[Any]:
    tables, questions = _contents(file, STREAMED_ROWS)
    if questions is None:
        return table_inputs(tables, request)
    if request.task != "qa":
        raise ValueError(f"{file.name} holds questions and contexts, not input for {request.task}.")
    return ((item.question, item.context) for item in questions)
