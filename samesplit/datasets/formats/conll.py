"""CoNLL column files and CoNLL-U: a word a line, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from samesplit.datasets.examples import Examples, counted
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request
from samesplit.datasets.tables import names
from samesplit.datasets.tables.header import most_common
from samesplit.datasets.tables.rows import Row
from samesplit.datasets.tables.word_rows import look_like_chunk_tags
from samesplit.extras import unknown_name

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
DOCSTART = "-DOCSTART-"
# A word's number, a multiword token's range, or an empty node's decimal.
_ID = re.compile(r"\d{1,9}(?:[-.]\d{1,9})?")
# "#" and "#tea" are words too, so only these count as comments where words have no numbers.
_COMMENT = re.compile(r"#\s*[\w.:-]+(?: \w+)? =(?: |$)|# (?:\w+=|id \S{3}|newpar)")
_SAMPLE_WORDS = 200
_LONGEST_SENTENCE = 1000  # beyond it, a file without blank lines has probably lost them


class Layout(NamedTuple):
    has_tabs: bool
    width: int
    is_numbered: bool
    header: Row | None

    @property
    def is_conllu(self) -> bool:
        return self.is_numbered and self.width == len(CONLLU_COLUMNS)

    def _named(self, tiers: names.Tiers) -> int | None:
        header = list(map(names.plain_name, self.header or []))
        return next((i for tier in tiers for i, name in enumerate(header) if name in tier), None)

    @property
    def usual_word_column(self) -> int:
        named = self._named(names.WORD + names.WORDS)
        return int(self.is_numbered) if named is None else named

    @property
    def usual_tag_column(self) -> int:
        named = self._named(names.TAGS + names.LABEL)
        return (3 if self.is_conllu else -1) if named is None else named


class Sentence(NamedTuple):
    line: int
    document: int
    rows: list[Row]


def _split(line: str, has_tabs: bool) -> Row:
    """Only spaces and tabs separate: a no-break space is part of its word."""
    if has_tabs and "\t" in line:
        return [cell.strip(" ") or cell for cell in line.rstrip(" \t").split("\t")]
    return list(filter(None, line.replace("\t", " ").split(" ")))


def sure_rows(lines: list[str]) -> tuple[list[Row], bool]:
    """The cells of the lines that are surely words, and whether tabs separate them."""
    lines = [line for line in lines if line.strip() and not line.startswith(("#", DOCSTART))]
    has_tabs = sum("\t" in line.strip() for line in lines) > len(lines) / 2
    return [list(filter(None, _split(line, has_tabs))) for line in lines], has_tabs


def layout_of(lines: list[str]) -> Layout:
    """From the first words, and the comments among them."""
    word_lines = (i for i, line in enumerate(lines) if line.strip() and line[0] != "#")
    lines = lines[: next(islice(word_lines, _SAMPLE_WORDS, None), None)]
    rows, has_tabs = sure_rows(lines)
    if not rows:
        hashed = [line for line in lines if line.startswith("#") and not _COMMENT.match(line)]
        rows = [_split(line, has_tabs) for line in hashed] or [[""]]
    width = most_common(map(len, rows))
    header = rows[0] if names.name_both_roles(rows[0], names.WORD[0] | names.WORDS[0]) else None
    rows = rows[1:] if header else rows
    n_ids = sum(bool(_ID.fullmatch(row[0])) for row in rows)
    return Layout(has_tabs, width, width > 2 and n_ids > 0.8 * len(rows), header)


def _irregular_row(line: str, layout: Layout, starts_sentence: bool, place: str) -> Row:
    """The cells of a line that a plain split does not fit, or none for a comment."""
    may_be_comment = starts_sentence and line.startswith("# ")
    if line[0] == "#" and (layout.is_numbered or (starts_sentence and _COMMENT.match(line))):
        return []
    if may_be_comment and layout.has_tabs and "\t" not in line:
        return []
    cells = _split(line, layout.has_tabs)
    if len(cells) != layout.width:
        cells = list(filter(str.strip, cells))  # columns lined up with several tabs
    if len(cells) == layout.width:
        return cells
    if may_be_comment and cells[-1] != "O":
        return []
    raise ValueError(
        f"{place}: {line!r:.60} has {counted(len(cells), 'column')}, but the other lines have "
        f"{layout.width}. Add what is missing, or use tabs between columns if a word has a space."
    )


def sentences(file: DataFile, layout: Layout) -> Iterator[Sentence]:
    sep, width = "\t" if layout.has_tabs else " ", layout.width
    other_sep = " " if layout.has_tabs else "\t"
    rows: list[Row] = []
    first_line = document = 0
    for number, line in enumerate(chain(file.lines(), [""]), 1):
        cells = line.split(sep)
        if len(cells) != width or "" in cells or other_sep in line or line[0] in "#-":
            starts_document = line.startswith((DOCSTART, "# newdoc"))
            if starts_document or not line.strip():
                if rows:
                    yield Sentence(first_line, document, rows)
                    rows = []
                document += starts_document
                continue
            cells = _irregular_row(line, layout, not rows, f"{file.name}:{number}")
            if not cells:
                continue
        if not rows:
            first_line = number
        rows.append(cells)


def _column(file: DataFile, request: Request, option: str, layout: Layout, default: int) -> int:
    column = request.option(option, default)
    if not str(column).removeprefix("-").isdecimal():
        if layout.width != len(CONLLU_COLUMNS):
            raise ValueError(
                f"{file.name} has {layout.width} columns, not the ten of CoNLL-U, so give "
                f"{option}= as a number from 0, not {column!r}."
            )
        if column.lower() not in CONLLU_COLUMNS:
            raise ValueError(unknown_name(f"{option}=", column, CONLLU_COLUMNS))
        return CONLLU_COLUMNS.index(column.lower())
    if not -layout.width <= int(column) < layout.width:
        raise ValueError(
            f"{file.name} has {counted(layout.width, 'column')}, numbered from 0, so "
            f"{option}={column} is not one of them."
        )
    return int(column) % layout.width


def _words_only(sentence: Sentence, layout: Layout, name: str) -> list[Row]:
    """Without multiword tokens and empty nodes, which have no tag of their own."""
    rows = [row for row in sentence.rows if row[0].isdecimal()]
    if len(rows) < len(sentence.rows):
        for row in sentence.rows:
            if not _ID.fullmatch(row[0]):
                raise ValueError(
                    f"{name}:{sentence.line}: a line of this sentence starts with {row[0]!r:.40}, "
                    "where the others have a word's number."
                )
    # The numbers count the words, or else they are the sentence's own and all the same.
    is_counted = not rows or rows[-1][0] == str(len(rows))
    if not is_counted and (layout.is_conllu or len({row[0] for row in rows}) > 1):
        for before, row in pairwise(rows):
            if (len(row[0]), row[0]) <= (len(before[0]), before[0]):
                raise ValueError(
                    f"{name}:{sentence.line}: in this sentence, the number {row[0]:.20} follows "
                    f"{before[0]:.20}. Put a blank line after each sentence."
                )
    return rows


def _surface_pieces(sentence: Sentence, layout: Layout, word: int) -> list[str]:
    """The tokens as the text spells them. CoNLL-U also says where the spaces are."""
    if not layout.is_numbered:
        return [row[word] for row in sentence.rows if row[word]]
    pieces, covered = [], -1
    for row in sentence.rows:
        if "." in row[0] or (row[0].isdecimal() and int(row[0]) <= covered):
            continue
        if "-" in row[0]:
            covered = int(row[0].partition("-")[2])
        has_space = layout.is_conllu and "SpaceAfter=No" not in row[-1]
        pieces += [row[word], " " if has_space else ""]
    return list(filter(None, pieces[:-1]))


def _worded(file: DataFile, request: Request, layout: Layout) -> Iterator[tuple[Sentence, Row]]:
    """Each sentence with its words, or with its pieces for the segmentation task."""
    word = _column(file, request, "word_column", layout, layout.usual_word_column)
    for index, sentence in enumerate(sentences(file, layout)):
        if index == 0 and sentence.rows[0] == layout.header:
            request.note(f"{file.name}:{sentence.line} is read as a header, not as a word.")
            sentence = Sentence(sentence.line + 1, sentence.document, sentence.rows[1:])
        rows = _words_only(sentence, layout, file.name) if layout.is_numbered else sentence.rows
        if not rows:
            continue
        if request.task == "segmentation":
            yield sentence, _surface_pieces(sentence, layout, word)
        else:
            yield Sentence(sentence.line, sentence.document, rows), [row[word] for row in rows]


def _tag_column(file: DataFile, request: Request, layout: Layout) -> int:
    tag = _column(file, request, "tag_column", layout, layout.usual_tag_column)
    is_same = tag == _column(file, request, "word_column", layout, layout.usual_word_column)
    if is_same and any(map(str.strip, file.first_lines)):
        raise ValueError(
            f"{file.name}: column {tag} would be both the words and the tags. Each line needs a "
            "word and a tag with a space or tab between; tag_column= chooses the tag."
        )
    is_guessed = not (layout.is_conllu or layout.header or request.has_any(["tag_column"]))
    if is_guessed and layout.is_numbered and layout.width > 3:
        request.note(f"The tags are read from the last column, {tag}; tag_column= changes that.")
    return tag


def _check_not_swapped(examples: Examples, name: str) -> None:
    words, tags = (list(chain.from_iterable(part[:20])) for part in (examples.X, examples.y))
    if look_like_chunk_tags(words) and not look_like_chunk_tags(tags):
        raise ValueError(
            f"{name}: the words ({' '.join(words):.30}) look like tags. If the tag comes first, "
            "pass tag_column=0 and word_column=1."
        )


def read(file: DataFile, request: Request) -> Examples:
    layout = layout_of(file.first_lines)
    examples, documents = Examples(request.task or "tagging"), []
    tag = _tag_column(file, request, layout) if examples.task == "tagging" else None
    for sentence, words in _worded(file, request, layout):
        source = f"{file.name}:{sentence.line}"
        if tag is None:
            examples.add("".join(words), words, source)
        else:
            examples.add(words, [row[tag] for row in sentence.rows], source)
        documents.append(sentence.document)
    if examples.y and all(set(tags) == {"_"} for tags in examples.y):
        raise ValueError(
            f"{file.name}: column {tag} holds only '_'. Choose another with tag_column=."
        )
    if tag is not None and not request.has_any(["word_column"]):
        _check_not_swapped(examples, file.name)
    if len(examples.y) == 1 and len(examples.y[0]) > _LONGEST_SENTENCE:
        request.note(f"{file.name} has no blank lines, so it is read as a single sentence.")
    if len(set(documents)) > 1:
        examples.groups = [f"{file.name}#{document}" for document in documents]
    return examples


def inputs(file: DataFile, request: Request) -> Iterator[Any]:
    found = (words for _, words in _worded(file, request, layout_of(file.first_lines)))
    return map("".join, found) if request.task == "segmentation" else found
