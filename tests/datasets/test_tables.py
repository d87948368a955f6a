"""Tables of every origin and for every task."""

import json

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from samesplit.datasets import load

COLUMNS = {"text": ["good film", "bad film", "fine film"], "label": [1, 0, 1]}
RECORDS = pd.DataFrame(COLUMNS).to_dict("records")
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
TAGGED = {"tokens": [["Ida", "'s", "cat"], ["Oslo"]], "ner_tags": [["B-PER", "O", "O"], ["B-LOC"]]}


def examples(corpus):
    return corpus.train.X, corpus.train.y


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", "\r"),
        LINES.replace("1}", "1.0}", 1),
        LINES.removesuffix("1}\n") + "1.0}",
        json.dumps(RECORDS),
        json.dumps({"version": 2, "examples": RECORDS}, indent=2),
        json.dumps(COLUMNS),
        *(pd.DataFrame(COLUMNS).to_json(orient=o) for o in ("columns", "index", "split", "table")),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.JSONL"])
def test_json_forms_keep_the_labels_type(read, name, content):
    corpus = read(name, content)
    assert examples(corpus) == (COLUMNS["text"], COLUMNS["label"])
    assert {type(label) for label in corpus.train.y} == {int}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a", "label": 1,}', "not valid JSON"),
        ('{"text": null, "label": 1}', "the text is missing"),
        ('{"text": "a"}', "missing label"),
        ('{"text": "a", "label": "row 99"}', "mixes strings and numbers"),
        ("17", "a record is an object"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_bad_json_line_is_named(read, line, message):
    with pytest.raises(ValueError, match=rf"a\.jsonl:4: .*{message}"):
        read("a.jsonl", LINES + line)


def test_json_strings_keep_their_line_breaks(read):
    assert read("a.jsonl", 2 * '{"text": "a\\r\\nb", "label": 1}\n').train.X == 2 * ["a\r\nb"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([["text", "label"], ["a b", "x"]], "is a header"),
        ({"data": RECORDS, "test": RECORDS}, "several lists of records"),
        ({"columns": ["text", "label"], "data": [["a", "x"], ["b"]]}, "list of 2 values"),
        ([{"data": {"text": "a b"}, "annotations": []}], "JSON-MIN"),
        ({"columns": ["text", "label", "label"], "data": [["a", "x", "y"]]}, "Choose with label="),
    ],
)
def test_json_that_would_lose_or_gain_a_row(read, document, message):
    with pytest.raises(ValueError, match=message):
        read("a.json", json.dumps(document))


def test_missing_labels_are_noted(read):
    corpus = read("a.jsonl", '{"text": "a", "labels": ["x", "y"]}\n{"text": "b"}')
    assert corpus.train.y.tolist() == [[1, 1], [0, 0]] and "a.jsonl:2" in corpus.notes[0]


def test_a_lone_record_may_have_a_list_called_data(read):
    assert examples(read("a.jsonl", '{"text": "a", "label": 1, "data": ["b"]}')) == (["a"], [1])


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict, dict]
)
def test_frames(make):
    assert examples(load(make(COLUMNS), test_fraction=0)) == tuple(COLUMNS.values())
    corpus = load(make(TAGGED), test_fraction=0)
    assert (corpus.task, *examples(corpus)) == ("tagging", *TAGGED.values())


def test_a_missing_text_in_a_frame_names_its_row():
    with pytest.raises(ValueError, match=r"data\[1\]: the text is missing"):
        load(pd.DataFrame({"text": ["red fox", None, np.nan], "label": [0, 1, 0]}))


