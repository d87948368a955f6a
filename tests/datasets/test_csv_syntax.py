import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from samesplit.datasets.formats.csv_syntax import Dialect, row_blocks

PARTS = ["a", "é", " ", "\t", ",", ",", "\n", "\n", "\r\n", '""', ',"a,\n""b",', ',"\r\n"\n']
RARE_PARTS = ['"', "\r", "\0", "\ud83d"]


def by_the_csv_module(text, has_quotes):
    quoting = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
    reader, number = csv.reader(io.StringIO(text, newline=""), quoting=quoting, strict=True), 1
    for row in reader:
        if row:
            yield number, row
        number = reader.line_num + 1


def outcome(rows):
    try:
        return list(rows)
    except (csv.Error, ValueError):
        return "refused"


@settings(max_examples=300)
@given(
    blocks=st.lists(st.lists(st.sampled_from(4 * PARTS + RARE_PARTS), max_size=8), max_size=3),
    last_line=st.sampled_from(["", "a,b", '"a"']),
    has_quotes=st.booleans(),
)
def test_rows_and_lines_are_those_of_the_csv_module(blocks, last_line, has_quotes):
    blocks = [*("".join(parts) + "\n" for parts in blocks), last_line]
    found = row_blocks("a.csv", iter(blocks), 1, Dialect(",", has_quotes))
    ours = outcome(pair for rows in found for pair in rows.numbered())
    assert ours == outcome(by_the_csv_module("".join(blocks), has_quotes))
