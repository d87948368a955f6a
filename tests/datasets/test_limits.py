import gzip
import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from samesplit.datasets import files, limits, load, read_inputs
from samesplit.tasks import get_task

CAPPED_LOADS = """
import pathlib, resource, sys
from samesplit.datasets import load

def refusal(work, *args, **options):
    try:
        work(*args, **options)
    except ValueError as error:
        return error

resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))  # kernels may have to be compiled
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    print(path.name, refusal(load, path))

from samesplit.baselines import HMMTagger, LogisticClassifier

words = [[f"w{i}x{j}" for j in range(15)] for i in range(20_000)]
texts = [" ".join(sentence[:3]) for sentence in words]
print("ids", refusal(LogisticClassifier().fit, texts, range(20_000)))
print("classes", refusal(LogisticClassifier().fit, texts, [i // 2 for i in range(20_000)]))
tags = [[f"t{i % 2000}"] * 15 for i in range(20_000)]
print("weights", refusal(HMMTagger().fit, words, tags))
"""


def make_endless(path):
    """Zero bytes, which take no room on the disk, make the file 4 GB long."""
    with path.open("r+b") as stream:
        stream.truncate(2**32)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce RLIMIT_DATA")
def test_each_limit_is_a_refusal_under_a_cap_on_memory_and_time(write, tmp_path):
    make_endless(write("line.csv", "text,label\n" + "word " * 1000))
    make_endless(write("classes-by-folder/b/1.txt", "word " * 1000))
    write("classes-by-folder/a/1.txt", "word")
    write("text.jsonl", json.dumps({"text": "a" * (limits.MAX_TEXT + 1), "label": "x"}))
    write("quote.csv.gz", gzip.compress(b'text,label\n"' + (b"word " * 200 + b"\n") * 11_000, 1))
    write("nested.json", "[" * 1_000_000)
    write("endless.csv.gz", gzip.compress(b"a b,c\n" * 1_000_000, 9) * 200)
    write("ids.csv", "text,label\n" + "".join(f"some text,{i}\n" for i in range(100_000)))
    write("tags.conll", "".join(f"word tag{i}\n\n" for i in range(2001)))
    repeated = pa.DictionaryArray.from_arrays([0] * 100_000, ["word " * 10_000])
    pq.write_table(pa.table({"text": repeated}), tmp_path / "same.parquet", store_schema=False)
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["ZZ200000"] = "text"
    workbook.save(tmp_path / "far.xlsx")
    workbook = openpyxl.Workbook()
    for sheet in (workbook.active, *map(workbook.create_sheet, "abc")):
        sheet["A1"] = sheet.cell(limits.MAX_CELLS // 1000, 1000).value = "x"
    workbook.save(tmp_path / "within.xlsx")

    output = subprocess.check_output([sys.executable, "-c", CAPPED_LOADS, tmp_path], text=True)
    messages = dict(line.split(" ", 1) for line in output.splitlines())
    expected = {
        "line.csv": "line.csv:2: the line is longer than the limit",
        "classes-by-folder": "b/1.txt:1: the line is longer than the limit",
        "text.jsonl": "text.jsonl:1: the text has 10,000,001 characters",
        "quote.csv.gz": "quote.csv.gz:2: a field that opens with a quote mark",
        "nested.json": "nested too deeply",
        "endless.csv.gz": "expands to over",
        "same.parquet": "expands to over",
        "far.xlsx": "down to row 200,000 and across to column 702",
        "within.xlsx": "Choose one with sheet=",
        "ids.csv": "choose another column with label=",
        "tags.conll": "over the limit of 2,000",
        "ids": "20,000 different labels",
        "classes": "10,000 classes times",
        "weights": "500,000,000",
    }
    for name, message in expected.items():
        assert message in messages[name]


def test_a_few_hundred_ids_are_refused_too(read):
    content = "id,text,label\n" + "".join(f"{i},text {i},{i % 2}\n" for i in range(300))
    with pytest.raises(ValueError, match=r"300 different labels.*ids.*label="):
        read("a.csv", content, label="id")


def test_too_large_an_indicator_matrix(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INDICATORS", 5)
    with pytest.raises(ValueError, match="over the limit"):
        read("a.csv", "text,labels\na,x|y\nb,z\n", label_sep="|")


@pytest.mark.parametrize("n_chunks", [0.5, 3])
def test_long_texts_are_read_whole(read, write, tmp_path, n_chunks):
    text = "wörd\n" * int(n_chunks * files.CHUNK_BYTES / 6)
    assert [text, "b"] == read("a.csv", f'text,label\n"{text}",x\nb,y\n').train.X
    for name in ("folder/x/1", "folder/y/1"):
        write(name, text)
    assert [text, text] == load(tmp_path / "folder", test_fraction=0).train.X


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
