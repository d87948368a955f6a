from itertools import accumulate
from unittest.mock import Mock

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import samesplit as ss
from samesplit.baselines import DictionarySegmenter, LinearSegmenter
from samesplit.baselines.segmentation import linear


@pytest.fixture(scope="module")
def corpus():
    return ss.datasets.load("sample-segmentation")


@pytest.fixture(scope="module")
def model(corpus):
    return LinearSegmenter().fit(corpus.train.X, corpus.train.y)


def test_it_learns_the_sample(corpus, model):
    assert model.score(corpus.train.X, corpus.train.y) > 0.98
    assert model.score(corpus.test.X, corpus.test.y) > 0.8


@pytest.mark.parametrize(("budget", "epochs"), [(1, 8), (50, 1), (500, 8)])
def test_the_budget_is_kept_and_counted(corpus, budget, epochs):
    model = LinearSegmenter(budget, epochs=epochs).fit(corpus.train.X, corpus.train.y)
    assert model.n_parameters_ == budget
    assert len(model.ngrams_) <= budget * model.max_ngram


def test_explanations_add_up_to_the_decisions(model):
    text = "ฉันชอบกินข้าวผัดกับแมวดำ"
    cuts = set(accumulate(map(len, model.predict([text])[0])))
    cluster_ends = [*accumulate(len(piece) for piece, _ in model.explain(text, 1).pieces)][:-1]
    for position in cluster_ends:
        explanation = model.explain(text, position)
        total = explanation.bias + sum(value for _, value in explanation.contributions)
        assert explanation.decision == pytest.approx(total)
        assert (explanation.decision > 0) == (position in cuts)
    with pytest.raises(ValueError, match="position"):
        model.explain(text, 0)


def test_a_long_input_gets_the_same_pieces_and_equal_ones_share_memory(corpus, model):
    texts = ["", *corpus.test.X, "\ud800😀"]
    many = model.predict(texts * 60)
    assert many.tolist() == model.predict(texts).tolist() * 60
    assert many[1][0] is many[1 + len(texts)][0]


def test_an_interrupted_fit_leaves_it_unfitted(monkeypatch):
    monkeypatch.setattr(linear, "train", Mock(side_effect=KeyboardInterrupt))
    model = LinearSegmenter()
    with pytest.raises(KeyboardInterrupt):
        model.fit(["กข"], [["ก", "ข"]])
    with pytest.raises(NotFittedError):
        model.predict(["กข"])


def test_top_features_mark_the_gap(model):
    frame = model.top_features(3)
    assert frame["label"].tolist() == ["cut"] * 3 + ["join"] * 3
    assert frame["weight"].iloc[[0, 3]].tolist() == [model.weights_.max(), model.weights_.min()]
    assert all("|" in name for name in frame["feature"])


@pytest.mark.parametrize(
    "params", [{"max_parameters": 0}, {"max_ngram": 99}, {"epochs": 0.5}, {"learning_rate": -1}]
)
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        LinearSegmenter(**params).fit(["กข"], [["ก", "ข"]])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("ngrams_", lambda keys: keys[:-1]),
        ("biases_", lambda biases: biases[:-1]),
        ("biases_", lambda biases: biases * np.nan),
        ("characters_", lambda codes: codes[0, ...]),
        ("weights_", lambda packed: {**packed, "values": packed["values"][:-1]}),
    ],
)
def test_a_damaged_state_is_refused(model, name, damage):
    state = model.export_state()
    with pytest.raises(ValueError, match="inconsistent"):
        clone(model).restore_state({**state, name: damage(state[name])})


@pytest.mark.slow
def test_accuracy_on_best(real_data):
    corpus = ss.datasets.load("best", root=real_data("best"), protocol="reference")
    for model, least in ((LinearSegmenter(), 0.965), (DictionarySegmenter(), 0.9)):
        pieces = model.fit(corpus.train.X, corpus.train.y).predict(corpus.test.X)
        scores = ss.evaluate(corpus.test.y, pieces, task="segmentation", count_whitespace=True)
        assert scores["f1"] > least
