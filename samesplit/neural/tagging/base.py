"""What the neural taggers share: tag ids, the loss with or without a CRF, and decoding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted
from torch.nn import functional

from samesplit.baselines.tagging.viterbi import viterbi
from samesplit.neural.batching import pad
from samesplit.neural.crf import CRF
from samesplit.neural.devices import Batch
from samesplit.neural.estimator import NeuralEstimator
from samesplit.neural.weights import to_arrays
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.estimator import BaseTagger
from samesplit.tasks.tagging.inputs import as_sentences, check_plain_words

NO_TAG = -1


class Stretch(NamedTuple):
    """The words that go through the network together: a sentence, or a window of one.

    Words are numbered through all sentences. `words` has the word of each of the network's
    outputs, and the outputs at `firsts` stand for their words. Where windows overlap, a word is
    predicted by the one that has it in `kept`.
    """

    features: Any
    words: Sequence[int]
    firsts: Sequence[int]
    kept: range
    tags: NDArray[np.int32] | None = None


class NeuralTagger(NeuralEstimator, BaseTagger):
    """A network that scores every tag at every word, and an optional CRF.

    A subclass takes `crf` and `label_names`, and writes `_learn_features`, `_features`,
    `_feature_length`, `_collate_features` and `_build_network`. The network is called with the
    collated features as keywords, and returns `[sentences, longest, n_tags_]`.
    """

    crf: bool
    label_names: Any

    @property
    def n_tags_(self) -> int:
        return self.codec_.n_states

    def _learn_features(self, X: list[list[str]]) -> None:
        """Set what `_features` and the network need, such as a vocabulary."""

    def _features(self, X: list[list[str]]) -> Sequence[Any]:
        """One object per sentence, such as its word ids. No sentence is empty."""
        raise NotImplementedError

    def _feature_length(self, features: Any) -> int:
        return len(features)

    def _collate_features(self, features: list[Any]) -> Batch:
        raise NotImplementedError

    def _stretches(self, X: list[list[str]]) -> list[Stretch]:
        """Sentences that are not empty, as the network takes them."""
        words = map(range, offsets_of(X).tolist(), offsets_of(X)[1:].tolist())
        pairs = zip(self._features(X), words, strict=True)
        return [Stretch(features, own, range(len(own)), own) for features, own in pairs]

    def _learn(self, X: Any, y: Any) -> None:
        check_plain_words(X, self)
        self.codec_ = TagCodec(self.label_names, bioes=self.crf).fit(y)
        self._learn_features(X)

    def _new_network(self) -> torch.nn.Module:
        network = super()._new_network()
        if self.crf:
            # A window may start or end inside an entity, so only the steps are constrained.
            network.crf = CRF(self.n_tags_, allowed_transitions=self.codec_.allowed_[:-1, :-1])
        return network

    def _encode(self, X: Any, y: Any) -> list[Stretch]:
        ids, continuing = self.codec_.encode(y), self.codec_.continuation_ids()
        items = []
        for stretch in self._stretches([words for words in X if words]):
            own = ids[stretch.words]
            tags = continuing[own]
            tags[stretch.firsts] = own[stretch.firsts]
            items.append(stretch._replace(tags=tags))
        return items

    def _length(self, item: Stretch) -> int:
        return self._feature_length(item.features)

    def _n_targets(self, item: Stretch) -> int:
        return len(item.words)

    def _collate(self, items: Sequence[Stretch]) -> Batch:
        batch: Batch = {"features": self._collate_features([item.features for item in items])}
        if items[0].tags is not None:
            few_shapes = self._needs_few_shapes()
            batch["tags"] = pad([item.tags for item in items], NO_TAG, few_shapes)
            batch["firsts"] = pad([item.firsts for item in items], NO_TAG, few_shapes)
        return batch

    def _scores(self, batch: Batch) -> torch.Tensor:
        return self.network_(**batch["features"]).float()

    def _loss(self, batch: Batch) -> torch.Tensor:
        return self._tag_loss(self._scores(batch), batch)

    def _tag_loss(self, scores: torch.Tensor, batch: Batch) -> torch.Tensor:
        tags = batch["tags"]
        losses = functional.cross_entropy(
            scores.flatten(0, 1), tags.flatten(), ignore_index=NO_TAG, reduction="none"
        ).view_as(tags)
        total = losses.sum()
        if self.crf:  # The chain runs over words. Later pieces of a word keep their own loss.
            is_word, firsts = batch["firsts"] != NO_TAG, batch["firsts"].clamp(min=0)
            word_scores = scores.take_along_dim(firsts[..., None], dim=1)
            with torch.autocast(scores.device.type, enabled=False):
                chain = self.network_.crf(word_scores, tags.gather(1, firsts), is_word)
            total = total - (losses.gather(1, firsts) * is_word).sum() + chain.sum()
        return total / (tags != NO_TAG).sum()

    def _transitions(self) -> NDArray[np.float32]:
        """The CRF's scores as `viterbi` takes them, with the sentence's edge last."""
        table = np.zeros((self.n_tags_ + 1,) * 2, dtype=np.float32)
        if self.crf:
            crf = to_arrays(self.network_.crf)
            table[:-1, :-1], table[-1, :-1] = crf["transitions"], crf["start"]
            table[:-1, -1] = crf["end"]
        return table

    def _word_scores(self, X: list[list[str]]) -> NDArray[np.float32]:
        """The tag scores of all words, end to end."""
        stretches = self._stretches([words for words in X if words]) if any(X) else []
        outputs = self._run(stretches, lambda batch: self._scores(batch).cpu().numpy())
        scores = np.empty((sum(map(len, X)), self.n_tags_), dtype=np.float32)
        for (_, words, firsts, kept, _), output in zip(stretches, outputs, strict=True):
            own = firsts[kept.start - words[0] : kept.stop - words[0]]
            scores[kept.start : kept.stop] = output[own]
        return scores

    def predict(self, X: Any) -> NDArray[np.object_]:
        """A list of tags for each sentence: the best sequence that the tag scheme allows."""
        check_is_fitted(self)
        X = as_sentences(X)
        check_plain_words(X, self)
        offsets = offsets_of(X)
        ids = viterbi(self._word_scores(X), offsets, self.codec_.allowed_, self._transitions())
        return self.codec_.decode(ids, offsets)
