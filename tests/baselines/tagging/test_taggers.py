"""What all four classical taggers promise."""

import pickle
import unicodedata

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import samesplit as ss
from samesplit.baselines import CRFTagger, HMMTagger, MostFrequentTagger, PerceptronTagger
from samesplit.baselines.tagging import chain, weights
from samesplit.tasks import get_task
from samesplit.tasks.tagging import convert_tags
from samesplit.tasks.tagging.schemes import SCHEMES

CHAINS = [HMMTagger, PerceptronTagger, CRFTagger]
TAGGERS = [MostFrequentTagger, *CHAINS]
X = [["Ida", "lives", "in", "New", "York", "."], [], ["Zoë", "likes", "Oslo", "."]]
Y = [["B-PER", "O", "O", "B-LOC", "I-LOC", "O"], [], ["B-PER", "O", "B-LOC", "O"]]


@pytest.fixture(scope="module")
def corpus():
    return ss.datasets.load("sample-tagging")


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("tagger", TAGGERS)
def test_two_sentences_are_learned_in_their_own_scheme(tagger, scheme):
    y = convert_tags(Y, scheme)
    assert tagger().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("tagger", TAGGERS)
def test_integer_tags(tagger):
    names = ["O", "B-PER", "B-LOC", "I-LOC"]
    y = [[names.index(tag) for tag in tags] for tags in Y]
    model = tagger(label_names=names).fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.predict_spans(X)[0][1][:4] == ("New York", "LOC", 3, 5)


@pytest.mark.parametrize("tagger", TAGGERS)
def test_odd_input(tagger):
    model = tagger().fit(X, Y)
    assert model.predict([]).shape == (0,)
    assert model.predict([[]]).tolist() == model.predict_spans([[]]) == [[]]
    odd = ["go", "\u200b", "", "[SEP]", "a b\n", "\ud800", "น้ำ", "x" * 10_000]
    assert [len(tags) for tags in model.predict([odd, odd * 200])] == [8, 1600]
    decomposed = [[unicodedata.normalize("NFD", word) for word in X[2]]]
    assert model.predict(decomposed)[0] == Y[2]
    assert tagger().fit([["a"]], [["O"]]).predict([["b", "a"]])[0] == ["O", "O"]
    assert len(tagger().fit([["a", "b"]], [["B-X", "E-X"]]).predict([["a"]])[0]) == 1
    with pytest.raises(NotFittedError):
        tagger().predict(X)
    with pytest.raises(ValueError, match="feature dicts"):
        model.predict([[{"w": "a"}]])


@pytest.mark.parametrize("tagger", TAGGERS)
def test_raw_text_gets_character_offsets(tagger):
    model, text = tagger().fit(X, Y), "  Ida lives in New\u00a0York.\nZoë likes Oslo."
    assert [span.label for span in model.tag(text)] == Y[0] + Y[2]
    assert all(text[span.start : span.end] == span.text for span in model.tag(text))
    assert model.entities(text)[1][:4] == ("New\u00a0York", "LOC", 15, 23)
    assert model.tag("") == model.entities("") == []
    found = get_task("tagging").apply(model, [text, X[0], ""])
    assert found == ([X[0] + X[2], X[0], []], [Y[0] + Y[2], Y[0], []])


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("tagger", [*CHAINS, lambda: CRFTagger(transitions=False)])
def test_sequences_are_valid_even_for_nonsense(tagger, scheme, corpus):
    model = tagger().fit(corpus.train.X[:150], convert_tags(corpus.train.y[:150], scheme))
    rng = np.random.default_rng(0)
    predicted = model.predict([rng.permutation(words) for words in corpus.test.X]).tolist()
    assert predicted == convert_tags(predicted, scheme)


