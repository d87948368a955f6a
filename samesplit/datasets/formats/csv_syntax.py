"""From the text of a CSV file to its rows.

The csv module defines what a file means. Text that quotes as RFC 4180 says is cut up in a few array
operations instead, which gives the same rows several times sooner.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from samesplit.datasets import limits
from samesplit.datasets.examples import batches
from samesplit.datasets.tables.rows import Row, Rows

_LF, _CR, _QUOTE = b'\n\r"'
_CUT, _DROP = b"\0\xff"  # marks in the text: UTF-8 never has the byte 255
_BLOCK_ROWS = 2000


class Dialect(NamedTuple):
    sep: str
    has_quotes: bool = True
    has_space_after_sep: bool = False


def csv_reader(lines: Iterable[str], dialect: Dialect, strict: bool = False) -> Any:
    # The csv module's own limit, which is global, is shorter than many a document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT))
    return csv.reader(
        lines,
        delimiter=dialect.sep,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.has_space_after_sep,
        strict=strict,
    )


def _numbered_rows(
    name: str, blocks: Iterable[str], first_line: int, dialect: Dialect
) -> Iterator[tuple[int, Row]]:
    lines = chain.from_iterable(io.StringIO(block, newline="") for block in blocks)
    reader, number = csv_reader(lines, dialect, strict=True), first_line
    try:
        for row in reader:
            if row:
                yield number, row
            number = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{name}:{number}: a field that opens with a quote mark does not end with one "
            f"({error}). Double the quote marks inside it, or pass quotes=False if the file does "
            "not quote its fields."
        ) from None


def _split_regular(text: str, first_line: int, dialect: Dialect) -> tuple[Rows, int, str] | None:
    """The whole rows, the number of their lines and the text left over; None if it is irregular."""
    if dialect.has_space_after_sep or not "\0" < dialect.sep < "\x7f" or "\0" in text:
        return None
    data, sep = bytearray(text, "utf-8", "surrogatepass"), ord(dialect.sep)
    codes = np.frombuffer(data, np.uint8)
    is_special = (codes == sep) | (codes <= _CR)
    if dialect.has_quotes:
        is_special |= codes == _QUOTE
    at = is_special.nonzero()[0]
    kinds = codes[at]
    # A character is enclosed if an odd number of quote marks come up to it.
    is_enclosed = np.logical_xor.accumulate(kinds == _QUOTE)
    feeds = (kinds == _LF).nonzero()[0]
    last_lines = (~is_enclosed[feeds]).nonzero()[0]
    if not len(last_lines):
        return None
    whole = slice(feeds[last_lines[-1]] + 1)
    at, kinds, is_enclosed = at[whole], kinds[whole], is_enclosed[whole]
    rest = data[at[-1] + 1 :].decode("utf-8", "surrogatepass")
    codes = codes[: at[-1] + 1]  # so that a line feed, at -1, comes before the first character too

    quotes, is_return = at[kinds == _QUOTE], kinds == _CR
    opening, closing = quotes[::2], quotes[1::2]
    neighbours = codes[opening - 1].tobytes() + codes[closing + 1].tobytes()
    if neighbours.translate(None, bytes([sep, _QUOTE, _CR, _LF])):
        return None
    if codes[at[is_return] + 1].tobytes().strip(b"\n"):
        return None

    row_ends = at[feeds[last_lines]]
    is_filled = codes[row_ends - 1 - (codes[row_ends - 1] == _CR)] != _LF
    cuts = at[(kinds == sep) & ~is_enclosed]
    n_cuts = cuts.searchsorted(row_ends)
    widths, numbers = n_cuts + 1, np.full(len(row_ends), first_line)
    widths[1:] -= n_cuts[:-1]
    numbers[1:] += last_lines[:-1] + 1

    # Of a doubled quote mark, which closes and opens again, the second one stays.
    codes[opening[codes[opening - 1] != _QUOTE]] = _DROP
    codes[closing] = codes[at[is_return & ~is_enclosed]] = codes[row_ends] = _DROP
    codes[cuts] = codes[row_ends[is_filled]] = _CUT
    marked = data[: len(codes)].replace(bytes([_DROP]), b"").decode("utf-8", "surrogatepass")
    rows = Rows(marked.split(chr(_CUT))[:-1], widths[is_filled], numbers[is_filled], "\r" in marked)
    return rows, int(last_lines[-1]) + 1, rest


def row_blocks(
    name: str, blocks: Iterator[str], first_line: int, dialect: Dialect
) -> Iterator[Rows]:
    """The rows in blocks of text that end where a line ends. An empty line is no row."""
    rest = ""
    for block in blocks:
        rest += block
        if not (found := _split_regular(rest, first_line, dialect)):
            break
        rows, n_lines, rest = found
        first_line += n_lines
        yield rows
    if rest:
        numbered = _numbered_rows(name, chain([rest], blocks), first_line, dialect)
        yield from map(Rows.of, batches(numbered, _BLOCK_ROWS))
