import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesplit.tasks import Answer, evaluate, get_task, infer_task
from samesplit.tasks.qa import character_span, locate

QA = get_task("qa")
PAIR = ("Who bakes?", "  Ida bakes")


@pytest.mark.parametrize(
    ("gold", "predicted", "exact_match", "f1"),
    [
        (["The Red fox"], ["red  fox!"], 1, 1),
        (["red fox"], ["a quick red fox"], 0, 0.8),
        (["fox", "quick red fox"], ["red fox"], 0, 0.8),
        (["tea tea"], ["tea"], 0, 2 / 3),
        (["theatre"], ["atre"], 0, 0),
        (["fox"], ["hen", "fox"], 0, 0),
        (["fox"], [], 0, 0),
        ([], ["fox"], 0, 0),
        ([], [], 1, 1),
    ],
)
def test_scores_follow_squads_rules(gold, predicted, exact_match, f1):
    scores = evaluate([gold], [predicted], task="qa")
    assert (scores["exact_match"], scores["f1"]) == pytest.approx((exact_match, f1))


def test_unanswerable_questions_get_scores_of_their_own():
    gold, predicted = QA.check_y(["red fox", "", ""]), QA.check_y(["fox", "", "hen"])
    scores = QA.count(gold, predicted).scores()
    assert scores["answerable_f1"] == pytest.approx(2 / 3)
    assert scores["unanswerable_accuracy"] == 0.5
    assert QA.confusions(gold, predicted)["(no answer)", "answer"] == 1
    assert set(evaluate(["fox"], [""], task="qa")) == {"f1", "exact_match"}


@pytest.mark.parametrize(
    ("corpus", "gold_file", "system", "exact_match", "f1"),
    [
        ("squad", "dev-v1.1.json", "bert-ensemble", 86.206, 92.196),
        ("squad", "dev-v1.1.json", "logistic-regression", 40.142, 50.982),
        ("squad_v2", "dev-v2.0.json", "bert-single", 78.742, 81.775),
    ],
)
def test_published_predictions_get_their_published_scores(
    real_data, corpus, gold_file, system, exact_match, f1
):
    articles = json.loads((real_data(corpus) / gold_file).read_bytes())["data"]
    questions = [q for article in articles for p in article["paragraphs"] for q in p["qas"]]
    predicted = json.loads((real_data(corpus) / "predictions" / f"{system}.json").read_bytes())
    scores = evaluate(
        [q["answers"] for q in questions], [predicted.get(q["id"], "") for q in questions], "qa"
    )
    assert 100 * scores["exact_match"] == pytest.approx(exact_match, abs=0.001)
    assert 100 * scores["f1"] == pytest.approx(f1, abs=0.001)


def test_a_context_is_never_trimmed_and_a_wrong_offset_names_its_example():
    assert QA.check([PAIR], [[Answer("Ida", 2)]]) == ([PAIR], [[Answer("Ida", 2)]])
    with pytest.raises(ValueError, match=r"row 1 \('Who bakes\?'\).*not at 0. It is at 2"):
        QA.check([PAIR, PAIR], [[], [Answer("Ida", 0)]])
    with pytest.raises(ValueError, match="not at -5"):
        QA.check([PAIR], [[Answer("bakes", -5)]])


def test_one_acceptable_answer_must_be_in_the_context():
    QA.check([PAIR], [["the baker", "Ida"]])
    with pytest.raises(ValueError, match=r"row 0.*'Per' is not in the context"):
        QA.check([PAIR], ["Per"])


@pytest.mark.parametrize(
    "y",
    [
        [[("Ida", np.int64(2))]],
        [Answer("Ida", 2)],
        [[{"text": "Ida", "answer_start": 2}]],
        [{"text": ["Ida"], "answer_start": [2]}],
        [QA.to_plain([Answer("Ida", 2)])],
        np.array([[Answer("Ida", 2)]], dtype=object),
        pd.Series([[Answer("Ida", 2)]]),
    ],
)
def test_every_form_of_y_gives_answers(y):
    assert repr(QA.check_y(y)) == "[[Answer(text='Ida', start=2)]]"


@pytest.mark.parametrize(
    "X",
    [
        [list(PAIR)],
        np.array([PAIR]),
        [{"context": PAIR[1], "question": PAIR[0]}],
        pd.DataFrame([PAIR]),
        pd.DataFrame({"Context": [PAIR[1]], "Question": [PAIR[0]]}),
    ],
)
def test_every_form_of_X_gives_pairs(X):
    assert QA.check_X(X) == [PAIR]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (PAIR, [[], []], "single pair goes in a list"),
        ([PAIR, ("Who?", None)], [[], []], "context in row 1 of X is missing"),
        ([PAIR, PAIR], ["Ida", float("nan")], "missing value in row 1"),
        ([PAIR], [[3]], "row 0 of y has 3"),
        ([PAIR], [], "differ in length"),
    ],
)
def test_mistakes_name_their_row(X, y, message):
    with pytest.raises(ValueError, match=message):
        QA.check(X, y)


def test_only_question_answering_data_is_inferred_as_such():
    assert infer_task([PAIR], [[Answer("Ida", 2)]]) is QA
    assert infer_task([["Ida", "bakes"]], [["B-PER", "O"]]).name == "tagging"
    assert infer_task(["ab"], [["a", "b"]]).name == "segmentation"


def test_an_answer_without_a_start_is_found_as_a_whole_word_first():
    assert locate(Answer("art"), "party art") == Answer("art", 6)
    assert locate(Answer("art"), "party Art") == Answer("Art", 6)
    assert locate(Answer("ลม"), "ตากลม") == Answer("ลม", 3)
    assert character_span([Answer(" Ida ", 1)], PAIR[1]) == (2, 5)


@given(st.text(), st.text(), st.text(min_size=1).filter(str.strip), st.text())
def test_highlighted_pieces_join_back(question, before, answer, after):
    x = (question, before + answer + after)
    pieces = QA.highlight(x, [Answer(answer, len(before))])
    assert "".join(text for text, _ in pieces) == x[1]
    assert [text for text, label in pieces if label is not None] == [answer.strip()]


def test_questions_on_one_context_form_a_group():
    X = [("a", "first"), ("b", "second"), ("c", "first")]
    groups = QA.implied_groups(X)
    assert groups[0] == groups[2] != groups[1]
    statistics = QA.statistics(X, QA.check_y(["first", "", ""]))
    assert (statistics["contexts"], statistics["unanswerable"]) == (2, 2)
