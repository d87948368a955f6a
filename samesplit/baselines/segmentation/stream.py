"""Many texts as one array, and the way back to lists of strings."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.characters import Classes, Codes, look_up, to_codes, to_text
from samesplit.baselines.segmentation.graphemes import CLUSTER_CLASSES, machine, run_machine
from samesplit.baselines.segmentation.rules import KINDS, put_in_context
from samesplit.baselines.text.spans import PADDING, Spans
from samesplit.baselines.text.string_table import StringTable
from samesplit.jit import kernel
from samesplit.tasks.inputs import offsets_of, ragged

Flags = NDArray[np.bool_]

_LONG = 30_000  # characters, from which on most words are repeats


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
        self.codes, self.edges = to_codes(self.text), offsets_of(texts)
        while not self._describe():
            CLUSTER_CLASSES.meet(self.codes)
            KINDS.meet(self.codes)

    def _describe(self) -> bool:
        self.starts, self.kinds, complete = _starts_and_kinds(
            self.codes, self.edges, CLUSTER_CLASSES.table, KINDS.table, machine(True)
        )
        return complete

    def offsets(self, cuts: Flags) -> list[list[tuple[int, int]]]:
        """For each text, the start and end of each piece. `cuts` has a flag per gap."""
        return [
            list(pairwise(np.flatnonzero(cuts[start : end + 1]).tolist()))
            for start, end in pairwise(self.edges.tolist())
        ]

    def pieces(self, cuts: Flags) -> list[list[str]]:
        """For each text, its pieces."""
        if len(self.text) >= _LONG or "\0" in self.text:
            return self._shared_pieces(cuts)
        # `str.split` makes strings several times faster than a slice per piece does.
        codes, edges = _with_nulls(self.codes, self.edges, cuts)
        text = to_text(codes)
        return [text[a + 1 : b].split("\0") if a < b else [] for a, b in pairwise(edges.tolist())]

    def _shared_pieces(self, cuts: Flags) -> list[list[str]]:
        """Equal pieces are one string, which saves most of a long text's time and memory."""
        bounds, table = np.flatnonzero(cuts), StringTable()
        data = np.append(self.codes.view(np.uint8), np.zeros(PADDING, np.uint8))
        ids = table.look_up(Spans(data, 4 * bounds[:-1], 4 * bounds[1:]), add=True)
        joined, ends = to_text(table.data.view(np.uint32)), table.spans.ends // 4
        distinct = ragged([joined[start:end] for start, end in pairwise([0, *ends.tolist()])])
        pieces = distinct.take(ids).tolist()
        return [pieces[a:b] for a, b in pairwise(bounds.searchsorted(self.edges).tolist())]


@kernel
def _starts_and_kinds(
    codes: Codes, edges: NDArray[np.intp], class_table: Classes, kind_table: Classes, steps: Classes
) -> tuple[Flags, Classes, bool]:
    """They are right only if the tables have met every code point, which the flag tells."""
    classes, kinds = np.empty(len(codes), np.uint8), np.empty(len(codes), np.uint8)
    complete = look_up(codes, class_table, classes) & look_up(codes, kind_table, kinds)
    starts = run_machine(steps, classes, edges)
    put_in_context(kinds, starts, edges)
    return starts, kinds, complete


@kernel
def _with_nulls(
    codes: Codes, edges: NDArray[np.intp], cuts: Flags
) -> tuple[Codes, NDArray[np.intp]]:
    """The codes with a zero before each piece, and where the texts' edges then lie."""
    marked = np.zeros(2 * len(codes), np.uint32)
    new_edges = np.zeros(len(edges), np.intp)
    n = np.uint64(0)
    for text in range(len(edges) - 1):
        for i in range(np.uint64(edges[text]), np.uint64(edges[text + 1])):
            n += np.uint64(cuts[i])
            marked[n] = codes[i]
            n += np.uint64(1)
        new_edges[text + 1] = n
    return marked[:n], new_edges
