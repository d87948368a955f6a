"""Reads documents chunk by chunk and counts each one's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from samesplit.baselines.text.analyzers import Analyzer
from samesplit.baselines.text.buffers import with_room
from samesplit.baselines.text.counts import Counts, stack
from samesplit.baselines.text.spans import Ids, Offsets
from samesplit.baselines.text.string_table import GOLDEN
from samesplit.baselines.text.term_tables import TermTable
from samesplit.jit import count_threads, kernel, map_in_threads

# Sizes in characters. A chunk's working arrays stay in the cache, and Ctrl-C works between chunks.
CHUNK_SIZE = 1 << 16
MIN_SHARE_OF_A_THREAD = 1 << 19
_SMALL = 1 << 10


@dataclass
class Counter:
    """`prepare` turns a list of documents into a chunk, and each analyzer reads one block of it."""

    prepare: Callable[[list[Any]], Any]
    analyzers: Sequence[Analyzer]
    dtype: DTypeLike
    n_jobs: int | None

    def count_known(self, documents: list[Any], tables: Sequence[TermTable]) -> Counts:
        """Count the terms that are in the tables, whose columns follow one another."""
        edges = tuple(accumulate(map(len, tables), initial=0))
        first_columns, n_columns = edges[:-1], edges[-1]
        if len(documents) < _SMALL and sum(map(length_hint, documents)) < _SMALL:
            chunk = self.prepare(documents)
            pairs = zip(self.analyzers, tables, strict=True)
            ids, id_bounds = zip(*[a.read(chunk, table, False) for a, table in pairs], strict=True)
            room = sum(map(len, ids))
            data, indices = np.empty(room, self.dtype), np.empty(room, np.int32)
            bounds = np.zeros(len(documents) * len(tables) + 1, np.int64)
            size = _count(ids, id_bounds, 1, first_columns, data, indices, bounds)
            return Counts(data[:size], indices[:size], bounds, len(tables), n_columns)

        def count_share(cuts: Offsets) -> Counts:
            return self._count_share(documents, cuts, tables, False, 1, first_columns)

        return stack(map_in_threads(count_share, self._share_out(documents), self.n_jobs))

    def count_all(self, documents: list[Any]) -> list[tuple[Counts, list[TermTable]]]:
        """Count every term. Each thread returns its documents' counts and its own tables.

        No block's size is known yet, so term `t` of block `b` has column `t * n_blocks + b`.
        """
        blocks = tuple(range(len(self.analyzers)))

        def count_share(cuts: Offsets) -> tuple[Counts, list[TermTable]]:
            tables = [analyzer.table_type() for analyzer in self.analyzers]
            return self._count_share(documents, cuts, tables, True, len(blocks), blocks), tables

        return map_in_threads(count_share, self._share_out(documents), self.n_jobs)

    def _share_out(self, documents: list[Any]) -> list[Offsets]:
        """For each thread, the rows at which its chunks start, and the row after its last."""
        # The constant bounds the rows of a chunk when documents are empty or have no length.
        sizes = np.fromiter(map(length_hint, documents), np.int64, len(documents)) + 8
        ends = np.cumsum(sizes)
        total = int(sizes.sum())
        cuts = np.unique([0, *ends.searchsorted(range(0, total, CHUNK_SIZE)), len(documents)])
        n_chunks = len(cuts) - 1
        n_threads = max(
            1, min(count_threads(self.n_jobs), total // MIN_SHARE_OF_A_THREAD, n_chunks)
        )
        firsts = [n_chunks * thread // n_threads for thread in range(n_threads + 1)]
        return [cuts[first : last + 1] for first, last in pairwise(firsts)]

    def _count_share(
        self,
        documents: list[Any],
        cuts: Offsets,
        tables: Sequence[TermTable],
        add: bool,
        stride: int,
        first_columns: tuple[int, ...],
    ) -> Counts:
        readers = [a.reader(table, add) for a, table in zip(self.analyzers, tables, strict=True)]
        n_blocks, n_chunks = len(tables), len(cuts) - 1
        data, indices = np.empty(0, self.dtype), np.empty(0, np.int32)
        bounds = np.zeros((cuts[-1] - cuts[0]) * n_blocks + 1, np.int64)
        size = 0
        for done, (start, stop) in enumerate(pairwise(cuts.tolist()), 1):
            chunk = self.prepare(documents[start:stop])
            ids, id_bounds = zip(*[read(chunk) for read in readers], strict=True)
            needed = size + sum(map(len, ids))
            expected = needed * n_chunks // done * 9 // 8
            data = with_room(data, size, needed, expected)
            indices = with_room(indices, size, needed, expected)
            rest = bounds[(start - cuts[0]) * n_blocks :]
            size = _count(ids, id_bounds, stride, first_columns, data, indices, rest)
        sizes = list(map(len, tables))
        counts = Counts(data, indices, bounds, n_blocks, stride * max(sizes) if add else sum(sizes))
        counts.trim()
        return counts


@kernel
def _count(
    ids: tuple[Ids, ...],
    id_bounds: tuple[Offsets, ...],
    stride: int,
    first_columns: tuple[int, ...],
    data: NDArray[Any],
    indices: Ids,
    bounds: Offsets,
) -> int:
    """Write each segment's distinct terms and their counts, from entry `bounds[0]` on.

    Terms are tallied in a hash table as small as the segment allows. Unlike an array over the
    whole vocabulary, it stays in the fastest cache and costs nothing to make for one short text.
    """
    n_documents, longest = len(id_bounds[0]) - 1, 0
    for block in range(len(ids)):
        for row in range(n_documents):
            longest = max(longest, id_bounds[block][row + 1] - id_bounds[block][row])
    terms = np.empty(_slots_for(longest), np.int32)
    tallies = np.empty(len(terms), np.int32)
    for slot in range(len(terms)):
        tallies[slot] = 0

    at = np.uint64(bounds[0])
    for row in range(n_documents):
        for block in range(len(ids)):
            block_ids, start, end = ids[block], id_bounds[block][row], id_bounds[block][row + 1]
            mask, first = np.uint64(_slots_for(end - start) - 1), at
            for k in range(np.uint64(start), np.uint64(end)):
                term = block_ids[k]
                slot = (np.uint64(term) * GOLDEN >> np.uint64(32)) & mask
                while min(np.uint32(tallies[slot]), np.uint32(terms[slot] ^ term)):
                    slot = (slot + np.uint64(1)) & mask  # taken, and by another term
                tally = tallies[slot]
                terms[slot], tallies[slot] = term, tally + (term >= 0)
                indices[at] = slot
                at += np.uint64((tally == 0) & (term >= 0))
            for k in range(first, at):
                slot = np.uint64(np.uint32(indices[k]))
                indices[k], data[k] = terms[slot] * stride + first_columns[block], tallies[slot]
                tallies[slot] = 0
            bounds[row * len(ids) + block + 1] = at
    return np.int64(at)


@kernel
def _slots_for(n_terms: int) -> int:
    """A power of two, roomy enough that collisions are rare."""
    n_slots = 2048
    while n_slots < min(8 * n_terms, 2 * n_terms + 32768):
        n_slots *= 2
    return n_slots
