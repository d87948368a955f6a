"""The readers' options, and the state that one call shares between its files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from samesplit.extras import unknown_name

_COLUMN = (str, int)
_COLUMNS = (str, int, list, tuple)

# Each option's types and meaning. A column is a name, or a number that counts from 0.
OPTIONS: dict[str, tuple[tuple[type, ...], str]] = {
    "format": ((str,), "The file format, where the name and the content do not show it."),
    "encoding": ((str,), "The encoding of text files; UTF-8 by default."),
    "sep": ((str,), "The separator of columns, of segmented words, or of a word and its tag."),
    "header": ((bool,), "Whether a table's first row names the columns."),
    "skip_rows": ((int,), "How many lines stand above the table."),
    "quotes": ((bool,), "Whether quote marks enclose fields, or are plain text."),
    "sheet": (_COLUMN, "The sheet of a workbook."),
    "text": (_COLUMNS, "The column of texts or words. Several columns are joined."),
    "label": (_COLUMNS, "The column of labels, tags or answers, or several columns of 0 and 1."),
    "group": (_COLUMN, "The column that names each example's document or author."),
    "question": (_COLUMN, "The column of questions."),
    "context": (_COLUMN, "The column of contexts."),
    "label_sep": ((str,), "The separator of several labels in one cell."),
    "label_names": ((list, tuple), "The names of numbered labels, or the order of the labels."),
    "word_column": (_COLUMN, "The column of words in a CoNLL file."),
    "tag_column": (_COLUMN, "The column of tags in a CoNLL file: a number, upos or xpos."),
    "protocol": ((str,), "For the corpus best: reference or extended."),
}


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not None, once their names and types are known to be right."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in options.items():
        if name not in OPTIONS:
            raise TypeError(unknown_name("option", name, OPTIONS))
        types, meaning = OPTIONS[name]
        if name in given and not isinstance(value, types):
            expected = " or ".join(kind.__name__ for kind in types)
            raise TypeError(f"{name}= takes {expected}, not {value!r:.60}. {meaning}")
        if name in given and isinstance(value, str | list | tuple) and not value:
            raise ValueError(f"{name}= is empty. {meaning}")
    if given.get("skip_rows", 0) < 0:
        raise ValueError(f"skip_rows= is a number of lines, not {given['skip_rows']}.")
    return given


@dataclass
class Request:
    """What the user asked for, and what reading has found so far.

    Attributes
    ----------
    task : str or None
        The user's choice, or else the task of the first file.
    options : dict
    defaults : dict
        The options that a named corpus comes with.
    settled : dict
        What was inferred from the first file, so that the later ones are read alike.
    notes : list of str
    """

    task: str | None
    options: dict[str, Any]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    settled: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def option(self, name: str, default: Any = None) -> Any:
        """An option's value. Asking for it counts as using it."""
        self.used.add(name)
        return self.peek(name, default)

    def peek(self, name: str, default: Any = None) -> Any:
        return self.options.get(name, self.defaults.get(name, default))

    def has_any(self, names: Iterable[str]) -> bool:
        return any(self.peek(name) is not None for name in names)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def check_all_used(self, source_name: str) -> None:
        for name in sorted(self.options.keys() - self.used):
            raise ValueError(
                f"{name}= does not apply to {source_name}, so leave it out. ({OPTIONS[name][1]})"
            )
