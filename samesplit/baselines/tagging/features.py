"""Numbers the features of words, for the CRF and the perceptron."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samesplit.baselines.tagging.feature_dicts import MARK, dict_rows
from samesplit.baselines.tagging.lexicon import UNSEEN, usual_tags, usual_tags_elsewhere
from samesplit.baselines.tagging.rows import Rows, join_rows, stack_rows
from samesplit.baselines.tagging.spelling import SPELLING_ATTRIBUTES, distinct_words, spell
from samesplit.baselines.tagging.templates import (
    ATTRIBUTES,
    EDGE,
    TEMPLATE_NAMES,
    TEMPLATES,
    feature_keys,
    read_key,
)
from samesplit.baselines.text.spans import Ids, encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.storable import check_state
from samesplit.tasks.counts import tally
from samesplit.tasks.tagging_codec import TagCodec, TagIds
from samesplit.tasks.tagging_inputs import (
    Offsets,
    batches_of,
    flatten,
    has_feature_dicts,
    offsets_of,
)

Sentences = list[list[Any]]
FeatureFunction = Callable[[Sequence[str], int], Mapping[str, Any]]

# Stands for every feature that training did not meet. Its weights stay 0.
UNKNOWN_FEATURE = 0

_LOWER = ATTRIBUTES.index("lower")
_UNSEEN_ID = 1
_BATCH_WORDS = 2000  # few enough for their keys to stay in the processor's cache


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
        attributes = self._spell(X, add=True)
        words = attributes[:, _LOWER]
        types = [state[2:] or state for state in codec.states_] if codec.scheme_ else codec.states_
        names = sorted(set(types))
        labels = np.array(list(map(names.index, types)))[tags]
        attributes[:, -1] = usual_tags_elsewhere(words, labels, names, self.values)
        self.tag_counts.resize(len(self.values), len(names))
        self.tag_counts = self.tag_counts + tally(words, labels, self.tag_counts.shape)
        self.usual = usual_tags(self.tag_counts, names, self.values)
        return self._word_rows(X, attributes, extra, add=True)

    def rows(self, X: Sentences, extra: FeatureFunction | None) -> Rows:
        """The rows of sentences to tag."""
        self._check_form(X, extra)
        if self.from_dicts:
            rows = self._user_rows(X, None, add=False)
        else:
            rows = self._word_rows(X, self._attributes(X), extra, add=False)
        np.maximum(rows.ids, UNKNOWN_FEATURE, out=rows.ids)
        return rows

    def _attributes(self, X: Sentences) -> Ids:
        """The value id of each attribute of each word to tag."""
        attributes = self._spell(X, add=False)
        words = attributes[:, _LOWER]
        known = (words >= 0) & (words < len(self.usual))
        attributes[:, -1] = np.where(known, self.usual.take(words, mode="clip"), _UNSEEN_ID)
        return attributes

    def _check_form(self, X: Sentences, extra: FeatureFunction | None) -> None:
        if has_feature_dicts(X) != self.from_dicts and any(X):
            forms = ("words", "feature dicts")
            raise ValueError(
                f"This tagger was fitted on {forms[self.from_dicts]}, but X holds "
                f"{forms[not self.from_dicts]}. Prepare X as you did for fit."
            )
        if extra is not None and self.from_dicts:
            raise ValueError("extra_features reads words, but X holds dicts. Add them to those.")

    def _spell(self, X: Sentences, add: bool) -> Ids:
        distinct, places = distinct_words(flatten(X))
        attributes = np.empty((len(distinct), len(ATTRIBUTES)), dtype=np.int32)
        ids = self.values.look_up(spell(distinct), add)
        attributes[:, :-1] = ids.reshape(-1, len(SPELLING_ATTRIBUTES))
        return attributes.take(places, axis=0)

    def _word_rows(
        self, X: Sentences, attributes: Ids, extra: FeatureFunction | None, add: bool
    ) -> Rows:
        offsets = offsets_of(X)
        bounds: Offsets = np.arange(len(attributes) + 1) * len(TEMPLATES)
        ids = np.empty(bounds[-1], dtype=np.int32)
        for first, last in batches_of(offsets, _BATCH_WORDS):
            keys = feature_keys(attributes, offsets[first : last + 1])
            ids[bounds[offsets[first]] : bounds[offsets[last]]] = self.table.look_up(keys, add)
        rows = Rows(ids, np.empty(0, dtype=np.float32), bounds)
        return rows if extra is None else join_rows(rows, self._user_rows(X, extra, add))

    def _user_rows(self, X: Sentences, extra: FeatureFunction | None, add: bool) -> Rows:
        parts = []
        for first, last in batches_of(offsets_of(X), _BATCH_WORDS):
            words = flatten(
                X[first:last]
                if extra is None
                else (
                    [extra(sentence, i) for i in range(len(sentence))] for sentence in X[first:last]
                )
            )
            parts.append(dict_rows(words, self.table, add))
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
