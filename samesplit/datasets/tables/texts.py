"""The input side of a table: its texts, or its sentences of words."""

from collections.abc import Collection
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.examples import counted
from samesplit.datasets.files import plain_newlines
from samesplit.datasets.options import Request
from samesplit.datasets.tables import cells, columns, names, spills, word_rows
from samesplit.datasets.tables.table import Table


def _wants_words(table: Table, request: Request) -> bool:
    """A table with both a text and its words is about the words if it also has their tags."""
    if request.task is not None:
        return request.task == "tagging"
    if table.positions(names.WORD[0]):
        return word_rows.sentence_column(table) is not None
    if not table.positions(names.WORDS[0]):
        return False
    tag_columns = table.positions(names.TAG_NAMES)
    return any(isinstance(cells.parse_lists(table.sample(i)[:1])[0], list) for i in tag_columns)


def text_columns(table: Table, request: Request, taken: Collection[int] = ()) -> list[int]:
    words = names.WORDS + names.WORD
    tiers = words + names.TEXT if _wants_words(table, request) else names.TEXT + words
    return columns.choose(table, request, "text", tiers, taken)


def checked_column(table: Table, position: int, role: str = "text") -> list[str]:
    texts = table.column(position)
    for row, text in enumerate(() if table.types(position) == {str} else texts):
        if not isinstance(text, str):
            fault = "is missing" if cells.is_blank(text) else f"is not a string: {text!r:.40}"
            raise ValueError(
                f"{table.sources[row]}: the {role} {fault}. Correct it, or choose the column with "
                f"{role}=."
            )
    limits.check_text_lengths(texts, table.sources)
    spills.check_not_spilled(table, position)
    return texts


def report_empty(texts: list[Any], table: Table, request: Request, role: str = "text") -> None:
    n_empty = 0 if all(texts) else texts.count("")
    if n_empty == len(texts):
        raise ValueError(f"{table.name}: every {role} is empty. Choose the column with {role}=.")
    if n_empty:
        first = table.sources[texts.index("")]
        request.note(f"The {role} is empty in {counted(n_empty, 'row')}, first {first}.")


def read_texts(table: Table, positions: list[int], request: Request) -> list[Any]:
    """One column's texts or lists of words, or the texts of several columns joined."""
    if len(positions) > 1:
        for position in positions:
            spills.check_not_spilled(table, position)
        rows = zip(*map(table.column, positions), strict=True)
        texts = [" ".join(str(cell) for cell in row if not cells.is_blank(cell)) for row in rows]
        limits.check_text_lengths(texts, table.sources)
    elif isinstance(table.column(positions[0])[0], list) and request.task in (None, "tagging"):
        return table.column(positions[0])
    else:
        texts = checked_column(table, positions[0])
    # A line break inside quotes changes along with the file's line ends.
    keeps_returns = not table.has_returns or request.task == "segmentation"
    return texts if keeps_returns else list(map(plain_newlines, texts))
