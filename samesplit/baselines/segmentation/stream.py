"""Many texts as one array, and the way back to lists of strings."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.characters import Codes, to_codes, to_text
from samesplit.baselines.segmentation.graphemes import cluster_starts
from samesplit.baselines.segmentation.rules import character_kinds
from samesplit.jit import kernel
from samesplit.tasks.segmentation import piece_edges

Flags = NDArray[np.bool_]


class Stream:
    """Texts laid end to end. Gap `i` lies before character `i`, and one more follows the last.

    Attributes
    ----------
    text : str
    codes : array of the code points
    edges : array
        Text `t` runs from gap `edges[t]` to gap `edges[t + 1]`.
    starts : array
        Whether a grapheme cluster starts at each character.
    kinds : array
        Each character's kind: space, digit, bracket and so on.
    """

    def __init__(self, texts: list[str]) -> None:
        self.text = "".join(texts)
        self.codes = to_codes(self.text)
        self.edges = piece_edges([texts])
        self.starts = cluster_starts(self.codes, self.edges)
        self.kinds = character_kinds(self.codes, self.starts, self.edges)

    def offsets(self, cuts: Flags) -> list[list[tuple[int, int]]]:
        """For each text, the start and end of each piece. `cuts` has a flag per gap."""
        return [
            list(pairwise(np.flatnonzero(cuts[start : end + 1]).tolist()))
            for start, end in pairwise(self.edges.tolist())
        ]

    def pieces(self, cuts: Flags) -> list[list[str]]:
        """For each text, its pieces."""
        if "\0" in self.text:
            rows = zip(self.edges[:-1].tolist(), self.offsets(cuts), strict=True)
            return [[self.text[at + a : at + b] for a, b in row] for at, row in rows]
        # `str.split` makes strings several times faster than a slice per piece does.
        codes, edges = _with_nulls(self.codes, self.edges, cuts)
        text = to_text(codes)
        return [text[a + 1 : b].split("\0") if a < b else [] for a, b in pairwise(edges.tolist())]


@kernel
def _with_nulls(
    codes: Codes, edges: NDArray[np.intp], cuts: Flags
) -> tuple[Codes, NDArray[np.intp]]:
    """The codes with a zero before each piece, and where the texts' edges then lie."""
    marked = np.zeros(2 * len(codes), np.uint32)
    new_edges = np.zeros(len(edges), np.intp)
    n = 0
    for text in range(len(edges) - 1):
        for i in range(edges[text], edges[text + 1]):
            n += cuts[i]
            marked[n] = codes[i]
            n += 1
        new_edges[text + 1] = n
    return marked[:n], new_edges
