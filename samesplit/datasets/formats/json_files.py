"""JSON and JSON Lines: a table of records, or one of the question-answering layouts."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, count, islice, repeat
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.answers import Question, collect_questions
from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile, plain_newlines, split_lines
from samesplit.datasets.formats import qa_layouts
from samesplit.datasets.options import Request
from samesplit.datasets.places import Places
from samesplit.datasets.tables import names
from samesplit.datasets.tables.frames import table_of_columns
from samesplit.datasets.tables.labelled import read_table
from samesplit.datasets.tables.table import Table, table_of_records
from samesplit.datasets.tables.unlabelled import table_inputs

# Values, after where they stand.
Block = tuple[Places, list[Any]]


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{name}:{first_line + error.lineno - 1}: this is not valid JSON at column "
            f"{error.colno} ({error.msg}). JSON has no comments, code fences or trailing commas, "
            "and JSON Lines has a whole record in each line."
        ) from None
    except (RecursionError, ValueError):
        raise ValueError(
            f"{name}:{first_line}: the JSON is nested too deeply, or has a number too long to read."
        ) from None


def _parse_together(lines: list[str]) -> list[Any] | None:
    """Each line's value, or None if one has none. One call is twice as quick as a call a line."""
    try:
        values = json.loads("[" + ",\n".join(lines) + "]")
    except (RecursionError, ValueError):
        return None
    return values if len(values) == len(lines) else None


def _check_ids(text: str, name: str, document: Any) -> None:
    """Where keys number the rows, the parser would keep only the last row of a repeated key."""

    def check(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(
                f"{name}: the key {key!r:.40} is repeated, so a row would be lost. Give each row "
                "its own key, or save the rows as a list."
            )

    if isinstance(document, dict) and set(map(type, document.values())) == {dict}:
        json.loads(text, object_pairs_hook=check)


def _value_blocks(file: DataFile) -> Iterator[Block]:
    """Each line's value, or the one value that spans the lines."""
    blocks, first_line, is_start = file.blocks(max_line=limits.MAX_JSON_LINE), 1, True
    for block in blocks:
        lines = split_lines(block)
        numbers = list(compress(count(first_line), map(str.strip, lines)))
        filled = lines if len(numbers) == len(lines) else list(filter(str.strip, lines))
        values = _parse_together(filled)
        if values is None and is_start and _parse_together(filled[:1]) is None:
            filled = [plain_newlines("".join([block, *blocks]))]
            numbers, values = numbers[:1], [_parse(filled[0], file.name, first_line)]
        elif values is None:
            values = list(map(_parse, filled, repeat(file.name), numbers))
        if is_start and len(values) == 1:
            _check_ids(filled[0], file.name, values[0])
        if values:
            yield Places(file.name, numbers, are_lines=True), values
        first_line, is_start = first_line + len(lines), is_start and not values


def _are_columns(document: dict[str, Any]) -> bool:
    if names.WORDS[0] & {key for key, cells in document.items() if _holds(cells, str)}:
        return False  # a single sentence
    return {type(column) for column in document.values()} in ({list}, {dict})


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _names_text(record: Any) -> bool:
    return isinstance(record, dict) and not names.X_NAMES.isdisjoint(map(names.plain_name, record))


def _named_rows(name: str, columns: list[Any], rows: list[Any]) -> list[dict[str, Any]]:
    for index, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(columns):
            raise ValueError(f"{name}[{index}]: the row should be a list of {len(columns)} values.")
    return [dict(zip(map(str, columns), row, strict=True)) for row in rows]


def _unwrap(name: str, document: Any) -> list[Any] | Table | None:
    """The records or columns in a file's only value, or None if that value is itself a record."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or qa_layouts.layout_of(document):
        return None
    has_text = _names_text(document)
    if has_text and not _are_columns(document):
        return None
    lists = [key for key, value in document.items() if _holds(value, dict)]
    if len(lists) > 1 and not has_text:
        raise ValueError(
            f"{name} holds several lists of records ({', '.join(lists)!r:.80}). Save each in a "
            "file of its own; a folder with train.json and test.json loads as those splits."
        )
    if isinstance(document.get("data"), list) and not has_text:
        if _holds(document.get("columns"), str) and _holds(document["data"], list):
            return _named_rows(name, document["columns"], document["data"])
        return document["data"]
    if not has_text and document and all(map(_names_text, document.values())):
        return list(document.values())  # records by their ids
    if lists and not has_text:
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


def _table(sources: Places, values: list[Any]) -> Table:
    if _holds(values[0], str) and names.name_both_roles(values[0]):
        raise ValueError(
            f"{sources[0]}: {values[0]!r:.60} is a header among the examples. Delete it, or save "
            "each example as an object of names and values."
        )
    if set(map(type, values)) != {dict}:
        values = list(map(_as_record, values, sources))
    return table_of_records(values, sources)


def _joined(name: str, blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    numbers = list(chain.from_iterable(sources.numbers for sources, _ in blocks))
    values = list(chain.from_iterable(values for _, values in blocks))
    return Places(name, numbers, are_lines=True), values


def _contents(
    file: DataFile, is_streamed: bool
) -> tuple[Iterator[Table], Iterator[Question] | None]:
    """The file as tables, unless it has a question-answering layout."""
    blocks = _value_blocks(file)
    head = list(islice(blocks, 2))
    if len(head) == 1 == len(head[0][1]):
        inner = _unwrap(file.name, head[0][1][0])
        if isinstance(inner, Table):
            return filter(len, [inner]), None
        if inner is not None:
            head = [(Places(file.name, range(len(inner))), inner)] if inner else []
    if not head:
        return iter([]), None
    blocks = chain(head, blocks)
    if layout := qa_layouts.layout_of(head[0][1][0]):
        placed = chain.from_iterable(zip(*block, strict=True) for block in blocks)
        return iter([]), qa_layouts.questions(layout, file.name, placed)
    pieces = blocks if is_streamed else [_joined(file.name, list(blocks))]
    return (_table(*piece) for piece in pieces), None


def read(file: DataFile, request: Request) -> Examples:
    tables, questions = _contents(file, is_streamed=False)
    if questions is not None:
        return collect_questions(questions, request)
    table = next(tables, None)
    return read_table(table, request) if table else Examples("classification")


def inputs(file: DataFile, request: Request) -> Iterator[Any]:
    tables, questions = _contents(file, is_streamed=True)
    if questions is None:
        return table_inputs(tables, request)
    if request.task != "qa":
        raise ValueError(f"{file.name} holds questions and contexts, not input for {request.task}.")
    return ((item.question, item.context) for item in questions)
