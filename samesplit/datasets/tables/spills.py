"""Rows where an unquoted separator has cut a text in two.

Such a row has too many fields, and is refused for that, unless the table's last columns are mostly
empty and take up the excess. Then only its cells can give it away.
"""

from collections.abc import Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from samesplit.datasets.tables import names
from samesplit.datasets.tables.table import Table

Mask = NDArray[np.bool_]


def _among(cells: list[str], values: set[str]) -> Mask:
    if not values:
        return np.zeros(len(cells), bool)
    return np.fromiter(map(values.__contains__, cells), bool, len(cells))


def _usual_width(table: Table, text: int, voters: Mask) -> tuple[int, Mask]:
    """How many columns most of the rows in `voters` fill, and the rows that fill more."""
    # The gold's column counts even if it is mostly empty, as it may be where no label applies.
    gold = next((i for i in table.positions(names.Y_NAMES) if i != text), text)
    width, reaches_beyond = len(table.names), np.zeros(len(table), bool)
    while width > max(text, gold) + 1:
        cells = table.column(width - 1)
        is_filled = _among(cells, set(filter(str.strip, set(cells))))
        if np.count_nonzero(is_filled & voters) > np.count_nonzero(voters) / 2:
            break
        width, reaches_beyond = width - 1, reaches_beyond | is_filled
    return width, reaches_beyond


def _values(table: Table, position: int, rows: Mask) -> set[str]:
    return set(map(str.strip, set(compress(table.column(position), rows.tolist())))) - {""}


def _displaced(table: Table, position: int, is_long: Mask) -> Iterator[int]:
    """The long rows that have one of this column's values further right, and not in the column."""
    known, cells = _values(table, position, ~is_long), table.column(position)
    rows = np.flatnonzero(is_long).tolist()
    odd = {row for row in rows if cells[row].strip() not in known}
    for later in map(table.column, range(position + 1, len(table.names)) if odd else ()):
        found = {row for row in rows if later[row].strip() in known}
        if found <= odd:  # else the later column holds such values by right, as a second label does
            yield from found


def _spilled_rows(table: Table, text: int, sep: str, n_fields: NDArray[np.intp]) -> Iterator[int]:
    # Most texts go on with a space after a comma.
    following = table.column(text + 1)
    is_spaced = _among(following, {c for c in set(following) if c.startswith(" ") and c.strip()})
    width, is_long = _usual_width(table, text, is_spaced if is_spaced.all() else ~is_spaced)
    is_suspect = n_fields > n_fields[~is_long].max(initial=len(table.names))
    is_long |= n_fields > np.median(n_fields)
    if not is_long.any():
        return
    if not is_spaced[~is_long].any():
        is_suspect |= is_spaced
    # A column without a name, in a file that never quotes a comma, may be nothing but spills.
    is_unnamed = width == text + 1 and not (table.has_header and table.names[text + 1])
    if is_unnamed and sep == "," and not any(sep in cell for cell in table.column(text)):
        is_suspect |= is_long
    known = _values(table, text + 1, ~is_long) | {""}
    suspects = np.flatnonzero(is_suspect).tolist()
    yield from (row for row in suspects if following[row].strip() not in known)
    for position in range(text + 1, width):
        yield from _displaced(table, position, is_long)


def check_not_spilled(table: Table, text: int) -> None:
    """Refuse the table if a cell of the column `text` seems to run on into the next."""
    if table.fields is None or text + 1 == len(table.names):
        return
    sep, n_fields = table.fields
    texts, following = table.column(text), table.column(text + 1)
    # A text that holds the separator was quoted, so it is whole.
    spilled = (row for row in _spilled_rows(table, text, sep, n_fields) if sep not in texts[row])
    if (row := min(spilled, default=None)) is not None:
        raise ValueError(
            f"{table.sources[row]}: {following[row]!r:.40} could be the rest of the text "
            f"{texts[row][-40:]!r}, cut off at a {sep!r}. Put quotes round the whole text, or pass "
            "quotes=True if the fields are right as they stand."
        )
