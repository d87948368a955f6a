"""Which format a file has: by the user's option, else by its suffix, else by its first lines."""

import re
from itertools import groupby

from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats import FORMATS, conll, delimited, fasttext
from samesplit.datasets.options import Request
from samesplit.datasets.tables import names
from samesplit.datasets.tables.word_rows import look_like_chunk_tags
from samesplit.extras import unknown_name

SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".conll", ".conllu", ".conllx", ".iob", ".iob2", ".bio"], "conll"),
}
TABLE_OPTIONS = ("sep", "header", "text", "label", "question", "context")
_CONLL_OPTIONS = ("word_column", "tag_column")
# CoNLL has no column of texts, and none that says where sentences end.
_TABLE_NAMES = frozenset().union(*names.TEXT, *names.SENTENCE_ID)
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
_WORD_AND_TAG = re.compile(r".+/[^/]{1,20}")
_SAMPLE_LINES, _SAMPLE_FILLED_LINES = 500, 100


def _is_conll(lines: list[str]) -> bool:
    if any(line.startswith(conll.DOCSTART) for line in lines[:50]):
        return True
    if len({len(line.split()) for line in lines[:50] if not line.startswith("#")}) > 6:
        return False  # running text, which is not worth a closer look
    rows, _ = conll.sure_rows(lines)
    if not rows or names.name_both_roles(rows[0], _TABLE_NAMES):
        return False
    layout = conll.layout_of(lines)
    regular = [row for row in rows if len(row) == layout.width]
    if layout.width < 2 or len(regular) < 0.75 * len(rows):
        return False
    if layout.is_conllu:
        return True
    word, tag = layout.usual_word_column, layout.usual_tag_column
    if max(word, tag) >= layout.width:
        return False
    words, tags = [row[word] for row in regular], [row[tag] for row in regular]
    n_spaced = sum(" " in cell for row in regular for cell in row)
    if n_spaced > len(regular) / 10 or sum(map(len, words)) > 15 * len(words):
        return False
    if look_like_chunk_tags(tags[1:] or tags):
        return True
    n_sentences = sum(is_filled for is_filled, _ in groupby(lines, lambda line: bool(line.strip())))
    tags_repeat = len(set(tags)) < 0.7 * len(tags)
    return 3 <= n_sentences <= len(rows) / 2 and tags_repeat and len(regular) > 0.95 * len(rows)


def _is_word_tag(lines: list[str]) -> bool:
    tokens = [token for line in lines[:20] for token in line.split()]
    n_tagged = sum(bool(_WORD_AND_TAG.fullmatch(token)) for token in tokens)
    return len(tokens) > len(lines[:20]) and n_tagged > 0.8 * len(tokens)


def _is_table(lines: list[str], request: Request) -> bool:
    """Plain text has commas too, so it takes a header, or the same tabs in every line."""
    for sep in delimited.SEPARATORS:
        n_known, share = delimited.separator_fit(lines[:20], sep, request)
        if n_known > 1 or (n_known and share == 1 and len(lines) > 2):
            return True
    n_tabs = {line.strip().count("\t") for line in lines}
    return len(lines) > 2 and len(n_tabs) == 1 and n_tabs != {0}


def _is_bars(lines: list[str], request: Request) -> bool:
    counts = [line.count("|") for line in lines]
    are_columns = len(lines) > 2 and len(set(counts)) == 1 and not lines[0].rstrip().endswith("|")
    if are_columns and request.task is None:
        return False
    n_bars = sum(counts)
    is_dense = n_bars > max(len(lines), sum(map(len, lines)) / 20)
    return is_dense and sum(map(bool, counts)) > 0.6 * len(lines)


def sniff(file: DataFile, request: Request) -> str | None:
    """The format that the content plainly shows, among those that can hold the task."""
    lines = file.first_lines[:_SAMPLE_LINES]
    filled = list(filter(str.strip, lines))[:_SAMPLE_FILLED_LINES]
    tests = {
        "json": lambda: _JSON_START.match("\n".join(filled[:3])),
        "fasttext": lambda: sum(fasttext.PREFIX in line for line in filled) > len(filled) / 2,
        "conll": lambda: _is_conll(lines),
        "word/tag": lambda: _is_word_tag(filled),
        "csv": lambda: _is_table(filled, request),
        "bars": lambda: _is_bars(filled, request),
    }
    possible = (name for name in tests if request.task in (None, *FORMATS[name].tasks))
    return next((name for name in possible if tests[name]()), None)


def stated_format(file: DataFile, request: Request) -> str | None:
    """The format that the option or the suffix gives."""
    name = request.option("format")
    if name is not None and name not in FORMATS:
        raise ValueError(unknown_name("format", name, FORMATS))
    if name is None and file.suffix in _ARCHIVES:
        raise ValueError(f"{file.name} is an archive. Unpack it, and load the folder.")
    if name is None and file.suffix == ".tsv" and request.task in (None, "tagging"):
        is_conll = request.has_any(_CONLL_OPTIONS) or _is_conll(file.first_lines)
        name = "conll" if is_conll and not request.has_any(("text", "label", "header")) else None
    name = name or SUFFIXES.get(file.suffix)
    if name and request.task not in (None, *FORMATS[name].tasks):
        raise ValueError(
            f"{file.name} is in the format {name}, which holds data for "
            f"{' or '.join(FORMATS[name].tasks)}, not for {request.task}."
        )
    return name


def _format_by_task(file: DataFile, request: Request) -> str:
    """Where the content is not plain, the task or an option leaves one likely format."""
    if request.task == "segmentation":
        lines = list(filter(str.strip, file.first_lines))
        has_bars = sum("|" in line for line in lines) > len(lines) / 4
        return "bars" if has_bars or request.peek("sep") else "spaces"
    if request.task == "tagging" or (not request.task and request.has_any(_CONLL_OPTIONS)):
        return "word/tag" if request.peek("sep") else "conll"
    if request.task or request.has_any(TABLE_OPTIONS):
        return "csv"
    raise ValueError(
        f"{file.name}: neither the name nor the first lines show a format with labels. Pass "
        "sep= for a table, task='segmentation' for words between spaces, or format=, one of: "
        f"{', '.join(FORMATS)}."
    )


def read_file(file: DataFile, request: Request) -> Examples:
    """A file's examples. Their task becomes the request's, so that later files are read alike."""
    name = stated_format(file, request)
    examples, n_notes = Examples("classification"), len(request.notes)
    if name or any(map(str.strip, file.first_lines)):
        name = name or sniff(file, request) or _format_by_task(file, request)
        examples = FORMATS[name].read(file, request)
    if not examples.X:
        raise ValueError(" ".join([f"{file.name} holds no examples.", *request.notes[n_notes:]]))
    return settle_task(examples, file.name, request)


def settle_task(examples: Examples, name: str, request: Request) -> Examples:
    if request.task not in (None, examples.task):
        raise ValueError(f"{name} holds data for {examples.task}, not for {request.task}.")
    request.task = examples.task
    return examples
