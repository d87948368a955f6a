"""The data that is timed.

Every public classification and tagging corpus helped to choose some default. So texts are
classified by a label that SQuAD implies, and the classical taggers read myPOS's tags.
"""

import functools
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import samesplit as ss
from benchmarks.common import data_folder, load_corpus
from samesplit.datasets import Corpus, Split


def first(split: Split, n: int) -> Split:
    return split.take(range(min(n, len(split))))


def _halves(task: str, X: list[Any], y: list[Any]) -> Corpus:
    return Corpus(task, Split(X[::2], y[::2]), Split(X[1::2], y[1::2]))


def questions(n_articles: int | None = 40) -> Corpus:
    """SQuAD's questions about its largest articles, shuffled. The label is the article."""
    train = load_corpus("squad").train
    kept = dict(Counter(train.groups).most_common(n_articles))
    rows = [row for row, article in enumerate(train.groups) if article in kept]
    random.Random(0).shuffle(rows)
    X, y = [train.X[row][0] for row in rows], [train.groups[row] for row in rows]
    cut = len(rows) * 2 // 3
    return Corpus("classification", Split(X[:cut], y[:cut]), Split(X[cut:], y[cut:]))


def _paragraphs(convert: Callable[[str], Any] = str) -> Corpus:
    texts = list(
        map(convert, dict.fromkeys(context for _, context in load_corpus("squad").train.X))
    )
    return _halves("features", texts, [None] * len(texts))


def _questions_and_blanks() -> Corpus:
    corpus = questions()
    blanks = [f"[MASK] {text.partition(' ')[2]}" for text in corpus.test.X]
    return Corpus("pretraining", corpus.train, Split(blanks, corpus.test.y))


@functools.cache
def _burmese_tags() -> Corpus:
    folder = data_folder("mypos")
    return ss.datasets.load(folder / "train10", format="word/tag", test_fraction=0.3)


@functools.cache
def squad_v2() -> Corpus:
    return ss.datasets.load(data_folder("squad_v2") / "dev-v2.0.json", test_fraction=0.3)


def _burmese_words() -> Corpus:
    train = load_corpus("mypos").train
    return _halves("segmentation", train.X, train.y)


@dataclass(frozen=True)
class Data:
    """A corpus, and the most examples that make its large training and test inputs.

    `format` is the one in which the command line gets it, if it does.
    """

    name: str
    load: Callable[[], Corpus]
    n_train: int
    n_test: int
    format: str | None = None

    def corpus(self) -> Corpus:
        corpus = self.load()
        train, test = first(corpus.train, self.n_train), first(corpus.test, self.n_test)
        return Corpus(corpus.task, Split(train.X, train.y), Split(test.X, test.y))

    def cut(self, n_train: int, n_test: int) -> "Data":
        return replace(self, n_train=n_train, n_test=n_test)


PARAGRAPHS = Data("SQuAD's paragraphs", _paragraphs, 4000, 2000)
TOKENS = Data("SQuAD's paragraphs", functools.partial(_paragraphs, str.split), 4000, 2000)
BLANKS = Data(
    "SQuAD's questions; to predict, the first word is hidden", _questions_and_blanks, 1000, 500
)
QUESTIONS = Data("SQuAD's questions, by article", questions, 12_000, 5000, "csv")
EMOTIONS = Data("goemotions", functools.partial(load_corpus, "goemotions"), 12_000, 5000)
BURMESE_TAGS = Data("myPOS's tags", _burmese_tags, 7000, 3000, "conll")
CHUNKS = Data("CoNLL-2000", functools.partial(load_corpus, "conll2000"), 1000, 1000, "conll")
BURMESE = Data("myPOS's words", _burmese_words, 5000, 5000, "spaces")
THAI = Data("BEST", functools.partial(load_corpus, "best", protocol="reference"), 10_000, 5000)
ANSWERS = Data("SQuAD 2.0's dev set", squad_v2, 5000, 2000, "squad")
