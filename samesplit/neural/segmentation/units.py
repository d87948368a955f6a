"""The units that the LSTM reads, and the rows of the embedding table that stand for them.

A unit is a grapheme cluster or a code point. Its input is the mean of some rows: one row for the
embeddings "clusters" and "codepoints", and one for each of its code points for generalised vectors.
"""

import unicodedata
from collections import Counter
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.graphemes import cluster_starts
from samesplit.baselines.segmentation.stream import Flags, Stream

# A variant lists the groups of characters that get rows of their own; "d0" adds the zeros.
VARIANTS = ("12", "123", "12d0", "125", "1235")
EMBEDDINGS = ("clusters", "codepoints", *VARIANTS)
# The scripts for which the `weights.json` format fixes the rows of generalised vectors.
BLOCKS = {"Thai": range(0x0E01, 0x0E5C), "Myanmar": range(0x1000, 0x10A0)}

_GROUPS = {"L": "1", "M": "2", "N": "6", "Z": "4", "P": "5", "S": "6", "C": "7"}
_SHARED_ROWS = {"1": 0, "2": 1, "5": 1, "6": 1, "3": 2, "4": 3, "7": 3}


def _group(character: str) -> str:
    category = unicodedata.category(character)
    return "3" if category == "Nd" else _GROUPS[category[0]]


def own_rows(characters: range | list[int], variant: str) -> list[str]:
    """Those of the code points that get a row of their own in this variant."""
    listed = [c for c in map(chr, characters) if _group(c) in variant]
    zeros = [c for c in map(chr, characters) if unicodedata.decimal(c, None) == 0]
    return listed + zeros if variant == "12d0" else listed


def count_rows(vocabulary: list[str], embedding: str) -> int:
    """The vocabulary's rows, and those for all that it lacks."""
    return len(vocabulary) + (len(set(_SHARED_ROWS.values())) if embedding in VARIANTS else 1)


def unit_starts(stream: Stream, embedding: str) -> Flags:
    """For each gap, whether a unit starts or ends there."""
    if embedding == "codepoints":
        return np.ones(len(stream.codes) + 1, dtype=bool)
    # As in the published models, a stacked consonant is a unit of its own.
    return np.append(cluster_starts(stream.codes, stream.edges, conjuncts=False), True)


def _listed_units(stream: Stream, embedding: str) -> str | list[str]:
    if embedding != "clusters":
        return stream.text
    return list(chain.from_iterable(stream.pieces(unit_starts(stream, embedding))))


def frequent_units(stream: Stream, embedding: str) -> list[tuple[str, int]]:
    """Units and counts, most frequent first. Units that occur once teach the unknown row."""
    counts = Counter(_listed_units(stream, embedding))
    return sorted(((u, n) for u, n in counts.items() if n > 1), key=lambda c: (-c[1], c[0]))


def script_rows(stream: Stream, variant: str) -> list[str]:
    """The code points with generalised vectors of their own: those of the block that most of the
    text is in, or else all that it repeats."""
    counts = np.bincount(stream.codes, minlength=max(block.stop for block in BLOCKS.values()))
    for block in BLOCKS.values():
        if 2 * counts[block].sum() > len(stream.codes):
            return own_rows(block, variant)
    return own_rows(np.flatnonzero(counts > 1).tolist(), variant)


def embedding_rows(stream: Stream, embedding: str, vocabulary: list[str]) -> NDArray[np.int64]:
    """The row of each cluster for the embedding "clusters", and otherwise of each code point."""
    units = _listed_units(stream, embedding)
    row_of = {unit: row for row, unit in enumerate(vocabulary)}
    for unit in set(units).difference(row_of):
        row_of[unit] = len(vocabulary) + (
            _SHARED_ROWS[_group(unit)] if embedding in VARIANTS else 0
        )
    return np.fromiter(map(row_of.__getitem__, units), np.int64, len(units))
