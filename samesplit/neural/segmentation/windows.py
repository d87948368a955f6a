"""Texts as windows of units: short ones to train on, and long ones to predict."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.neural.segmentation.tags import tags_of
from samesplit.neural.segmentation.units import VARIANTS, embedding_rows, unit_starts

Integers = NDArray[np.int64]

# To bound memory, a longer text is predicted in parts, each with this much context on both sides.
PREDICTION_UNITS, CONTEXT_UNITS = 4096, 128


class Window(NamedTuple):
    rows: Integers  # of the embedding table
    sizes: Integers  # how many of the rows each unit takes
    tags: Integers | None


class Units:
    """The units of a stream of texts.

    Attributes
    ----------
    gaps : array
        The gap before each unit, and then the last gap.
    """

    def __init__(self, stream: Stream, embedding: str, vocabulary: list[str]) -> None:
        self.gaps = np.flatnonzero(unit_starts(stream, embedding))
        self._rows = embedding_rows(stream, embedding, vocabulary)
        self._first_rows = self.gaps if embedding in VARIANTS else np.arange(len(self.gaps))
        self._sizes = np.diff(self._first_rows)
        self._texts = list(pairwise(np.searchsorted(self.gaps, stream.edges).tolist()))

    def window(self, first: int, stop: int, tags: Integers | None = None) -> Window:
        rows = self._rows[self._first_rows[first] : self._first_rows[stop]]
        return Window(rows, self._sizes[first:stop], None if tags is None else tags[first:stop])

    def for_training(self, gold: Flags, length: int) -> list[Window]:
        """Windows of at most `length` units, which end with a word unless it fills them."""
        is_cut = gold[self.gaps]
        tags = tags_of(is_cut)
        last_cut = np.maximum.accumulate(np.arange(len(is_cut)) * is_cut)
        windows = []
        for first, end in self._texts:
            while first < end:
                stop = min(first + length, end)
                stop = last_cut[stop] if last_cut[stop] > first else stop
                windows.append(self.window(first, stop, tags))
                first = stop
        return windows

    def prediction_spans(self) -> Iterator[tuple[int, int, int]]:
        """Each window's first unit, the first whose tag counts, and the unit after its last.

        The tags of its right context are for the next window to overwrite.
        """
        for start, end in self._texts:
            for used in range(start, end, PREDICTION_UNITS):
                stop = min(used + PREDICTION_UNITS + CONTEXT_UNITS, end)
                yield max(start, used - CONTEXT_UNITS), used, stop
