import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samesplit as ss
from samesplit.baselines import CRFTagger, PerceptronTagger
from samesplit.baselines.tagging.feature_dicts import read_dicts
from samesplit.baselines.tagging.features import Features
from samesplit.baselines.tagging.spelling import ATTRIBUTES, forms_of, spell
from samesplit.baselines.tagging.templates import EDGE, TEMPLATES, template_name
from samesplit.baselines.text.spans import decode
from samesplit.tasks.tagging.codec import TagCodec


@pytest.fixture(scope="module")
def corpus():
    return ss.datasets.load("sample-tagging")


@pytest.fixture(scope="module")
def crf(corpus):
    return CRFTagger().fit(corpus.train.X, corpus.train.y)


def features_of(word):
    names, values, _ = read_dicts([word])
    return dict(zip(decode(names), values, strict=True))


def learned_names(X, y):
    features, codec = Features(from_dicts=False), TagCodec().fit(y)
    rows = features.learn(X, codec.encode(y), codec, None)
    return [{features.describe(f)[0] for f in ids} for ids in np.split(rows.ids, rows.bounds[1:-1])]


def test_a_dict_gives_indicators_and_real_values():
    assert features_of({"w": "tea", "vec": [0.5, -1.0]}) == {
        "w=tea": 1,
        "vec[0]": 0.5,
        "vec[1]": -1,
    }
    word = {"yes": np.True_, "no": False, "none": None, "n": 3, "in": {"a": "b"}, "set": {"x", "y"}}
    assert features_of(word) == {"yes": 1, "n": 3, "in.a=b": 1, "set=x": 1, "set=y": 1}
    assert features_of({"a": "\0", "é": "\n"}) == {"a=\0": 1, "é=\n": 1}
    assert features_of({}) == {}
    for bad in (float("nan"), [1.0, float("inf")], [[1.0]], [[1.0], []], object()):
        with pytest.raises(ValueError, match="The feature 'bad"):
            features_of({"bad": bad})


def test_default_features_count_characters_and_stop_at_the_sentence():
    first, second, third = learned_names([["Ça", "น้ำ7"], ["x"]], [["A", "B"], ["A"]])
    assert {"word=Ça", "prefix1=ç", "suffix3=ça", "kind[-1],kind=<EDGE>,Xx"} <= first
    assert {"prefix2=น้", "lower[-1]=ça", "lower[+1]=<EDGE>", "kind=od"} <= second
    assert "lower[-1]=<EDGE>" in third


@given(st.lists(st.text() | st.text("aΣİ\u0301é7\n ")))
def test_words_are_spelled_together_as_they_are_alone(words):
    expected = []
    for word in words:
        forms = forms_of(word.replace("\n", " "))
        expected += [*forms, *(forms[1][:n] for n in range(1, 7))]
        expected += [forms[1][-n:] for n in range(1, 6)]
    assert decode(spell(words)) == expected


@given(st.lists(st.lists(st.sampled_from(["a", "Ab", "abcd", "7", "น้ำ"]), max_size=5), max_size=4))
def test_each_template_reads_the_words_that_it_names(X):
    X = [*X, ["a"]]
    names = iter(learned_names(X, [["N"] * len(words) for words in X]))
    for words in X:
        spelled = [dict(zip(ATTRIBUTES, decode(spell([word])), strict=True)) for word in words]
        for i, found in zip(range(len(words)), names, strict=False):
            for template in TEMPLATES:
                if "usual_tags" not in dict(template):
                    values = (
                        spelled[i + offset][name] if 0 <= i + offset < len(words) else EDGE
                        for name, offset in template
                    )
                    assert f"{template_name(template)}={','.join(values)}" in found


def test_a_stored_model_is_exactly_the_fitted_one(crf, corpus, tmp_path):
    ss.save(crf, tmp_path / "crf")
    loaded = ss.load(tmp_path / "crf")
    np.testing.assert_array_equal(loaded.weights_, crf.weights_)
    gold = corpus.test.X, corpus.test.y
    np.testing.assert_array_equal(loaded.log_likelihood(*gold), crf.log_likelihood(*gold))
    assert loaded.top_features(3).equals(crf.top_features(3))


def test_strings_that_no_weight_needs_are_forgotten():
    X = [[{"w": "tea"}, {"w": "zq81"}, {"w": "sip"}]] * 5
    X = [[{**word, "secret": 1e-9} for word in words] for words in X]
    stored = pickle.dumps(CRFTagger().fit(X, [["N", "N", "V"]] * 5))
    assert b"w=tea" in stored
    assert b"secret" not in stored


def test_a_training_word_never_sees_its_own_tag():
    X = [["once", "a", "a"]] + [["a", "a", "a"]] * 9
    words = learned_names(X, [["N", "D", "V"]] + [["D", "V", "D"]] * 9)
    assert "usual_tags[-1],usual_tags=unseen,D|V" in words[1]


