"""Every format, in every form that people save it in, loads and streams as its clean form does."""

import csv
import gzip
import io
import json

import openpyxl
import pytest

from samesplit.datasets import files, load, read_inputs
from samesplit.tasks import Answer

pytestmark = pytest.mark.filterwarnings("ignore:.* is read as")

TEXTS = ["Good, really", 'A "fine" café', "NA", " two  spaces ", "แมว; กิน|ปลา", "007"]
LABELS = ["pos", "pos", "None", "None", "007", "007"]
ROWS = [["text", "label"], *map(list, zip(TEXTS, LABELS, strict=True))]
WORDS, TAGS = [["Ida", '"', ","], ["#", "Oslo"]], [["B-PER", "O", "O"], ["O", "B-LOC"]]
PIECES = [[" ", "แมว", "กิน", "e\u0301"], ["มา", "  ", "แล้ว", " "]]
CONTEXT = "  Ida bakes\r\ncafe\u0301 "


def delimited(rows, sep=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=sep, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def json_lines(rows):
    return "".join(
        json.dumps(dict(zip(rows[0], row, strict=True)), ensure_ascii=False) * any(row) + "\n"
        for row in rows[1:]
    )


def workbook(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def tagged(line):
    sentences = (enumerate(zip(*pair, strict=True), 1) for pair in zip(WORDS, TAGS, strict=True))
    return "".join("".join(line.format(i, *pair) for i, pair in s) + "\n" for s in sentences)


QAS = [{"question": "Who?", "answers": [{"text": "Ida", "answer_start": 2}]}]
SQUAD = {"data": [{"paragraphs": [{"context": CONTEXT, "qas": QAS}]}]}
CLASSIFIED, TAGGED = ("classification", TEXTS, LABELS), ("tagging", WORDS, TAGS)
ANSWERED = ("qa", [("Who?", CONTEXT)], [[Answer("Ida", 2)]])
CLEAN_FILES = {
    "a.csv": (delimited(ROWS), CLASSIFIED),
    "a.tsv": (delimited(ROWS, "\t"), CLASSIFIED),
    "a.jsonl": (json_lines(ROWS), CLASSIFIED),
    "fasttext.txt": (
        "__label__x a b\n__label__y c\n",
        ("classification", ["a b", "c"], ["x", "y"]),
    ),
    "a.conll": (tagged("{1} {2}\n"), TAGGED),
    "a.conllu": (tagged("{0}\t{1}\t_\t{2}" + "\t_" * 6 + "\n"), TAGGED),
    "words.csv": ("word,tag\n" + tagged('"{1}",{2}\n').replace('"""', '""""'), TAGGED),
    "bars.txt": (
        "".join("|".join(pieces) + "\n" for pieces in PIECES),
        ("segmentation", list(map("".join, PIECES)), PIECES),
    ),
    "squad.json": (json.dumps(SQUAD) + "\n", ANSWERED),
    "indented.json": (json.dumps(SQUAD, indent=1) + "\n", ANSWERED),
}
FILE_FORMS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1),
    "no last line end": lambda text: text.rstrip("\n"),
    "blank lines first": lambda text: "\n\n" + text,
    "blank lines last": lambda text: text + "\n \n\t\n\n",
}
TABLE_FORMS = {
    "blank rows": [ROWS[0], ["", ""], *ROWS[1:3], ["", ""], ["", ""], *ROWS[3:], ["", ""]],
    "trailing separator": [[*row, ""] for row in ROWS],
    "spaces round labels": [ROWS[0], *([x, f" {y}\xa0"] for x, y in ROWS[1:])],
    "header case": [["TEXT", " Label "], *ROWS[1:]],
    "other order": [row[::-1] for row in ROWS],
    "extra columns": [["id", *ROWS[0], "data"], *([i, *r, "x"] for i, r in enumerate(ROWS[1:]))],
}
TABLE_WRITERS = {
    "commas.csv": delimited,
    "semicolons.csv": lambda rows: delimited(rows, ";"),
    "bars.csv": lambda rows: delimited(rows, "|"),
    "tabs.tsv": lambda rows: delimited(rows, "\t"),
    "commas.tsv": delimited,
    "a.jsonl": json_lines,
    "a.XLSX": workbook,
}