def test_class_labels_name_the_integers(tmp_path, read):
    data = datasets.Dataset.from_dict(COLUMNS)
    data = data.cast_column("label", datasets.ClassLabel(names=["no", "yes"]))
    data.to_parquet(tmp_path / "a.parquet")
    for source in (data, tmp_path / "a.parquet"):
        corpus = load(source, test_fraction=0)
        assert (corpus.train.y, corpus.label_names) == ([1, 0, 1], ["no", "yes"])
    assert load(data.select([2, 1]), test_fraction=0).train.X == ["fine film", "bad film"]
    with pytest.raises(ValueError, match="cannot be read as Parquet"):
        read("b.parquet", (tmp_path / "a.parquet").read_bytes()[:-20])

    secret = datasets.Dataset.from_dict({"text": ["a b"], "label": [-1]}, features=data.features)
    corpus = load(datasets.DatasetDict(train=data, validation=data.select([0]), test=secret))
    assert (len(corpus.train), corpus.val, corpus.test.X) == (3, None, ["good film"])
    assert "no gold labels" in corpus.notes[0]


def test_hugging_face_tag_columns():
    tags = datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER"]))
    columns = {"text": ["Ida runs"], "tokens": [["Ida", "runs"]], "pos_tags": [[7, 8]]}
    data = datasets.Dataset.from_dict({**columns, "ner_tags": [[1, 0]]})
    corpus = load(data.cast_column("ner_tags", tags), test_fraction=0)
    assert (*examples(corpus), corpus.label_names) == ([["Ida", "runs"]], [[1, 0]], ["O", "B-PER"])
    assert load(data, label="pos_tags", test_fraction=0).train.y == [[7, 8]]


@pytest.mark.parametrize(
    "content",
    [
        pd.DataFrame(TAGGED).to_csv(),
        pd.DataFrame(TAGGED).map(np.array).to_csv(index=False),
        "sentence,tags\nIda 's cat,B-PER O O\nOslo,B-LOC\n",
        "Sentence #,Word,POS,Tag\nS: 1,Ida,N,B-PER\n,'s,P,O\n,cat,N,O\nS: 2,Oslo,N,B-LOC",
        "word,tag\nIda,B-PER\n's,O\ncat,O\n,\nOslo,B-LOC\n",
    ],
)
def test_tagged_sentences_in_csv(read, content):
    assert examples(read("a.csv", content)) == tuple(TAGGED.values())


def test_blank_rows_between_words_with_any_tags(read):
    content = "word,{}\nIda,N\nruns,V\n\nGo,V\n"
    assert read("a.csv", content.format("POS")).train.y == [["N", "V"], ["V"]]
    with pytest.raises(ValueError, match=r"a\.csv:1: .*task='tagging'"):
        read("a.csv", content.format("label"))
    assert read("a.csv", content.format("label"), task="classification").train.y == list("NVV")


def test_single_words_under_a_header_of_texts_are_not_sentences(read):
    content = "text\tlabel\n" + "great\tpos\nawful\tneg\n\n" * 4
    assert read("a.tsv", content).train.X == ["great", "awful"] * 4


def test_a_list_that_was_cut_short_is_not_a_label(read):
    with pytest.raises(ValueError, match=r"a\.csv:3: .*not a whole list"):
        read("a.csv", "text,labels\nt 1,['a' 'b']\nt 2,['a' ... 'z']\n")


def test_one_list_among_plain_labels_is_not_a_label(read):
    with pytest.raises(ValueError, match=r"a\.csv:2: 'a' is not a whole list"):
        read("a.csv", "text,label\n" + "t,a\nu,b\n" * 20 + "v,['a' 'b']\n")


@pytest.mark.parametrize("labels", [["[0, 5)", "[5, 9)"], ["(1)", "(2)"], ["A#B", "A#C", "D#B"]])
def test_labels_that_only_look_like_several(read, labels):
    content = pd.DataFrame({"text": "a b", "label": labels}).to_csv(index=False)
    assert read("a.csv", content).train.y == labels


@pytest.mark.parametrize(
    "cell", [{"choices": ["a", "b"]}, [{"start": 0, "end": 1, "labels": ["a"]}], [[0, 1, "a"]]]
)
def test_an_annotation_tools_records_are_not_labels(read, cell):
    frame = pd.DataFrame({"text": ["a b", "c d"], "label": ["a", cell]})
    with pytest.raises(ValueError, match=r"a\.csv:3: .*is a record or a list of spans"):
        read("a.csv", frame.to_csv())
    with pytest.raises(ValueError, match=r"a\.json\[1\]: .*is a record or a list of spans"):
        read("a.json", frame.to_json(orient="records"))


