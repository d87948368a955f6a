from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samesplit.datasets.corpus import Split
from samesplit.datasets.splitting import assign_folds, holdout, holdout_rows, nested_order
from samesplit.tasks import get_task

TASK = get_task("classification")


def split_of(labels, groups=None):
    return Split([f"text {i}" for i in range(len(labels))], list(labels), groups)


def test_a_file_sorted_by_label_is_stratified():
    _, held, note = holdout(TASK, split_of("a" * 100 + "b" * 50 + "c" * 5), 0.2)
    assert (Counter(held.y), note) == ({"a": 20, "b": 10, "c": 1}, "")


def test_a_class_with_one_example_stays_in_training():
    for seed in range(10):
        assert "z" in holdout(TASK, split_of("ab" * 10 + "z"), 0.3, seed)[0].y


def test_groups_linked_by_a_duplicate_stay_together():
    split = split_of("ab" * 30, [i // 3 for i in range(60)])
    split.X[59] = " TEXT  0"
    for seed in range(20):
        kept, held, note = holdout(TASK, split, 0.4, seed)
        assert not set(kept.groups) & set(held.groups) and not note
        assert (0 in held.groups) == (19 in held.groups)


def test_a_relaxed_rule_is_noted():
    assert "too few groups" in holdout(TASK, split_of("ab" * 10, [0] * 20), 0.2)[2]
    assert "too few distinct" in holdout(TASK, Split(["same"] * 20, list("ab" * 10)), 0.2)[2]


def test_questions_on_one_context_stay_together():
    split = Split([(f"question {i}", f"context {i // 4}") for i in range(40)], [[]] * 40)
    kept, held, _ = holdout(get_task("qa"), split, 0.2)
    assert not {context for _, context in kept.X} & {context for _, context in held.X}


def test_a_rare_label_reaches_both_sides_of_a_multilabel_split():
    y = np.zeros((100, 2), dtype=np.int8)
    y[:, 0], y[:5, 1] = 1, 1
    _, held, _ = holdout(get_task("multilabel"), Split(split_of("a" * 100).X, y), 0.2)
    assert held.y.sum(axis=0).tolist() == [20, 1]


@pytest.mark.parametrize(("labels", "fraction"), [("ab", 0.5), ("abab", 0), ("abab", 1)])
def test_what_cannot_be_split(labels, fraction):
    with pytest.raises(ValueError):
        holdout(TASK, split_of(labels), fraction)


rows = st.lists(
    st.tuples(st.integers(0, 30), st.integers(0, 4), st.integers(0, 12)), min_size=3, max_size=40
)


def drawn_split(rows, has_groups):
    texts, labels, groups = map(list, zip(*rows, strict=True))
    return Split(list(map(str, texts)), labels, groups if has_groups else None)


@settings(max_examples=150)
@given(rows, st.booleans(), st.sampled_from([0.01, 0.2, 0.5, 0.9, 0.99]))
def test_a_holdout_is_a_partition_that_leaks_only_if_it_says_so(rows, has_groups, fraction):
    split = drawn_split(rows, has_groups)
    kept, held, note = holdout_rows(TASK, split, fraction)
    assert len(kept) and len(held) and sorted([*kept, *held]) == list(range(len(split)))
    if not note:
        first, second = split.take(kept), split.take(held)
        assert not set(first.X) & set(second.X)
        assert not set(first.groups or ()) & set(second.groups or ())


@given(rows, st.booleans(), st.integers(2, 3))
def test_folds_are_all_filled_and_leak_only_if_they_say_so(rows, has_groups, n_folds):
    split = drawn_split(rows, has_groups)
    folds, note = assign_folds(TASK, split, n_folds)
    assert set(folds) == set(range(n_folds))
    assert note or len(set(zip(split.X, folds, strict=True))) == len(set(split.X))


def test_folds_are_stratified():
    split = split_of("a" * 40 + "b" * 10)
    folds, _ = assign_folds(TASK, split, 5)
    for fold in range(5):
        assert Counter(split.take(np.flatnonzero(folds == fold)).y) == {"a": 8, "b": 2}


def test_every_beginning_of_the_nested_order_is_stratified():
    split = split_of("a" * 75 + "b" * 25)
    order = nested_order(TASK, split)
    assert sorted(order) == list(range(100))
    assert all(abs(split.take(order[:n]).y.count("b") - n / 4) <= 1 for n in range(2, 100))
