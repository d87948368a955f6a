"""The three ways to number a vectorizer's terms. All have the methods of `StringTable`.

`StringTable` holds terms as text. `PhraseTable` holds word n-grams as rows of word ids, which are
shorter and quicker to compare. `ObjectTable` holds whatever a user's function returns.
"""

from collections.abc import Hashable, Sequence
from itertools import chain, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.buffers import with_room
from samesplit.baselines.text.spans import (
    PADDING,
    Bytes,
    Ids,
    Offsets,
    Spans,
    decode,
    encode,
    ngram_places,
    pack,
)
from samesplit.baselines.text.string_order import sorted_order
from samesplit.baselines.text.string_table import StringTable
from samesplit.jit import kernel
from samesplit.storable import check_state
from samesplit.tasks.inputs import offsets_of

_ID_BYTES = 4


def _as_bytes(word_ids: NDArray[Any]) -> Bytes:
    buffer = np.zeros(len(word_ids) + PADDING // _ID_BYTES, "<i4")
    buffer[: len(word_ids)] = word_ids
    return buffer.view(np.uint8)


def _word_ids(phrases: StringTable) -> Ids:
    return phrases.data.view("<i4")


def _rewrite(phrases: StringTable, word_ids: NDArray[Any]) -> Spans:
    """The phrases, with other ids in the places of their words."""
    return phrases.spans._replace(data=_as_bytes(word_ids))


class PhraseTable:
    """Word n-grams, for words that hold no space and nothing that sorts before a space.

    Only for such words does a row of words sort as the words joined by spaces do. A phrase is kept
    as a string of four bytes for each word's id.
    """

    def __init__(self, words: StringTable | None = None, phrases: StringTable | None = None):
        self._words = words or StringTable()
        self._phrases = phrases or StringTable()
        # Each word's id as a phrase, which saves half the look-ups.
        self._unigrams, self._n_unigrams = np.empty(0, np.int32), 0

    @classmethod
    def from_terms(cls, terms: Sequence[str]) -> Self:
        words, phrases = StringTable(), [term.split(" ") for term in terms]
        word_ids = words.look_up(encode(chain.from_iterable(phrases)), add=True)
        offsets = _ID_BYTES * offsets_of(phrases)
        return cls(words, StringTable(Spans(_as_bytes(word_ids), offsets[:-1], offsets[1:])))

    def __len__(self) -> int:
        return len(self._phrases)

    def look_up(
        self, words: Spans, bounds: Offsets, low: int, high: int, add: bool = False
    ) -> tuple[Ids, Offsets]:
        """The ids of the n-grams in each group of words, in the order that `ngrams` gives."""
        word_ids = self._words.look_up(words, add)
        data, starts, ends, longer_bounds = _phrases(word_ids, bounds, max(low, 2), high)
        longer_ids = self._phrases.look_up(Spans(data, starts, ends), add)
        if low > 1:
            return longer_ids, longer_bounds
        known, n_words = self._n_unigrams, len(self._words)
        if known < n_words:
            unigrams = with_room(self._unigrams, known, n_words)
            offsets = _ID_BYTES * np.arange(n_words - known + 1, dtype=np.int64)
            new_words = Spans(_as_bytes(np.arange(known, n_words)), offsets[:-1], offsets[1:])
            unigrams[known:n_words] = self._phrases.look_up(new_words, add)
            self._unigrams, self._n_unigrams = unigrams, n_words
        return _with_unigrams(self._unigrams, word_ids, bounds, longer_ids, longer_bounds)

    def drop_slots(self) -> None:
        self._words.drop_slots()
        self._phrases.drop_slots()

    def absorb(self, other: Self) -> Ids:
        word_ids = self._words.absorb(other._words)[_word_ids(other._phrases)]
        return self._phrases.look_up(_rewrite(other._phrases, word_ids), add=True)

    def sort(self, ids: NDArray[np.intp]) -> NDArray[np.intp]:
        ranks = np.empty(len(self._words), np.int32)
        ranks[sorted_order(self._words.spans)] = np.arange(1, len(ranks) + 1)
        # Integers with their highest byte first sort as strings of bytes do.
        ranked = _rewrite(self._phrases, ranks.byteswap().take(_word_ids(self._phrases)))
        return ids[sorted_order(ranked.take(ids))]

    def select(self, ids: NDArray[np.intp]) -> Self:
        phrases = self._phrases.select(ids)
        word_ids = _word_ids(phrases)
        is_used = np.zeros(len(self._words), np.bool_)
        is_used[word_ids] = True
        # Sorted, since the order of first use would give away how the first text reads.
        used = self._words.sort(np.flatnonzero(is_used))
        new_ids = np.empty(len(self._words), np.int32)
        new_ids[used] = np.arange(len(used))
        word_ids[:] = new_ids.take(word_ids)
        return type(self)(self._words.select(used), phrases)

    def names(self, ids: Any = slice(None)) -> list[str]:
        phrases = self._phrases.select(ids)
        data, starts, ends = pack(self._words.spans.take(_word_ids(phrases)), spaced=True)
        first, stop = phrases.spans.starts // _ID_BYTES, phrases.spans.ends // _ID_BYTES
        return decode(Spans(data, starts[first], ends[stop - 1]))

    def export(self) -> dict[str, Any]:
        return {"words": self._words.export(), "phrases": self._phrases.export()}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        words, phrases = StringTable.restore(state["words"]), StringTable.restore(state["phrases"])
        lengths = np.asarray(state["phrases"]["lengths"])
        check_state(lengths.all() and not (lengths % _ID_BYTES).any(), "phrase lengths")
        word_ids = _word_ids(phrases)
        check_state(((word_ids >= 0) & (word_ids < len(words))).all(), "words of phrases")
        return cls(words, phrases)


@kernel
def _phrases(
    word_ids: Ids, bounds: Offsets, low: int, high: int
) -> tuple[Bytes, Offsets, Offsets, Offsets]:
    """The n-grams of each group of words, as the three parts of `Spans` and then their bounds."""
    data = np.zeros(_ID_BYTES * len(word_ids) + PADDING, np.uint8)
    offsets = np.zeros(len(word_ids) + 1, np.int64)
    for i in range(len(word_ids)):
        word_id, offsets[i + 1] = word_ids[i], _ID_BYTES * (i + 1)
        for k in range(_ID_BYTES):
            data[np.uint64(_ID_BYTES * i + k)] = word_id >> 8 * k
    starts, ends, bounds = ngram_places(offsets[:-1], offsets[1:], bounds, low, high, np.bool_(0))
    return data, starts, ends, bounds


@kernel
def _with_unigrams(
    unigrams: Ids, word_ids: Ids, word_bounds: Offsets, longer_ids: Ids, longer_bounds: Offsets
) -> tuple[Ids, Offsets]:
    """Each group's unigrams, followed by its longer n-grams."""
    ids = np.empty(len(word_ids) + len(longer_ids), np.int32)
    bounds = np.empty(len(word_bounds), np.int64)
    bounds[0] = at = np.uint64(0)
    for group in range(len(bounds) - 1):
        for k in range(np.uint64(word_bounds[group]), np.uint64(word_bounds[group + 1])):
            ids[at] = -1 if word_ids[k] < 0 else unigrams[np.uint32(word_ids[k])]
            at += np.uint64(1)
        for k in range(np.uint64(longer_bounds[group]), np.uint64(longer_bounds[group + 1])):
            ids[at] = longer_ids[k]
            at += np.uint64(1)
        bounds[group + 1] = at
    return ids, bounds


class _Numbering(dict[Hashable, int]):
    def __missing__(self, term: Hashable) -> int:
        self[term] = len(self)
        return len(self) - 1


class ObjectTable:
    """Terms that are Python objects already: strings, or anything that can be hashed and sorted."""

    def __init__(self, terms: Sequence[Hashable] = ()) -> None:
        self._ids = _Numbering(zip(terms, range(len(terms)), strict=True))
        self._terms: list[Any] = []

    @classmethod
    def from_terms(cls, terms: Sequence[Hashable]) -> Self:
        return cls(terms)

    def __len__(self) -> int:
        return len(self._ids)

    def look_up(self, terms: Sequence[Hashable], add: bool = False) -> Ids:
        ids = map(self._ids.__getitem__, terms) if add else map(self._ids.get, terms, repeat(-1))
        return np.fromiter(ids, np.int32, len(terms))

    def drop_slots(self) -> None:
        pass

    def absorb(self, other: Self) -> Ids:
        return self.look_up(other.names(), add=True)

    def sort(self, ids: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.array(sorted(ids.tolist(), key=self.names().__getitem__), np.intp)

    def select(self, ids: NDArray[np.intp]) -> Self:
        return type(self)(self.names(ids))

    def names(self, ids: Any = slice(None)) -> list[Any]:
        if len(self._terms) != len(self._ids):
            self._terms = list(self._ids)
        return self._terms[ids] if isinstance(ids, slice) else [self._terms[i] for i in ids]

    def export(self) -> dict[str, Any]:
        return {"terms": self.names()}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        table = cls(state["terms"])
        check_state(len(table) == len(state["terms"]), "vocabulary: a term is repeated")
        return table


TermTable = StringTable | PhraseTable | ObjectTable
_KINDS: dict[str, type[TermTable]] = {
    "strings": StringTable,
    "phrases": PhraseTable,
    "objects": ObjectTable,
}


def export_table(table: TermTable) -> dict[str, Any]:
    """Plain data for `restore_table`."""
    return {"kind": next(name for name in _KINDS if type(table) is _KINDS[name]), **table.export()}


def restore_table(state: dict[str, Any]) -> TermTable:
    check_state(state["kind"] in _KINDS, "kind of vocabulary")
    return _KINDS[state["kind"]].restore(state)