def check(path, expected, **options):
    corpus = load(path, test_fraction=0, **options)
    assert (corpus.task, corpus.train.X, corpus.train.y) == expected
    assert [x for batch in read_inputs(path, corpus.task, **options) for x in batch] == expected[1]


@pytest.mark.parametrize("form", FILE_FORMS)
@pytest.mark.parametrize("name", CLEAN_FILES)
def test_any_file(write, name, form):
    content, expected = CLEAN_FILES[name]
    check(write(name.upper(), FILE_FORMS[form](content)), expected)


@pytest.mark.parametrize("name", CLEAN_FILES)
def test_compressed_and_in_another_encoding(write, name):
    content, expected = CLEAN_FILES[name]
    path = write(f"{name}.GZ", gzip.compress(content.encode("utf-16")))
    with pytest.raises(ValueError, match=rf"{name}\.GZ:1: .*encoding="):
        load(path)
    check(path, expected, encoding="utf-16")


@pytest.mark.parametrize("form", TABLE_FORMS)
@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_any_table(write, name, form):
    check(write(name, TABLE_WRITERS[name](TABLE_FORMS[form])), CLASSIFIED)


@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_two_likely_text_columns(write, name):
    rows = [["review", "message", "label"], *([x, "a b", y] for x, y in ROWS[1:])]
    path = write(name, TABLE_WRITERS[name](rows))
    for read in (load, lambda path: list(read_inputs(path, "classification"))):
        with pytest.raises(ValueError, match=rf"{name}:1: .*'review', 'message'.*text="):
            read(path)
    check(path, CLASSIFIED, text="review")


@pytest.mark.parametrize("title", [[["Survey"]], [["Survey", ""], [], ["Made", "in May"]]])
@pytest.mark.parametrize("name", [name for name in TABLE_WRITERS if name != "a.jsonl"])
def test_a_title_above_the_header(write, name, title):
    path, n = write(name, TABLE_WRITERS[name](title + ROWS)), len(title)
    for read in (load, lambda path: list(read_inputs(path, "classification"))):
        with pytest.raises(ValueError, match=rf"{name}:{n + 1}: .*skip_rows={n}"):
            read(path)
    check(path, CLASSIFIED, skip_rows=n)


@pytest.mark.parametrize("name", ["a.conll", "a.conllu"])
def test_conll_with_other_spacing(write, name):
    content = CLEAN_FILES[name][0].translate({ord(" "): "\t", ord("\t"): " "})
    check(write(name, content.replace("\n\n", "\n\n \n\n")), TAGGED)


@pytest.mark.parametrize(
    "content",
    [
        'sentence_id\tword\ttag\n1\tIda\tB-PER\n1\t"\tO\n1\t,\tO\n2\t#\tO\n2\tOslo\tB-LOC\n',
        "Tag\tWord\n" + tagged("{2}\t{1}\n"),
        "word\ttag\tchecked\n" + tagged("{1}\t{2}\tyes\n"),
        "id\ttoken\tner\n" + tagged("{0}\t{1}\t{2}\n"),
    ],
)
@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
def test_the_header_of_a_word_a_line_is_followed(write, name, content):
    check(write(name, content), TAGGED)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_rows_keep_their_lines_from_block_to_block(write, monkeypatch, name, end):
    monkeypatch.setattr(files, "CHUNK_BYTES", 61)
    rows = [[f"text\n{'é' * (i % 7)}", "ab"[i % 2]] for i in range(40)]
    content = (delimited if name == "a.csv" else json_lines)([ROWS[0], *rows])
    path = write(name, content.replace("\n", end))
    check(path, ("classification", *map(list, zip(*rows, strict=True))))
    lines = range(2, 82, 2) if name == "a.csv" else range(1, 41)
    assert load(path, test_fraction=0).train.sources == [f"{name}:{line}" for line in lines]
