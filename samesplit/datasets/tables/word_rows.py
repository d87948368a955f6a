"""Tables with one word a row, whose sentences are marked by an id or by blank rows."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from samesplit.datasets.examples import Examples
from samesplit.datasets.options import Request
from samesplit.datasets.tables import cells, columns, names
from samesplit.datasets.tables.table import Table

_CHUNK_TAG = re.compile(r"O|[BIESLU]-\S+")


def look_like_chunk_tags(tags: Iterable[Any]) -> bool:
    found = [str(tag).strip() for tag in tags]
    matching = [tag for tag in found if _CHUNK_TAG.fullmatch(tag)]
    return len(matching) > 0.9 * len(found) and set(matching) != {"O"}


def sentence_column(table: Table, taken: Collection[int] = ()) -> int | None:
    """The column of sentence ids. One called just "sentence" may hold the sentences themselves."""
    position = columns.by_name(table, names.SENTENCE_ID, "sentence", taken)
    if position is not None and names.plain_name(table.names[position]) == "sentence":
        ids = (str(cell).strip() for cell in table.sample(position) if not cells.is_blank(cell))
        return position if all(cell[-1].isdecimal() for cell in ids) else None
    return position


def _has_blank_rows(table: Table) -> bool:
    return bool((np.diff(table.sources.numbers) > 1).any())


def holds_word_rows(
    table: Table, taken: list[int], X: list[Any], gold: list[Any], request: Request
) -> bool:
    """`taken` is the column of X, then that of `gold`, which is empty if there is none to go by."""
    if request.task not in (None, "tagging") or not isinstance(X[0], str):
        return False
    if any(isinstance(tags, list) for tags in gold[:1]):
        return False
    sample = X[:200]
    if sum(" " in word.strip() for word in sample) > len(sample) / 20:
        return False
    is_named_word = taken[0] in table.positions(names.WORD[0])
    if request.task == "tagging" and (gold or is_named_word):
        return True
    if request.task == "tagging":
        has_ends = sentence_column(table, taken) is not None or _has_blank_rows(table)
        return has_ends and len(table.names) > 1
    if is_named_word and sentence_column(table, taken) is not None:
        return True
    if look_like_chunk_tags(gold[:1000]):
        return True
    if not (is_named_word and _has_blank_rows(table)):
        return False
    if taken[-1] in table.positions(names.TAG_NAMES - names.LABEL[0]):
        return True
    raise ValueError(
        f"{table.place}: the table has a word a row, and blank rows. Pass task='tagging' if those "
        "end sentences, or task='classification' if each word stands alone."
    )


def sentence_numbers(tables: Iterable[tuple[Table, list[int]]]) -> Iterator[tuple[int, Table, int]]:
    """Each row as (sentence, table, row), from the pieces of a table and their taken columns."""
    sentence, last_id, last_number = 0, None, None
    for table, taken in tables:
        position = sentence_column(table, taken)
        ids = [] if position is None else table.column(position)
        for row, number in enumerate(map(int, table.sources.numbers)):
            if position is None:
                sentence += number - 1 != last_number
            # Often only a sentence's first row carries its id.
            elif not cells.is_blank(ids[row]):
                sentence_id = str(ids[row]).strip()
                sentence += sentence_id != last_id
                last_id = sentence_id
            last_number = number
            yield sentence, table, row


def read_word_rows(
    table: Table, taken: list[int], words: list[str], tags: list[Any], groups: list[Any] | None
) -> Examples:
    examples, first_rows = Examples("tagging"), []
    for _, sentence in groupby(sentence_numbers([(table, taken)]), key=lambda item: item[0]):
        rows = [row for _, _, row in sentence]
        examples.add([words[i] for i in rows], [tags[i] for i in rows], table.sources[rows[0]])
        first_rows.append(rows[0])
    if len(first_rows) == 1 and len(words) > 200:
        raise ValueError(
            f"{table.name} has a word a row, but nothing shows where sentences end. Add a column "
            "called sentence_id, or a blank row after each sentence."
        )
    examples.groups = None if groups is None else [groups[i] for i in first_rows]
    return examples
