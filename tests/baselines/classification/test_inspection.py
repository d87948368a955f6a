import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer

from samesplit.baselines import (
    LogisticClassifier,
    NaiveBayesClassifier,
    NBSVMClassifier,
    SVMClassifier,
)

LINEAR = [NaiveBayesClassifier, LogisticClassifier, SVMClassifier, NBSVMClassifier]
KEYWORDS = {"cars": "engine", "food": "apple", "music": "violin"}
FRAMES = ["the {} is here", "we saw one {}", "{} again", "not my {}"]
VECTORIZERS = [None, TfidfVectorizer(ngram_range=(1, 2)), HashingVectorizer(n_features=512)]


def fit(model, labels=tuple(KEYWORDS)):
    texts = [frame.format(KEYWORDS[label]) for label in labels for frame in FRAMES]
    return model.fit(texts, np.repeat(labels, len(FRAMES)))


@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize("labels", [("cars", "food"), tuple(KEYWORDS)])
def test_top_features_are_each_class_s_keyword(kind, labels):
    table = fit(kind(vectorizer=TfidfVectorizer()), labels).top_features(1)
    assert table[["label", "feature"]].values.tolist() == [[k, KEYWORDS[k]] for k in labels]


def test_top_features_are_sorted_and_all_speak_for_their_class():
    model = fit(SVMClassifier())
    assert model.top_features(4).groupby("label").size().tolist() == [4, 4, 4]
    for _, weights in model.top_features(10**6).groupby("label")["weight"]:
        assert weights.is_monotonic_decreasing
        assert weights.min() > 0


@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize("vectorizer", VECTORIZERS)
def test_explanation_equals_the_decision_and_points_at_the_keyword(kind, vectorizer):
    model, text = fit(kind(vectorizer=vectorizer)), "We  saw the VIOLIN, again!"
    explanation = model.explain(text)
    assert explanation.label == "music"
    assert max(explanation.pieces, key=lambda piece: piece[1])[0] == "VIOLIN"
    for label, score in zip(KEYWORDS, model.decision_function([text])[0], strict=True):
        assert model.explain(text, label).decision == pytest.approx(score, abs=1e-4)


@pytest.fixture(scope="module", params=VECTORIZERS)
def model(request):
    return fit(SVMClassifier(vectorizer=request.param))


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["apple", " ", "the ", "İ", "ﬁ", "e\u0301", "\n"]) | st.text()))
def test_contributions_and_pieces_add_up(model, parts):
    text = "".join(parts)
    explanation = model.explain(text)
    assert "".join(piece for piece, _ in explanation.pieces) == text
    for shares in (explanation.contributions, explanation.pieces):
        total = explanation.bias + sum(value for _, value in shares)
        assert total == pytest.approx(model.decision_function([text]).max(), abs=1e-5)


def test_two_classes_have_opposite_explanations():
    model = fit(SVMClassifier(), ("cars", "food"))
    explanation = model.explain("my engine")
    assert explanation.label == "cars"
    assert explanation.decision == pytest.approx(-model.explain("my engine", "food").decision)
    assert explanation.decision == pytest.approx(-model.decision_function(["my engine"])[0])


def test_text_without_spaces_is_shaded_where_the_evidence_is():
    model = SVMClassifier().fit(["我吃米饭", "他吃米饭", "我坐火车", "他坐火车"], [0, 0, 1, 1])
    shares = dict(model.explain("今天火车很快").pieces)
    assert min(shares["火"], shares["车"]) > 0.01 > abs(shares["今"])


def test_multilabel_explains_any_column():
    model = SVMClassifier().fit(["tea", "cake", "tea and cake"], [[1, 0], [0, 1], [1, 1]])
    decisions = [model.explain("more tea", label).decision for label in (0, 1)]
    assert decisions == pytest.approx(model.decision_function(["more tea"])[0], abs=1e-5)


def test_mistakes(model):
    with pytest.raises(ValueError, match="Did you mean 'music'"):
        model.explain("violin", "musik")
    with pytest.raises(TypeError, match="one text"):
        model.explain(["violin"])
