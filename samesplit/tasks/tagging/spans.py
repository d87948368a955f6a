"""Tagged stretches of text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from samesplit.tasks.tagging.inputs import words_of
from samesplit.tasks.tagging.schemes import FlatTags


class Span(NamedTuple):
    """A word or an entity with its label.

    `start:end` counts characters when raw text was tagged, and words when a list of words was.
    `confidence` is the probability of exactly this span and label, from a model that has one.
    """

    text: str
    label: str
    start: int
    end: int
    confidence: float | None = None


def find_spans(X: Sequence[Sequence[Any]], tags: FlatTags, chunked: bool) -> list[list[Span]]:
    """Each sentence's entities or, for plain tags, its single words."""
    if chunked:
        entities = tags.entities()
        starts, stops, labels = entities.starts, entities.stops, entities.types
    else:
        starts = np.arange(len(tags.codes))
        stops, labels = starts + 1, [tags.names[code] for code in tags.codes.tolist()]
    rows = tags.sentence_of(starts)
    places = np.stack([rows, starts - tags.offsets[rows], stops - tags.offsets[rows]], axis=1)
    spans: list[list[Span]] = [[] for _ in X]
    for (row, start, end), label in zip(places.tolist(), labels, strict=True):
        spans[row].append(Span(" ".join(words_of(X[row][start:end])), label, start, end))
    return spans
