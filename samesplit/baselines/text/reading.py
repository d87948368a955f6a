"""Reads documents as scikit-learn does, by the quickest way that the settings allow."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

from sklearn.feature_extraction import text as sklearn_text

from samesplit.baselines.text.analyzers import (
    Analyzer,
    CharNgrams,
    CharNgramsInWords,
    Terms,
    TokenNgrams,
    WordNgrams,
    Words,
)
from samesplit.baselines.text.scanner import Scanner
from samesplit.baselines.text.spans import encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.tasks.inputs import as_rows, as_texts, is_missing

if TYPE_CHECKING:
    from samesplit.baselines.text.count_vectorizer import CountVectorizer

DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
# Patterns that the scanner stands in for. Only the default one differs from what `re` finds.
_SCANNERS = {
    DEFAULT_PATTERN: Scanner("words", one_letter_words=False),
    **dict.fromkeys([r"\b\w\w+\b", r"\w\w+", r"\w{2,}"], Scanner("alphanumeric", False)),
    **dict.fromkeys([r"(?u)\b\w+\b", r"\b\w+\b", r"\w+", r"\w{1,}"], Scanner("alphanumeric")),
    r"\S+": Scanner("non-space"),
}
_RUNS_OF_SPACES = re.compile(r"\s\s+")

Prepare = Callable[[Iterable[Any]], Any]


class ScannerTokens:
    """Gives a scikit-learn vectorizer the scanner's reading of the default pattern."""

    tokenizer: Any
    token_pattern: Any

    def build_tokenizer(self) -> Callable[[str], list[str]]:
        """The function that splits a preprocessed text into tokens."""
        if self.tokenizer is None and self.token_pattern == DEFAULT_PATTERN:
            return _SCANNERS[DEFAULT_PATTERN].find_all
        return sklearn_text.CountVectorizer.build_tokenizer(self)


def _overrides(vectorizer: Any, method: str, base: type = sklearn_text.CountVectorizer) -> bool:
    """Whether the user has replaced a method, as is usual for adding a stemmer."""
    own = vectorizer.__dict__.get(method) or getattr(type(vectorizer), method)
    return own is not getattr(base, method)


def plan_reading(
    vectorizer: "CountVectorizer", raw_documents: Any
) -> tuple[list[Any], Prepare, Analyzer]:
    """The documents, how to prepare a chunk of them, and the analyzer that reads such a chunk."""
    if isinstance(raw_documents, str):
        raise ValueError(
            "Iterable over raw text documents expected, string object received. "
            "Put a single text in a list: [text]."
        )
    if type(raw_documents) is not list and isinstance(raw_documents, Mapping | Set):
        raw_documents = list(raw_documents)
    kind = vectorizer.analyzer
    if callable(kind) and not _overrides(vectorizer, "build_analyzer"):
        return _decode(vectorizer, raw_documents, only_text=False), list, Terms(kind)
    if (
        kind not in ("word", "char", "char_wb")
        or vectorizer.ngram_range[0] < 1
        or _overrides(vectorizer, "build_analyzer")
        or _overrides(vectorizer, "_word_ngrams")
    ):
        return as_rows(raw_documents, n_columns=None), list, Terms(vectorizer.build_analyzer())

    is_custom = vectorizer.preprocessor is not None or _overrides(vectorizer, "build_preprocessor")
    if is_custom or vectorizer.strip_accents:
        preprocess = vectorizer.build_preprocessor()
    else:
        preprocess = str.lower if vectorizer.lowercase else _unchanged
    takes_objects = is_custom or (vectorizer.tokenizer is not None and not vectorizer.lowercase)
    documents = _decode(vectorizer, raw_documents, only_text=not takes_objects)

    low, high = map(int, vectorizer.ngram_range)
    if kind == "char":
        collapse = functools.partial(_RUNS_OF_SPACES.sub, " ")
        return documents, lambda c: encode(map(collapse, map(preprocess, c))), CharNgrams(low, high)
    analyzer = (
        _word_analyzer(vectorizer, low, high) if kind == "word" else CharNgramsInWords(low, high)
    )
    if analyzer.reads_spans and preprocess is str.lower:
        return documents, lambda chunk: encode(chunk, str.lower), analyzer
    gather: Prepare = encode if analyzer.reads_spans else list
    return documents, lambda chunk: gather(map(preprocess, chunk)), analyzer


def _unchanged(document: Any) -> Any:
    return document


def _decode(vectorizer: "CountVectorizer", raw_documents: Any, only_text: bool) -> list[Any]:
    if vectorizer.input == "content" and not _overrides(vectorizer, "decode"):
        raw_documents = as_rows(raw_documents, n_columns=1 if only_text else None)
        if set(map(type, raw_documents)) <= {str}:
            return raw_documents
    if not only_text:
        return list(map(vectorizer.decode, raw_documents))
    return as_texts([raw if is_missing(raw) else vectorizer.decode(raw) for raw in raw_documents])


def _word_analyzer(vectorizer: "CountVectorizer", low: int, high: int) -> Analyzer:
    stop_words = vectorizer.get_stop_words()
    is_custom = vectorizer.tokenizer is not None or _overrides(
        vectorizer, "build_tokenizer", ScannerTokens
    )
    if not is_custom and (scanner := _SCANNERS.get(vectorizer.token_pattern or "")):
        table = _stop_table(frozenset(stop_words)) if stop_words else None
        return Words(scanner, table) if high == 1 else WordNgrams(scanner, table, low, high)

    find_tokens = vectorizer.build_tokenizer()

    def tokenize(text: Any) -> list[Any]:
        if stop_words:
            return [token for token in find_tokens(text) if token not in stop_words]
        return list(find_tokens(text))

    return Terms(tokenize) if high == 1 else TokenNgrams(tokenize, low, high)


@functools.lru_cache(maxsize=8)
def _stop_table(stop_words: frozenset[Any]) -> StringTable:
    return StringTable.from_terms([word for word in stop_words if isinstance(word, str)])
