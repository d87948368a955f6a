"""Reads documents chunk by chunk and counts each one's terms."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from samesplit.baselines.text.analyzers import Analyzer
from samesplit.baselines.text.buffers import with_room
from samesplit.baselines.text.counts import Counts, assemble
from samesplit.baselines.text.prefetch import prefetch
from samesplit.baselines.text.spans import Ids, Offsets
from samesplit.baselines.text.term_tables import TermTable
from samesplit.jit import count_threads, kernel, map_in_threads

# Sizes in characters.
CHUNK_SIZE = 1 << 16  # its working arrays stay in the cache
MIN_SHARE_OF_A_THREAD = 1 << 19
_SMALL = 1 << 13  # read in one go, with no plan and no memo

CHUNKS_A_ROUND = 128
_AHEAD = np.uint64(24)
_NOTHING = np.empty(0, np.int32)


def _is_small(documents: list[Any]) -> bool:
    return len(documents) <= _SMALL and sum(map(length_hint, documents)) <= _SMALL


class _Share(NamedTuple):
    """One thread's documents: the rows that bound its chunks, and how much comes before each."""

    cuts: list[int]
    progress: list[float]


@dataclass
class Counter:
    """`prepare` turns a list of documents into a chunk, and each analyzer reads one block of it."""

    prepare: Callable[[list[Any]], Any]
    analyzers: Sequence[Analyzer]
    dtype: np.dtype[Any]
    n_jobs: int | None

    def count_known(self, documents: list[Any], tables: Sequence[TermTable]) -> Counts:
        """Count the terms that are in the tables, whose columns follow one another."""
        if _is_small(documents):
            chunk = self.prepare(documents)
            rows = _Rows(len(documents), tables, self.dtype, add=False)
            pairs = zip(self.analyzers, tables, strict=True)
            rows.append([analyzer.read(chunk, table, False) for analyzer, table in pairs])
            rows.counts.finish(self.dtype)
            return rows.counts
        self.count_known([], tables)  # builds the hash tables once, rather than in each thread
        shares = self._count_shares(documents, lambda: tables, add=False)
        return assemble([rows.counts for rows in shares], self.dtype)

    def count_all(self, documents: list[Any]) -> list[tuple[Counts, list[TermTable]]]:
        """Count every term. Each thread returns its documents' counts and its own tables.

        No block's size is known yet, so term `t` of block `b` has column `t * n_blocks + b`.
        """
        shares = self._count_shares(
            documents, lambda: [analyzer.table_type() for analyzer in self.analyzers], add=True
        )
        for rows in shares:
            rows.counts.n_columns = len(rows.tables) * max(map(len, rows.tables))
        return [(rows.counts, list(rows.tables)) for rows in shares]

    def _count_shares(
        self, documents: list[Any], get_tables: Callable[[], Sequence[TermTable]], add: bool
    ) -> list["_Rows"]:
        def count_chunks(rows: _Rows, share: _Share) -> Iterator[int]:
            pairs = zip(self.analyzers, rows.tables, strict=True)
            readers = [analyzer.reader(table, add) for analyzer, table in pairs]
            for (start, stop), progress in zip(pairwise(share.cuts), share.progress, strict=True):
                chunk = self.prepare(documents[start:stop])
                rows.append([read(chunk) for read in readers], progress)
                yield stop

        shares = self._share_out(documents)
        results = [_Rows(cuts[-1] - cuts[0], get_tables(), self.dtype, add) for cuts, _ in shares]
        jobs = list(map(count_chunks, results, shares))
        # In rounds, because Ctrl-C has to wait for the threads that are running.
        while any(map_in_threads(lambda job: list(islice(job, CHUNKS_A_ROUND)), jobs, len(jobs))):
            pass
        return results

    def _share_out(self, documents: list[Any]) -> list[_Share]:
        if _is_small(documents):
            return [_Share([0, len(documents)], [0.0])]
        # The constant bounds the rows of a chunk when documents are empty or have no length.
        sizes = np.fromiter(map(length_hint, documents), np.int64, len(documents)) + 8
        before = np.append(0, np.cumsum(sizes))
        total = int(before[-1])
        cuts = np.unique(before.searchsorted(np.append(np.arange(0, total, CHUNK_SIZE), total)))
        n_chunks = len(cuts) - 1
        n_threads = min(count_threads(self.n_jobs), total // MIN_SHARE_OF_A_THREAD, n_chunks) or 1
        shares = []
        for thread in range(n_threads):
            own = cuts[n_chunks * thread // n_threads : n_chunks * (thread + 1) // n_threads + 1]
            done = before[own] - before[own[0]]
            shares.append(_Share(own.tolist(), (done[:-1] / done[-1]).tolist()))
        return shares


class _Rows:
    """Fills `counts`, one chunk of documents after another."""

    def __init__(
        self, n_documents: int, tables: Sequence[TermTable], dtype: np.dtype[Any], add: bool
    ) -> None:
        n_blocks = len(tables)
        *firsts, n_columns = accumulate(map(len, tables), initial=0)
        self._stride = n_blocks if add else 1
        self._first_columns = tuple(range(n_blocks) if add else firsts)
        self.tables, self._n_segments, self._width = tables, 0, dtype.itemsize // 4
        n_segments = n_documents * n_blocks
        bounds, n_unknown = np.zeros(n_segments + 1, np.int64), np.empty(n_segments, np.int32)
        self.counts = Counts(_NOTHING, _NOTHING, bounds, n_unknown, n_blocks, n_columns)

    def append(self, blocks: Sequence[tuple[Ids, Offsets]], progress: float = 0.0) -> None:
        """Add the documents whose term ids these are. `progress` of the text came before them."""
        counts, first = self.counts, self._n_segments
        ids, id_bounds = zip(*blocks, strict=True)
        size = counts.bounds.item(first)
        needed = size + sum(map(len, ids))
        # Room for the rest, going by the text so far, but within reason in case that misleads.
        expected = min(int(1.5 * size / progress), max(64 * needed, 1 << 26)) if progress else 0
        counts.data = with_room(counts.data, size, self._width * needed, self._width * expected)
        counts.indices = with_room(counts.indices, size, needed, expected)
        target = counts.data, counts.indices, counts.bounds[first:], counts.n_unknown[first:]
        _count(ids, id_bounds, _zeros_for(self.tables), self._stride, self._first_columns, *target)
        self._n_segments += (len(id_bounds[0]) - 1) * len(blocks)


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
    n_unknown: Ids,
) -> None:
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
            segment = row * len(ids) + block
            bounds[segment + 1], n_unknown[segment] = at, tallies[0] - 1