def test_answers_that_were_saved_as_text(read):
    frame = pd.DataFrame({"question": ["Who?"], "context": "Ida", "answers": [{"text": ["Ida"]}]})
    with pytest.raises(ValueError, match=r"a\.csv:2: .*saved as text"):
        read("a.csv", frame.to_csv())


def test_lists_of_one_label_are_classes(read):
    content = '{"text": "a b", "label": ["x"]}\n{"text": "c d", "label": ["y"]}'
    for task in (None, "classification"):
        assert read("a.jsonl", content, task=task).train.y == ["x", "y"]
    assert read("a.jsonl", content, task="multilabel").train.y.tolist() == [[1, 0], [0, 1]]


def test_columns_of_labels_that_share_a_name_are_not_merged(read):
    with pytest.raises(ValueError, match=r"a\.csv:1: .*repeat a name"):
        read("a.csv", "text,a,a\nt 1,1,0\nt 2,0,1\n", label=[1, 2])


def test_a_word_beside_its_sentence_is_classification(read):
    corpus = read("a.csv", "word,sentence,label\nbank,By the bank,river\nbank,Rob a bank,money\n")
    assert (corpus.task, corpus.train.X) == ("classification", ["By the bank", "Rob a bank"])


def test_tags_must_line_up_with_their_words(read):
    with pytest.raises(ValueError, match=r"a\.jsonl:2: "):
        read("a.jsonl", '{"tokens": ["a"], "tags": ["X"]}\n{"tokens": ["a", "b"], "tags": ["X"]}')


def test_pieces_that_join_are_segmentation(read):
    corpus = read("a.jsonl", json.dumps({"text": " แมวดำ", "words": [" ", "แมว", "ดำ"]}))
    assert (corpus.task, corpus.train.X) == ("segmentation", [" แมวดำ"])
    for sep in "| ":
        assert read("a.csv", f"text,words\nแมวดำ,แมว{sep}ดำ\n").train.y == [["แมว", "ดำ"]]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "text,labels\nt 1,a | b\nt 2,b\nt 3,\nt 4,a\n", {}),
        ("a.csv", 'text,topic\nt 1,"a,b"\nt 2,b\nt 3,\nt 4,a\n', {"task": "multilabel"}),
        ("a.csv", "text,topic\nt 1,a+b\nt 2,b\nt 3,\nt 4,a\n", {"label_sep": "+"}),
        (
            "a.csv",
            "text,y\nt 1,0+1\nt 2,1\nt 3,\nt 4,0",
            {"label_sep": "+", "label_names": ["a", "b"]},
        ),
        ("a.csv", "text,tags\nt 1,\"['a', 'b']\"\nt 2,['b']\nt 3,[]\nt 4,['a']\n", {}),
        ("a.csv", "text,tags\nt 1,\"{'a', 'b'}\"\nt 2,\"('b',)\"\nt 3,\nt 4,['a']\n", {}),
        (
            "a.csv",
            "text,y\nw,[1. 1.]\nx,[0. 1.]\ny,[0. 0.]\nz,[1. 0.]",
            {"label_names": ["a", "b"]},
        ),
        ("a.csv", "text,labels\nt 1,a#b\nt 2,b\nt 3,\nt 4,a\n", {}),
        ("a.csv", "text;y\nw;[np.str_('a'), np.str_('b')]\nx;['b']\ny;[]\nz;['a']", {}),
        ("a.csv", "text;y\nw;(0, 1)\nx;(1,)\ny;()\nz;{np.int64(0)}", {"label_names": ["a", "b"]}),
        (
            "a.csv",
            "text;y\nw;[True, True]\nx;[false, true]\ny;[False False]\nz;[np.True_, np.False_]",
            {"label_names": ["a", "b"]},
        ),
        ("a.csv", "text,a,b\nt 1,1,1\nt 2,0,1\nt 3,0,0\nt 4,1,0\n", {"task": "multilabel"}),
        ("a.csv", "text,a,b\nt 1,1,TRUE\nt 2,,1\nt 3,0,0\nt 4,1,0\n", {"label": ["a", "b"]}),
        (
            "a.json",
            json.dumps({"text": list("wxyz"), "labels": [["a", "b"], ["b"], [], ["a"]]}),
            {},
        ),
        (
            "a.json",
            json.dumps({"text": list("wxyz"), "labels": [[1, 1], [0, 1], [0, 0], [1, 0]]}),
            {"label_names": ["a", "b"]},
        ),
        ("a.txt", "__label__a __label__b t\nt __label__b\nt\n__label__a t\n", {}),
    ],
)
def test_multilabel_forms(read, name, content, options):
    corpus = read(name, content, **options)
    assert (corpus.task, corpus.label_names) == ("multilabel", ["a", "b"])
    assert corpus.train.y.tolist() == [[1, 1], [0, 1], [0, 0], [1, 0]]


