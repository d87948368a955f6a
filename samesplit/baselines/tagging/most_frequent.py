"""The baseline that every tagger should beat."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.spelling import distinct_words, normal_form
from samesplit.baselines.text.spans import Ids, encode
from samesplit.baselines.text.string_table import StringTable
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.base import LabelNames
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.estimator import BaseTagger
from samesplit.tasks.tagging.inputs import check_plain_words, flatten
from samesplit.tasks.tagging.schemes import FlatTags


class MostFrequentTagger(BaseTagger):
    """Gives each word the tag that it had most often, and an unknown word the commonest of all.

    Words are tagged one by one, so chunk tags can form sequences that their scheme forbids.

    Parameters
    ----------
    label_names : list of str, optional
        The names of integer tags.

    Examples
    --------
    >>> tagger = MostFrequentTagger().fit([["we", "fish", "fish", "fish"]], [["P", "V", "N", "N"]])
    >>> tagger.predict([["we", "fish", "cod"]])[0]
    ['P', 'N', 'N']
    """

    def __init__(self, *, label_names: LabelNames = None) -> None:
        self.label_names = label_names

    @property
    def n_parameters_(self) -> int:
        return len(self.choices_)

    def _look_up(self, X: list[list[Any]], table: StringTable, add: bool) -> Ids:
        check_plain_words(X, self)
        distinct, places = distinct_words(flatten(X))
        return table.look_up(encode(map(normal_form, distinct)), add)[places]

    def fit(self, X: Any, y: Any) -> Self:
        """Count from sentences, each a list of words, and their tags."""
        X, y = get_task(self.task).check(X, y)
        codec, table, tags = TagCodec(self.label_names).fit(y), StringTable(), FlatTags.read(y)
        words, n_tags = self._look_up(X, table, add=True).astype(np.int64), len(tags.tags)
        pairs, counts = np.unique(words * n_tags + tags.codes, return_counts=True)
        pair_words, pair_tags = np.divmod(pairs, n_tags)
        overall = np.bincount(tags.codes)
        # By word, then by falling count. A tie goes to the tag that is commoner overall.
        order = np.lexsort((-overall[pair_tags], -counts, pair_words))
        choices = pair_tags[order[pair_words.searchsorted(np.arange(len(table)))]]
        needed = np.flatnonzero(choices != overall.argmax())
        places = np.array([codec.classes_.index(tag) for tag in tags.tags], dtype=np.int32)
        # The last choice is for unknown words, whose id is -1.
        self.choices_ = places[np.append(choices[needed], overall.argmax())]
        self.codec_, self.words_ = codec, table.select(needed)
        return self

    def predict(self, X: Any) -> NDArray[np.object_]:
        """The tags of each sentence, as an array of lists."""
        X = self._check_sentences(X)
        places = self.choices_[self._look_up(X, self.words_, add=False)]
        return self.codec_.tags_at(places, offsets_of(X))

    def export_state(self) -> dict[str, Any]:
        return {**super().export_state(), "words_": self.words_.export()}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state({**state, "words_": StringTable.restore(state["words_"])})
        choices = np.asarray(self.choices_)
        check_state(isinstance(self.codec_, TagCodec), "tags")
        check_state(choices.dtype == np.int32 and choices.shape == (len(self.words_) + 1,), "words")
        check_state(0 <= choices.min() <= choices.max() < len(self.classes_), "tags of words")
