"""Numbers the features of words, for the CRF and the perceptron."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.baselines.tagging.feature_dicts import MARK, dict_rows
from samesplit.baselines.tagging.lexicon import UNSEEN, usual_tags, usual_tags_elsewhere
from samesplit.baselines.tagging.rows import Rows, join_rows, stack_rows
from samesplit.baselines.tagging.spelling import distinct_words, spell
from samesplit.baselines.tagging.templates import (
    ATTRIBUTES,
    EDGE,
    N_SPELLING,
    TEMPLATE_NAMES,
    TEMPLATES,
    context_keys,
    read_key,
    spelling_keys,
)
from samesplit.baselines.text.spans import Ids, encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.storable import check_state
from samesplit.tasks.counts import tally
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec, TagIds
from samesplit.tasks.tagging.inputs import batches_of, flatten, has_feature_dicts

Sentences = list[list[Any]]
FeatureFunction = Callable[[Sequence[str], int], Mapping[str, Any]]

# Stands for every feature that training did not meet. Its weights stay 0.
UNKNOWN_FEATURE = 0

_LOWER = ATTRIBUTES.index("lower")
_UNSEEN_ID = 1
_BATCH_WORDS = 1000  # few enough for their keys to stay in the processor's cache


class Features:
    """The features that training met, from plain words or from the user's dicts.

    Attributes
    ----------
    from_dicts : bool
    table : StringTable
        Each feature's key, by its row in the weights.
    values : StringTable
        The strings that the templates' keys refer to.
    tag_counts : sparse matrix of shape (values, tags)
        How often each lower-case word had each tag or, for chunk tags, each type.
    usual : int32 array
        The usual tags of each value, as a value.
    """

    def __init__(self, from_dicts: bool) -> None:
        self.from_dicts = from_dicts
        self.table = StringTable.from_terms([""])
        self.values = StringTable.from_terms([EDGE, UNSEEN])
        self.tag_counts = sparse.csr_array((0, 0))
        self.usual = np.full(1, _UNSEEN_ID, dtype=np.int32)

    def learn(
        self, X: Sentences, tags: TagIds, codec: TagCodec, extra: FeatureFunction | None
    ) -> Rows:
        """The rows of training sentences, whose new features are added."""
        self._check_form(X, extra)
        if self.from_dicts:
            return self._user_rows(X, None, add=True)
        attributes, ids = self._spell(X, add=True)
        words = attributes[:, _LOWER]
        types = [state[2:] or state for state in codec.states_] if codec.scheme_ else codec.states_
        names = sorted(set(types))
        labels = np.array(list(map(names.index, types)))[tags]
        attributes[:, -1] = usual_tags_elsewhere(words, labels, names, self.values)
        self.tag_counts.resize(len(self.values), len(names))
        self.tag_counts = self.tag_counts + tally(words, labels, self.tag_counts.shape)
        self.usual = usual_tags(self.tag_counts, names, self.values)
        return self._add_context(X, attributes, ids, extra, add=True)

    def rows(self, X: Sentences, extra: FeatureFunction | None) -> Rows:
        """The rows of sentences to tag."""
        self._check_form(X, extra)
        if self.from_dicts:
            rows = self._user_rows(X, None, add=False)
        else:
            attributes, ids = self._spell(X, add=False)
            words = attributes[:, _LOWER]
            known = (words >= 0) & (words < len(self.usual))
            attributes[:, -1] = np.where(known, self.usual.take(words, mode="clip"), _UNSEEN_ID)
            rows = self._add_context(X, attributes, ids, extra, add=False)
        np.maximum(rows.ids, UNKNOWN_FEATURE, out=rows.ids)
        return rows

    def _check_form(self, X: Sentences, extra: FeatureFunction | None) -> None:
        if has_feature_dicts(X) != self.from_dicts and any(X):
            forms = ("words", "feature dicts")
            raise ValueError(
                f"This tagger was fitted on {forms[self.from_dicts]}, but X holds "
                f"{forms[not self.from_dicts]}. Prepare X as you did for fit."
            )
        if extra is not None and self.from_dicts:
            raise ValueError("extra_features reads words, but X holds dicts. Add them to those.")

    def _spell(self, X: Sentences, add: bool) -> tuple[Ids, Ids]:
        """Each word's attributes and features, with the columns that spelling decides filled in."""
        distinct, places = distinct_words(flatten(X))
        spellings = self.values.look_up(spell(distinct), add).reshape(-1, N_SPELLING)
        attributes = np.empty((len(distinct), len(ATTRIBUTES)), dtype=np.int32)
        ids = np.empty((len(distinct), len(TEMPLATES)), dtype=np.int32)
        attributes[:, :N_SPELLING] = spellings
        ids[:, :N_SPELLING] = self.table.look_up(spelling_keys(spellings), add).reshape(
            -1, N_SPELLING
        )
        return attributes.take(places, axis=0), ids.take(places, axis=0)

    def _add_context(
        self, X: Sentences, attributes: Ids, ids: Ids, extra: FeatureFunction | None, add: bool
    ) -> Rows:
        offsets = offsets_of(X)
        for first, last in batches_of(offsets, _BATCH_WORDS):
            keys = context_keys(attributes, offsets[first : last + 1])
            batch = ids[offsets[first] : offsets[last], N_SPELLING:]
            batch[:] = self.table.look_up(keys, add).reshape(batch.shape)
        bounds = np.arange(len(ids) + 1) * len(TEMPLATES)
        rows = Rows(ids.ravel(), np.empty(0, dtype=np.float32), bounds)
        return rows if extra is None else join_rows(rows, self._user_rows(X, extra, add))

    def _user_rows(self, X: Sentences, extra: FeatureFunction | None, add: bool) -> Rows:
        parts = []
        for first, last in batches_of(offsets_of(X), _BATCH_WORDS):
            batch = X[first:last]
            if extra is not None:
                batch = [[extra(words, i) for i in range(len(words))] for words in batch]
            parts.append(dict_rows(flatten(batch), self.table, add))
        return stack_rows(parts)

    def keep(self, ids: NDArray[np.intp]) -> None:
        """Forget all features but these, which are numbered afresh."""
        self.table = self.table.select(ids)
        self.table.look_up(encode([]))  # builds its index now, not in the first prediction

    def describe(self, feature: int) -> tuple[str, list[int]]:
        """A feature's name, and the offsets of the words that it reads."""
        data, starts, ends = self.table.spans
        key = data[starts[feature] : ends[feature]].tobytes()
        if key.startswith(MARK.encode()):
            return key[1:].decode("utf-8", "surrogatepass"), [0]
        template, values = read_key(key)
        name = f"{TEMPLATE_NAMES[template]}={','.join(self.values.names(values))}"
        return name, [offset for _, offset in TEMPLATES[template]]

    def export(self) -> dict[str, Any]:
        """Plain data for `restore`."""
        return {**vars(self), "table": self.table.export(), "values": self.values.export()}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        features = cls(bool(state["from_dicts"]))
        features.table = StringTable.restore(state["table"])
        features.values = StringTable.restore(state["values"])
        features.tag_counts = sparse.csr_array(state["tag_counts"])
        features.tag_counts.check_format()
        features.usual = usual = np.asarray(state["usual"])
        check_state(usual.dtype == np.int32 and usual.ndim == 1 and len(usual), "usual tags")
        return features
