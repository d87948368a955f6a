import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

from samesplit import datasets
from samesplit.baselines import LogisticQA, SlidingWindowQA
from samesplit.baselines.qa.base import best_threshold
from samesplit.baselines.qa.passages import read_pairs
from samesplit.tasks import Answer
from tests.qa_examples import assert_well_formed, make_examples

MODELS = [SlidingWindowQA, LogisticQA]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return request.param().fit(*make_examples(100))


def test_it_answers_new_questions(model):
    assert model.score(*make_examples(50, seed=1)) > 0.8
    assert model.no_answer_threshold_ is None


def test_an_empty_context_has_no_answer(model):
    assert model.predict([("Where?", ""), ("Where?", " \n")]).tolist() == [[], []]
    assert model.predict([]).shape == (0,)


def test_an_answer_at_the_end_of_a_long_context_has_the_right_offset(model):
    context = "  🦊 " + "Per lives in Rome. " * 5000 + "Ida lives in Oslo."
    assert model.predict([("Where does Ida live?", context)])[0] == [
        Answer("Oslo", len(context) - 5)
    ]


def test_composed_and_decomposed_letters_match(model):
    context = unicodedata.normalize("NFD", "Per lives in Rome. Zoë lives\xa0in Tórshavn.")
    [answer] = model.predict([("Where does Zoë live?", context)])[0]
    assert unicodedata.normalize("NFC", answer.text) == "Tórshavn"


WORDS = st.sampled_from(["what", "how", "is", "Ida", ".", "(", "of", "1", "'s"])
TEXTS = st.text() | st.lists(WORDS).map(" ".join)


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=3))
def test_candidates_are_ranked_substrings_and_the_first_is_the_prediction(model, X):
    rankings = model.predict_answers(X, top_k=3)
    assert_well_formed(X, rankings, 3)
    assert model.predict(X).tolist() == [[best[:2] for best in found[:1]] for found in rankings]


def test_the_stored_state_holds_no_training_word(model):
    stored = pickle.dumps(model)
    assert b"Cairo" not in stored
    X, _ = make_examples(5, seed=2)
    assert pickle.loads(stored).predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("Model", MODELS)
def test_it_learns_when_to_give_no_answer(Model):
    X, y = make_examples(300, unanswerable=0.3)
    X_test, y_test = make_examples(100, seed=1, unanswerable=0.3)
    assert Model().fit(X, y).score(X_test, y_test) > 0.8
    assert all(Model(no_answer_threshold=None).fit(X, y).predict(X_test))
    assert not any(Model(no_answer_threshold=1e9).fit(X, y).predict(X_test))


@pytest.mark.parametrize("Model", MODELS)
def test_the_threshold_comes_from_the_validation_data(Model):
    X, y = make_examples(100, unanswerable=0.3)
    X_val, _ = make_examples(50, seed=1)
    model = Model().fit(X, y, X_val=X_val, y_val=[[]] * 50)
    assert not any(model.predict(X_val))
    assert all(model.predict_answers(X_val))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-2, 2)), min_size=1))
def test_no_threshold_gains_more_than_the_chosen_one(outcomes):
    confidences, gains = np.array(outcomes, dtype=float).T
    chosen = gains[confidences > best_threshold(confidences, gains)].sum()
    assert chosen == max(gains[confidences > cut].sum() for cut in range(-1, 6))


def test_tokens_and_sentences():
    text = 'J. Li\'s "shop" made 1,200.5 (मेरी). 東京。'
    tokens, _, [(start, stop)] = read_pairs([("", text)])
    found = [(text[t["start"] : t["end"]], t["sentence"]) for t in tokens[start:stop]]
    first = ["J", ".", "Li", "'s", '"', "shop", '"', "made", "1,200.5", "(", "मेरी", ")", "."]
    assert found == [(word, 0) for word in first] + [("東", 1), ("京", 1), ("。", 1)]


def test_logistic_learns_a_script_without_spaces():
    def examples(people, places):
        pairs = list(zip(people, places, strict=True))
        context = "".join(f"{person}住在{place}。" for person, place in pairs)
        return [(f"{person}住在哪里？", context) for person, _ in pairs], places

    model = LogisticQA(epochs=20).fit(*examples("王李张刘", ["北京", "上海", "南宁", "西安"]))
    assert model.score(*examples("陈杨", ["天津", "重庆"])) == 1


def test_logistic_fits_odd_but_valid_examples():
    X = [("", "Ida bakes"), ("Who?", ""), ("What? " * 999, "tea " * 300)]
    model = LogisticQA().fit(X, [[Answer("da b", 1)], [], ["tea " * 200]])
    assert model.max_answer_tokens_ == 64
    assert model.predict_answers(X)[0][0].text == "Ida bakes"


def test_explain_adds_up_to_the_score_of_the_prediction():
    X, y = make_examples(50)
    model = LogisticQA().fit(X, y)
    explanation = model.explain(X[0])
    assert explanation.label == y[0][0].text
    assert "".join(text for text, _ in explanation.pieces) == X[0][1]
    # With one candidate only, the log odds of answering are that candidate's raw score.
    pair = ("Where does Ida live?", "Oslo")
    total = sum(value for _, value in model.explain(pair).contributions)
    assert total == pytest.approx(model._rank([pair], 1)[0].confidence, abs=1e-4)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SlidingWindowQA(window=0), "window"),
        (SlidingWindowQA(no_answer_threshold="best"), "no_answer_threshold"),
        (LogisticQA(epochs=1.5), "epochs"),
        (LogisticQA(learning_rate=0), "learning_rate"),
        (LogisticQA(max_answer_tokens=10**6), "limit"),
        (LogisticQA(validation_fraction=-1), "validation_fraction"),
        (LogisticQA(no_answer_threshold=np.nan), "no_answer_threshold"),
    ],
)
def test_bad_parameters_are_refused_by_fit(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*make_examples(3))
    with pytest.raises(NotFittedError):
        estimator.predict([])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights_", lambda packed: {**packed, "shape": packed["shape"][::-1]}),
        ("weights_", lambda packed: {**packed, "values": packed["values"] * np.nan}),
        ("stems_", lambda stems: stems[::-1]),
        ("no_answer_threshold_", lambda _: "x"),
        ("idf_", lambda idf: idf[:-1]),
        ("max_answer_tokens_", lambda _: 0),
    ],
)
def test_a_damaged_state_never_reaches_a_kernel(name, damage):
    state = LogisticQA().fit(*make_examples(5)).export_state()
    with pytest.raises(ValueError, match="inconsistent"):
        LogisticQA().restore_state({**state, name: damage(state[name])})


@pytest.mark.slow
@pytest.mark.parametrize(("Model", "least_f1"), [(SlidingWindowQA, 0.2), (LogisticQA, 0.51)])
def test_squad(real_data, Model, least_f1):
    corpus = datasets.load("squad", root=real_data("squad"))
    model = Model().fit(corpus.train.X, corpus.train.y)
    assert model.score(corpus.test.X, corpus.test.y) > least_f1
