"""The inputs of a table that comes in pieces, whether or not it has gold."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

from samesplit.datasets.options import Request
from samesplit.datasets.tables import cells, columns, questions, texts, word_rows
from samesplit.datasets.tables.table import Table


def _sentences(tables: Iterator[Table], text: list[int]) -> Iterator[list[str]]:
    rows = word_rows.sentence_numbers((table, text) for table in tables)
    for _, sentence in groupby(rows, key=lambda item: item[0]):
        yield [table.column(text[0])[row] for _, table, row in sentence]


def table_inputs(tables: Iterator[Table], request: Request) -> Iterator[Any]:
    for table in tables:
        if request.task == "qa":
            yield from questions.question_pairs(table, request)
            continue
        text = texts.text_columns(table, request, columns.by_option(table, request, "label"))
        X = texts.read_texts(table, text, request)
        if request.task != "tagging":
            yield from X
        elif word_rows.holds_word_rows(table, text, X, [], request):
            yield from _sentences(chain([table], tables), text)
        else:
            yield from cells.parse_lists(X)