@pytest.mark.parametrize("tagger", [CRFTagger, PerceptronTagger])
@pytest.mark.parametrize("scale", [1, 1000])
def test_real_values_of_any_size_are_learned(tagger, scale):
    points = np.random.default_rng(0).normal(size=(200, 4, 3))
    X = [[{"vec": point * [scale, 1, 1]} for point in sentence] for sentence in points]
    y = (points[..., 0] > points[..., 1]).tolist()
    assert tagger().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9


def test_extra_features_join_the_default_ones():
    def far_ahead(words, i):
        return {"last": words[-1]} if i == 0 else {}

    X, y = [[*"aaaaa", end] for end in "xy"], [[tag, *"OOOOE"] for tag in "XY"]
    assert CRFTagger().fit(X, y).score(X, y) < 1
    crf = CRFTagger(extra_features=far_ahead).fit(X, y)
    assert crf.predict(X).tolist() == y
    assert {"last=x", "word=a"} <= dict(crf.explain(X[0], 0).contributions).keys()
    with pytest.raises(ValueError, match="must return a dict"):
        CRFTagger(extra_features=lambda words, i: None).fit(X, y)


def test_only_transitions_can_learn_to_alternate():
    X, y = [[["same"]] * 8], [list("ABABABAB")]
    assert CRFTagger().fit(X, y).score(X, y) == 1
    assert CRFTagger().fit(X, y).top_transitions(1).loc[0, "weight"] > 0
    flat = CRFTagger(transitions=False).fit(X, y)
    assert flat.score(X, y) == 0.5
    assert not flat.transitions_.any()


def test_warm_start_keeps_the_old_and_learns_the_new(corpus):
    train, test = corpus.train, corpus.test
    crf = pickle.loads(pickle.dumps(CRFTagger(warm_start=True).fit(train.X, train.y)))
    before = crf.score(test.X, test.y)
    words, tags = ["we", "met", "zorb", "today"], ["O", "O", "B-PER", "O"]
    assert crf.predict([words])[0] != tags
    crf.fit([words], [tags])
    assert crf.predict([words])[0] == tags
    assert crf.score(test.X, test.y) > before - 0.1
    with pytest.raises(ValueError, match="never saw 'B-NEW'"):
        crf.fit([["a"]], [["B-NEW"]])


def test_miss_cost_buys_recall(corpus):
    recalls = [
        ss.evaluate(corpus.test.y, crf.predict(corpus.test.X), task="tagging")["recall"]
        for crf in (CRFTagger(miss_cost=c).fit(corpus.train.X, corpus.train.y) for c in (0, 8))
    ]
    assert recalls[0] < recalls[1]


def test_an_explanation_adds_up_to_the_models_score(crf, corpus):
    words = corpus.test.X[0]
    tags = crf.predict([words])[0]
    for position in range(len(words)):
        why = crf.explain(words, position)
        assert why.label == tags[position]
        assert sum(value for _, value in why.contributions) == pytest.approx(why.decision)
        assert sum(value for _, value in why.pieces) == pytest.approx(why.decision)
        assert "".join(text for text, _ in why.pieces) == " ".join(words)
    # With one word, the difference between two tags' scores is that of their log probabilities.
    scores = [crf.explain("Ida", 0, tag).decision for tag in ("B-PER", "O")]
    logs = crf.log_likelihood([["Ida"]] * 2, [["B-PER"], ["O"]])
    assert scores[0] - scores[1] == pytest.approx(logs[0] - logs[1], abs=1e-4)
    with pytest.raises(ValueError, match="Did you mean 'B-PER'"):
        crf.explain(words, 0, "B-PRE")
    with pytest.raises(ValueError, match="position is 99"):
        crf.explain(words, 99)


def test_top_weights(crf):
    top = crf.top_features(3)
    assert list(top.columns) == ["tag", "feature", "weight"]
    assert top.groupby("tag").size().max() == 3
    assert top.weight.max() == crf.weights_.max()
    steps = crf.top_transitions(None)
    assert steps.weight.is_monotonic_decreasing
    assert not ((steps["from"] == "O") & steps["to"].str.startswith("I-")).any()


def test_probabilities_of_no_words(crf):
    assert crf.predict_proba([[]])[0].shape == (0, len(crf.classes_))
    assert len(crf.predict_marginals([])) == 0
    assert crf.log_likelihood([[], ["a"]], [[], ["B-NEW"]]).tolist() == [0, -np.inf]


@pytest.mark.parametrize(
    "bad",
    [{"epochs": 0}, {"dropout": 1}, {"margin": -1}, {"learning_rate": 0}, {"extra_features": 1}],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        CRFTagger(**bad).fit([["a"]], [["O"]])
