"""The bundled files keep the conventions that their README states."""

import itertools
from collections import Counter

import regex

from samesplit.datasets import load
from samesplit.tasks.tagging import convert_tags


def whole(name):
    return load(name, test_fraction=0).train


def test_messages_are_distinct_and_balanced():
    split = whole("sample")
    assert len(set(split.X)) == 480
    assert list(Counter(split.y).values()) == [96] * 5


def test_every_review_has_a_label():
    y = whole("sample-multilabel").y
    assert y.shape == (246, 6)
    assert y.any(axis=1).all()


def test_entities_are_valid_iob2():
    split = whole("sample-tagging")
    assert (len(split), len(set(split.groups))) == (300, 60)
    assert list(convert_tags(split.y, "IOB2")) == split.y


def test_thai_words_are_cut_consistently_and_between_clusters():
    sentences = whole("sample-segmentation").y
    words = set(itertools.chain(*sentences))
    for pieces in sentences:
        assert not {a + b for a, b in itertools.pairwise(pieces)} & words
        clusters = [cluster for piece in pieces for cluster in regex.findall(r"\X", piece)]
        assert clusters == regex.findall(r"\X", "".join(pieces))


def test_answers_stand_at_their_offsets():
    split = whole("sample-qa")
    assert (len(split), split.y.count([])) == (226, 22)
    for (_, context), answers in zip(split.X, split.y, strict=True):
        assert all(context.startswith(text, start) for text, start in answers)
