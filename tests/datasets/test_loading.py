"""Folders, further sources, arrays and the split that `load` makes."""

import gc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from samesplit.datasets import from_arrays, load


def table(prefix, n=10, header="text,label"):
    return header + "\n" + "".join(f"{prefix} text {i},{'ab'[i % 2]}\n" for i in range(n))


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "dev.csv", "test.csv"),
        ("x-Train.CSV", "x_validation.csv", "myTest2.csv"),
        ("eng.train", "eng.testa", "eng.testb"),
        ("train/a.csv", "valid/a.csv", "test/a.csv"),
    ],
)
def test_a_folder_of_splits(write, tmp_path, names):
    for name, n in zip(names, (10, 4, 6), strict=True):
        write(f"corpus/{name}", table(name, n))
    write("corpus/README.md", "About")
    write("corpus/train.py", "print()")
    corpus = load(tmp_path / "corpus")
    assert [len(split) for split in corpus.splits().values()] == [10, 4, 6]
    assert (corpus.name, corpus.test.sources[0], corpus.notes) == ("corpus", f"{names[2]}:2", [])


def test_without_a_test_file_the_dev_file_is_the_test(write, tmp_path):
    write("train.csv", table("train"))
    write("dev.csv", table("dev", 4))
    corpus = load(tmp_path)
    assert (corpus.val, len(corpus.test), len(corpus.notes)) == (None, 4, 1)
    corpus = load(tmp_path, test=pd.DataFrame({"text": ["t"], "label": ["a"]}))
    assert (len(corpus.val), corpus.test.sources) == (4, ["test[0]"])


def test_shards_are_joined_but_versions_are_not(write, tmp_path):
    for i in range(2):
        write(f"shards/train-0000{i}-of-00002.csv", table(i))
    assert len(load(tmp_path / "shards", test_fraction=0).train) == 20
    for version in ("1.1", "2.0"):
        write(f"versions/train-v{version}.csv", table(version))
    for size in (10, 100):
        write(f"subsets/train_{size}.csv", table(size))
    for folder in ("versions", "subsets"):
        with pytest.raises(ValueError, match="could be any of"):
            load(tmp_path / folder)


def test_a_folder_per_class(write, tmp_path):
    for name in ("bus/1.txt", "bus/deep/2.log", "train/1.txt", "tram/1", "tram/.DS_Store"):
        write(name, f"\ufeffabout\r\n{name}")
    corpus = load(tmp_path, test_fraction=0)
    assert corpus.train.y == ["bus", "bus", "train", "tram"]
    assert (corpus.train.X[1], corpus.train.sources[1]) == (
        "about\nbus/deep/2.log",
        "bus/deep/2.log",
    )
    write("tram/2", "x\ncafé".encode("latin-1"))
    with pytest.raises(ValueError, match=r"tram/2:2: .*encoding="):
        load(tmp_path)


def test_each_file_of_segmented_text_is_a_group(write, tmp_path):
    for name in ("news/1.txt", "news/2.txt", "novel/1.txt"):
        write(name, "แมว|กิน|ปลา|\n")
    assert load(tmp_path, test_fraction=0).train.groups == [
        "news/1.txt",
        "news/2.txt",
        "novel/1.txt",
    ]
    assert load(tmp_path, task="classification", test_fraction=0).label_names == ["news", "novel"]


def test_a_test_file_without_labels_is_not_given_another_column(write):
    train, test = (
        write("a.csv", table("a", header="text,kind")),
        write("b.csv", table("b", header="text,city")),
    )
    with pytest.raises(ValueError, match=r"b\.csv:1: none of the columns .* label"):
        load(train, test=test)


def test_labels_of_two_types_would_never_match(write):
    with pytest.raises(ValueError, match="one type"):
        load(write("a.csv", "text,label\na,1\n"), test={"text": ["b"], "label": [1]})


@pytest.mark.parametrize("name", ["sample", "sample-multilabel", "sample-tagging", "sample-qa"])
def test_another_corpus_as_the_test_data(name):
    other = load(name, random_state=1)
    corpus = load(name, test=other)
    assert (corpus.test.X, corpus.test.sources) == (other.test.X, other.test.sources)
    assert list(map(list, corpus.test.y)) == list(map(list, other.test.y))
    assert len(corpus.train) == len(other.train) + len(other.test)


