"""One row for each estimator: its data, its settings and its peers."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.common import TINY_BERT
from benchmarks.peers import FINE_TUNING, MASKED_LM_WINDOW
from benchmarks.speed import OURS, SMALL, Figures, Record, corpora
from benchmarks.speed.corpora import Data, first
from benchmarks.speed.formats import FORMATS
from benchmarks.speed.measuring import in_new_process
from benchmarks.speed.model_steps import Files, script_times, time_commands, time_model
from benchmarks.speed.reading import time_peer_reader
from samesplit import registry
from samesplit.datasets import Corpus
from samesplit.registry import Entry


@dataclass(frozen=True)
class ModelRow:
    """A peer's `Entry` has its name as its id. Without peers, `no_peer` says why."""

    id: str
    ours: Entry
    data: Data
    peers: Sequence[Entry] = ()
    no_peer: str | None = None

    def measure(self) -> Record:
        corpus = self.data.corpus()
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            files = self._command_files(corpus, folder)
            flags = FORMATS[self.data.format].flags if self.data.format else []
            sides = {OURS: in_new_process(_time_ours, self.ours, corpus, files, flags, folder)}
            for peer in self.peers:
                sides[peer.id] = in_new_process(
                    _time_peer, peer, corpus, files, self.data.format, folder
                )
        return {
            "data": self.data.name,
            "large": f"{len(corpus.train):,} / {len(corpus.test):,}",
            "no peer": self.no_peer,
            "sides": sides,
        }

    def _command_files(self, corpus: Corpus, folder: Path) -> Files:
        if self.data.format is None:
            return {}
        splits = {
            "train small": first(corpus.train, SMALL),
            "train large": corpus.train,
            "predict one": first(corpus.test, 1),
            "predict small": first(corpus.test, SMALL),
            "predict large": corpus.test,
        }
        form = FORMATS[self.data.format]
        return {step: form.file(folder / step, split) for step, split in splits.items()}


def _time_ours(entry: Entry, corpus: Corpus, files: Files, flags: list[str], to: Path) -> Figures:
    path = to / "model.samesplit"
    return time_model(entry, corpus, path) | time_commands(entry, files, flags, path)


def _time_peer(entry: Entry, corpus: Corpus, files: Files, form: str | None, to: Path) -> Figures:
    figures = time_model(entry, corpus, to / entry.id)
    if form is None or "save" not in figures:
        return figures
    readers = list(FORMATS[form].peers.values())
    return figures | script_times(figures, time_peer_reader(readers[0], files) if readers else {})


def _row(name: str, data: Data, *peers: Entry | str, **params: Any) -> ModelRow:
    """`name` is a registry id, with ``@variant`` if it has several rows. A string is `no_peer`."""
    entry = registry.find(*name.partition("@")[0].split("/"))
    ours = replace(entry, params={**entry.params, **params})
    if isinstance(peers[0], str):
        return ModelRow(name, ours, data, no_peer=peers[0])
    return ModelRow(name, ours, data, [peer for peer in peers if isinstance(peer, Entry)])


def _peer(name: str, target: str, **params: Any) -> Entry:
    return Entry(name, f"benchmarks.peers.{target}", params=params)


def _crfsuite(name: str, algorithm: str) -> Entry:
    return _peer(f"CRFsuite, {name}", "taggers:CRFsuite", algorithm=algorithm, max_iterations=10)


def _transformers(name: str, data: Data, peer: str) -> list[ModelRow]:
    """The model with and without its LSTM. Hugging Face has no such head, so it does less."""
    return [
        _row(name + head, data, _peer(library, f"hugging_face:{peer}"), **_LAST_EPOCH)
        for head, library in (("", "transformers"), ("-lstm", "transformers, no LSTM"))
    ]


_LAST_EPOCH = {**FINE_TUNING, "validation_fraction": None}
_SKLEARN_TEXT = "sklearn.feature_extraction.text"
_SVM = _peer("LinearSVC", "classifiers:svm")
_SGD = _peer("SGDClassifier", "classifiers:logistic")
_ICU = _peer("ICU", "segmenters:ICU")
_NO_CLASSICAL_QA = "no library has a classical reader"
_MODULE = Entry("classification/module", "benchmarks.speed.own_module:classifier")

