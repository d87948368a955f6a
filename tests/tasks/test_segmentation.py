from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesplit.tasks import evaluate, get_task, infer_task

task = get_task("segmentation")


def scores(gold, predicted, **options):
    return evaluate(gold, predicted, task="segmentation", **options)


def test_every_metric_on_a_worked_example():
    result = scores([["ab", "c", "de"]], [["ab", "cde"]], known_words={"c"})
    assert result == pytest.approx(
        {
            "precision": 1 / 2,
            "recall": 1 / 3,
            "f1": 2 / 5,
            "boundary_f1": 2 / 3,
            "bies_accuracy": 3 / 5,  # BESBE against BEBIE
            "exact_match": 0,
            "unseen_recall": 1 / 2,
        }
    )


def test_whitespace_is_scored_only_on_request():
    gold, predicted = [["ab", " ", "c"]], [["ab ", "c"]]
    assert scores(gold, predicted)["f1"] == 1
    assert scores(gold, predicted, count_whitespace=True)["f1"] == pytest.approx(2 / 5)
    assert task.count(gold, gold).rule != task.count(gold, gold, count_whitespace=True).rule


def test_a_word_with_a_space_in_it_is_still_one_word():
    assert scores([["New York"]], [["New", " ", "York"]])["f1"] == 0


@given(st.lists(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=8), max_size=5))
def test_counts_equal_those_of_sets_of_spans(rows):
    def pieces(row, side):
        edges = sorted({0, len(row), *(i for i, cuts in enumerate(row) if cuts[side])})
        return ["x" * (end - start) for start, end in pairwise(edges)]

    def spans(words):
        return set(pairwise([0, *accumulate(map(len, words))]))

    gold, predicted = ([pieces(row, side) for row in rows] for side in (0, 1))
    counts = task.count(gold, predicted)
    expected = [len(spans(g) & spans(p)) for g, p in zip(gold, predicted, strict=True)]
    assert counts.blocks["correct"].toarray()[:, 0].tolist() == expected
    assert counts.is_exact().tolist() == list(map(list.__eq__, gold, predicted))


def test_pieces_must_join_back():
    with pytest.raises(ValueError, match=r"row 1 .* character 1"):
        task.check(["ab", "c d"], [["a", "b"], ["c", "d"]])
    with pytest.raises(ValueError, match="row 0"):
        scores([["ab"]], [["a"]])
    with pytest.raises(ValueError, match="row 0"):
        task.check(["ab"], ["a|b"])


def test_any_container_will_do_and_empty_pieces_are_dropped():
    assert task.check_y(np.array([["a", "b"], ["c", ""]])) == [["a", "b"], ["c"]]
    assert task.check_y([["a", "b", ""]]) == [["a", "b"]]


def test_the_task_is_inferred():
    assert infer_task(["ab", "c"], [["a", "b"], ["c"]]) is task


def test_there_is_no_recall_of_unseen_words_where_there_are_none():
    assert "unseen_recall" not in scores([["ab", "c"]], [["ab", "c"]], known_words={"ab", "c"})


def test_unseen_words_need_the_training_gold():
    assert task.scoring_options([], [], ["ab"], None) == {}
    options = task.scoring_options(["a b"], [["a b"]], ["a bc"], None)
    assert scores([["a b", "c"]], [["a", " ", "b", "c"]], **options)["unseen_recall"] == 1
