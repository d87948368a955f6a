"""How time and memory grow at ten times the usual input."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import samesplit as ss
from benchmarks.speed import Figures, Record
from benchmarks.speed.corpora import first
from benchmarks.speed.formats import FORMATS
from benchmarks.speed.growing import SEGMENTED, TAGGED, TEXTS, Growing, count_distinct_words
from benchmarks.speed.measuring import in_new_process, measure, run_command
from benchmarks.speed.model_steps import apply, fit
from samesplit import registry
from samesplit.datasets import Split

WARM_UP = 2000  # examples

# The best of many runs at one size only would pass for growth.
_measure = functools.partial(measure, most_repeats=0)


def _fit_and_predict(model_id: str, split: Split) -> Figures:
    entry, few = registry.find(*model_id.split("/")), first(split, WARM_UP)
    apply(fit(entry, few), few.X)
    seconds, megabytes, model = _measure(lambda: fit(entry, split))
    return {"fit": (seconds, megabytes), "predict": _measure(lambda: apply(model, split.X))[:2]}


def _read(form: str, split: Split) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        path = FORMATS[form].file(Path(folder), split)
        ss.datasets.load(FORMATS[form].file(Path(folder, "few"), first(split, WARM_UP)))
        return {"read": _measure(lambda: ss.datasets.load(path, test_fraction=0))[:2]}


def _stream(model_id: str, form: str, split: Split) -> Figures:
    """The model is of the first examples, and so the same at both sizes."""
    with tempfile.TemporaryDirectory() as name:
        folder, few = Path(name), first(split, WARM_UP)
        ss.save(fit(registry.find(*model_id.split("/")), few), model := folder / "model.samesplit")
        run_command("predict", model, FORMATS[form].file(folder / "few", few))
        path = FORMATS[form].file(folder, split)
        return {"samesplit predict": _measure(lambda: run_command("predict", model, path))[:2]}


@dataclass(frozen=True)
class ScaleRow:
    """`job(*arguments, examples)` gives the seconds and megabytes of each of its steps."""

    id: str
    data: Growing
    job: Callable[..., Figures]
    arguments: tuple[str, ...]

    def measure(self) -> Record:
        sides = {
            f"{factor}x": in_new_process(self.job, *self.arguments, self.data.examples(factor))
            for factor in (1, 10)
        }
        distinct = [count_distinct_words(self.data, factor) for factor in (1, 10)]
        return {"usual": self.data.usual, "distinct words": distinct, "sides": sides}


ROWS = [
    ScaleRow("scale/count", TEXTS, _fit_and_predict, ("features/count",)),
    ScaleRow("scale/tfidf", TEXTS, _fit_and_predict, ("features/tfidf",)),
    ScaleRow("scale/word-char", TEXTS, _fit_and_predict, ("features/word-char",)),
    ScaleRow("scale/svm", TEXTS, _fit_and_predict, ("classification/svm",)),
    ScaleRow("scale/crf", TAGGED, _fit_and_predict, ("tagging/crf",)),
    ScaleRow("scale/segmenter", SEGMENTED, _fit_and_predict, ("segmentation/linear",)),
    ScaleRow("scale/csv", TEXTS, _read, ("csv",)),
    ScaleRow("scale/conll", TAGGED, _read, ("conll",)),
    ScaleRow("scale/stream-texts", TEXTS, _stream, ("classification/svm", "csv")),
    ScaleRow("scale/stream-tags", TAGGED, _stream, ("tagging/crf", "conll")),
]
