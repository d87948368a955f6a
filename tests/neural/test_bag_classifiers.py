import pickle

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

import samesplit as ss
from samesplit.baselines import CountVectorizer, get_tokenizer
from samesplit.neural import BowClassifier, EmbeddingBagClassifier
from samesplit.neural.classification import bags

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
each_class = pytest.mark.parametrize("cls", [BowClassifier, EmbeddingBagClassifier])
X, Y = ["green tea", "black tea", "strong coffee", "iced coffee"], ["t", "t", "c", "c"]


@pytest.fixture(scope="module")
def corpus():
    return ss.datasets.load("sample")


@pytest.fixture(scope="module", params=[BowClassifier, EmbeddingBagClassifier])
def fitted(request, corpus):
    return request.param().fit(corpus.train.X, corpus.train.y)


def test_defaults_learn_the_sample(fitted, corpus):
    assert fitted.score(corpus.test.X, corpus.test.y) > 0.65


def test_a_prediction_does_not_depend_on_its_batch(fitted, corpus):
    texts = ["", *corpus.test.X[:5], "ฆฆฆ", ""]
    alone = np.vstack([fitted.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(fitted.predict_proba(texts), alone, atol=1e-6)


def test_a_stored_model_predicts_the_same(fitted, corpus, tmp_path):
    ss.save(fitted, tmp_path / "model")
    for copy in (ss.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert (copy.predict_proba(corpus.test.X) == fitted.predict_proba(corpus.test.X)).all()


@each_class
def test_defaults_suit_raw_counts(cls, corpus):
    model = cls(CountVectorizer(tokenizer=get_tokenizer("basic_english"), token_pattern=None))
    assert model.fit(corpus.train.X, corpus.train.y).score(corpus.test.X, corpus.test.y) > 0.55


@each_class
def test_defaults_learn_several_labels_a_text(cls):
    corpus = ss.datasets.load("sample-multilabel")
    model = cls().fit(corpus.train.X, corpus.train.y)
    assert model.score(corpus.test.X, corpus.test.y) > 0.4


@each_class
@pytest.mark.parametrize("pair", [("plan B", "plan C"), ("ok", "ok?"), ("แมวกินปลา", "หมากินข้าว")])
def test_two_texts_that_barely_differ_are_learned(cls, pair):
    assert cls().fit(pair, [True, False]).predict(pair).tolist() == [True, False]


def test_features_are_never_made_dense(monkeypatch):
    def refuse(*args, **kwargs):
        raise AssertionError("made dense")

    for cls, name in [(sparse.csr_array, "toarray"), (sparse.csr_matrix, "toarray")]:
        monkeypatch.setattr(cls, name, refuse)
    monkeypatch.setattr(torch.Tensor, "to_dense", refuse)
    model = BowClassifier(HashingVectorizer(), device="cpu").fit(X, Y)
    assert model.predict(X).tolist() == Y
    assert np.count_nonzero(model.weights_) == 6  # one for each word, of a million


def test_dropout_keeps_each_feature_with_its_own_text():
    model = BowClassifier(dropout=0.5, epochs=0).fit(X, Y)
    sizes = [0, 50, 0, 30, 20, 0]
    rows = [bags.Bag(np.full(n, i), np.ones(n, np.float32)) for i, n in enumerate(sizes)]
    model.network_.train()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        batch = model._collate_features(rows)
    kept = np.split(batch["columns"].numpy(), batch["offsets"][1:].tolist())
    assert [set(columns) for columns in kept] == [set(), {1}, set(), {3}, {4}, set()]
    assert 30 < len(batch["values"]) < 70
    assert (batch["values"] == 2).all()


@pytest.mark.parametrize("y", [Y, ["t", "t", "c", "i"]], ids=["binary", "multi-class"])
def test_bow_is_linear_and_explains_itself(y):
    model = BowClassifier(CountVectorizer()).fit(X, y)
    linear = model.vectorizer_.transform(X) @ model.weights_ + model.intercept_
    np.testing.assert_allclose(model.decision_function(X), linear.squeeze(), atol=1e-5)
    explanation = model.explain("green tea")
    assert explanation.label == "t"
    assert explanation.decision == pytest.approx(linear[0, -1], abs=1e-5)
    assert set(model.top_features(3).query("label == 't'").feature) == {"black", "green", "tea"}


def test_multilabel_weights_include_the_threshold():
    corpus = ss.datasets.load("sample-multilabel")
    model = BowClassifier().fit(
        corpus.train.X, corpus.train.y, X_val=corpus.test.X, y_val=corpus.test.y
    )
    linear = model.vectorizer_.transform(X) @ model.weights_ + model.intercept_
    assert model.threshold_ != 0.5
    np.testing.assert_allclose(model.decision_function(X), linear, atol=1e-5)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"dropout": 1}, "dropout must be at least 0 and below 1"),
        ({"embedding_width": 0}, "embedding_width must be"),
        ({"embedding_width": 10**9}, "more than the limit"),
        ({"vectorizer": "tfidf"}, "vectorizer is 'tfidf'"),
        ({"batch_size": -1}, "batch_size must be"),
        ({"batch_size": "big"}, "batch_size must be"),
    ],
)
def test_bad_parameters_are_refused(params, message):
    with pytest.raises(ValueError, match=message):
        EmbeddingBagClassifier(**params).fit(X, Y)


@pytest.mark.parametrize("cls", [BowClassifier, EmbeddingBagClassifier])
def test_a_label_that_no_training_text_has_changes_nothing_else(cls):
    texts, y = ["red fox", "blue fox", "red hen"] * 4, np.array([[1, 1], [0, 1], [1, 0]] * 4)
    narrow = cls(epochs=20).fit(texts, y).predict_proba(texts)
    wide = cls(epochs=20).fit(texts, np.insert(y, 1, 0, axis=1)).predict_proba(texts)
    np.testing.assert_array_equal(wide[:, [0, 2]], narrow)
    assert wide[:, 1].max() < 1e-9
