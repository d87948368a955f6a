"""CSV, TSV and their relatives: which separator a file has, and whether it quotes."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from samesplit.datasets.files import DataFile, split_lines
from samesplit.datasets.formats.csv_syntax import Dialect, csv_reader, row_blocks
from samesplit.datasets.options import Request
from samesplit.datasets.tables.grid import grid_tables
from samesplit.datasets.tables.header import count_known_names
from samesplit.datasets.tables.table import Table

SEPARATORS = "\t,;|"
_SAMPLE_LINES = 100
_STREAMED_SAMPLE_BLOCKS = 4
# A quote mark that starts a field of a TSV file, and is not closed where a field of its line ends.
_STRAY_QUOTE = re.compile(r'"(?<![^\t\r\n]")(?!(?:[^"\r\n]++|"")*+"(?![^\t\r\n]))')


def separator_fit(lines: list[str], sep: str, request: Request) -> tuple[int, float]:
    """How many known names the header has under `sep`, and the share of equally long rows."""
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    if sep not in "".join(sample):
        return 0, 0
    rows = list(filter(any, csv_reader(sample, Dialect(sep, has_space_after_sep=True))))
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


def _is_quoted_tsv(blocks: list[str]) -> bool:
    """Many programs write TSV without quoting. Then every line is a row, whatever it holds."""
    if not any('"' in block and _STRAY_QUOTE.search(block) for block in blocks):
        return True
    # Blank rows and trailing tabs change one of these counts, but not both.
    n_tabs, n_inner_tabs = set(), set()
    for line in filter(str.strip, chain.from_iterable(map(split_lines, blocks))):
        n_tabs.add(line.count("\t"))
        n_inner_tabs.add(line.rstrip().count("\t"))
        if len(n_tabs) > 1 and len(n_inner_tabs) > 1:
            return True
    return False


def _has_space_after(sep: str, lines: list[str]) -> bool:
    """Whether a space is part of the separator: in the first row, and in most of the next."""
    sample = [line.rstrip().rstrip(sep) for line in islice(filter(str.strip, lines), 20)]
    if sep == " " or not sample or f"{sep} " not in sample[0]:
        return False
    rows = [row for row in csv_reader(sample, Dialect(sep)) if row[1:]]
    are_spaced = [all(cell.startswith(" ") for cell in row[1:]) for row in rows]
    return sum(are_spaced) > len(rows) / 2 and are_spaced[0]


def _are_labels(cells: list[str], column: set[str]) -> bool:
    """Whether more of the cells than a row's own are in the column, or one word keeps coming."""
    counts = Counter(filter(str.strip, cells))
    is_repeated = any(n > 2 and " " not in cell for cell, n in counts.items())
    return is_repeated or sum(n for cell, n in counts.items() if cell in column) > 1


def _unmerged(table: Table, sep: str) -> Table:
    """The table, unless two stray quote marks have joined lines that each have a label."""
    width = len(table.names)
    line = rf"(?:[^{re.escape(sep)}\r\n]*+{re.escape(sep)}){{{max(width - 1, 1)}}}[^\r\n]*+"
    whole_rows = re.compile(rf"{line}(?:[\r\n]++{line})++")
    columns = [table.column(position) for position in range(width)]

    @functools.cache
    def label_columns() -> dict[int, set[str]]:
        """The last column is counted from the end, since a text may hold the separator."""
        distinct = zip([*range(width - 1), -1], map(set, columns), strict=True)
        return {i: cells for i, cells in distinct if len(cells) <= max(len(table) / 2, 10)}

    may_span_lines = (np.diff(table.sources.numbers) > 1).nonzero()[0].tolist()
    for row in [*may_span_lines, len(table) - 1]:
        if not whole_rows.fullmatch(text := sep.join([column[row] for column in columns])):
            continue
        lines = [line.split(sep) for line in split_lines(text) if line]
        if any(_are_labels([c[i] for c in lines], known) for i, known in label_columns().items()):
            raise ValueError(
                f"{table.sources[row]}: quote marks join {len(lines)} lines that look like rows of "
                "their own. Pass quotes=False if they are, or else quotes=True."
            )
    return table


def tables(file: DataFile, request: Request, is_streamed: bool) -> Iterator[Table]:
    skipped = request.option("skip_rows", 0)
    # Excel lets a first line name the separator.
    declared = re.fullmatch(r'("?)sep=([^"])\1\2*', file.first_lines[0]) if not skipped else None
    skipped += bool(declared)
    first_lines = file.first_lines[skipped:]
    sep = declared[2] if declared else _separator(file, first_lines, request)
    blocks, quotes = file.blocks(skipped), request.option("quotes")
    has_quotes = quotes is not False
    if quotes is None and sep == "\t":
        head = list(islice(blocks, _STREAMED_SAMPLE_BLOCKS if is_streamed else None))
        blocks, has_quotes = chain(head, blocks), _is_quoted_tsv(head)
    dialect = Dialect(sep, has_quotes, _has_space_after(sep, first_lines))
    rows = row_blocks(file.name, blocks, skipped + 1, dialect)
    found = grid_tables(file.name, rows, request, is_streamed, None if quotes else sep)
    return (_unmerged(table, sep) for table in found) if has_quotes and not quotes else found
