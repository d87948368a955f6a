import io
import json
import tracemalloc

import pandas as pd
import pytest

from samesplit.datasets import files, load, read_inputs
from samesplit.datasets.named.cache import SAMPLES

pytestmark = pytest.mark.filterwarnings("ignore:.* is read as")


def inputs(source, task, **options):
    return [x for batch in read_inputs(source, task, **options) for x in batch]


@pytest.mark.parametrize("task", ["classification", "tagging", "segmentation"])
def test_plain_lines_are_all_kept_as_typed(write, task):
    lines = ["Ida bakes", "", "Tom runs", "  ", ' "open, a\tb ', "x\u2028y", "text"]
    assert inputs(write("a.txt", "\ufeff" + "\r\n".join(lines) + "\r\n"), task) == lines


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_lines_and_characters_may_straddle_chunks(write, monkeypatch, size):
    monkeypatch.setattr(files, "CHUNK_BYTES", size)
    path = write("a.txt", "แมว\r\n\r\nb\r\rc\né")
    assert inputs(path, "classification") == ["แมว", "", "b", "", "c", "é"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("é\nb\nc".encode()), "ascii"))
    assert list(read_inputs("-", "classification", batch_size=2)) == [["é", "b"], ["c"]]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("classification.csv", "classification"),
        ("multilabel.csv", "multilabel"),
        ("tagging.conll", "tagging"),
        ("segmentation.txt", "segmentation"),
        ("qa.json", "qa"),
    ],
)
def test_a_labelled_file_gives_the_inputs_that_load_gives(name, task):
    expected = load(SAMPLES / name, test_fraction=0).train.X
    assert inputs(SAMPLES / name, task, batch_size=7) == expected
    assert inputs(io.BytesIO((SAMPLES / name).read_bytes()), task) == expected


@pytest.mark.parametrize(
    ("name", "content", "task", "expected"),
    [
        ("a.csv", 'Text\n"a, b"\nc\n', "classification", ["a, b", "c"]),
        (
            "a.csv",
            "id,story\n1,a b\n2,\n3,c d\n4,e f\n",
            "classification",
            ["a b", "", "c d", "e f"],
        ),
        ("a.csv", 'text\na\n""\n\nb\n', "classification", ["a", "", "b"]),
        ("a.txt", "\na\n\nb\n\n \n", "classification", ["", "a", "", "b"]),
        ("a.csv", "text,label\na,N\nb,V\n\nc,N\n", "tagging", [["a", "b"], ["c"]]),
        ("a.jsonl", '{"text": "a"}', "classification", ["a"]),
        ("a.json", '["a", "b"]', "classification", ["a", "b"]),
        ("a.txt", "a|b|c\nd|e|f\ng|h|i\n|\n", "segmentation", ["abc", "def", "ghi"]),
        ("a.jsonl", '{"tokens": ["a", "b"]}', "tagging", [["a", "b"]]),
        ("a.csv", "text\nIda bakes\n", "tagging", ["Ida bakes"]),
        ("a.csv", "sentence_id,word\n1,a\n1,b\n2,c\n", "tagging", [["a", "b"], ["c"]]),
        ("a.conll", "a\nb\n\nc\n", "tagging", [["a", "b"], ["c"]]),
        ("a.txt", "__label__x a b\n", "classification", ["a b"]),
        ("a.csv", "context,question\n c ,q\n", "qa", [("q", " c ")]),
        (
            "a.json",
            '[{"question": "q", "context": [["t", ["c"]]], "answer": "no"}]',
            "qa",
            [("q", "t\nc")],
        ),
        ("a.csv", "", "classification", []),
        ("a.txt", "", "classification", []),
    ],
)
def test_files_without_gold(write, name, content, task, expected):
    options = {"text": "story"} if "story" in content else {}
    assert inputs(write(name, content), task, **options) == expected


def test_parquet_comes_in_pieces(tmp_path):
    texts = [f"text {i}" for i in range(4500)]
    pd.DataFrame({"text": texts}).to_parquet(tmp_path / "a.parquet")
    assert inputs(tmp_path / "a.parquet", "classification") == texts


def test_a_guessed_format_is_announced_and_can_be_overruled(write):
    path = write("a.txt", '{"text": "a"}\n')
    with pytest.warns(UserWarning, match="format='lines'"):
        assert inputs(path, "classification") == ["a"]
    assert inputs(path, "classification", format="lines") == ['{"text": "a"}']
    with pytest.raises(ValueError, match="sheet= does not apply"):
        inputs(path, "classification", sheet=0)


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.txt", "a few words"), ("a.csv", "a few words,1"), ("a.jsonl", json.dumps({"text": "a"}))],
)
def test_memory_does_not_grow_with_the_file(write, monkeypatch, name, line):
    monkeypatch.setattr(files, "CHUNK_BYTES", 4096)

    def peak(n_lines):
        path = write(name, f"{line}\n" * n_lines)
        tracemalloc.start()
        assert sum(map(len, read_inputs(path, "classification"))) == n_lines
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    # The lesser of two, since the interpreter now and then enlarges a table of its own.
    assert min(peak(24_000), peak(24_000)) < 1.2 * peak(12_000)
