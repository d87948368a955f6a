import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn import metrics

import samesplit as ss
from samesplit.tasks import get_task, infer_task
from samesplit.tasks.inputs import as_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


label_pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30)


def assert_equal_to_scikit_learns(scores, gold, predicted, averages, labels=None):
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(gold, predicted))
    for average, names in averages.items():
        *expected, _ = metrics.precision_recall_fscore_support(
            gold, predicted, average=average, labels=labels, zero_division=0
        )
        for name, value in zip(names, expected, strict=True):
            assert name is None or scores[name] == pytest.approx(value)


AVERAGES = {
    "macro": ("macro_precision", "macro_recall", "macro_f1"),
    "weighted": (None, None, "weighted_f1"),
}


@settings(max_examples=50)
@given(label_pairs)
def test_scores_equal_scikit_learns(pairs):
    gold, predicted = map(list, zip(*pairs, strict=True))
    assert_equal_to_scikit_learns(ss.evaluate(gold, predicted), gold, predicted, AVERAGES)


@settings(max_examples=50)
@given(
    arrays(np.int8, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(0, 3))
)
def test_multilabel_scores_equal_scikit_learns_over_the_labels_in_use(both):
    gold, predicted = both // 2, both % 2
    assume(gold.any())
    scores = ss.evaluate(gold, predicted, task="multilabel")
    averages = {**AVERAGES, "micro": ("precision", "recall", "micro_f1")}
    in_use = np.flatnonzero(both.any(axis=0))
    assert_equal_to_scikit_learns(scores, gold, predicted, averages, in_use)


@settings(max_examples=50)
@given(label_pairs, st.randoms(use_true_random=False))
def test_resampling_counts_is_the_same_as_scoring_the_resample(pairs, random):
    rows = np.array(random.choices(range(len(pairs)), k=len(pairs)))
    gold, predicted = np.array(pairs).T
    resampled = get_task("classification").count(gold, predicted).take(rows).scores()
    direct = ss.evaluate(gold[rows], predicted[rows])
    for name in ("accuracy", "macro_f1", "macro_precision", "macro_recall", "weighted_f1"):
        assert resampled[name] == pytest.approx(direct[name])


def test_binary_f1_is_of_the_label_that_sorts_last():
    scores = ss.evaluate(["ham", "ham", "spam", "spam"], ["ham", "ham", "ham", "spam"])
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


def test_any_label_can_be_the_positive_one():
    gold, predicted = ["spam", "spam", "valid", "other"], ["spam", "valid", "valid", "other"]
    assert ss.evaluate(gold, predicted, positive="spam")["recall"] == 0.5
    with pytest.raises(ValueError, match="Unknown positive label 'Spam'"):
        ss.evaluate(gold, predicted, positive="Spam")


def test_a_missing_indicator_names_its_row():
    y = pd.DataFrame({"a": [1, 0, None], "b": [0, 1, 1]}, dtype="Int64")
    with pytest.raises(ValueError, match="row 2"):
        get_task("multilabel").check_y(y.astype(object))


@pytest.mark.parametrize(
    ("sizes", "metric"),
    [([50, 40], "accuracy"), ([87, 13], "macro_f1"), ([30] * 8 + [1], "accuracy")],
)
def test_skewed_classes_are_scored_by_macro_f1(sizes, metric):
    y = np.repeat(range(len(sizes)), sizes).tolist()
    assert get_task("classification").default_metric(y) == metric


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (["1", "2"], [1, 2], "none could match"),
        (["a", None], ["a", "a"], "row 1"),
        ([1, 2], [1], "differ in length"),
        ([0.5], [0.5], "row 0"),
        ([["O", "B-X"]], [["O", "O"]], 'task="tagging"'),
        ([], [], "no examples"),
    ],
)
def test_bad_labels_are_refused(gold, predicted, message):
    with pytest.raises(ValueError, match=message):
        ss.evaluate(gold, predicted)


@pytest.mark.parametrize(
    "wrap", [tuple, iter, np.array, pd.Series, pl.Series, pd.DataFrame, pl.DataFrame]
)
def test_texts_come_from_any_container(wrap):
    assert as_texts(wrap(["red fox", "tea"])) == ["red fox", "tea"]


def test_a_missing_text_names_its_row_and_a_lone_string_shows_the_fix():
    with pytest.raises(ValueError, match="row 1"):
        as_texts(["red fox", None, float("nan")])
    with pytest.raises(ValueError, match=r"\['tea'\]"):
        as_texts("tea")


@pytest.mark.parametrize(
    ("X", "y", "task"),
    [
        (["a", "b"], ["x", "y"], "classification"),
        (["a", "b"], [[0, 1], [1, 1]], "multilabel"),
        ([["a", "b"], ["c", "d"]], [["N", "V"], ["N", "N"]], "tagging"),
        (["ab", "cd"], [["a", "b"], ["cd"]], "segmentation"),
        ([("Who?", "Ida bakes")], [[ss.tasks.Answer("Ida", 0)]], "qa"),
    ],
)
def test_the_task_is_inferred_when_one_fits(X, y, task):
    assert infer_task(X, y).name == task
