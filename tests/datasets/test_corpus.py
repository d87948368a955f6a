from dataclasses import replace

import numpy as np

from samesplit.datasets.corpus import Corpus, Split, concatenate

SPLIT = Split(["a", "b", "c"], ["x", "y", "x"], [1, 1, 2], ["f:1", "f:2", "f:3"])
CORPUS = Corpus("classification", SPLIT.take([0, 1]), SPLIT.take([2]))


def test_take_keeps_the_parts_in_step():
    taken = SPLIT.take([2, 0])
    assert (taken.X, taken.y, taken.groups, taken.sources) == (
        ["c", "a"],
        ["x", "x"],
        [2, 1],
        ["f:3", "f:1"],
    )
    assert len(SPLIT.take([])) == 0


def test_concatenate_keeps_only_what_all_have():
    joined = concatenate([SPLIT, Split(["d"], ["y"], sources=["g:1"])])
    assert (joined.X, joined.groups, joined.sources[-1]) == (list("abcd"), None, "g:1")
    matrix = Split(["a"], np.array([[1, 0]]))
    assert concatenate([matrix, matrix]).y.tolist() == [[1, 0], [1, 0]]


def test_the_fingerprint_follows_the_examples_and_their_split_only():
    assert replace(CORPUS, name="other", notes=["note"]).fingerprint() == CORPUS.fingerprint()
    changed = [
        replace(CORPUS, train=SPLIT.take([1, 0])),
        replace(CORPUS, train=SPLIT.take([0]), test=SPLIT.take([1, 2])),
        replace(CORPUS, test=Split(["c"], ["y"])),
        replace(CORPUS, val=SPLIT.take([0])),
    ]
    assert len({corpus.fingerprint() for corpus in [CORPUS, *changed]}) == 5


def test_statistics_and_repr():
    assert CORPUS.statistics()["train"]["counts"] == {"x": 1, "y": 1}
    assert repr(CORPUS) == "Corpus('corpus', task='classification', train=2, test=1)"