@pytest.mark.parametrize("tagger", CHAINS)
def test_a_sentence_is_tagged_alike_in_any_company(tagger, corpus, monkeypatch):
    model = tagger().fit(corpus.train.X, corpus.train.y)
    together = model.predict(corpus.test.X).tolist()
    assert [model.predict([words])[0] for words in corpus.test.X] == together
    monkeypatch.setattr(chain, "_BATCH_WORDS", 30)
    assert model.predict(corpus.test.X).tolist() == together


@pytest.mark.parametrize("name", ["sample-tagging", "sample-pos"])
def test_context_and_spelling_beat_the_most_frequent_tag(name):
    corpus = ss.datasets.load(name)
    baseline, *others = (
        tagger().fit(corpus.train.X, corpus.train.y).score(corpus.test.X, corpus.test.y)
        for tagger in TAGGERS
    )
    assert min(others) > baseline + 0.03


@pytest.mark.parametrize(
    ("tagger", "name", "damage"),
    [
        (MostFrequentTagger, "tags_", lambda tags: {**tags, "a": "B-NEW"}),
        (HMMTagger, "counts_", lambda packed: {**packed, "values": -packed["values"]}),
        (HMMTagger, "codec_", clone),
        (HMMTagger, "transitions_", lambda table: table[:-1]),
        (CRFTagger, "weights_", lambda packed: {**packed, "shape": packed["shape"][::-1]}),
        (CRFTagger, "weights_", lambda packed: {**packed, "values": packed["values"] | 0x7F80}),
        (CRFTagger, "features_", lambda state: {**state, "keys": state["values"]}),
        (CRFTagger, "features_", lambda state: {**state, "tag_counts": state["tag_counts"][:-1]}),
    ],
)
def test_a_damaged_state_is_refused(tagger, name, damage):
    model = tagger().fit(X, Y)
    state, twin = model.export_state(), clone(model)
    twin.restore_state(state)
    assert twin.predict(X).tolist() == Y
    with pytest.raises(ValueError, match="inconsistent"):
        clone(model).restore_state({**state, name: damage(state[name])})


@pytest.mark.parametrize("tagger", TAGGERS)
def test_a_stored_tagger_does_not_keep_the_order_of_the_text(tagger):
    words = ["zulu", "mike", "alfa", "xray"]
    stored = pickle.dumps(tagger().fit([words, ["."] * 5], [[*"ABCD"], ["."] * 5]))
    assert sorted(words, key=lambda word: stored.index(word.encode())) == sorted(words)


@pytest.mark.parametrize("tagger", TAGGERS)
def test_an_unfitted_tagger_is_stored_as_its_parameters(tagger, tmp_path):
    ss.save(tagger(label_names=["O"]), tmp_path / "tagger")
    assert ss.load(tmp_path / "tagger").label_names == ["O"]


def test_the_most_frequent_tag_breaks_ties_by_the_commoner_tag():
    model = MostFrequentTagger().fit([[*"aabbccddd"]], [[*"AZABZYCCC"]])
    assert model.predict([[*"abcx"]])[0] == ["A", "A", "Z", "C"]


@pytest.mark.parametrize("tagger", TAGGERS)
def test_a_column_of_ids_is_refused_as_tags(tagger):
    ids = np.arange(3000).reshape(-1, 10).astype(str)
    with pytest.raises(ValueError, match=r"3,000 different tags.*words or ids"):
        tagger().fit(ids, ids)


@pytest.mark.parametrize("tagger", CHAINS)
def test_too_many_weights_are_refused(tagger, monkeypatch):
    monkeypatch.setattr(weights, "MAX_WEIGHTS", 100)
    with pytest.raises(ValueError, match="words or ids"):
        tagger().fit(X, Y)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("conll2003", 0.865), ("ud_english_ewt", 0.955)])
def test_the_default_crf_on_real_corpora(name, least, real_data):
    corpus = ss.datasets.load(name, root=real_data(name))
    crf = CRFTagger().fit(corpus.train.X, corpus.train.y)
    assert crf.score(corpus.test.X, corpus.test.y) >= least
