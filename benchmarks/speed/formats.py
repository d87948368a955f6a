"""For each file format: how to write real examples in it, and who else reads it."""

import functools
import itertools
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import samesplit as ss
from benchmarks.common import data_folder, load_corpus
from benchmarks.speed import corpora
from samesplit.datasets import Split


@dataclass(frozen=True)
class Format:
    """`examples()` is the large input. `peers` names functions of `benchmarks.peers.readers`."""

    file_name: str
    write: Callable[[Path, Split], None]
    examples: Callable[[], Split]
    peers: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def file(self, folder: Path, split: Split) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        self.write(folder / self.file_name, split)
        return folder / self.file_name

    @property
    def flags(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.options.items()]


def _table(method: str, **options: Any) -> Callable[[Path, Split], None]:
    def write(path: Path, split: Split) -> None:
        import pandas as pd

        frame = pd.DataFrame({"text": split.X, "label": split.y})
        getattr(frame, method)(path, index=False, **options)

    return write


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _lines(line_of: Callable[[Any, Any], str]) -> Callable[[Path, Split], None]:
    return lambda path, split: _write_lines(path, map(line_of, split.X, split.y))


def _write_classes(folder: Path, split: Split) -> None:
    """One example makes two files, since a corpus of folders needs two classes."""
    for row, text in enumerate(split.X * 2 if len(split) == 1 else split.X):
        (folder / f"class{row % 20}").mkdir(parents=True, exist_ok=True)
        (folder / f"class{row % 20}" / f"{row}.txt").write_text(text, encoding="utf-8")


def _paragraphs(split: Split, answers_of: Callable[[Any], dict[str, Any]]) -> list[dict[str, Any]]:
    paragraphs: dict[str, list[Any]] = {}
    for (question, context), answers in zip(split.X, split.y, strict=True):
        paragraphs.setdefault(context, []).append({"question": question, **answers_of(answers)})
    return [{"context": context, "qas": qas} for context, qas in paragraphs.items()]


def _write_squad(path: Path, split: Split) -> None:
    def answers_of(answers: Any) -> dict[str, Any]:
        return {"answers": [{"text": text, "answer_start": start} for text, start in answers]}

    path.write_text(json.dumps({"data": [{"paragraphs": _paragraphs(split, answers_of)}]}))


def _write_mrqa(path: Path, split: Split) -> None:
    def answers_of(answers: Any) -> dict[str, Any]:
        spans = [{"char_spans": [[start, start + len(text) - 1]]} for text, start in answers]
        return {"detected_answers": spans, "answers": [text for text, _ in answers]}

    _write_lines(path, map(json.dumps, _paragraphs(split, answers_of)))


def _records(records: list[Any], n: int) -> Split:
    """Records as their owners wrote them, repeated if there are fewer than `n`."""
    return Split(list(itertools.islice(itertools.cycle(records), n)), [None] * n)


def _treebank() -> Split:
    text = (data_folder("ud_turkish_imst") / "tr_imst-ud-train.conllu").read_text(encoding="utf-8")
    return _records(text.strip().split("\n\n"), 3000)


def _hotpotqa() -> Split:
    path = data_folder("hotpotqa") / "hotpot_dev_distractor_v1_100.json"
    records = json.loads(path.read_bytes())
    return _records([record for record in records if record["answer"] not in ("yes", "no")], 2000)


def _natural_questions() -> Split:
    path = data_folder("natural_questions") / "simplified" / "train_sample.jsonl"
    return _records(path.read_text(encoding="utf-8").strip().split("\n"), 300)


def _texts(n: int = 50_000) -> Split:
    return corpora.first(corpora.questions(n_articles=None).train, n)


def _tagged() -> Split:
    return load_corpus("conll2000").train


def _segmented() -> Split:
    return load_corpus("mypos").train


def _questions() -> Split:
    return corpora.squad_v2().train


_FRAMES = {"pandas": "with_pandas", "polars": "with_polars"}

FORMATS = {
    "csv": Format("data.csv", _table("to_csv"), _texts, _FRAMES),
    "tsv": Format("data.tsv", _table("to_csv", sep="\t"), _texts, _FRAMES),
    "json": Format("data.json", _table("to_json", orient="records"), _texts, _FRAMES),
    "jsonl": Format("data.jsonl", _table("to_json", orient="records", lines=True), _texts, _FRAMES),
    "parquet": Format("data.parquet", _table("to_parquet"), _texts, _FRAMES),
    "excel": Format(
        "data.xlsx",
        _table("to_excel"),
        functools.partial(_texts, 10_000),
        {"pandas": "with_pandas"},
    ),
    "folders": Format(
        "data", _write_classes, functools.partial(_texts, 5000), {"scikit-learn": "class_folders"}
    ),
    "fasttext": Format("data.txt", _lines(lambda text, label: f"__label__{label} {text}"), _texts),
    "conll": Format(
        "data.conll",
        lambda path, split: ss.datasets.write_conll(path, split.X, split.y),
        _tagged,
        {"NLTK": "conll"},
    ),
    "conllu": Format(
        "data.conllu", _lines(lambda block, _: f"{block}\n"), _treebank, {"conllu": "treebank"}
    ),
    "word/tag": Format(
        "data.txt",
        _lines(lambda words, tags: " ".join(map("{}/{}".format, words, tags))),
        _tagged,
        {"NLTK": "word_tag"},
    ),
    "bars": Format("data.txt", _lines(lambda _, words: "|".join(words)), _segmented),
    "spaces": Format(
        "data.txt",
        _lines(lambda _, words: " ".join(words)),
        _segmented,
        options={"format": "spaces"},
    ),
    "squad": Format("data.json", _write_squad, _questions),
    "mrqa": Format("data.jsonl", _write_mrqa, _questions),
    "hotpotqa": Format(
        "data.json", lambda path, split: _write_lines(path, [json.dumps(split.X)]), _hotpotqa
    ),
    "natural-questions": Format("data.jsonl", _lines(lambda line, _: line), _natural_questions),
}
