"""Excel and OpenDocument workbooks. Cells are read as the text that a CSV export would hold."""

import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request
from samesplit.datasets.tables.grid import count_known_names, grid_tables
from samesplit.datasets.tables.table import Table
from samesplit.extras import unknown_name

_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def _check_size(path: Path) -> None:
    """A sheet is read as a full rectangle, so one far cell could take all the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        limits.check_unpacked_size(path, sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as part:
                last = _LAST_CELL.search(part.read(4096))
            if last:
                n_columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(last[1])))
                if n_columns * int(last[2]) > limits.MAX_CELLS:
                    raise ValueError(
                        f"{path.name}: a sheet reaches to {(last[1] + last[2]).decode()}, over "
                        f"the limit of {limits.MAX_CELLS:,} cells. Delete the stray cells there."
                    )


def _cell_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and math.isfinite(cell) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def _rows(sheet: Any, n_rows: int | None = None) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=n_rows)
    return [[cell if type(cell) is str else _cell_text(cell) for cell in row] for row in rows]


def _choose_sheet(name: str, workbook: Any, request: Request) -> Any:
    titles = workbook.sheet_names
    if (asked := request.option("sheet")) is not None:
        numbered = {str(i): title for i, title in enumerate(titles)}
        title = asked if asked in titles else numbered.get(str(asked))
        if title is None:
            raise ValueError(f"{name}: {unknown_name('sheet', asked, titles)}")
        titles = [title]
    sheets = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if len(filled) == 1:
        return filled[0]
    n_known = [max(count_known_names(row, request) for row in _rows(s, 30) or [[]]) for s in filled]
    if not max(n_known) or n_known.count(max(n_known)) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in filled)
        raise ValueError(f"{name} has the sheets {listed}. Choose one with sheet=.")
    chosen = filled[n_known.index(max(n_known))]
    request.note(f"Of {name}, only the sheet {chosen.name!r} is read; sheet= chooses another.")
    return chosen


def tables(file: DataFile, request: Request, size: int | None) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(file.path)
        with file.path.open("rb") as stream:
            rows = _rows(_choose_sheet(file.name, CalamineWorkbook.from_filelike(stream), request))
    except (CalamineError, *_DAMAGED_ZIP) as error:
        raise ValueError(
            f"{file.name} cannot be opened as a workbook ({error}). Save it again without a "
            "password, or pass format='csv' if it is really text."
        ) from None
    skipped = request.option("skip_rows", 0)
    return grid_tables(file.name, enumerate(rows[skipped:], skipped + 1), request, size)
