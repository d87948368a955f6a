"""Learns a vocabulary: counts every term, then prunes the terms and sorts them into columns."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.buffers import release_freed_memory
from samesplit.baselines.text.counting import Counter
from samesplit.baselines.text.counts import Counts, assemble
from samesplit.baselines.text.spans import Ids
from samesplit.baselines.text.term_tables import TermTable
from samesplit.jit import map_in_threads

_LARGE = 1 << 19


class Limits(NamedTuple):
    """Which terms of each block to keep. An integer counts documents; a float is their share."""

    min_df: float
    max_df: float
    max_features: int | None
    binary: bool  # whether `max_features` ranks by documents rather than by occurrences
    allow_no_terms: bool = False  # whether documents without a single term give no columns


class Learned(NamedTuple):
    counts: Counts
    tables: list[TermTable]
    document_frequencies: Ids


def learn(counter: Counter, documents: list[Any], limits: Limits) -> Learned:
    """The documents' counts, over a vocabulary whose blocks are each in alphabetical order."""
    parts, tables, frequencies = _count_and_prune(counter, documents, limits)
    if counter.dtype.itemsize > 4 and parts[0].bounds[-1] > _LARGE:
        release_freed_memory()  # the peak is next, when the counts double in width
    return Learned(assemble(parts, counter.dtype), tables, frequencies)


def _count_and_prune(
    counter: Counter, documents: list[Any], limits: Limits
) -> tuple[list[Counts], list[TermTable], Ids]:
    parts, tables, places = _merge(counter.count_all(documents))
    edges = np.cumsum([0, *map(len, tables)])
    low, high = _document_limits(limits, len(documents), n_terms=edges[-1])

    def add_up(column_sums: Callable[[Counts], NDArray[Any]]) -> NDArray[Any]:
        sums = map_in_threads(column_sums, parts, len(parts))
        total = np.zeros(edges[-1] + 1, sums[0].dtype)
        for place, values in zip(places, sums, strict=True):
            np.add.at(total, place, values)
        return total

    frequencies = totals = add_up(Counts.document_frequencies)
    if limits.max_features is not None and not limits.binary:
        totals = add_up(Counts.totals)
    allowed = (frequencies >= low) & (frequencies <= high)
    kept_tables, kept_places = [], []
    for table, (first, stop) in zip(tables, pairwise(edges), strict=True):
        kept = table.sort(np.flatnonzero(allowed[first:stop]))
        if limits.max_features is not None:
            most_frequent = np.argsort(-totals[first + kept], kind="stable")[: limits.max_features]
            kept = kept[np.sort(most_frequent)]
        kept_tables.append(table.select(kept))
        kept_places.append(first + kept)
    kept = np.concatenate(kept_places)
    if edges[-1] and not len(kept):
        raise ValueError(
            f"After pruning, no terms remain: none is in {low:g} to {high:g} of the "
            f"{len(documents)} documents. Lower min_df or raise max_df."
        )

    columns = np.full(edges[-1] + 1, -1, np.int32)
    columns[kept] = np.arange(len(kept), dtype=np.int32)
    map_in_threads(
        lambda i: parts[i].renumber(columns[places[i]], len(kept)), range(len(parts)), len(parts)
    )
    return parts, kept_tables, frequencies[kept]


def _merge(
    shares: Sequence[tuple[Counts, list[TermTable]]],
) -> tuple[list[Counts], list[TermTable], list[NDArray[np.intp]]]:
    """Let the first thread's tables take in the terms of the others.

    Also returns, for each thread's columns, their terms' places when the merged tables are laid
    end to end. A column that stands for no term has place -1, the spare one after the last.
    """
    parts, tables = [counts for counts, _ in shares], shares[0][1]
    places = [np.full(counts.n_columns, -1) for counts in parts]
    first = 0
    for block, table in enumerate(tables):
        for place, (_, own_tables) in zip(places, shares, strict=True):
            own: Any = own_tables[block]
            ids = np.arange(len(table)) if own is table else table.absorb(own)
            place[block :: len(tables)][: len(ids)] = first + ids
        first += len(table)
        table.drop_slots()
    return parts, tables, places


def _document_limits(limits: Limits, n_documents: int, n_terms: int) -> tuple[float, float]:
    if not n_terms and not limits.allow_no_terms:
        raise ValueError(
            f"Found an empty vocabulary in the {n_documents} documents: perhaps they hold only "
            "stop words, or nothing that the tokenizer keeps. Check the texts and the settings."
        )
    low, high = (df if isinstance(df, Integral) else df * n_documents for df in limits[:2])
    if high < low:
        raise ValueError(
            f"max_df corresponds to < documents than min_df ({high:g} and {low:g}). An integer "
            "counts documents and a float is a share of them. Raise max_df or lower min_df."
        )
    return low, high
