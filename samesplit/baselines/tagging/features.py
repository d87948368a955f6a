"""Numbers the features of words, for the CRF and the perceptron."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.baselines.batches import batches_of
from samesplit.baselines.tagging import keys
from samesplit.baselines.tagging.feature_dicts import read_dicts
from samesplit.baselines.tagging.lexicon import (
    UNSEEN,
    coarse_tags,
    usual_tags,
    usual_tags_elsewhere,
)
from samesplit.baselines.tagging.rows import ALL_ONES, Rows, join_rows, stack_rows
from samesplit.baselines.tagging.spelling import distinct_words, spell
from samesplit.baselines.tagging.templates import (
    ATTRIBUTES,
    CONTEXT_ATTRIBUTES,
    EDGE,
    EDGE_ID,
    N_OF_ONE_WORD,
    TEMPLATES,
    template_name,
)
from samesplit.baselines.text.spans import Ids, encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.jit import kernel
from samesplit.storable import check_state
from samesplit.tasks.counts import tally
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec, TagIds
from samesplit.tasks.tagging.inputs import Offsets, has_feature_dicts

Sentences = list[list[Any]]
FeatureFunction = Callable[[Sequence[str], int], Mapping[str, Any]]

# Stands for every feature that training did not meet. Its weights stay 0.
UNKNOWN_FEATURE = 0

_UNSEEN_ID = 1
_CONTEXT_COLUMNS = np.array([ATTRIBUTES.index(name) for name in CONTEXT_ATTRIBUTES[:-1]])
_LOWER, _USUAL = CONTEXT_ATTRIBUTES.index("lower"), CONTEXT_ATTRIBUTES.index("usual_tags")
_NEIGHBOURS = np.array([offset for [(_, offset)] in TEMPLATES[:N_OF_ONE_WORD]])
_N_TEMPLATES = len(TEMPLATES)
_BATCH_WORDS = 1000  # few enough for their keys to stay in the processor's cache


class Features:
    """The features that training met, from plain words or from the user's dicts.

    Attributes
    ----------
    from_dicts : bool
    table : StringTable
        Each feature's key, by its row in the weights.
    values : StringTable
        The strings that the keys refer to.
    tag_counts : sparse matrix of shape (values, tags)
        How often each lower-case word had each of `coarse_tags`.
    usual : int32 array
        The usual tags of each value, as a value.
    """

    def __init__(self, from_dicts: bool) -> None:
        self.from_dicts = from_dicts
        self.table = StringTable.from_terms([""])
        self.values = StringTable.from_terms([EDGE, UNSEEN])
        self.tag_counts = sparse.csr_array((0, 0), dtype=np.int32)
        self.usual = np.empty(0, dtype=np.int32)

    def learn(
        self, X: Sentences, tags: TagIds, codec: TagCodec, extra: FeatureFunction | None
    ) -> Rows:
        """The rows of training sentences, whose new features are added."""
        self._check_form(X, extra)
        if self.from_dicts:
            return stack_rows(list(self._dict_batches(X, add=True)))
        places, own_ids, attributes = self._read_words(X, add=True)
        words, (names, of_state) = attributes[:, _LOWER], coarse_tags(codec)
        attributes[:, _USUAL] = usual_tags_elsewhere(words, of_state[tags], names, self.values)
        self.tag_counts.resize(len(self.values), len(names))
        self.tag_counts += tally(words, of_state[tags], self.tag_counts.shape).astype(np.int32)
        self.usual = usual_tags(self.tag_counts, names, self.values)
        return stack_rows(list(self._word_batches(X, places, own_ids, attributes, extra, add=True)))

    def batches(self, X: Sentences, extra: FeatureFunction | None) -> Iterator[Rows]:
        """The rows of sentences to tag, a few sentences at a time."""
        self._check_form(X, extra)
        if self.from_dicts:
            return self._dict_batches(X, add=False)
        return self._word_batches(X, *self._read_words(X, add=False), extra, add=False)

    def rows(self, X: Sentences, extra: FeatureFunction | None) -> Rows:
        return stack_rows(list(self.batches(X, extra)))

    def _check_form(self, X: Sentences, extra: FeatureFunction | None) -> None:
        if has_feature_dicts(X) != self.from_dicts and any(X):
            forms = ("words", "feature dicts")
            raise ValueError(
                f"This tagger was fitted on {forms[self.from_dicts]}, but X holds "
                f"{forms[not self.from_dicts]}. Prepare X as you did for fit."
            )
        if extra is not None and self.from_dicts:
            raise ValueError("extra_features reads words, but X holds dicts. Add them to those.")

    def _read_words(self, X: Sentences, add: bool) -> tuple[NDArray[np.intp], Ids, Ids]:
        """Each word's place among the distinct words, the features that each of those gives by
        itself, and each word's `CONTEXT_ATTRIBUTES`."""
        distinct, places = distinct_words(chain.from_iterable(X))
        # One more row stands for the words beyond the ends of a sentence.
        spellings = np.full((len(distinct) + 1, len(ATTRIBUTES)), EDGE_ID, dtype=np.int32)
        spellings[:-1] = self.values.look_up(spell(distinct), add).reshape(-1, len(ATTRIBUTES))
        own_ids = self.table.look_up(keys.one_word_keys(spellings), add)
        attributes = _context_attributes(spellings, places, self.usual)
        return places, own_ids.reshape(-1, N_OF_ONE_WORD), attributes

    def _word_batches(
        self,
        X: Sentences,
        places: NDArray[np.intp],
        own_ids: Ids,
        attributes: Ids,
        extra: FeatureFunction | None,
        add: bool,
    ) -> Iterator[Rows]:
        all_offsets = offsets_of(X)
        for first, last in batches_of(all_offsets, _BATCH_WORDS):
            offsets = all_offsets[first : last + 1]
            context_ids = self.table.look_up(keys.context_keys(attributes, offsets), add)
            ids, bounds = _gather_ids(own_ids, places, context_ids, offsets)
            rows = Rows(ids, ALL_ONES, bounds)
            if extra is not None:
                dicts = [[extra(words, i) for i in range(len(words))] for words in X[first:last]]
                rows = join_rows(rows, self._dict_rows(dicts, add))
            yield rows

    def _dict_batches(self, X: Sentences, add: bool) -> Iterator[Rows]:
        for first, last in batches_of(offsets_of(X), _BATCH_WORDS):
            yield self._dict_rows(X[first:last], add)

    def _dict_rows(self, X: Sentences, add: bool) -> Rows:
        names, numbers, bounds = read_dicts(chain.from_iterable(X))
        ids = self.table.look_up(keys.user_keys(self.values.look_up(names, add)), add)
        return Rows(np.maximum(ids, UNKNOWN_FEATURE, out=ids), numbers, bounds)

    def keep(self, features: NDArray[np.intp], uses: Ids) -> NDArray[np.intp]:
        """Forget all other features, and return these in their new order.

        Those with many `uses` come first, close together for the processor's cache. Ties go by
        key, since the order in which training met them would spell out its text.
        """
        table = self._keep_values_of(self.table.select(features))
        order = table.sort(np.arange(len(table)))
        known = order[1:]  # `UNKNOWN_FEATURE` has the empty key, and stays first
        known[:] = known[np.argsort(-uses[features[known]], kind="stable")]
        self.table = table.select(order)
        for built in (self.table, self.values):
            built.look_up(encode([]))  # builds its index now, not in the first prediction
        return features[order]

    def _keep_values_of(self, table: StringTable) -> StringTable:
        """Forget the strings that neither these keys nor the usual tags need, and sort the others.
        Returns the keys with the new ids."""
        counted = np.diff(self.tag_counts.indptr) > 0
        needed = np.zeros(len(self.values), dtype=bool)
        needed[keys.values_in(table)] = needed[self.usual] = needed[np.flatnonzero(counted)] = True
        needed[[EDGE_ID, _UNSEEN_ID]] = False
        old_ids = np.append([EDGE_ID, _UNSEEN_ID], self.values.sort(np.flatnonzero(needed)))
        new_ids = np.zeros(len(self.values), dtype=np.int32)
        new_ids[old_ids] = np.arange(len(old_ids))

        if not self.from_dicts:
            self.tag_counts.resize(len(self.values), self.tag_counts.shape[1])
            self.tag_counts = self.tag_counts[old_ids]
            unseen = np.full(len(self.values) - len(self.usual), _UNSEEN_ID)
            self.usual = new_ids[np.append(self.usual, unseen)[old_ids]]
        self.values = self.values.select(old_ids)
        return keys.with_new_values(table, new_ids)

    def describe(self, feature: int) -> tuple[str, list[int]]:
        """A feature's name, and the offsets of the words that it reads."""
        number, ids = keys.read_key(self.table, feature)
        values = ",".join(self.values.names(ids))
        if number == keys.USERS:
            return values, [0]
        template = TEMPLATES[number]
        return f"{template_name(template)}={values}", [offset for _, offset in template]

    def export(self) -> dict[str, Any]:
        """Plain data for `restore`. The counts, not just the usual tags, serve `warm_start`."""
        return {
            "from_dicts": self.from_dicts,
            "keys": self.table.export(),
            "values": self.values.export(),
            "tag_counts": self.tag_counts,
        }

    @classmethod
    def restore(cls, state: dict[str, Any], codec: TagCodec) -> Self:
        features = cls(bool(state["from_dicts"]))
        features.table = StringTable.restore(state["keys"])
        features.values = values = StringTable.restore(state["values"])
        check_state(len(values) > 1 and values.names([0, 1]) == [EDGE, UNSEEN], "feature values")
        keys.check_keys(features.table, len(values))
        if not features.from_dicts:
            counts, names = state["tag_counts"], coarse_tags(codec)[0]
            check_state(isinstance(counts, sparse.csr_array), "tag counts")
            check_state(counts.shape == (len(values), len(names)), "tag counts")
            check_state(counts.dtype == np.int32 and np.all(counts.data > 0), "tag counts")
            features.tag_counts, features.usual = counts, usual_tags(counts, names, values)
        return features