def test_the_split_is_seeded_and_keeps_duplicates_together(write):
    path = write("a.csv", table("same", 30) + table("SAME", 30).partition("\n")[2])

    def leaks(corpus):
        return {x.lower() for x in corpus.train.X} & {x.lower() for x in corpus.test.X}

    assert len(load(path).test) == 12 and not leaks(load(path))
    assert leaks(load(path, naive_split=True))
    assert (
        load(path).fingerprint()
        == load(path).fingerprint()
        != load(path, random_state=1).fingerprint()
    )
    with pytest.raises(ValueError, match="test_fraction"):
        load(path, test_fraction=20)
    with pytest.raises(ValueError, match="naive_split= does not apply"):
        load(path, test=path, naive_split=True)


def test_mistakes_in_the_source(write, tmp_path):
    with pytest.raises(FileNotFoundError, match="Did you mean 'ag_news'"):
        load("agnews")
    with pytest.raises(TypeError, match="not int"):
        load(7)
    with pytest.raises(ValueError, match="no data files"):
        load(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"Did you mean '.*reviews\.csv'"):
        load(write("reviews.csv", table("a", 2)).with_name("review.csv"))
    with pytest.raises(ValueError, match=r"reviews\.csv has 2 examples.*test="):
        load(tmp_path / "reviews.csv")
    with pytest.raises(ValueError, match="'text' is a single string"):
        load({"text": "ab", "label": "xy"})
    with pytest.raises(ValueError, match="Unpack it"):
        load(write("a.zip", b"PK"))
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("task", "X", "y"),
    [
        ("classification", ["a b", "c"], [True, False]),
        ("tagging", [["a", "b"], []], [["X", "Y"], []]),
        ("segmentation", ["ab", "c"], [["a", "b"], ["c"]]),
        ("qa", [("Who?", "Ida"), ("Why?", "")], [[("Ida", 0)], []]),
    ],
)
def test_from_arrays_infers_the_task(task, X, y):
    corpus = from_arrays(X, iter(y), X, y, X_val=X[:1], y_val=y[:1], groups_test=np.array([4, 5]))
    assert (corpus.task, corpus.train.X, corpus.test.y, len(corpus.val)) == (task, X, y, 1)
    assert (corpus.test.groups, corpus.test.sources) == ([4, 5], ["X_test[0]", "X_test[1]"])


def test_from_arrays_multilabel():
    X, matrix = ["t", "u"], [[1, 0, 0], [1, 1, 0]]
    corpus = from_arrays(X, pd.DataFrame(matrix, columns=list("cab")), test_fraction=0)
    assert (corpus.label_names, corpus.train.y.tolist()) == (list("cab"), matrix)
    assert corpus.test.y.shape == (0, 3)
    corpus = from_arrays(X, [["b"], ["a", "b"]], task="multilabel", test_fraction=0)
    assert corpus.train.y.tolist() == [[0, 1], [1, 1]]
    with pytest.raises(ValueError, match="label_names and the columns"):
        from_arrays(X, matrix, label_names=list("abcd"))


def test_from_arrays_mistakes():
    with pytest.raises(ValueError, match="X_test and y_test"):
        from_arrays(["a"], [0], X_test=["b"])
    with pytest.raises(ValueError, match="X and groups"):
        from_arrays(["a"], [0], groups=[1, 2])
    with pytest.raises(ValueError, match=r"X\[1\]: the label 2"):
        from_arrays(["a", "b"], [1, 2], label_names=np.array(["no", "yes"]))


def test_loading_imports_nothing_heavy():
    code = (
        "import sys, samesplit.datasets as d; d.load('sample');"
        "print({'pandas', 'pooch', 'pyarrow', 'sklearn', 'numba', 'nltk'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("out", ["", "2023", "results", "2023/results"])
def test_results_beside_the_data_change_nothing(write, tmp_path, out):
    for year in ("2023", "2024"):
        write(f"d/{year}/a.csv", f"text,label\nin {year},x\n")
    write(f"d/{out}/.samesplit-output", '{"predictions.csv": "", "models/a.samesplit": ""}')
    for name in ("predictions.csv", "models/a.samesplit", "jobs/a.job"):
        write(f"d/{out}/{name}", "text,label\nours,y\n")
    assert load(tmp_path / "d", test_fraction=0).train.X == ["in 2023", "in 2024"]
