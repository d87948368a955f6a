"""What a workbook's XML tells before it is read: how many cells it spans, and if any are merged.

The library that reads it takes 32 bytes for each cell of a sheet's rectangle, filled or not, and
ends the process if it cannot get them. So a stray far cell has to be found before it is called.
"""

import re
import zipfile
from pathlib import Path
from typing import IO

from samesplit.datasets import limits

# Beyond 20 columns or a million rows. A sheet without such a cell is within the limit.
_FAR_CELL = re.compile(rb' r="[A-Z](?:(?<=[U-Z])|[A-Z]|\d{7})')
# The column and the row of a cell that has a value, and not only a style.
_COLUMN = re.compile(rb' r="([A-Z]{1,9})\d++"[^<>]*+(?<!/)>')
_ROW = re.compile(rb' r="[A-Z]++(\d{1,18})"[^<>]*+(?<!/)>')
_TABLE = re.compile(rb"<table:table[\s>]")
_TABLE_ROW = re.compile(rb"<table:table-row[\s>]")
_REPEATED_ROWS = re.compile(rb'number-rows-repeated="(\d{1,18})"')
_REPEATED_CELLS = re.compile(rb'number-columns-repeated="(\d{1,18})"')
_MERGED_ROWS = re.compile(rb'number-rows-spanned="(?!1")')


def _excel_extent(sheet: bytes) -> tuple[int, int]:
    """The last row and column with a value; or zeros, for a sheet that is plainly small."""
    if not _FAR_CELL.search(sheet):
        return 0, 0
    column = max(set(_COLUMN.findall(sheet)), key=lambda c: (len(c), c), default=b"")
    n_columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(column)))
    return max(map(int, set(_ROW.findall(sheet))), default=0), n_columns


def _opendocument_extent(sheet: bytes) -> tuple[int, int]:
    """Cells have no address here, and a run of equal rows or cells is written once."""
    n_rows = last_row = last_column = 0
    for row in _TABLE_ROW.split(sheet)[1:]:
        repeated = _REPEATED_ROWS.search(row)
        n_rows += int(repeated[1]) if repeated else 1
        if (last_value := row.rfind(b"office:value-type")) >= 0:
            cells = row[: row.find(b">", last_value)]
            n_cells = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
            n_cells += sum(int(n) - 1 for n in _REPEATED_CELLS.findall(cells))
            last_row, last_column = n_rows, max(last_column, n_cells)
    return last_row, last_column


def _check_cells(name: str, extents: list[tuple[int, int]]) -> None:
    """`extents` are those of the sheets that are in memory at once."""
    if (n_cells := sum(rows * columns for rows, columns in extents)) > limits.MAX_CELLS:
        n_rows, n_columns = max(extents, key=lambda extent: extent[0] * extent[1])
        raise ValueError(
            f"{name}: a sheet has values down to row {n_rows:,} and across to column "
            f"{n_columns:,}. That makes {n_cells:,} cells, over the limit of {limits.MAX_CELLS:,}. "
            "Delete any stray cells there, or save the data as CSV."
        )


def survey(path: Path, stream: IO[bytes]) -> bool:
    """Refuse what cannot be read, and return whether merged cells are worth a second parse."""
    if stream.read(2) != b"PK":
        return True
    may_merge = False
    with zipfile.ZipFile(stream) as archive:
        limits.check_unpacked_size(path, sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            if "sheets/" in name:
                sheet = archive.read(name)
                _check_cells(path.name, [_excel_extent(sheet)])
                may_merge |= name.endswith(".bin") or b"mergeCell" in sheet
            elif name == "content.xml":
                sheets = _TABLE.split(archive.read(name))
                _check_cells(path.name, list(map(_opendocument_extent, sheets)))
                if any(map(_MERGED_ROWS.search, sheets)):  # the library cannot list them
                    raise ValueError(
                        f"{path.name} has cells that are merged over several rows. Unmerge them, "
                        "or save it as .xlsx."
                    )
    return may_merge
