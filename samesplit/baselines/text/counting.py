"""Reads documents chunk by chunk and counts each one's terms."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import length_hint
from typing import Any

import numpy as np

from samesplit.baselines.text.analyzers import Analyzer
from samesplit.baselines.text.buffers import with_room
from samesplit.baselines.text.counts import Counts, assemble
from samesplit.baselines.text.prefetch import prefetch
from samesplit.baselines.text.spans import Ids, Offsets
from samesplit.baselines.text.term_tables import TermTable
from samesplit.jit import count_threads, kernel, map_in_threads

# Sizes in characters. A chunk's working arrays stay in the cache, and Ctrl-C works between chunks.
CHUNK_SIZE = 1 << 16
MIN_SHARE_OF_A_THREAD = 1 << 19
_SMALL = 1 << 13  # read in one go, with no plan and no memo
_AHEAD = np.uint64(24)


@dataclass
class Counter:
    """`prepare` turns a list of documents into a chunk, and each analyzer reads one block of it."""

    prepare: Callable[[list[Any]], Any]
    analyzers: Sequence[Analyzer]
    dtype: np.dtype[Any]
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
            data, indices = np.empty(room, np.int32), np.empty(room, np.int32)
            bounds = np.zeros(len(documents) * len(tables) + 1, np.int64)
            _count(ids, id_bounds, _zeros_for(tables), 1, first_columns, data, indices, bounds)
            return assemble([Counts(data, indices, bounds, len(tables), n_columns)], self.dtype)

        def count_share(cuts: Offsets) -> Counts:
            return self._count_share(documents, cuts, tables, False, 1, first_columns)

        parts = map_in_threads(count_share, self._share_out(documents), self.n_jobs)
        return assemble(parts, self.dtype)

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
        data, indices = np.empty(0, np.int32), np.empty(0, np.int32)
        bounds = np.zeros((cuts[-1] - cuts[0]) * n_blocks + 1, np.int64)
        size = 0
        for done, (start, stop) in enumerate(pairwise(cuts.tolist()), 1):
            chunk = self.prepare(documents[start:stop])
            ids, id_bounds = zip(*[read(chunk) for read in readers], strict=True)
            needed = size + sum(map(len, ids))
            expected = needed * n_chunks // done * 9 // 8
            data = with_room(data, size, 2 * needed, 2 * expected)
            indices = with_room(indices, size, needed, expected)
            rest = bounds[(start - cuts[0]) * n_blocks :]
            size = _count(
                ids, id_bounds, _zeros_for(tables), stride, first_columns, data, indices, rest
            )
        sizes = list(map(len, tables))
        return Counts(data, indices, bounds, n_blocks, stride * max(sizes) if add else sum(sizes))


_scratch = threading.local()


def _zeros_for(tables: Sequence[TermTable]) -> Ids:
    """This thread's tallies. They are kept, as new ones would cost more than one short text."""
    needed = max(map(len, tables)) + 1
    if len(getattr(_scratch, "zeros", ())) < needed:
        _scratch.zeros = np.zeros(2 * needed, np.int32)
    return _scratch.zeros


@kernel
def _count(
    ids: tuple[Ids, ...],
    id_bounds: tuple[Offsets, ...],
    tallies: Ids,
    stride: int,
    first_columns: tuple[int, ...],
    data: Ids,
    indices: Ids,
    bounds: Offsets,
) -> int:
    """Write each segment's distinct terms and their counts, from entry `bounds[0]` on.

    Term `t` is counted in `tallies[t + 1]`, and the tallies are left as zeros again.
    """
    at = np.uint64(bounds[0])
    for row in range(len(id_bounds[0]) - 1):
        for block in range(len(ids)):
            terms, first, first_column = ids[block], at, first_columns[block]
            tallies[0] = 1  # so that unknown terms never look new
            last = np.uint64(len(terms) - 1)
            for k in range(np.uint64(id_bounds[block][row]), np.uint64(id_bounds[block][row + 1])):
                prefetch(tallies, np.uint32(terms[min(k + _AHEAD, last)] + 1))
                term = indices[at] = terms[k]
                tally = tallies[np.uint32(term + 1)]
                tallies[np.uint32(term + 1)] = tally + 1
                at += np.uint64(tally == 0)
            for k in range(first, at):
                term = indices[k]
                indices[k], data[k] = term * stride + first_column, tallies[np.uint32(term + 1)]
                tallies[np.uint32(term + 1)] = 0
            bounds[row * len(ids) + block + 1] = at
    return np.int64(at)
