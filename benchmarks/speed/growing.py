"""Inputs of the usual size and of ten times that, made from real text."""

import functools
import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from string import ascii_lowercase
from typing import Any, NamedTuple

from benchmarks.common import load_corpus
from benchmarks.speed.corpora import first
from samesplit.datasets import Split

N_TEXTS, N_WORDS = 100_000, 200_000


class Growing(NamedTuple):
    """`examples(factor)` is that many times the `usual` input, and `words` gives each one's."""

    usual: str
    examples: Callable[[int], Split]
    words: Callable[[Split], Iterable[list[str]]]


@functools.cache
def count_distinct_words(data: Growing, factor: int) -> int:
    return len(set(itertools.chain.from_iterable(data.words(data.examples(factor)))))


def _with_new_words(sentences: list[list[str]], y: list[Any]) -> Iterator[tuple[list[str], Any]]:
    """The sentences again and again.

    Each copy spells the words that occur once in its own way, so the vocabulary keeps growing.
    """
    counts = Counter(itertools.chain.from_iterable(sentences))
    for mark in ["", *ascii_lowercase]:
        for words, gold in zip(sentences, y, strict=True):
            yield [word if counts[word] > 1 else word[0] + mark + word[1:] for word in words], gold


@functools.cache
def _newsgroup_lines() -> Split:
    """The distinct lines of 20 Newsgroups with eight words or more, labelled with their group."""
    labels = {
        line: label
        for split in load_corpus("20newsgroups").splits().values()
        for text, label in zip(split.X, split.y, strict=True)
        for line in text.splitlines()
    }
    lines = [line for line in labels if len(line.split()) >= 8]
    random.Random(0).shuffle(lines)
    copies = _with_new_words([line.split() for line in lines], [labels[line] for line in lines])
    split = Split([], [])
    for words, label in itertools.islice(copies, 10 * N_TEXTS):
        split.X.append(" ".join(words))
        split.y.append(label)
    return split


def _texts(factor: int) -> Split:
    return first(_newsgroup_lines(), factor * N_TEXTS)


def _up_to(n_words: int, examples: Iterator[tuple[Any, list[str]]]) -> Split:
    split = Split([], [])
    while n_words > 0:
        x, y = next(examples)
        split.X.append(x)
        split.y.append(y)
        n_words -= len(y)
    return split


def _tagged(factor: int) -> Split:
    train = load_corpus("conll2000").train
    return _up_to(factor * N_WORDS, _with_new_words(train.X, train.y))


def _segmented(factor: int) -> Split:
    """BEST is large enough as it is."""
    train = load_corpus("best").train
    rows = random.Random(0).sample(range(len(train)), len(train))
    return _up_to(factor * N_WORDS, ((train.X[row], train.y[row]) for row in rows))


TEXTS = Growing(f"{N_TEXTS:,} texts", _texts, lambda split: map(str.split, split.X))
TAGGED = Growing(f"{N_WORDS:,} words", _tagged, lambda split: split.X)
SEGMENTED = Growing(f"{N_WORDS:,} words", _segmented, lambda split: split.y)
