"""From rows of strings to a table with named columns.

Each step looks at whole columns first, and goes row by row only if they show something to mend.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

from samesplit.datasets.examples import counted
from samesplit.datasets.options import Request
from samesplit.datasets.places import Places
from samesplit.datasets.tables.header import SAMPLE_ROWS, find_header, most_common
from samesplit.datasets.tables.names import plain_name
from samesplit.datasets.tables.rows import Row, Rows
from samesplit.datasets.tables.table import Table


def _filled_width(row: Row) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _without_blank_rows(rows: Rows) -> Rows:
    if any(all(map(str.strip, column)) for column in rows.columns()):
        return rows
    # In a single column, a pair of quote marks is an empty text and not a blank row.
    empty_text = [""] if rows.have_width(1) else None
    return Rows.of(p for p in rows.numbered() if any(map(str.strip, p[1])) or p[1] == empty_text)


def _without_header(name: str, rows: Rows, header: Row, request: Request) -> Rows:
    """Files that were joined end to end have their header more than once."""
    spellings = {case(cell) for cell in header if cell for case in (str, str.lower, str.title)}
    shortest = min(rows.columns(), key=lambda cells: len(cells[0]) or math.inf, default=[])
    if spellings.isdisjoint(shortest):
        return rows
    names, kept, repeats = list(map(plain_name, header)), [], []
    for number, row in rows.numbered():
        found = [] if spellings.isdisjoint(row) else list(map(plain_name, row))
        if found == names:
            repeats.append(number)
        elif sorted(found) == sorted(names):
            raise ValueError(
                f"{name}:{number}: the header comes again, in another order. Save the rows from "
                "here on as a file of their own, and load the folder with both."
            )
        else:
            kept.append((number, row))
    if repeats:
        where = counted(len(repeats), "row")
        request.note(f"Left out {where} where the header comes again, first {name}:{repeats[0]}.")
    return Rows.of(kept)


def _cut_to_width(name: str, rows: Rows, width: int) -> Rows:
    """Rows may differ only in empty cells at their end."""
    if rows.have_width(width):
        return rows
    for number, row in rows.numbered():
        if len(row) < width or any(map(str.strip, row[width:])):
            found = _filled_width(row) if len(row) > width else len(row)
            raise ValueError(
                f"{name}:{number}: the row has {counted(found, 'field')}, but the table has "
                f"{width}. Put quotes round a text that holds the separator or a line break, or "
                "name the right separator with sep=."
            )
    return Rows.of((number, row[:width]) for number, row in rows.numbered())


def _head(blocks: Iterator[Rows]) -> Rows:
    """Enough blocks to tell the layout from."""
    head, n_rows = [], 0
    for rows in blocks:
        head.append(rows)
        if (n_rows := n_rows + len(rows)) >= SAMPLE_ROWS:
            break
    return Rows.joined(head)


def _width(head: Rows, header: Row | None) -> int:
    # If all rows are equally long, a column without a name is still a column.
    if head.have_width(head.widths[0]):
        return int(head.widths[0])
    if header:
        return _filled_width(header)
    return most_common(_filled_width(row) for _, row in head.numbered(SAMPLE_ROWS))


def _table(name: str, place: str, names: list[str], uncut: Rows, sep: str | None) -> Table:
    rows = _cut_to_width(name, uncut, len(names))

    def extract(position: int, step: int) -> list[str]:
        return rows.cells[position :: step * len(names)]

    sources = Places(name, rows.numbers, are_lines=True)
    return Table(
        sources,
        names,
        extract,
        place,
        string_columns=range(len(names)),
        has_returns=rows.has_returns,
        fields=(sep, uncut.widths) if sep else None,
    )


def grid_tables(
    name: str, blocks: Iterable[Rows], request: Request, is_streamed: bool, sep: str | None = None
) -> Iterator[Table]:
    """The table, whole or in a piece for each block of rows.

    With `sep`, its texts are checked for having been cut at that separator.
    """
    blocks = map(_without_blank_rows, blocks)
    if not (head := _head(blocks)):
        return
    header = find_header(name, head, request)
    width = _width(head, header)
    names = [cell.strip() for cell in header[:width]] if header else list(map(str, range(width)))
    blocks = chain([head.after_first() if header else head], blocks)
    if header:
        blocks = (_without_header(name, rows, header, request) for rows in blocks)
    for rows in filter(len, blocks if is_streamed else [Rows.joined(list(blocks))]):
        yield _table(name, f"{name}:{head.numbers[0]}", names, rows, sep)
