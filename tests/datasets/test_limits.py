import gzip
import json

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from samesplit.datasets import files, limits, load, read_inputs
from samesplit.tasks import get_task


def test_an_id_column_as_the_label(read):
    content = "id,text,label\n" + "".join(f"{i},text {i},{i % 2}\n" for i in range(300))
    with pytest.raises(ValueError, match=r"300 different labels.*ids.*label="):
        read("a.csv", content, label="id")


def test_too_many_tags(read):
    with pytest.raises(ValueError, match=r"over the limit of 2,000.*tag_column="):
        read("a.conll", "".join(f"word tag{i}\n" for i in range(2001)))


def test_too_large_an_indicator_matrix(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INDICATORS", 5)
    with pytest.raises(ValueError, match="over the limit"):
        read("a.csv", "text,labels\na,x|y\nb,z\n", label_sep="|")


def test_long_texts_are_read_up_to_the_limit(read):
    text = "word " * 100_000
    assert [text] == read("a.csv", f"text,label\n{text},x\n").train.X
    text = "a" * (limits.MAX_TEXT + files.CHUNK_BYTES)
    with pytest.raises(ValueError, match=r"a\.csv:2: the line is longer"):
        read("a.csv", f"text,label\n{text},x\n")
    with pytest.raises(ValueError, match=r"a\.jsonl:1: the text has"):
        read("a.jsonl", json.dumps({"text": text, "label": "x"}))


def test_a_file_that_expands_without_end(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 10_000)
    with pytest.raises(ValueError, match="expands to over"):
        read("a.csv.gz", gzip.compress(b"a b,c\n" * 200_000))


def test_a_stray_cell_far_from_the_table(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["ZZ200000"] = "text"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="reaches to ZZ200000"):
        load(tmp_path / "a.xlsx")


FRAGMENTS = ["text", "label", "a", "B-X", "O", "1", "1-2", "#", "__label__", "/", "|", ",", "\t"]
FRAGMENTS += [" ", "\n", "\n", "\r", '"', "[", "]", "{", "}", ":", "\0", "-DOCSTART-", "\ufeff"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    content=st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join),
    name=st.sampled_from(["a.csv", "a.tsv", "a.conll", "a.jsonl", "a.txt"]),
    task=st.sampled_from(["classification", "multilabel", "tagging", "segmentation", "qa"]),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_file_gives_valid_examples_or_a_one_line_message(write, content, name, task):
    path = write(name, content)
    try:
        corpus = load(path, task=task, test_fraction=0)
        list(read_inputs(path, task))
    except ValueError as error:
        assert type(error) is ValueError and "\n" not in str(error)
    else:
        get_task(task).check(corpus.train.X, corpus.train.y)
