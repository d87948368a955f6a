"""Whether the first row of a CSV file or a sheet is its header, an example or a title."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

from samesplit.datasets.options import Request
from samesplit.datasets.tables.names import X_NAMES, Y_NAMES, plain_name
from samesplit.datasets.tables.rows import Row, Rows

SAMPLE_ROWS = 5000
_TITLE_ROWS = 30
_COLUMN_OPTIONS = ("text", "label", "group", "question", "context")
_NAME = re.compile(r"(?![\d.,+-]+$)(?:[^\s.!?,]{1,25} ?){0,3}")


def most_common(values: Iterable[Any]) -> Any:
    return Counter(values).most_common(1)[0][0]


def _n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _asked_names(request: Request) -> set[str]:
    """The column names that the options mention."""
    values = [request.options[o] for o in _COLUMN_OPTIONS if o in request.options]
    columns = chain.from_iterable(v if isinstance(v, list | tuple) else [v] for v in values)
    return {plain_name(c) for c in columns if isinstance(c, str) and not c.lstrip("-").isdecimal()}


def count_known_names(row: Row, request: Request) -> int:
    """How many roles this row would name, if it were the header."""
    asked = _asked_names(request) if request.options else set()
    longest = 20 + max(map(len, asked), default=0)
    names = {plain_name(name) for name in map(str.strip, row) if len(name) <= longest}
    others = names - asked
    return len(names & asked) + bool(others & X_NAMES) + bool(others & Y_NAMES)


def _check_no_title(name: str, rows: list[tuple[int, Row]], request: Request) -> None:
    first_number, first = rows[0]
    n_known = count_known_names(first, request)
    for number, row in rows[1:]:
        needed = 1 if _n_filled(first) < _n_filled(row) and number == rows[1][0] else 2
        if count_known_names(row, request) >= max(needed, n_known + 1):
            raise ValueError(
                f"{name}:{number}: this looks like the header, but there are lines above it. If "
                f"they are a title or notes, pass skip_rows={number - 1}; if not, header=False."
            )
    usual = most_common(_n_filled(row) for _, row in rows[::-1])
    if _n_filled(first) == 1 < usual and not n_known and request.peek("header") is None:
        below = next(number for number, row in rows if _n_filled(row) > 1)
        raise ValueError(
            f"{name}:{first_number}: the line has one value, where the others have {usual}. If it "
            f"is a title, pass skip_rows={below - 1}; if it is an example, header=False."
        )


def _looks_like_header(place: str, rows: list[Row], request: Request) -> bool:
    """A header has known names, or lacks the repeated labels that every other row has."""
    first = [cell.strip() for cell in rows[0]]
    numbering = [cell for cell in first if cell] == list(map(str, range(_n_filled(first))))
    if _asked_names(request) or (numbering and first[1:]):
        return True
    columns = [Counter(map(str.strip, cells)) for cells in zip(*rows[1:], strict=False)]
    if any(cell and cell in column for cell, column in zip(first, columns, strict=False)):
        return False
    has_known_name, are_names = count_known_names(first, request), all(map(_NAME.fullmatch, first))
    if has_known_name and are_names:
        return True
    label_counts = [[n for label, n in column.items() if label] for column in columns]
    label_counts = [counts for counts in label_counts if 0 < len(counts) <= (len(rows) - 1) / 2]
    # Where every other label repeats, one that does not may be a name such as a survey's question.
    if not (has_known_name or are_names or any(min(counts) > 1 for counts in label_counts)):
        return False
    if "header" in request.settled:
        return request.settled["header"]
    shown = ", ".join(first)
    if has_known_name or (are_names and label_counts):
        request.note(f"{place} ({shown!r:.80}) is read as the header; header=False makes it a row.")
        return True
    raise ValueError(
        f"{place}: {shown!r:.80} could be the header or an example. Pass header=True or "
        "header=False."
    )


def find_header(name: str, head: Rows, request: Request) -> Row | None:
    """The first row, if it names the columns. `head` is the table's start, without blank rows."""
    number, first = next(head.numbered(1))
    has_header = request.option("header")
    if has_header is not False and count_known_names(first, request) > 1:
        has_header = True
    elif has_header is not False:
        if request.peek("skip_rows") is None:
            _check_no_title(name, list(head.numbered(_TITLE_ROWS)), request)
        if has_header is None:
            rows = [row for _, row in head.numbered(SAMPLE_ROWS)]
            has_header = _looks_like_header(f"{name}:{number}", rows, request)
    request.settled["header"] = has_header
    return first if has_header else None
