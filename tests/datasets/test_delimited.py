import bz2
import csv
import gzip
import io
import lzma

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from samesplit.datasets import load, read_inputs

TEXTS = ["Good, really", 'A "fine" café', "two\nlines", "not for me", "worth it"]
LABELS = ["pos", "pos", "neg", "neg", "pos"]
ROWS = [["text", "label"], *map(list, zip(TEXTS, LABELS, strict=True))]


def table(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


CLEAN = table()
SAME = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("pos\n", "pos\n\n  \n") + "\n\n",
    "separator rows": CLEAN + ",\n,,,\n",
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "separator line": "sep=;\n" + table(delimiter=";"),
    "quoted separator line": '"sep=;"\n' + table(delimiter=";"),
    "trailing separator": table([[*row, ""] for row in ROWS]),
    "some trailing separators": CLEAN.replace("neg\n", "neg,\n"),
    "spaces round labels": CLEAN.replace("pos", " pos  ", 1).replace("neg", "neg\xa0", 1),
    "space after separators": table([r[::-1] for r in ROWS])
    .replace("l,", "l, ")
    .replace("s,", "s, ")
    .replace("g,", "g, "),
    "header case": CLEAN.replace("text,label", "TEXT , Label "),
    "other order": table([row[::-1] for row in ROWS]),
    "extra columns": table(
        [[i or "id", *r, f"seen by {i}" if i else "comment"] for i, r in enumerate(ROWS)]
    ),
    "index column": table([[i or "", *row] for i, row in enumerate(ROWS)]),
    "other known names": CLEAN.replace("text,label", "Review,Sentiment"),
    "unknown names": CLEAN.replace("text,label", "Bewertung,Stimmung"),
    "numbered header": CLEAN.replace("text,label", "0,1"),
    "no header": table(ROWS[1:]),
    "no header, label first": table([row[::-1] for row in ROWS[1:]], delimiter="\t"),
    "header twice": CLEAN.replace("not for", "text,label\nnot for"),
    "two files joined": CLEAN.replace("not for", '\ufeff"Text","Label"\nnot for'),
}