ROWS = [
    _row(
        "features/tokenizer", corpora.PARAGRAPHS, Entry("NLTK", "nltk.tokenize:WordPunctTokenizer")
    ),
    _row("features/vocab", corpora.TOKENS, "torchtext no longer imports", default_index=0),
    _row(
        "features/count",
        corpora.PARAGRAPHS,
        Entry("scikit-learn", f"{_SKLEARN_TEXT}:CountVectorizer"),
    ),
    _row(
        "features/tfidf",
        corpora.PARAGRAPHS,
        Entry("scikit-learn", f"{_SKLEARN_TEXT}:TfidfVectorizer"),
    ),
    _row(
        "features/word-char",
        corpora.PARAGRAPHS,
        _peer("scikit-learn", "classifiers:words_and_characters"),
    ),
    _row(
        "features/encoder",
        corpora.PARAGRAPHS.cut(500, 500),
        _peer("transformers", "hugging_face:Encoder"),
        encoder=TINY_BERT,
    ),
    _row(
        "classification/majority",
        corpora.QUESTIONS,
        Entry("DummyClassifier", "sklearn.dummy:DummyClassifier"),
    ),
    _row(
        "classification/naive-bayes",
        corpora.QUESTIONS,
        _peer("MultinomialNB", "classifiers:naive_bayes"),
    ),
    _row("classification/logistic", corpora.QUESTIONS, _SGD),
    _row("classification/nbsvm", corpora.QUESTIONS, _SVM),
    _row("classification/svm", corpora.QUESTIONS, _SVM),
    _row(
        "classification/svm@multilabel",
        corpora.EMOTIONS,
        _peer("LinearSVC", "classifiers:svm_per_label"),
    ),
    _row("classification/bow", corpora.QUESTIONS, _SGD),
    _row(
        "classification/embedding-bag",
        corpora.QUESTIONS,
        _peer("fastText", "classifiers:FastText", dim=64, bucket=200_000),
    ),
    ModelRow(
        _MODULE.id,
        _MODULE,
        replace(corpora.QUESTIONS.cut(2000, 2000), format=None),
        no_peer="the network is the user's own",
    ),
    *_transformers("classification/transformer", corpora.QUESTIONS.cut(2000, 2000), "Classifier"),
    _row("tagging/most-frequent", corpora.BURMESE_TAGS, _peer("NLTK, unigram", "taggers:Unigram")),
    _row("tagging/hmm", corpora.BURMESE_TAGS, _peer("NLTK, TnT", "taggers:TnT")),
    _row("tagging/perceptron", corpora.BURMESE_TAGS, _crfsuite("perceptron", "ap")),
    _row("tagging/crf", corpora.BURMESE_TAGS, _crfsuite("passive-aggressive", "pa")),
    _row("tagging/lstm", corpora.CHUNKS, "no peer here has this network", epochs=1),
    *_transformers("tagging/transformer", corpora.CHUNKS, "Tagger"),
    _row("segmentation/dictionary", corpora.BURMESE, _ICU),
    _row("segmentation/linear", corpora.BURMESE, _ICU),
    _row("segmentation/linear@thai", corpora.THAI, _ICU, _peer("newmm", "segmenters:Newmm")),
    _row(
        "segmentation/lstm",
        corpora.BURMESE.cut(1000, 1000),
        "ICU's wheels lack its LSTMs",
        epochs=1,
    ),
    _row("qa/sliding-window", corpora.ANSWERS, _NO_CLASSICAL_QA),
    _row("qa/logistic", corpora.ANSWERS, _NO_CLASSICAL_QA),
    _row(
        "qa/transformer",
        corpora.ANSWERS.cut(300, 300),
        _peer("transformers", "hugging_face:QuestionAnswerer"),
        **_LAST_EPOCH,
    ),
    _row(
        "pretraining/masked-lm",
        corpora.BLANKS,
        _peer("transformers", "hugging_face:MaskedLM"),
        **_LAST_EPOCH,
        max_length=MASKED_LM_WINDOW,
    ),
]