def test_one_label_or_two_is_not_guessed(read):
    content = "text,label\nt 1,1;5\nt 2,1\nt 3,5\n"
    with pytest.raises(ValueError, match=r"a\.csv:2: .*'classification'.*'multilabel'"):
        read("a.csv", content)
    assert read("a.csv", content, task="classification").train.y == ["1;5", "1", "5"]
    nested = "text,label\nt 1,sport|golf\nt 2,sport|judo\nt 3,news|home\n"
    assert read("a.csv", nested).task == "classification"


def test_label_names_from_training_order_the_columns_of_another_file(read):
    def content(*labels):
        return json.dumps({"text": ["t"] * len(labels), "labels": labels})

    names = read("a.json", content([2, 1], [7])).label_names
    corpus = read("b.json", content([2]), task="multilabel", label_names=names)
    assert (names, corpus.train.y.tolist()) == (["1", "2", "7"], [[0, 1, 0]])
    with pytest.raises(ValueError, match=r"b\.json\[1\]: the label 9"):
        read("b.json", content([2], [9]), label_names=names)


def test_fasttext(read):
    corpus = read("a.train", "__label__x good, really\n\n__label__y a__label__b\n")
    assert examples(corpus) == (["good, really", "a__label__b"], ["x", "y"])
    with pytest.raises(ValueError, match=r"a\.train:3: the line has 0"):
        read("a.train", "__label__x a\n__label__y b\nc\n")


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "rows",
    [
        '"7": {"text": "a", "label": "x"}, "7": {"text": "b", "label": "y"}',
        '"text": {"7": "a", "7": "b"}, "label": {"7": "x", "7": "y"}',
    ],
)
def test_json_rows_that_share_a_key_are_refused(read, gap, rows):
    with pytest.raises(ValueError, match="'7' is repeated"):
        read("rows.json", "{" + gap + rows + "}")


@pytest.mark.parametrize(
    ("content", "line", "key"),
    [
        (LINES + '\n{"text": "}\\"}", "label": 1, "label": 0}\n' + LINES, 5, "label"),
        ('[{"text": "a", "label": 1},\n{"text": "b", "t\\u0065xt": "c", "label": 0}]', 2, "text"),
        ('{"text": ["a"], "text": ["b"], "label": [1]}', 1, "text"),
        ('{"data": [{"text": "a", "label": 1}],\n"data": [{"text": "b", "label": 0}]}', 2, "data"),
        ('{"question": "?", "context": "a b", "answer": {"text": "a", "text": "b"}}', 1, "text"),
        ('{"data": [{"paragraphs": [\n{"context": "a", "qas": [], "qas": []}\n]}]}', 2, "qas"),
    ],
    ids=range(6),
)
def test_a_repeated_key_is_named_if_it_is_read(read, content, line, key):
    with pytest.raises(ValueError, match=rf"a\.json:{line}: .* the key '{key}' is repeated"):
        read("a.json", content)


def test_a_repeated_key_that_is_not_read_is_harmless(read):
    content = LINES.replace("{", '{"user": 1, "user": 2, "meta": {"text": 1, "text": 2}, ')
    assert examples(read("a.jsonl", content)) == tuple(COLUMNS.values())
