"""From rows of strings, as in a CSV file or a sheet, to a table with named columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from samesplit.datasets.examples import batches, counted
from samesplit.datasets.options import Request
from samesplit.datasets.tables.names import X_NAMES, Y_NAMES, plain_name
from samesplit.datasets.tables.table import Table

Row = list[str]
_COLUMN_OPTIONS = ("text", "label", "group", "question", "context")
_HEADER_SEARCH_ROWS = 30
_SAMPLE_ROWS = 5000
_NAME = re.compile(r"(?![\d.,+-]+$)(?:[^\s.!?,]{1,25} ?){0,3}")


def most_common(values: Iterable[Any]) -> Any:
    return Counter(values).most_common(1)[0][0]


def _n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _filled_width(row: Row) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _asked_names(request: Request) -> set[str]:
    """The column names that the options mention."""
    values = [request.options[o] for o in _COLUMN_OPTIONS if o in request.options]
    columns = chain.from_iterable(v if isinstance(v, list | tuple) else [v] for v in values)
    return {plain_name(c) for c in columns if isinstance(c, str) and not c.lstrip("-").isdecimal()}


def count_known_names(row: Row, request: Request) -> int:
    """How many roles this row would name, if it were the header."""
    asked = _asked_names(request)
    longest = 20 + max(map(len, asked), default=0)
    names = {plain_name(name) for name in map(str.strip, row) if len(name) <= longest}
    return len(names & asked) + sum(bool((names - asked) & role) for role in (X_NAMES, Y_NAMES))


def _check_no_title(name: str, rows: Sequence[tuple[int, Row]], request: Request) -> None:
    first_number, first = rows[0]
    n_known = count_known_names(first, request)
    if n_known > 1:
        return
    for number, row in rows[1:]:
        needed = 1 if _n_filled(first) < _n_filled(row) and number == rows[1][0] else 2
        if count_known_names(row, request) >= max(needed, n_known + 1):
            raise ValueError(
                f"{name}:{number}: this looks like the header, but there are lines above it. If "
                f"they are a title or notes, pass skip_rows={number - 1}; if not, header=False."
            )
    usual = most_common(_n_filled(row) for _, row in rows[::-1])
    if _n_filled(first) == 1 < usual and not n_known and request.peek("header") is None:
        raise ValueError(
            f"{name}:{first_number}: the line has one value, where the others have {usual}. If it "
            f"is a title, pass skip_rows={rows[1][0] - 1}; if it is an example, header=False."
        )


def _is_header(place: str, rows: Sequence[Row], request: Request) -> bool:
    """A header has known names, or lacks the repeated labels that every other row has."""
    first = [cell.strip() for cell in rows[0]]
    numbering = [cell for cell in first if cell] == list(map(str, range(_n_filled(first))))
    if _asked_names(request) or count_known_names(first, request) > 1 or (numbering and first[1:]):
        return True
    columns = [Counter(cell.strip() for cell in cells) for cells in zip(*rows[1:], strict=False)]
    if any(cell and cell in column for cell, column in zip(first, columns, strict=False)):
        return False
    has_known_name, are_names = count_known_names(first, request), all(map(_NAME.fullmatch, first))
    if has_known_name == are_names:
        return are_names
    if "header" in request.settled:
        return request.settled["header"]
    shown = ", ".join(first)
    has_labels = any(0 < len(column.keys() - {""}) <= (len(rows) - 1) / 2 for column in columns)
    if has_known_name or has_labels:
        request.note(f"{place} ({shown:.80}) is read as the header; header=False makes it a row.")
        return True
    raise ValueError(
        f"{place}: {shown!r:.80} could be the header or an example. Pass header=True or "
        "header=False."
    )


def _check_widths(name: str, numbered: list[tuple[int, Row]], width: int) -> None:
    """Rows may differ only in empty cells at their end."""
    for number, row in [pair for pair in numbered if len(pair[1]) != width]:
        if not _filled_width(row) <= width <= len(row):
            found = _filled_width(row) if len(row) > width else len(row)
            raise ValueError(
                f"{name}:{number}: the row has {counted(found, 'field')}, but the table has "
                f"{width}. Put quotes round a text that holds the separator or a line break, or "
                "name the right separator with sep=."
            )


def _table(name: str, names: list[str], numbered: list[tuple[int, Row]]) -> Table:
    rows = list(map(itemgetter(1), numbered))

    def extract(position: int) -> list[str]:
        return list(map(itemgetter(position), rows))

    return Table(name, names, extract, list(map(itemgetter(0), numbered)), has_lines=True)


def grid_tables(
    name: str, numbered: Iterable[tuple[int, Row]], request: Request, size: int | None
) -> Iterator[Table]:
    """The table in pieces of `size` rows. `numbered` gives each row after its line number."""
    filled = (pair for pair in numbered if pair[1] and (pair[1][-1].strip() or _n_filled(pair[1])))
    head = list(islice(filled, _SAMPLE_ROWS))
    if not head:
        return
    has_header = request.option("header")
    if has_header is not False and request.peek("skip_rows") is None:
        _check_no_title(name, head[:_HEADER_SEARCH_ROWS], request)
    rows = [row for _, row in head]
    if has_header is None:
        has_header = _is_header(f"{name}:{head[0][0]}", rows, request)
    request.settled["header"] = has_header

    # If all rows are equally long, a column without a name is still a column.
    if len(set(map(len, rows))) == 1:
        width = len(rows[0])
    else:
        width = _filled_width(rows[0]) if has_header else most_common(map(_filled_width, rows))
    header = rows[0] if has_header else None
    names = [cell.strip() for cell in header[:width]] if header else list(map(str, range(width)))
    for batch in batches(chain(head[has_header:], filled), size):
        for number in [number for number, row in batch if row == header][:1]:
            request.note(f"{name}:{number} repeats the header, and is not an example.")
            batch = [pair for pair in batch if pair[1] != header]
        _check_widths(name, batch, width)
        if batch:
            yield _table(name, names, batch)