@kernel
def _context_attributes(spellings: Ids, places: NDArray[np.intp], usual: Ids) -> Ids:
    attributes = np.empty((len(places), len(_CONTEXT_COLUMNS) + 1), np.int32)
    for word in range(len(places)):
        for column in range(len(_CONTEXT_COLUMNS)):
            attributes[word, column] = spellings[places[word], _CONTEXT_COLUMNS[column]]
        lower = attributes[word, _LOWER]
        attributes[word, _USUAL] = usual[lower] if 0 <= lower < len(usual) else _UNSEEN_ID
    return attributes


@kernel
def _gather_ids(
    own_ids: Ids, places: NDArray[np.intp], context_ids: Ids, offsets: Offsets
) -> tuple[Ids, Offsets]:
    """Each word's features in the order of the templates, and where each word's begin."""
    n_words, n_own = offsets[-1] - offsets[0], len(_NEIGHBOURS)
    ids, bounds = np.empty((n_words, _N_TEMPLATES), np.int32), np.zeros(n_words + 1, np.int64)
    of_context = context_ids.reshape(n_words, _N_TEMPLATES - n_own)
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        for word in range(start, stop):
            row = np.uint64(word - offsets[0])
            for template in range(n_own):
                other = word + _NEIGHBOURS[template]
                place = places[np.uint64(other)] if start <= other < stop else len(own_ids) - 1
                ids[row, template] = max(own_ids[np.uint64(place), template], UNKNOWN_FEATURE)
            for template in range(n_own, _N_TEMPLATES):
                ids[row, template] = max(of_context[row, template - n_own], UNKNOWN_FEATURE)
    for word in range(n_words):
        bounds[word + 1] = bounds[word] + _N_TEMPLATES
    return ids.reshape(-1), bounds
