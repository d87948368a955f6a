"""The baseline that every tagger should beat."""

from collections import Counter
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.spelling import normal_form
from samesplit.storable import check_state
from samesplit.tasks import get_task
from samesplit.tasks.base import LabelNames
from samesplit.tasks.inputs import ragged
from samesplit.tasks.tagging.codec import TagCodec, check_codec
from samesplit.tasks.tagging.estimator import BaseTagger
from samesplit.tasks.tagging.inputs import check_plain_words


class MostFrequentTagger(BaseTagger):
    """Gives each word the tag that it had most often, and an unknown word the commonest of all.

    Words are tagged one by one, so chunk tags can form sequences that their scheme forbids.

    Parameters
    ----------
    label_names : list of str, optional
        The names of integer tags.

    Attributes
    ----------
    commonest_tag_
    tags_ : dict
        The words whose tag is another, in Unicode form NFKC.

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
        return len(self.tags_) + 1

    def fit(self, X: Any, y: Any) -> Self:
        """Count from sentences, each a list of words, and their tags."""
        X, y = get_task(self.task).check(X, y)
        check_plain_words(X, self)
        codec = TagCodec(self.label_names).fit(y)
        words = map(normal_form, chain.from_iterable(X))
        counts = Counter(zip(words, chain.from_iterable(y), strict=True))
        overall = Counter(chain.from_iterable(y))
        # A tie goes to the tag that is commoner overall, and then to the one that sorts first.
        by_rank = sorted(sorted(overall), key=overall.__getitem__, reverse=True)
        rank = {tag: place for place, tag in enumerate(by_rank)}
        best = dict(sorted(counts, key=lambda pair: (counts[pair], -rank[pair[1]])))
        self.codec_, self.commonest_tag_ = codec, by_rank[0]
        self.tags_ = {word: best[word] for word in sorted(best) if best[word] != by_rank[0]}
        return self

    def predict(self, X: Any) -> NDArray[np.object_]:
        """The tags of each sentence, as an array of lists."""
        X = self._check_sentences(X)
        check_plain_words(X, self)
        tag_of, commonest = self.tags_.get, self.commonest_tag_
        return ragged([[tag_of(word, commonest) for word in map(normal_form, s)] for s in X])

    def restore_state(self, state: dict[str, Any]) -> None:
        self.codec_ = check_codec(state["codec_"])
        self.tags_, self.commonest_tag_ = dict(state["tags_"]), state["commonest_tag_"]
        check_state({*self.tags_.values(), self.commonest_tag_} <= {*self.classes_}, "words' tags")
