"""JSON and JSON Lines: a table of records, or one of the question-answering layouts."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from samesplit.datasets.answers import Question, collect_questions
from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats import qa_layouts
from samesplit.datasets.formats.json_syntax import Block, value_blocks
from samesplit.datasets.options import Request
from samesplit.datasets.places import Places
from samesplit.datasets.tables import names
from samesplit.datasets.tables.frames import table_of_columns
from samesplit.datasets.tables.labelled import read_table
from samesplit.datasets.tables.table import Table, table_of_records
from samesplit.datasets.tables.unlabelled import table_inputs


def _are_columns(document: dict[str, Any]) -> bool:
    if names.WORDS[0] & {key for key, cells in document.items() if _holds(cells, str)}:
        return False  # a single sentence
    columns = document.values()
    return any(all(isinstance(c, kind) for c in columns) for kind in (list, dict))


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _names_text(record: Any) -> bool:
    return isinstance(record, dict) and not names.X_NAMES.isdisjoint(map(names.plain_name, record))


def _named_rows(name: str, columns: list[Any], rows: list[Any]) -> Table:
    for index, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(columns):
            raise ValueError(f"{name}[{index}]: the row should be a list of {len(columns)} values.")

    def extract(position: int, step: int) -> list[Any]:
        return [row[position] for row in rows[::step]]

    return Table(Places(name, range(len(rows))), list(map(str, columns)), extract, name)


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
    return table_of_columns(name, document) if document and _are_columns(document) else None


def _as_record(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, list):
        return {str(i): cell for i, cell in enumerate(value)}
    raise ValueError(f"{place}: a record is an object of names and values, not {value!r:.40}.")


def _is_label_studio_task(record: Any) -> bool:
    has_parts = isinstance(record, dict) and {"annotations", "data"} <= record.keys()
    return has_parts and isinstance(record["data"], dict) and not _names_text(record)


def _table(sources: Places, values: list[Any]) -> Table:
    if _holds(values[0], str) and names.name_both_roles(values[0]):
        raise ValueError(
            f"{sources[0]}: {values[0]!r:.60} is a header among the examples. Delete it, or save "
            "each example as an object of names and values."
        )
    if _is_label_studio_task(values[0]):
        raise ValueError(
            f"{sources[0]}: the text is nested under 'data', as in Label Studio's full export. "
            "Export as JSON-MIN, CSV or CoNLL instead."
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
    blocks = value_blocks(file)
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
