"""Every model's stable id, and where its class lives.

Ids are written into stored files, so they never change; the import strings may. Another package
adds models by pointing an entry point of the group ``samesplit.models`` at a list of `Entry`.
"""

import functools
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any

from samesplit.extras import unknown_name


@dataclass(frozen=True)
class Entry:
    """One model, or one part of a model that can be stored.

    `id` is ``family/name``, where the name is what ``--models`` takes. `target` is
    ``module:Class``. `lineup` puts the model in `compare`'s default line-up, whose last
    built-in model is what `samesplit train` fits. `params` makes the entry a preset of its class.
    """

    id: str
    target: str
    lineup: bool = False
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def family(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]

    def load(self) -> Any:
        """Import the class."""
        return pkgutil.resolve_name(self.target)

    def create(self, **params: Any) -> Any:
        """A new, unfitted instance."""
        return self.load()(**{**self.params, **params})


def _classical(id: str, target: str, lineup: bool = True) -> Entry:
    return Entry(id, f"samesplit.baselines.{target}", lineup)


def _neural(id: str, target: str, **params: Any) -> Entry:
    return Entry(id, f"samesplit.neural.{target}", params=params)


BUILT_IN = (
    Entry("parts/tag-codec", "samesplit.tasks.tagging.codec:TagCodec"),
    _classical("features/tokenizer", "text.tokenizers:Tokenizer", lineup=False),
    _classical("features/vocab", "text.vocab:Vocab", lineup=False),
    _classical("features/count", "text.count_vectorizer:CountVectorizer", lineup=False),
    _classical("features/tfidf", "text.tfidf_vectorizer:TfidfVectorizer", lineup=False),
    _classical("features/word-char", "text.word_char:WordCharVectorizer", lineup=False),
    _neural("features/encoder", "encoder_vectorizer:EncoderVectorizer"),
    _classical("classification/majority", "classification.majority:MajorityClassifier"),
    _classical("classification/naive-bayes", "classification.naive_bayes:NaiveBayesClassifier"),
    _classical("classification/logistic", "classification.logistic:LogisticClassifier"),
    _classical("classification/nbsvm", "classification.nbsvm:NBSVMClassifier"),
    _classical("classification/svm", "classification.svm:SVMClassifier"),
    _neural("classification/bow", "classification.bow:BowClassifier"),
    _neural("classification/embedding-bag", "classification.embedding_bag:EmbeddingBagClassifier"),
    _neural("classification/transformer", "classification.transformer:TransformerClassifier"),
    _neural(
        "classification/transformer-lstm",
        "classification.transformer:TransformerClassifier",
        lstm_layers=1,
    ),
    _classical("tagging/most-frequent", "tagging.most_frequent:MostFrequentTagger"),
    _classical("tagging/hmm", "tagging.hmm:HMMTagger"),
    _classical("tagging/perceptron", "tagging.perceptron:PerceptronTagger"),
    _classical("tagging/crf", "tagging.crf:CRFTagger"),
    _neural("tagging/lstm", "tagging.lstm:LSTMTagger"),
    _neural("tagging/transformer", "tagging.transformer:TransformerTagger"),
    _neural("tagging/transformer-lstm", "tagging.transformer:TransformerTagger", lstm_layers=1),
    _classical("segmentation/dictionary", "segmentation.dictionary:DictionarySegmenter"),
    _classical("segmentation/linear", "segmentation.linear:LinearSegmenter"),
    _neural("segmentation/lstm", "segmentation.lstm:LSTMSegmenter"),
    _classical("qa/sliding-window", "qa.sliding_window:SlidingWindowQA"),
    _classical("qa/logistic", "qa.logistic:LogisticQA"),
    _neural("qa/transformer", "qa.transformer:TransformerQA"),
    _neural("pretraining/masked-lm", "pretraining.masked_lm:MaskedLM"),
)


@functools.cache
def _plug_ins() -> tuple[Entry, ...]:
    return tuple(e for point in entry_points(group="samesplit.models") for e in point.load())


def _each_entry() -> Iterator[Entry]:
    """Ours first: no plug-in can take one of their ids, and finding one imports no plug-in."""
    yield from BUILT_IN
    yield from _plug_ins()


def entries(family: str | None = None) -> list[Entry]:
    """The built-in and plug-in entries, of one family or of all."""
    return [entry for entry in _each_entry() if family in (None, entry.family)]


def find(family: str, name: str) -> Entry:
    """The entry that a user means by `name`."""
    for entry in _each_entry():
        if entry.id == f"{family}/{name}":
            return entry
    raise ValueError(unknown_name(f"{family} model", name, (e.name for e in entries(family))))


def entry_of(cls: type) -> Entry | None:
    """The entry of exactly this class. A subclass has none: it could not be built again."""
    for entry in _each_entry():
        if entry.target.endswith(f":{cls.__qualname__}") and entry.load() is cls:
            return entry
    return None


def classes_in(package: str) -> dict[str, str]:
    """Class name to import string, for the built-in classes under `package`."""
    targets = (entry.target for entry in BUILT_IN if entry.target.startswith(f"{package}."))
    return {target.partition(":")[2]: target for target in targets}
