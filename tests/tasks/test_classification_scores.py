import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import samesplit as ss
from samesplit.tasks import get_task, infer_task
from samesplit.tasks.inputs import as_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30))
def test_scores_equal_scikit_learns(pairs):
    gold, predicted = map(list, zip(*pairs, strict=True))
    scores = ss.evaluate(gold, predicted)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(gold, predicted))
    for average in ("macro", "weighted"):
        expected = metrics.f1_score(gold, predicted, average=average)
        assert scores[f"{average}_f1"] == pytest.approx(expected)


def test_multilabel_scores_equal_scikit_learns():
    gold, predicted = np.random.default_rng(0).integers(2, size=(2, 50, 4))
    scores = ss.evaluate(gold, predicted, task="multilabel")
    for average in ("micro", "macro"):
        expected = metrics.f1_score(gold, predicted, average=average)
        assert scores[f"{average}_f1"] == pytest.approx(expected)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(gold, predicted))


def test_binary_f1_is_of_the_label_that_sorts_last():
    scores = ss.evaluate(["ham", "ham", "spam", "spam"], ["ham", "ham", "ham", "spam"])
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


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
