"""The ways to turn a chunk of documents into term ids.

An analyzer holds only settings. Its `read` looks a chunk's terms up in `table`, adding the new ones
if `add` is set, and returns their ids and the ids' bounds by document. An unknown term's id is -1.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from samesplit.baselines.text.buffers import with_room
from samesplit.baselines.text.scanner import Scanner
from samesplit.baselines.text.spans import (
    Ids,
    Offsets,
    Spans,
    character_ngrams,
    encode,
    ngrams,
    pack,
)
from samesplit.baselines.text.string_table import StringTable
from samesplit.baselines.text.term_tables import ObjectTable, PhraseTable, TermTable
from samesplit.jit import kernel
from samesplit.tasks.inputs import offsets_of

Reader = Callable[[Any], tuple[Ids, Offsets]]


class Analyzer(ABC):
    table_type: ClassVar[type[TermTable]] = StringTable
    reads_spans: ClassVar[bool] = True  # or else a chunk is a list of documents

    @abstractmethod
    def read(self, chunk: Any, table: Any, add: bool) -> tuple[Ids, Offsets]:
        """The ids of the chunk's terms, grouped by document."""

    def reader(self, table: Any, add: bool) -> Reader:
        """`read` for one thread to call on many chunks."""
        return lambda chunk: self.read(chunk, table, add)


@dataclass
class Words(Analyzer):
    """The scanner's tokens, less the stop words."""

    scanner: Scanner
    stop_words: StringTable | None

    def tokens(self, texts: Spans) -> tuple[Spans, Offsets]:
        tokens, bounds = self.scanner.scan(texts)
        if self.stop_words is None:
            return tokens, bounds
        kept = (self.stop_words.look_up(tokens) < 0).nonzero()[0]
        return tokens.take(kept), kept.searchsorted(bounds)

    def read(self, chunk: Spans, table: Any, add: bool) -> tuple[Ids, Offsets]:
        tokens, bounds = self.tokens(chunk)
        return table.look_up(tokens, add), bounds


@dataclass
class WordNgrams(Words):
    """N-grams of the scanner's tokens."""

    table_type = PhraseTable
    low: int
    high: int

    def read(self, chunk: Spans, table: PhraseTable, add: bool) -> tuple[Ids, Offsets]:
        return table.look_up(*self.tokens(chunk), self.low, self.high, add)

    def places(self, chunk: Spans) -> Spans:
        """Where each term that `read` finds is in the chunk."""
        return ngrams(*self.tokens(chunk), self.low, self.high)[0]


@dataclass
class TokenNgrams(Analyzer):
    """N-grams of the tokens that a Python function finds, which may hold any character."""

    reads_spans = False
    tokenize: Callable[[Any], list[str]]
    low: int
    high: int

    def read(self, chunk: list[Any], table: StringTable, add: bool) -> tuple[Ids, Offsets]:
        documents = [self.tokenize(document) for document in chunk]
        tokens = pack(encode(chain.from_iterable(documents)), spaced=True)
        terms, bounds = ngrams(tokens, offsets_of(documents), self.low, self.high)
        return table.look_up(terms, add), bounds


@dataclass
class Terms(Analyzer):
    """Whatever a Python function finds."""

    table_type = ObjectTable
    reads_spans = False
    analyze: Callable[[Any], Iterable[Any]]

    def read(self, chunk: list[Any], table: ObjectTable, add: bool) -> tuple[Ids, Offsets]:
        terms: list[Any] = []
        bounds = [0]
        for document in chunk:
            terms.extend(self.analyze(document))
            bounds.append(len(terms))
        return table.look_up(terms, add), np.array(bounds, np.int64)


@dataclass
class CharNgrams(Analyzer):
    """N-grams of characters."""

    low: int
    high: int

    def read(self, chunk: Spans, table: StringTable, add: bool) -> tuple[Ids, Offsets]:
        terms, bounds = character_ngrams(chunk, self.low, self.high)
        return table.look_up(terms, add), bounds


_SPLIT = Scanner("non-space")


@dataclass
class CharNgramsInWords(Analyzer):
    """N-grams of the characters of each word, with a space added before and after it."""

    low: int
    high: int

    def of_words(self, words: Spans) -> tuple[Spans, Offsets]:
        """The n-grams, grouped by word."""
        data, starts, ends = pack(words, spaced=True)
        padded = Spans(data, starts - 1, ends + 1)
        return character_ngrams(padded, self.low, self.high, keep_short=True)

    def read(self, chunk: Spans, table: StringTable, add: bool) -> tuple[Ids, Offsets]:
        words, word_bounds = _SPLIT.scan(chunk)
        terms, bounds = self.of_words(words)
        return table.look_up(terms, add), bounds[word_bounds]

    def reader(self, table: StringTable, add: bool) -> Reader:
        return _WordMemo(self, table, add).read

    def places(self, chunk: Spans) -> Spans:
        """Where each term that `read` finds is in the chunk, less the added spaces."""
        words, _ = _SPLIT.scan(chunk)
        terms, bounds = self.of_words(words)
        word = np.repeat(np.arange(len(words.starts)), np.diff(bounds))
        first, last = words.starts[word], words.ends[word]
        shift = first - (terms.starts[bounds[word]] + 1)
        starts, ends = (np.clip(at + shift, first, last) for at in (terms.starts, terms.ends))
        return Spans(chunk.data, starts, ends)


class _WordMemo:
    """A word has the same character n-grams wherever it occurs, so they are looked up once."""

    MAX_IDS = 1 << 24  # then it starts afresh, so that its memory is bounded

    def __init__(self, analyzer: CharNgramsInWords, table: StringTable, add: bool) -> None:
        self._analyzer, self._table, self._add = analyzer, table, add
        self._words = StringTable()
        # Word w has the terms ids[bounds[w] : bounds[w + 1]].
        self._ids, self._bounds = np.empty(0, np.int32), np.zeros(1, np.int64)

    def read(self, chunk: Spans) -> tuple[Ids, Offsets]:
        if self._bounds[len(self._words)] > self.MAX_IDS:
            self._words = StringTable()
        n_old = len(self._words)
        words, word_bounds = _SPLIT.scan(chunk)
        word_ids = self._words.look_up(words, add=True)

        terms, bounds = self._analyzer.of_words(self._words.spans.take(slice(n_old, None)))
        used = int(self._bounds[n_old])
        needed = used + int(bounds[-1])
        self._ids = with_room(self._ids, used, needed, min(4 * needed, self.MAX_IDS))
        self._ids[used:needed] = self._table.look_up(terms, self._add)
        self._bounds = with_room(self._bounds, n_old + 1, n_old + len(bounds))
        self._bounds[n_old : n_old + len(bounds)] = used + bounds

        ids, bounds = _gather(self._ids, self._bounds, word_ids)
        return ids, bounds[word_bounds]


@kernel
def _gather(ids: Ids, bounds: Offsets, groups: Ids) -> tuple[Ids, Offsets]:
    """The chosen groups of ids, end to end."""
    new_bounds = np.empty(len(groups) + 1, np.int64)
    new_bounds[0] = size = 0
    for i in range(len(groups)):
        size += bounds[groups[i] + 1] - bounds[groups[i]]
        new_bounds[i + 1] = size
    gathered = np.empty(size, np.int32)
    for i in range(len(groups)):
        source, target = np.uint64(bounds[groups[i]]), np.uint64(new_bounds[i])
        for k in range(np.uint64(new_bounds[i + 1] - new_bounds[i])):
            gathered[target + k] = ids[source + k]
    return gathered, new_bounds
