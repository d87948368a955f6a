"""File formats. Each one reads a file's examples, or streams only its inputs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats import (
    conll,
    delimited,
    fasttext,
    json_files,
    parquet,
    segmented,
    sheets,
    word_tag,
)
from samesplit.datasets.options import Request
from samesplit.datasets.tables.labelled import read_table
from samesplit.datasets.tables.table import Table
from samesplit.datasets.tables.unlabelled import table_inputs
from samesplit.tasks import TASKS

Reader = Callable[[DataFile, Request], Examples]


class Format(NamedTuple):
    """The tasks that a format can hold, and its two readers."""

    tasks: tuple[str, ...]
    read: Reader
    inputs: Callable[[DataFile, Request], Iterator[Any]]


def _table_format(tables: Callable[[DataFile, Request, bool], Iterator[Table]]) -> Format:
    """`tables` gives a file's table in pieces if its last argument is true, and else whole."""

    def read(file: DataFile, request: Request) -> Examples:
        table = next(tables(file, request, False), None)
        return read_table(table, request) if table else Examples("classification")

    def inputs(file: DataFile, request: Request) -> Iterator[Any]:
        return table_inputs(tables(file, request, True), request)

    return Format(tuple(TASKS), read, inputs)


_CONLL = Format(("tagging", "segmentation"), conll.read, conll.inputs)
_DELIMITED = _table_format(delimited.tables)
_JSON = Format(tuple(TASKS), json_files.read, json_files.inputs)

FORMATS = {
    "csv": _DELIMITED,
    "tsv": _DELIMITED,
    "json": _JSON,
    "jsonl": _JSON,
    "excel": _table_format(sheets.tables),
    "parquet": _table_format(parquet.tables),
    "fasttext": Format(("classification", "multilabel"), fasttext.read, fasttext.inputs),
    "conll": _CONLL,
    "conllu": _CONLL,
    "word/tag": Format(("tagging",), word_tag.read, word_tag.inputs),
    "bars": Format(("segmentation",), segmented.read_bars, segmented.bar_inputs),
    "spaces": Format(("segmentation",), segmented.read_spaces, segmented.space_inputs),
}
