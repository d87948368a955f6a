"""How time and memory grow at ten times the usual input."""

import functools
import itertools
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import samesplit as ss
from benchmarks.common import load_corpus
from benchmarks.speed import Figures, Record
from benchmarks.speed.corpora import first
from benchmarks.speed.formats import FORMATS
from benchmarks.speed.measuring import in_new_process, measure, run_command
from benchmarks.speed.model_steps import apply, fit
from samesplit import registry
from samesplit.datasets import Split

N_TEXTS, N_WORDS = 100_000, 200_000
WARM_UP = 2000  # examples


def _with_new_words(sentences: list[list[str]], y: list[Any]) -> Iterator[tuple[list[str], Any]]:
    """The sentences again and again. Each copy spells the words that occur once in its own way,
    so the vocabulary keeps growing, and faster than that of real text."""
    counts = Counter(itertools.chain.from_iterable(sentences))
    for mark in ["", *ascii_lowercase]:
        for words, gold in zip(sentences, y, strict=True):
            yield [word if counts[word] > 1 else word[0] + mark + word[1:] for word in words], gold


@functools.cache
def _texts() -> Split:
    """The lines of 20 Newsgroups that have eight words or more, labelled with their group."""
    lines = {
        line: label
        for split in load_corpus("20newsgroups").splits().values()
        for text, label in zip(split.X, split.y, strict=True)
        for line in text.splitlines()
    }
    examples = [(line.split(), label) for line, label in lines.items() if len(line.split()) >= 8]
    random.Random(0).shuffle(examples)
    grown = itertools.islice(_with_new_words(*map(list, zip(*examples, strict=True))), 10 * N_TEXTS)
    return Split(
        *map(list, zip(*((" ".join(words), label) for words, label in grown), strict=True))
    )


def texts(factor: int) -> Split:
    return first(_texts(), factor * N_TEXTS)


def _up_to(n_words: int, examples: Iterator[tuple[Any, list[str]]]) -> Split:
    split = Split([], [])
    while n_words > 0:
        x, y = next(examples)
        split.X.append(x)
        split.y.append(y)
        n_words -= len(y)
    return split


def tagged(factor: int) -> Split:
    train = load_corpus("conll2000").train
    return _up_to(factor * N_WORDS, _with_new_words(train.X, train.y))


def segmented(factor: int) -> Split:
    """BEST is large enough as it is."""
    train = load_corpus("best").train
    rows = random.Random(0).sample(range(len(train)), len(train))
    return _up_to(factor * N_WORDS, ((train.X[row], train.y[row]) for row in rows))


def _fit_and_predict(model_id: str, split: Split) -> Figures:
    entry, few = registry.find(*model_id.split("/")), first(split, WARM_UP)
    apply(fit(entry, few), few.X)
    seconds, megabytes, model = measure(lambda: fit(entry, split))
    figures = {"fit": (seconds, megabytes)}
    if hasattr(model, "predict"):
        figures["predict"] = measure(lambda: model.predict(split.X))[:2]
    return figures


def _read(form: str, split: Split) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        path = FORMATS[form].file(Path(folder), split)
        ss.datasets.load(FORMATS[form].file(Path(folder, "few"), first(split, WARM_UP)))
        return {"read": measure(lambda: ss.datasets.load(path, test_fraction=0))[:2]}


def _stream(model_id: str, form: str, split: Split) -> Figures:
    """The model is of the first examples, and so the same at both sizes."""
    with tempfile.TemporaryDirectory() as name:
        folder, few = Path(name), first(split, WARM_UP)
        ss.save(fit(registry.find(*model_id.split("/")), few), model := folder / "model.samesplit")
        run_command("predict", model, FORMATS[form].file(folder / "few", few))
        path = FORMATS[form].file(folder, split)
        return {"samesplit predict": measure(lambda: run_command("predict", model, path))[:2]}


@dataclass(frozen=True)
class ScaleRow:
    """`job(*arguments, examples(factor))` gives the seconds and megabytes of each of its steps."""

    id: str
    examples: Callable[[int], Split]
    job: Callable[..., Figures]
    arguments: tuple[str, ...]

    def measure(self) -> Record:
        sides = {
            f"{factor}x": in_new_process(self.job, *self.arguments, self.examples(factor))
            for factor in (1, 10)
        }
        usual = f"{N_TEXTS:,} texts" if self.examples is texts else f"{N_WORDS:,} words"
        return {"usual": usual, "sides": sides}


ROWS = [
    ScaleRow("scale/count", texts, _fit_and_predict, ("features/count",)),
    ScaleRow("scale/tfidf", texts, _fit_and_predict, ("features/tfidf",)),
    ScaleRow("scale/word-char", texts, _fit_and_predict, ("features/word-char",)),
    ScaleRow("scale/svm", texts, _fit_and_predict, ("classification/svm",)),
    ScaleRow("scale/crf", tagged, _fit_and_predict, ("tagging/crf",)),
    ScaleRow("scale/segmenter", segmented, _fit_and_predict, ("segmentation/linear",)),
    ScaleRow("scale/csv", texts, _read, ("csv",)),
    ScaleRow("scale/conll", tagged, _read, ("conll",)),
    ScaleRow("scale/stream-texts", texts, _stream, ("classification/svm", "csv")),
    ScaleRow("scale/stream-tags", tagged, _stream, ("tagging/crf", "conll")),
]
