"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from samesplit.datasets import limits
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request
from samesplit.datasets.tables.grid import Row, count_known_names, grid_tables
from samesplit.datasets.tables.table import Table

SEPARATORS = "\t,;|"
_SAMPLE_LINES = 100
_STREAMED_SAMPLE_LINES = 5000


def separator_fit(lines: list[str], sep: str, request: Request) -> tuple[int, float]:
    """How many known names the header has under `sep`, and the share of equally long rows."""
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    if not any(sep in line for line in sample):
        return 0, 0
    reader = csv.reader(sample, delimiter=sep, skipinitialspace=True)
    rows = [row for row in reader if any(row)]
    wide = Counter(len(row) for row in rows if len(row) > 1)
    n_known = max((count_known_names(row, request) for row in rows[:10] if row[1:]), default=0)
    return n_known, max(wide.values(), default=0) / max(len(rows), 1)


def _separator(file: DataFile, lines: list[str], request: Request) -> str:
    if sep := request.option("sep"):
        sep = "\t" if sep in ("\\t", "tab") else sep
        if len(sep) != 1 or sep in '"\r\n':
            raise ValueError(f"sep={sep!r} cannot separate columns. Give a single character.")
        return sep
    if request.peek("format") == "tsv":
        return "\t"
    for sep in SEPARATORS:
        if separator_fit(lines[:1], sep, request)[0] > 1:  # a plain header settles it
            return sep
    fits = {sep: separator_fit(lines, sep, request) for sep in SEPARATORS}
    n_known, share = max(fits.values())
    if not n_known and share <= 0.5:
        return "\t" if file.suffix == ".tsv" else ","
    best = [sep for sep in SEPARATORS if fits[sep] == (n_known, share)]
    if len(best) > 1 and best[0] != "\t" and not n_known:
        raise ValueError(
            f"{file.name}:1: the columns could be separated by {best[0]!r} or by {best[1]!r}. "
            "Choose with sep=."
        )
    return best[0]


def _has_stray_quote(line: str) -> bool:
    try:
        list(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error:
        return True
    return False


def _uses_quotes(lines: list[str], sep: str) -> bool:
    """Many programs write TSV without quoting. Then every line is a row, whatever it holds."""
    if sep != "\t" or not any(_has_stray_quote(line) for line in lines if '"' in line):
        return True
    filled = list(filter(str.strip, lines))
    n_tabs = {line.count("\t") for line in filled}
    n_inner_tabs = {line.rstrip().count("\t") for line in filled}
    return len(n_tabs) > 1 and len(n_inner_tabs) > 1


def _has_space_after_separators(lines: list[str], sep: str) -> bool:
    first = next(filter(str.strip, lines), "")
    cells = next(csv.reader([first.rstrip().rstrip(sep)], delimiter=sep), [])
    return sep != " " and len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def _looks_merged(row: Row, sep: str) -> bool:
    """Whether the lines that quotes have joined would each be a whole row, with a label."""
    rows = [line.split(sep) for line in re.split("\r\n?|\n", sep.join(row))]
    if len(row) < 2 or any(len(cells) != len(row) for cells in rows):
        return False
    return any(all(cell and " " not in cell for cell in cells) for cells in zip(*rows, strict=True))


def _numbered_rows(
    name: str, lines: Iterable[str], skipped: int, request: Request, **dialect: object
) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(lines, strict=True, **dialect)  # type: ignore[arg-type]
    number, is_reported = skipped + 1, False
    try:
        for row in reader:
            yield number, row
            end = skipped + reader.line_num
            if end > number and not is_reported and _looks_merged(row, reader.dialect.delimiter):
                is_reported = True
                request.note(
                    f"{name}:{number}: quote marks join lines {number} to {end} into one row. If "
                    "they are separate rows, pass quotes=False."
                )
            number = end + 1
    except csv.Error as error:
        raise ValueError(
            f"{name}:{number}: a field that opens with a quote mark does not end with one "
            f"({error}). Double the quote marks inside it, or pass quotes=False if the file does "
            "not quote its fields."
        ) from None


def tables(file: DataFile, request: Request, size: int | None) -> Iterator[Table]:
    # The csv module's own limit, which is global, is shorter than many a document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT))
    skipped = request.option("skip_rows", 0)
    # Excel lets a first line name the separator.
    declared = re.fullmatch(r"sep=(.)", file.first_lines[0]) if not skipped else None
    skipped += bool(declared)
    first_lines = file.first_lines[skipped:]
    sep = declared[1] if declared else _separator(file, first_lines, request)
    lines = islice(file.lines_with_ends(), skipped, None)
    head = list(islice(lines, size and _STREAMED_SAMPLE_LINES))
    quotes = request.option("quotes")
    quotes = _uses_quotes(head, sep) if quotes is None else quotes
    rows = _numbered_rows(
        file.name,
        chain(head, lines),
        skipped,
        request,
        delimiter=sep,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=_has_space_after_separators(first_lines, sep),
    )
    return grid_tables(file.name, rows, request, size)
