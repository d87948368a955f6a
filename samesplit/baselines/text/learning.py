"""Learns a vocabulary: counts every term, then prunes the terms and sorts them into columns."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.counting import Counter
from samesplit.baselines.text.counts import Counts, stack
from samesplit.baselines.text.spans import Ids
from samesplit.baselines.text.term_tables import TermTable
from samesplit.jit import map_in_threads


class Limits(NamedTuple):
    """Which terms of each block to keep. An integer counts documents; a float is their share."""

    min_df: float
    max_df: float
    max_features: int | None
    binary: bool  # whether `max_features` ranks by documents rather than by occurrences


class Learned(NamedTuple):
    counts: Counts
    tables: list[TermTable]
    document_frequencies: Ids


def learn(counter: Counter, documents: list[Any], limits: Limits) -> Learned:
    """The documents' counts, over a vocabulary whose blocks are each in alphabetical order."""
    parts, part_tables = zip(*counter.count_all(documents), strict=True)
    tables, n_blocks = part_tables[0], len(counter.analyzers)
    if not any(len(table) for own in part_tables for table in own):
        raise ValueError(
            f"Found an empty vocabulary in the {len(documents)} documents: perhaps they hold only "
            "stop words, or nothing that the tokenizer keeps. Check the texts and the settings."
        )
    low, high = (
        limit if isinstance(limit, Integral) else limit * len(documents) for limit in limits[:2]
    )
    if high < low:
        raise ValueError(
            f"max_df corresponds to < documents than min_df ({high:g} and {low:g}). An integer "
            "counts documents and a float is a share of them. Raise max_df or lower min_df."
        )

    def column_sums(part: int) -> tuple[Ids, NDArray[Any]]:
        frequencies = parts[part].document_frequencies()
        by_occurrences = limits.max_features is not None and not limits.binary
        return frequencies, parts[part].totals() if by_occurrences else frequencies

    part_frequencies, part_totals = zip(
        *map_in_threads(column_sums, range(len(parts)), len(parts)), strict=True
    )
    part_columns = [np.full(len(sums), -1, np.int32) for sums in part_frequencies]
    kept_tables, kept_frequencies, first_column = [], [], 0
    for block, table in enumerate(tables):
        # The first thread's table takes in the others' terms.
        part_ids = [slice(len(table)), *(table.absorb(own[block]) for own in part_tables[1:])]
        for own in part_tables:
            own[block].finish()
        places = [
            slice(block, block + n_blocks * n, n_blocks)
            for n in [part_ids[0].stop, *map(len, part_ids[1:])]
        ]
        frequencies = _add_up(part_frequencies, places, part_ids, len(table))
        kept = table.sort(np.flatnonzero((frequencies >= low) & (frequencies <= high)))
        if limits.max_features is not None and len(kept) > limits.max_features:
            totals = _add_up(part_totals, places, part_ids, len(table))[kept]
            kept = kept[np.sort(np.argsort(-totals, kind="stable")[: limits.max_features])]

        columns = np.full(len(table), -1, np.int32)
        columns[kept] = np.arange(first_column, first_column + len(kept), dtype=np.int32)
        for own_columns, place, ids in zip(part_columns, places, part_ids, strict=True):
            own_columns[place] = columns[ids]
        kept_tables.append(table.select(kept))
        kept_frequencies.append(frequencies[kept])
        first_column += len(kept)
    if not first_column:
        raise ValueError(
            f"After pruning, no terms remain: none is in {low:g} to {high:g} of the "
            f"{len(documents)} documents. Lower min_df or raise max_df."
        )

    map_in_threads(
        lambda i: parts[i].renumber(part_columns[i], first_column), range(len(parts)), len(parts)
    )
    return Learned(stack(parts), kept_tables, np.concatenate(kept_frequencies))


def _add_up(
    part_sums: Sequence[NDArray[Any]], places: Sequence[slice], part_ids: Sequence[Any], size: int
) -> NDArray[Any]:
    total = np.zeros(size, part_sums[0].dtype)
    for sums, place, ids in zip(part_sums, places, part_ids, strict=True):
        total[ids] += sums[place]
    return total
