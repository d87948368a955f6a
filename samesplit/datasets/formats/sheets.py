"""Excel and OpenDocument workbooks. Cells are read as text, like those of a CSV file."""

import bisect
import functools
import math
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from samesplit.datasets.examples import counted
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats.sheet_survey import survey
from samesplit.datasets.options import Request
from samesplit.datasets.tables.grid import grid_tables
from samesplit.datasets.tables.header import count_known_names
from samesplit.datasets.tables.rows import Rows
from samesplit.datasets.tables.table import Table
from samesplit.extras import unknown_name

_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_TITLE_ROWS = 30


def _cell_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and math.isfinite(cell):
        # Spreadsheets show 15 digits, which hide the rounding in a sum such as 0.1 + 0.2.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    return str(getattr(cell, "value", cell))  # an error's value is its text, such as #N/A


def _count_names(sheet: Any, request: Request) -> int | None:
    """The most known names that a row near the top has, or None if the sheet is empty."""
    rows = sheet.to_python(nrows=_TITLE_ROWS) if sheet.height else []
    return max((count_known_names(list(map(str, row)), request) for row in rows), default=None)


def _choose_sheet(name: str, workbook: Any, request: Request, may_merge: bool) -> Any:
    open_sheet = functools.partial(workbook.get_sheet_by_name, load_merged_cells=may_merge)
    titles = workbook.sheet_names
    if (asked := request.option("sheet")) is not None:
        numbered = {str(i): title for i, title in enumerate(titles)}
        title = asked if asked in titles else numbered.get(str(asked))
        if title is None:
            raise ValueError(f"{name}: {unknown_name('sheet', asked, titles)}")
        return open_sheet(title)
    # One sheet at a time is in memory. The first comes last, since it is the likeliest to be read.
    n_known, sheet = {}, None
    for title in reversed(titles):
        del sheet
        sheet = open_sheet(title)
        if (n := _count_names(sheet, request)) is not None:
            n_known[title] = n
    if not n_known:
        return None
    chosen, *tied = (title for title, n in n_known.items() if n == max(n_known.values()))
    if tied:
        listed = ", ".join(map(repr, reversed(n_known)))
        raise ValueError(f"{name} has the sheets {listed}. Choose one with sheet=.")
    if len(n_known) > 1:
        request.note(f"Of {name}, only the sheet {chosen!r} is read; sheet= chooses another.")
    if chosen == titles[0]:
        return sheet
    del sheet
    return open_sheet(chosen)


def _fill_merged(cells: list[Any], numbers: list[int], width: int, ranges: list[Any]) -> None:
    """A cell that is merged over several rows is stored in the first, but belongs to them all."""
    for (top, column), (bottom, _) in ranges:
        first, stop = bisect.bisect(numbers, top), bisect.bisect(numbers, bottom + 1)
        if column < width and first < stop and numbers[first] == top + 1:
            for row in range(first + 1, stop):
                cells[row * width + column] = cells[first * width + column]


def _rows(name: str, sheet: Any, request: Request, may_merge: bool) -> Rows:
    """The rows that are not empty. They are taken one by one, so the others cost no memory."""
    from python_calamine import CellError

    skipped = request.option("skip_rows", 0)
    if sheet is None or not sheet.height:
        return Rows.of([])
    width = sheet.end[1] + 1
    cells: list[Any] = []
    numbers = []
    for number, row in islice(enumerate(sheet.iter_rows(preserve_errors=True), 1), skipped, None):
        if row.count("") < len(row):
            cells += [""] * (width - len(row))  # the empty columns on the left
            cells += row
            numbers.append(number)
    if may_merge:
        _fill_merged(cells, numbers, width, sheet.merged_cell_ranges)
    kinds = set(map(type, cells))
    if CellError in kinds:
        errors = [i for i, cell in enumerate(cells) if type(cell) is CellError]
        request.note(
            f"{name} has {counted(len(errors), 'cell')} with an error in place of a value, first "
            f"{cells[errors[0]].value} in row {numbers[errors[0] // width]}."
        )
    if kinds != {str}:
        cells = [cell if type(cell) is str else _cell_text(cell) for cell in cells]
    return Rows(cells, np.full(len(numbers), width), np.array(numbers, np.intp))


def tables(file: DataFile, request: Request, is_streamed: bool) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with file.path.open("rb") as stream:
            may_merge = survey(file.path, stream)
            stream.seek(0)
            workbook = CalamineWorkbook.from_filelike(stream)  # told by content, whatever its name
        sheet = _choose_sheet(file.name, workbook, request, may_merge)
        rows = _rows(file.name, sheet, request, may_merge)
    except BaseException as error:
        # Some damage makes the Rust reader panic, with an exception that cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (CalamineError, *_DAMAGED_ZIP))):
            raise
        reason = " ".join(str(error).split())
        raise ValueError(
            f"{file.name} cannot be opened as a workbook ({reason:.200}). Save it again without a "
            "password, or pass format='csv' if it is really text."
        ) from None
    return grid_tables(file.name, [rows], request, is_streamed)
