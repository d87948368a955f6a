"""Excel and OpenDocument workbooks. Cells are read as text, like those of a CSV file."""

import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from samesplit.datasets import limits
from samesplit.datasets.examples import counted
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request
from samesplit.datasets.tables.grid import grid_tables
from samesplit.datasets.tables.header import count_known_names
from samesplit.datasets.tables.rows import Rows
from samesplit.datasets.tables.table import Table
from samesplit.extras import unknown_name

_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_FAR_CELL = re.compile(rb' r="[A-Z](?:[A-Z]|\d{7})')  # beyond column Z or a million rows
# The column and the row of a cell that has a value, and not only a style.
_COLUMN = re.compile(rb' r="([A-Z]{1,9})\d++"[^<>]*+(?<!/)>')
_ROW = re.compile(rb' r="[A-Z]++(\d{1,18})"[^<>]*+(?<!/)>')
_TITLE_ROWS = 30


def _check_rectangle(name: str, sheet_xml: bytes) -> None:
    """A sheet is read as a full rectangle, so one far cell could take all the memory."""
    if not _FAR_CELL.search(sheet_xml):
        return
    column = max(set(_COLUMN.findall(sheet_xml)), key=lambda c: (len(c), c), default=b"")
    n_columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(column)))
    n_rows = max(map(int, set(_ROW.findall(sheet_xml))), default=0)
    if n_columns * n_rows > limits.MAX_CELLS:
        raise ValueError(
            f"{name}: a sheet reaches to {column.decode()}{n_rows}, over the limit of "
            f"{limits.MAX_CELLS:,} cells. Delete the stray cells there."
        )


def _check_size(path: Path, stream: IO[bytes]) -> None:
    if stream.read(2) == b"PK":
        with zipfile.ZipFile(stream) as archive:
            limits.check_unpacked_size(path, sum(entry.file_size for entry in archive.infolist()))
            for name in archive.namelist():
                if "sheets/" in name:
                    _check_rectangle(path.name, archive.read(name))
    stream.seek(0)


def _cell_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and math.isfinite(cell):
        # Spreadsheets show 15 digits, which hide the rounding in a sum such as 0.1 + 0.2.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    return str(getattr(cell, "value", cell))  # an error's value is its text, such as #N/A


def _choose_sheet(name: str, workbook: Any, request: Request) -> Any:
    titles = workbook.sheet_names
    if (asked := request.option("sheet")) is not None:
        numbered = {str(i): title for i, title in enumerate(titles)}
        title = asked if asked in titles else numbered.get(str(asked))
        if title is None:
            raise ValueError(f"{name}: {unknown_name('sheet', asked, titles)}")
        titles = [title]
    sheets = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) < 2:
        return filled[0] if filled else None
    n_known = [
        max(count_known_names(list(map(str, row)), request) for row in rows)
        for rows in (sheet.to_python(nrows=_TITLE_ROWS) for sheet in filled)
    ]
    if not max(n_known) or n_known.count(max(n_known)) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in filled)
        raise ValueError(f"{name} has the sheets {listed}. Choose one with sheet=.")
    chosen = filled[n_known.index(max(n_known))]
    request.note(f"Of {name}, only the sheet {chosen.name!r} is read; sheet= chooses another.")
    return chosen


def _rows(name: str, sheet: Any, request: Request) -> Rows:
    from python_calamine import CellError

    skipped = request.option("skip_rows", 0)
    lines = sheet.to_python(skip_empty_area=False, preserve_errors=True)[skipped:] if sheet else []
    cells, width = list(chain.from_iterable(lines)), len(lines[0]) if lines else 0
    kinds = set(map(type, cells))
    if CellError in kinds:
        errors = [i for i, cell in enumerate(cells) if type(cell) is CellError]
        request.note(
            f"{name} has {counted(len(errors), 'cell')} with an error in place of a value, first "
            f"{cells[errors[0]].value} in row {skipped + 1 + errors[0] // width}."
        )
    if kinds != {str}:
        cells = [cell if type(cell) is str else _cell_text(cell) for cell in cells]
    rows = Rows(cells, np.full(len(lines), width), np.arange(len(lines)) + skipped + 1)
    # Unlike in a CSV file, an empty text in a single column is a blank row too.
    return Rows.of(pair for pair in rows.numbered() if pair[1][0]) if width == 1 else rows


def tables(file: DataFile, request: Request, is_streamed: bool) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with file.path.open("rb") as stream:
            _check_size(file.path, stream)
            # A stream is told by its content, whatever its name. But then the reason is lost when
            # an OpenDocument file is refused, as it is on opening if it has too many cells.
            workbook = CalamineWorkbook.from_object(file.path if file.suffix == ".ods" else stream)
        rows = _rows(file.name, _choose_sheet(file.name, workbook, request), request)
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
