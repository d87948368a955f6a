"""The classifiers on raw text."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score

import samesplit as ss
from samesplit.baselines import (
    LogisticClassifier,
    MajorityClassifier,
    NaiveBayesClassifier,
    NBSVMClassifier,
    SVMClassifier,
)
from samesplit.baselines.classification import linear

LINEAR = [NaiveBayesClassifier, LogisticClassifier, SVMClassifier, NBSVMClassifier]
each_linear = pytest.mark.parametrize("kind", LINEAR)
each_model = pytest.mark.parametrize("kind", [MajorityClassifier, *LINEAR])

TEXTS = ["red apple pie", "green apple tart", "fast red car", "slow blue car"]
LABELS = ["food", "food", "cars", "cars"]


@pytest.fixture(scope="module")
def sample():
    return ss.datasets.load("sample")


@pytest.fixture(scope="module")
def multilabel():
    return ss.datasets.load("sample-multilabel")


@each_linear
def test_beats_the_majority_and_all_outputs_agree(kind, sample):
    model, test = kind().fit(sample.train.X, sample.train.y), sample.test
    majority = MajorityClassifier().fit(sample.train.X, sample.train.y)
    assert model.score(test.X, test.y) > majority.score(test.X, test.y) + 0.25
    probabilities, scores = model.predict_proba(test.X), model.decision_function(test.X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(1)], model.predict(test.X))
    features = model.vectorizer_.transform(test.X)
    np.testing.assert_allclose(features @ model.coef_.T + model.intercept_, scores, atol=1e-5)
    assert model.n_parameters_ == model.coef_.size + len(model.classes_)


@each_linear
@pytest.mark.parametrize(
    "endings", [("plan B", "plan C"), ("it works", "it works?"), ("so 😀", "so 😡")]
)
def test_learns_a_difference_of_one_character(kind, endings):
    starts = ["well", "today", "they say", "for now", "I think", "at last"]
    texts = [f"{start} {ending}" for start in starts for ending in endings]
    model = kind().fit(texts, [0, 1] * len(starts))
    assert model.predict([f"perhaps {ending}" for ending in endings]).tolist() == [0, 1]


@each_linear
@pytest.mark.parametrize(
    ("texts", "new"),
    [
        (["ฉันชอบกินข้าว", "เขากินข้าวผัด", "รถไฟมาช้า", "เรานั่งรถไฟ"], ["แมวกินข้าว", "รถไฟเร็ว"]),
        (["我喜欢吃米饭", "他在吃米饭", "火车晚点了", "我们坐火车"], ["猫也吃米饭", "火车很快"]),
        (["मेरी किताब", "नई किताब", "ठंडा पानी", "गरम पानी"], ["किताबें", "पानी दो"]),
    ],
)
def test_other_scripts_work_unconfigured(kind, texts, new):
    assert kind().fit(texts, [0, 0, 1, 1]).predict(new).tolist() == [0, 1]


@each_linear
def test_unicode_forms_and_no_break_spaces_are_alike(kind):
    model = kind().fit(["café au lait", "thé vert"], ["a", "b"])
    forms = ["café au", unicodedata.normalize("NFD", "café au"), "café\u00a0au"]
    assert len(set(model.decision_function(forms))) == 1


@each_model
@pytest.mark.parametrize("y", [["b", "b", "a", "a"], [7, 7, -3, -3], [True, True, False, False]])
def test_labels_keep_their_type(kind, y):
    predicted = kind().fit(TEXTS, y).predict(TEXTS).tolist()
    assert {type(label) for label in predicted} == {type(y[0])}
    assert kind is MajorityClassifier or predicted == y


@each_linear
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_plain", [1, 2, 4])
def test_a_class_with_one_example(kind, n_plain):
    texts, y = [*TEXTS[:n_plain], "violin concerto"], [*LABELS[:n_plain], "music"]
    model = kind().fit(texts, y)
    assert model.predict(texts).tolist() == y
    assert model.score(["violin concerto", "oak"], ["music", "trees"]) == 0.5


@each_model
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("texts", [["", "", " ", "", ""], ["a", "a", "a", "a", "a"]])
def test_texts_that_say_nothing_give_the_commonest_label(kind, texts):
    model = kind().fit(texts, ["x", "y", "y", "y", "y"])
    assert model.predict(["", "a", "ζζζ"]).tolist() == ["y"] * 3
    assert np.isfinite(model.predict_proba(["", "ζζζ"])).all()


@each_model
@pytest.mark.parametrize("y", [LABELS, [0, 1, 2, 2], np.eye(4, dtype=int)])
def test_no_texts_give_no_predictions(kind, y):
    model = kind().fit(TEXTS, y)
    assert model.predict([]).shape == (0, *np.shape(y)[1:])
    assert model.predict_proba([]).shape == (0, len(model.classes_))


@each_model
def test_weights_shift_the_predictions(kind, sample):
    X, y = sample.train.X, np.array(sample.train.y)
    label = max(set(y) - set(MajorityClassifier().fit(X, y).predict([""])))
    plain = kind().fit(X, y).predict_proba(sample.test.X)
    by_class = kind(class_weight={label: 20}).fit(X, y)
    by_row = kind().fit(X, y, sample_weight=np.where(y == label, 20, 1))
    weighted, column = by_class.predict_proba(sample.test.X), by_class.classes_ == label
    np.testing.assert_array_equal(weighted, by_row.predict_proba(sample.test.X))
    assert weighted[:, column].mean() > plain[:, column].mean()


@pytest.mark.parametrize("kind", [LogisticClassifier, SVMClassifier, NBSVMClassifier])
def test_a_small_class_in_small_data_is_still_predicted(kind):
    rng = np.random.default_rng(0)
    words = np.array([f"w{i}" for i in range(2000)])

    def make(n):
        y = np.arange(n) % 8 == 0
        cues = [rng.choice(words[:12] if rare else words[12:40], 2) for rare in y]
        return [" ".join([*cue, *rng.choice(words[40:], 12)]) for cue in cues], y

    model, (X_new, y_new) = kind(vectorizer=TfidfVectorizer()).fit(*make(120)), make(800)
    assert f1_score(y_new, model.predict(X_new)) > 0.7


@each_linear
def test_multilabel_threshold_is_chosen_for_micro_f1(kind, multilabel):
    train, test = multilabel.train, multilabel.test
    model = kind().fit(train.X, train.y)
    predicted = model.predict(test.X)
    np.testing.assert_array_equal(predicted, model.predict_proba(test.X) > model.threshold_)
    np.testing.assert_array_equal(predicted, model.decision_function(test.X) > 0)
    majority = MajorityClassifier().fit(train.X, train.y).predict(test.X)
    assert f1_score(test.y, predicted, average="micro") > f1_score(
        test.y, majority, average="micro"
    )

    strict = kind(threshold=0.8).fit(train.X, sparse.csr_array(train.y))
    np.testing.assert_allclose(strict.predict_proba(test.X), model.predict_proba(test.X))
    assert strict.predict(test.X).sum() < predicted.sum()


@each_model
@pytest.mark.filterwarnings("error")
def test_labels_that_are_always_or_never_present(kind):
    y = pd.DataFrame({"food": [1, 1, 0, 0], "always": 1, "never": 0})
    predicted = kind(class_weight="balanced").fit(TEXTS, y).predict([*TEXTS, "zzz"])
    assert predicted[:, 1:].tolist() == [[1, 0]] * 5


@each_model
@pytest.mark.parametrize("n_used", [1, 6])
def test_a_label_that_no_example_has_changes_no_other(kind, n_used, multilabel):
    X, new = multilabel.train.X, multilabel.test.X
    y = np.insert(multilabel.train.y[:, :n_used], 0, 0, axis=1)
    plain, wider = kind().fit(X, y), kind().fit(X, np.insert(y, 1, 0, axis=1))
    kept = np.delete(wider.predict_proba(new), 1, axis=1)
    np.testing.assert_allclose(kept, plain.predict_proba(new), rtol=1e-5)
    np.testing.assert_array_equal(wider.predict(new), np.insert(plain.predict(new), 1, 0, axis=1))


def test_named_labels_are_shown_and_taken_by_name():
    y = pd.DataFrame({"food": [1, 1, 0, 0], "red": [1, 0, 1, 0]})
    model = SVMClassifier().fit(TEXTS, y)
    assert model.top_features(1)["label"].tolist() == ["food", "red"]
    assert model.explain("red car", "red") == model.explain("red car", 1)
    assert model.explain("apple").label == "food"


def test_majority_predicts_the_label_set_with_the_best_micro_f1():
    y = np.array([[1, 0, 0]] * 4 + [[0, 1, 0]] * 4 + [[0, 0, 1]] + [[0, 0, 0]])
    assert MajorityClassifier().fit([""] * 10, y).predict(["x"]).tolist() == [[1, 1, 0]]


def test_a_given_vectorizer_is_cloned():
    vectorizer = TfidfVectorizer()
    model = SVMClassifier(vectorizer=vectorizer).set_params(vectorizer__ngram_range=(1, 2))
    assert "apple pie" in model.fit(TEXTS, LABELS).vectorizer_.vocabulary_
    assert not hasattr(vectorizer, "vocabulary_")


@each_linear
def test_threads_and_batches_change_nothing(kind, sample, monkeypatch):
    X, y = sample.train.X, sample.train.y
    expected = kind(n_jobs=1).fit(X, y).predict_proba(X)
    monkeypatch.setattr(linear, "BATCH_SIZE", 7)
    np.testing.assert_array_equal(kind(n_jobs=3).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({}, {"X": ["red fox", None, np.nan, "x"]}, "row 1"),
        ({}, {"X": "one text"}, "single string"),
        ({}, {"y": LABELS[:3]}, "differ in length: 4 and 3"),
        ({}, {"y": ["a"] * 4}, "only one class, 'a'"),
        ({}, {"y": [["a"], ["a", "b"], [], ["b"]]}, "MultiLabelBinarizer"),
        ({}, {"X": [], "y": []}, "empty"),
        ({}, {"y": np.zeros((4, 3))}, "only zeros"),
        ({}, {"X": ["x"] * 5000, "y": range(5000)}, "5,000 different labels.*an id"),
        ({}, {"sample_weight": [1, 1, -1, 1]}, "row 2"),
        ({}, {"sample_weight": [1, 1]}, "4 examples"),
        ({"class_weight": {"fod": 2}}, {}, "'fod'"),
        ({"class_weight": "even"}, {}, "'balanced'"),
        ({"C": 0}, {}, "C must be.*not 0"),
        ({"max_iter": 2.5}, {}, "max_iter must be.*not 2.5"),
        ({"threshold": 30}, {}, "between 0 and 1"),
        ({"vectorizer": "tfidf"}, {}, "vectorizer is 'tfidf'"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_stale_model(settings, data, message):
    model = SVMClassifier().fit(TEXTS, LABELS).set_params(**settings)
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": TEXTS, "y": LABELS, **data})
    with pytest.raises(NotFittedError):
        model.predict(TEXTS)


def test_a_matrix_points_to_passthrough():
    for matrix in (sparse.eye_array(4), np.eye(4)):
        with pytest.raises(TypeError, match="passthrough"):
            SVMClassifier().fit(matrix, LABELS)


@pytest.mark.parametrize("name", ["weights_", "intercept_", "slopes_", "classes_"])
@pytest.mark.parametrize(
    "damage", [lambda a: a[..., :-1], lambda a: a[1:], lambda a: a * np.nan, np.ndarray.tolist]
)
def test_a_damaged_state_is_refused(name, damage):
    state = SVMClassifier().fit(TEXTS, [0, 1, 2, 3]).export_state()
    with pytest.raises(ValueError, match="inconsistent"):
        SVMClassifier().restore_state({**state, name: damage(state[name])})


def test_the_state_holds_only_what_predictions_need():
    state = SVMClassifier().fit(TEXTS, LABELS).export_state()
    assert set(state) == {
        "vectorizer_",
        "weights_",
        "intercept_",
        "slopes_",
        "classes_",
        "multilabel_",
    }


@pytest.mark.slow
def test_default_svm_on_banking77(real_data):
    corpus = ss.datasets.load("banking77", root=real_data("banking77"))
    model = SVMClassifier().fit(corpus.train.X, corpus.train.y)
    assert model.score(corpus.test.X, corpus.test.y) > 0.91
