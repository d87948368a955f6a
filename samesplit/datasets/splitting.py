"""Stratified splits that keep groups and duplicate texts on one side.

Rows that must stay together form a *unit*. Units are shuffled and laid end to end within their
stratum, and a split is a cut through that line.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from samesplit.datasets.corpus import Split
from samesplit.tasks.base import Task

Rows = NDArray[np.intp]


def codes_of(values: Sequence[Hashable]) -> Rows:
    """Number the distinct values in order of first appearance."""
    index: dict[Hashable, int] = {}
    return np.fromiter((index.setdefault(v, len(index)) for v in values), np.intp, len(values))


def groups_of(task: Task, split: Split) -> Sequence[Hashable] | None:
    return task.implied_groups(split.X) if split.groups is None else split.groups


def _unit_choices(task: Task, split: Split, naive: bool) -> Iterator[tuple[Rows, str]]:
    """Each row's unit, from the safest choice to the loosest, with what that choice gives up."""
    if naive:
        yield np.arange(len(split)), ""
        return
    texts, groups = codes_of(task.duplicate_keys(split.X)), groups_of(task, split)
    if groups is None:
        yield texts, ""
    else:
        group_codes, n = codes_of(groups), len(split)
        links = sparse.coo_array((np.ones(n), (group_codes, n + texts)), shape=(2 * n, 2 * n))
        components = connected_components(links, directed=False)[1][group_codes]
        yield np.unique(components, return_inverse=True)[1], ""
        yield group_codes, "Duplicate texts link most groups, so only groups were kept together."
        yield texts, "There are too few groups to split by, so a group can be on both sides."
    yield np.arange(len(split)), "There are too few distinct texts to keep duplicates together."


def _line_up(sizes: Rows, strata: Rows, random_state: Any) -> tuple[NDArray[np.float64], Rows]:
    """For each unit, the rows up to its middle and the units before it, within its stratum."""
    order = np.random.default_rng(random_state).permutation(len(sizes))
    order = order[np.argsort(strata[order], kind="stable")]
    first = np.searchsorted(strata[order], strata[order])
    before = np.cumsum(sizes[order]) - sizes[order]
    middle, rank = np.empty(len(sizes)), np.empty(len(sizes), dtype=np.intp)
    middle[order] = before - before[first] + sizes[order] / 2
    rank[order] = np.arange(len(sizes)) - first
    return middle, rank


def _unit_strata(task: Task, split: Split, units: Rows) -> Rows:
    """Each unit takes the stratum of its first row."""
    strata = task.strata(split.y)
    first_rows = np.unique(units, return_index=True)[1]
    return np.zeros(len(first_rows), dtype=np.intp) if strata is None else strata[first_rows]


def _held_units(sizes: Rows, strata: Rows, fraction: float, random_state: Any) -> NDArray[np.bool_]:
    n_units = np.bincount(strata)[strata]
    quota = np.maximum(fraction * np.bincount(strata, sizes), 1)[strata]
    # A unit far over the quota stays in training, and must not use the quota up.
    fits = sizes <= 2 * quota
    middle, rank = _line_up(sizes[fits], strata[fits], random_state)
    # Training keeps one unit of every stratum, and both where there are only two.
    spare = np.where(n_units > 2, n_units - 1, 0)
    held = np.zeros(len(sizes), dtype=bool)
    held[fits] = (middle <= quota[fits]) & (rank < spare[fits])
    return held


def holdout_rows(
    task: Task, split: Split, fraction: float, random_state: Any = 0, naive: bool = False
) -> tuple[Rows, Rows, str]:
    """The rows to keep, the rows to hold out, and a note if a rule had to be relaxed.

    `naive=True` ignores groups and duplicates, to show what that leaks.
    """
    if not 0 < fraction < 1:
        raise ValueError(f"The share to hold out must lie between 0 and 1, not {fraction}.")
    if len(split) < 3:
        raise ValueError(
            f"{len(split)} examples are too few to hold some out. Give three or more, or separate "
            "test and validation data."
        )
    for units, note in _unit_choices(task, split, naive):
        sizes, strata = np.bincount(units), _unit_strata(task, split, units)
        for attempt in (strata, np.zeros_like(strata)):  # unstratified if all classes are tiny
            held = _held_units(sizes, attempt, fraction, random_state)[units]
            if held.sum() >= max(1, fraction * len(split) / 2):
                return np.flatnonzero(~held), np.flatnonzero(held), note
    raise AssertionError("three single rows can always be split")


def holdout(
    task: Task, split: Split, fraction: float, random_state: Any = 0, naive: bool = False
) -> tuple[Split, Split, str]:
    """`holdout_rows`, as the two splits."""
    kept, held, note = holdout_rows(task, split, fraction, random_state, naive)
    return split.take(kept), split.take(held), note


def assign_folds(task: Task, split: Split, n_folds: int, random_state: Any = 0) -> tuple[Rows, str]:
    """Each row's fold for cross-validation, and a note if a rule had to be relaxed."""
    if not 2 <= n_folds <= len(split):
        raise ValueError(f"cv must lie between 2 and the {len(split)} examples, not {n_folds}.")
    for units, note in _unit_choices(task, split, naive=False):
        sizes, strata = np.bincount(units), _unit_strata(task, split, units)
        _, rank = _line_up(sizes, strata, random_state)
        # Deal the units out like cards, stratum after stratum.
        unit_folds = np.empty(len(sizes), dtype=np.intp)
        unit_folds[np.lexsort((rank, strata))] = np.arange(len(sizes)) % n_folds
        folds = unit_folds[units]
        if np.bincount(folds, minlength=n_folds).min() >= max(1, len(split) / n_folds / 2):
            return folds, note
    raise AssertionError("single rows can always be dealt out evenly")


def nested_order(task: Task, split: Split, random_state: Any = 0) -> Rows:
    """The rows in a random order whose every beginning is stratified."""
    strata = task.strata(split.y)
    strata = np.zeros(len(split), dtype=np.intp) if strata is None else strata
    _, rank = _line_up(np.ones(len(split), dtype=np.intp), strata, random_state)
    return np.argsort(rank / np.bincount(strata)[strata], kind="stable")
