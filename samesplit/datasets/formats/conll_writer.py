"""Writing words and tags as a CoNLL file."""

import os
import re
from collections.abc import Iterator
from typing import IO, Any

from samesplit.files import write_text
from samesplit.tasks.inputs import as_rows, check_same_length

_BREAKS_A_COLUMN = re.compile(r"^$|[\t\r\n]")


def _lines(columns: list[list[Any]]) -> Iterator[str]:
    for index, sentence in enumerate(zip(*columns, strict=True)):
        for tags in sentence:
            if isinstance(tags, str):
                raise ValueError(
                    f"Sentence {index} has a string, {tags!r:.40}, in place of a list."
                )
            check_same_length(sentence[0], tags, f"The words and tags of sentence {index}")
        for row in zip(*sentence, strict=True):
            cells = list(map(str, row))
            for cell in filter(_BREAKS_A_COLUMN.search, cells):
                raise ValueError(f"Sentence {index} holds {cell!r:.40}, which cannot be a column.")
            yield "\t".join(cells) + "\n"
        yield "\n"


def write_conll(file: str | os.PathLike[str] | IO[str], sentences: Any, *tag_columns: Any) -> None:
    """Write a word a line, with its tags after tabs, and a blank line after each sentence.

    Parameters
    ----------
    file : path or text stream
    sentences : list of list of str
    *tag_columns : list of list of str
        Gold and then predicted tags make the input of ``conlleval``.

    Examples
    --------
    >>> import io
    >>> stream = io.StringIO()
    >>> write_conll(stream, [["Ida", "bakes"]], [["B-PER", "O"]], [["O", "O"]])
    >>> stream.getvalue()
    'Ida\\tB-PER\\tO\\nbakes\\tO\\tO\\n\\n'
    """
    columns = [as_rows(column, "A column", None) for column in (sentences, *tag_columns)]
    for column in columns[1:]:
        check_same_length(columns[0], column, "The sentences and their tags")
    text = "".join(_lines(columns))  # whole, so that a bad sentence leaves an old file untouched
    if isinstance(file, str | os.PathLike):
        write_text(file, text)
    else:
        file.write(text)