@pytest.mark.parametrize("name", ["data.csv", "DATA.TSV"])
@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms_give_the_same_examples(read, form, name):
    corpus = read(name, SAME[form])
    assert (corpus.task, corpus.train.X, corpus.train.y) == ("classification", TEXTS, LABELS)
    assert corpus.label_names == ["neg", "pos"]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compressed(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert read(f"data.csv.{suffix}", packed).train.X == TEXTS
    with pytest.raises(ValueError, match="damaged"):
        read(f"data.csv.{suffix}", packed[:-12])


def test_sources_are_the_first_line_of_each_row(read):
    assert read("a.csv", CLEAN).train.sources == [f"a.csv:{n}" for n in (2, 3, 4, 6, 7)]


def test_values_are_kept_as_typed(read):
    corpus = read("a.csv", "text,label\nNA,None\nnull,007\n nan ,1.50\n")
    assert corpus.train.X == ["NA", "null", " nan "]
    assert corpus.train.y == ["None", "007", "1.50"]


def test_labels_that_differ_in_case_are_reported(read):
    corpus = read("a.csv", "text,label\na,pos\nb,Pos\nc,pos \nd,neg\n")
    assert corpus.train.y == ["pos", "Pos", "pos", "neg"]
    assert "'pos' (2) and 'Pos' (1)" in corpus.notes[0] and "a.csv:3" in corpus.notes[0]


def test_an_invisible_character_in_a_label_is_reported(read):
    assert "a.csv:3" in read("a.csv", "text,label\na,pos\nb,pos\u200b\n").notes[0]


def test_a_label_in_two_unicode_forms_is_one(read):
    assert read("a.csv", "text,label\na,café\nb,cafe\u0301\n").label_names == ["café"]
    assert read("a.csv", "text,label\na,cafe\u0301\n").label_names == ["cafe\u0301"]


def test_a_row_of_totals_is_pointed_out(read):
    content = "text,label\n" + "".join(f"text {i},{i % 2}\n" for i in range(20)) + "Total,10\n"
    assert read("a.csv", content).notes == ["Labels that occur only once: '10' (a.csv:22)."]


def test_texts_that_repeat_are_still_texts(read):
    assert read("a.csv", "pos,good film\nneg,bad film\n" * 5).train.y[:2] == ["pos", "neg"]


def test_unquoted_tsv_keeps_every_row(read):
    texts = ['"Open and never closed', "plain words", 'closed here"', '"Whole"', '"Half" of it']
    corpus = read("messages", "".join(f"{y}\t{x}\n" for x, y in zip(texts, LABELS, strict=True)))
    assert (corpus.train.X, corpus.train.y) == (texts, LABELS)


@pytest.mark.parametrize(
    "lines",
    [
        ['"open here,pos', 'closed there",neg', "more text,pos"],
        ['"open here,pos', "a b,pos", "c d,pos", 'closed there",neg'],
    ],
)
def test_quotes_that_may_join_rows_need_a_choice(read, lines):
    content = "\n".join(["text,label", *lines])
    with pytest.raises(ValueError, match=r"a\.csv:2: .*quotes=False.*quotes=True"):
        read("a.csv", content)
    assert len(read("a.csv", content, quotes=False).train) == len(lines)
    assert read("a.csv", content, quotes=True).train.y[0] == "neg"


def test_lines_with_a_comma_each_may_still_be_one_text(read):
    corpus = read("a.csv", 'text,label\n"Hi,Ann\nThanks",pos\nBye,neg\n')
    assert (corpus.train.X, corpus.notes) == (["Hi,Ann\nThanks", "Bye"], [])


@pytest.mark.parametrize(
    ("header", "row", "spilled"),
    [
        ("text,label,", "{},{},", "bad, very,neg"),
        ("text,label,", "{},{},", "costs 1,000,neg"),
        ("text,label,note", "{},{},", "bad, very,neg,"),
        ("text,label,note", "{},{},seen", "costs 1,000,neg,"),
        ("text,label,note", "{},{},", "bad, very,new"),
        ("text,label,,,", "{},{},,,", "bad, very, very,neg,"),
        ("text,date,label,note", "{},May,{},", "costs 1,000,June,neg"),
        ("text;label;note", "{};{};", "bad; very;neg"),
        ("label,text,", "{1},{0},", "neg,costs 1,000"),
        ("label,text,note", "{1},{0},", "neg,bad, very"),
        ("label,text,note", "{1},{0},", "neg,costs 1,000,"),
        ("label,text,who,note", "{1},{0},Ann,", "neg,bad, very,Bo"),
        ("", "{},{},", "bad, very,neg"),
    ],
)
def test_a_text_that_spills_into_an_empty_column(read, write, header, row, spilled):
    rows = [row.format(f"some text {i}", LABELS[i % 5]) for i in range(20)]
    content, message = (
        "\n".join([header, *rows[:10], spilled, *rows[10:]]),
        r"a\.csv:12: .*quotes=True",
    )
    with pytest.raises(ValueError, match=message):
        read("a.csv", content)
    with pytest.raises(ValueError, match=message):
        list(read_inputs(write("a.csv", content), "classification"))
    assert len(read("a.csv", content, quotes=True).train) == 21


def test_most_texts_may_have_spilled(read):
    with pytest.raises(ValueError, match=r"a\.csv:2: ' really' could be the rest of .*'Good'"):
        read("a.csv", "label,text,note\npos,Good, really\nneg,No, thanks\npos,Fine,\n")


def test_an_answer_may_have_spilled(read):
    content = "question,context,answer,\nWho?,Ida bakes,Ida,\nWhere?,In Oslo,Oslo, Norway\n"
    with pytest.raises(ValueError, match=r"a\.csv:3: ' Norway'"):
        read("a.csv", content)


@pytest.mark.parametrize(
    "content",
    [
        "text,label,\na b,x,\nc d,rare,see above\ne f,y,\n",
        "text,label,note\na b,x,\nc d, x , seen\ne f,y,\n",
        "text,label,second\na b,x,\nc d,rare,x\ne f,y,x\ng,x,\nh,y,\n",
        "label,text,note\nx,a b,\ny,c d,seen\ny,e f,\n",
        'label,text,\nx,"a, b",\ny,c d,seen\ny,e f,\n',
        "label,text,who\nx,a b,Ann\ny,c d, Bo\ny,e f,\nx,g,Cy\n",
        "text,labels\na b,\nc d, x | y\ne f,\ng, x\nh,\ni, y\nj,\n",
    ],
)
def test_a_sparse_column_is_no_spill(read, content):
    assert read("a.csv", content).train.X[1:3] == ["c d", "e f"]


AMBIGUOUS = [
    ("My survey\n\n" + CLEAN, r"a\.csv:3: .*skip_rows=2", {"skip_rows": 2}),
    ("Exported,today\n" + CLEAN, r"a\.csv:2: .*skip_rows=1", {"skip_rows": 1}),
    ("Umfrage,\n" + SAME["unknown names"], r"a\.csv:1: .*skip_rows=1", {"skip_rows": 1}),
    (
        CLEAN.replace("text,label", "What did you think of it?,How do you feel?"),
        r"a\.csv:1: .*header=True",
        {"header": True},
    ),
    (CLEAN.encode("cp1252"), r"a\.csv:3: .*encoding=", {"encoding": "cp1252"}),
    (CLEAN.encode("utf-16"), r"a\.csv:1: .*encoding=", {"encoding": "utf-16"}),
    (
        table([["review", "message", "label"], *([x, "a b", y] for x, y in ROWS[1:])]),
        "'review', 'message'.*text=",
        {"text": "Review"},
    ),
    (
        table([["text", "topic", "sentiment"], *([x, "t", y] for x, y in ROWS[1:])]),
        "'topic', 'sentiment'.*label=",
        {"label": "-1"},
    ),
]


@pytest.mark.parametrize(("content", "message", "options"), AMBIGUOUS)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read("a.csv", content)
    corpus = read("a.csv", content, **options)
    assert (corpus.train.X, corpus.train.y) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no examples"),
        ("text,label\n", "holds no examples"),
        ("text,label\ngood,pos\nbad, very,neg\n", r"a\.csv:3: the row has 3 fields"),
        ("text,label,\ngood,pos,\nbad, very,neg,\n", r"a\.csv:3: the row has 3 fields"),
        ("text,label\ngood,pos\nbad\n", r"a\.csv:3: the row has 1 field,"),
        ("text,label\ngood,pos\nbad, \n", r"a\.csv:3: the label is empty"),
        ('text,label\ngood,pos\n"bad,neg\nfine,pos\n', r"a\.csv:3: .*quotes=False"),
        ("text,label\n,pos\n,neg\n", "every text is empty"),
        ("id,text\n1,good film\n2,bad film\n", "looks like the label"),
        ("good,pos\nbad,neg\n", "header=True or header=False"),
        ("one, two;pos\nthree, four;neg\n", "Choose with sep="),
        ("text,label\ngood,pos\nlabel,text\nneg,bad\n", r"a\.csv:3: .*another order"),
        ('label,text\npos,"a\nneg,b, c\npos,d"\n', r"a\.csv:2: quote marks join 3 lines"),
        ('"text,label"\n"good film,pos"\n', "a single column"),
        ("text,text,label\na,b,c\n", "Choose with text="),
        ("text,label\na,pos\n".encode("utf-16-le"), "encoding="),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read("a.csv", content)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sheet": "x"}, ValueError, "sheet= does not apply"),
        ({"tag_column": 1}, ValueError, "tag_column= does not apply"),
        ({"protocol": "reference"}, ValueError, "protocol= does not apply"),
        ({"lable": "x"}, TypeError, "Did you mean 'label'"),
        ({"header": 0}, TypeError, "header= takes bool"),
        ({"text": "txet"}, ValueError, "Did you mean 'text'"),
        ({"text": 2}, ValueError, "numbered from 0"),
        ({"text": 1, "label": 1}, ValueError, "both column"),
        ({"encoding": "klingon"}, ValueError, "unknown"),
        ({"sep": "::"}, ValueError, "single character"),
        ({"skip_rows": -1}, ValueError, "number of lines"),
        ({"format": "cvs"}, ValueError, "Did you mean 'csv'"),
        ({"root": "."}, ValueError, "root= is for a named corpus"),
    ],
)
def test_bad_options(read, options, error, message):
    with pytest.raises(error, match=message):
        read("a.csv", CLEAN, **options)


def test_joined_columns_and_groups(read):
    content = "title,body,who,label\nA b,C d,ann,x\n,E f,bo,y\n"
    corpus = read("a.csv", content, text=["title", "body"], group="who")
    assert (corpus.train.X, corpus.train.groups) == (["A b C d", "E f"], ["ann", "bo"])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(
        st.tuples(st.text(' ab,;|\t"\n\x85\u2028é', min_size=1), st.sampled_from(["x", "007"])),
        min_size=1,
        max_size=6,
    ),
    sep=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_the_csv_module_writes_is_read_back(write, rows, sep, line_end):
    content = table([("text", "label"), *rows], delimiter=sep).replace("\n", line_end)
    train = load(write("a.csv", content), test_fraction=0).train
    assert list(zip(train.X, train.y, strict=True)) == rows
