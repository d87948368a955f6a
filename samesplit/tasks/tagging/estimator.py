"""What every tagger, classical or neural, can do once it can `predict`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from samesplit.tasks.estimator import TaskEstimator
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.inputs import as_sentences
from samesplit.tasks.tagging.raw_text import WordSplitter, split_text, words_at
from samesplit.tasks.tagging.schemes import FlatTags, are_chunk_tags, tag_name
from samesplit.tasks.tagging.spans import Span, find_spans


class BaseTagger(TaskEstimator):
    """A subclass takes `label_names=`, leaves `codec_` after `fit`, and writes `predict`."""

    task = "tagging"
    codec_: TagCodec

    @property
    def classes_(self) -> list[Any]:
        """The tags that `predict` can give."""
        return self.codec_.classes_

    def _check_sentences(self, X: Any) -> list[list[Any]]:
        if not hasattr(self, "codec_"):  # scikit-learn's check is slow beside a short sentence
            check_is_fitted(self, "codec_")
        return as_sentences(X)

    @abstractmethod
    def predict(self, X: Any) -> NDArray[np.object_]:
        """A list of tags for each sentence."""

    def predict_spans(self, X: Any) -> list[list[Span]]:
        """Each sentence's entities, with offsets in words. Plain tags give a span per word."""
        X = self._check_sentences(X)
        return self._spans_of(X, self.predict(X))

    def _spans_of(self, X: list[list[Any]], y: NDArray[np.object_]) -> list[list[Span]]:
        tags = FlatTags.read(list(y), self.codec_.label_names)
        return find_spans(X, tags, are_chunk_tags(self.codec_.class_names))

    def tag(self, text: str, tokenizer: WordSplitter | None = None) -> list[Span]:
        """Every word of a raw text with its tag, and offsets in characters.

        `tokenizer` cuts a sentence into words. The default cuts at spaces and punctuation as the
        Penn Treebank does; a script that is written without spaces needs a segmenter.
        """
        sentences = split_text(text, tokenizer)
        predictions = self.predict(words_at(text, sentences))
        return [
            Span(text[start:end], tag_name(tag, self.codec_.label_names), start, end)
            for extents, tags in zip(sentences, predictions, strict=True)
            for (start, end), tag in zip(extents, tags, strict=True)
        ]

    def entities(self, text: str, tokenizer: WordSplitter | None = None) -> list[Span]:
        """`predict_spans` for a raw text, with offsets in characters. See `tag`."""
        sentences = split_text(text, tokenizer)
        predictions = self.predict_spans(words_at(text, sentences))
        found = []
        for extents, spans in zip(sentences, predictions, strict=True):
            for span in spans:
                start, end = extents[span.start][0], extents[span.end - 1][1]
                found.append(span._replace(text=text[start:end], start=start, end=end))
        return found
