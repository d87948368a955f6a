import math

import numpy as np
import pytest

import samesplit as ss
from samesplit.neural import TransformerTagger
from tests.neural.tiny_encoders import KINDS

pytestmark = pytest.mark.filterwarnings("ignore::samesplit.neural.estimator.UnderfitWarning")

X = [["Ida", "is", "in", "Oslo"], [], ["go", "to", "New", "York", "with", "Bo"], ["the", "tea"]]
Y = [["B-PER", "O", "O", "B-LOC"], [], ["O", "O", "B-LOC", "I-LOC", "O", "B-PER"], ["O", "O"]]


def tagger(folder, **params):
    quick = {"learning_rate": 0.005, "head_learning_rate": 0.02, "lstm_width": 8, "epochs": 40}
    return TransformerTagger(folder, device="cpu", **quick | params)


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("bert", {"subword": "first", "lstm_layers": 2}),
        ("roberta", {"subword": "last", "crf": True}),
        ("distilbert", {"subword": "mean", "lstm_layers": 1, "lstm_bidirectional": False}),
        ("modernbert", {"subword": "all", "crf": True}),
        ("albert", {"subword": "all", "learning_rate": 0.001}),
    ],
)
def test_learns_and_survives_saving(encoder_of, tmp_path, kind, params):
    model = tagger(encoder_of(kind), **params).fit(X, Y)
    assert model.predict(X).tolist() == Y
    ss.save(model, tmp_path / "tagger.samesplit")
    opened = ss.load(tmp_path / "tagger.samesplit")
    np.testing.assert_array_equal(opened._word_scores(X), model._word_scores(X))
    found = [(span.text, span.label, span.start) for span in opened.entities("Ida is  in Oslo")]
    assert found == [("Ida", "PER", 0), ("Oslo", "LOC", 11)]
    assert model.predict([]).shape == (0,) and model.predict([[]]).tolist() == [[]]


@pytest.mark.parametrize("lstm_layers", [0, 1])
def test_untrained_loss_is_near_the_log_of_the_number_of_tags(encoder_of, lstm_layers):
    model = tagger(encoder_of("roberta"), epochs=1, lstm_layers=lstm_layers).fit(X, Y)
    assert model.history_[0]["train_loss"] == pytest.approx(math.log(4), abs=0.2)


@pytest.mark.parametrize("pack", [True, False])
def test_padding_never_changes_a_prediction(encoder_of, pack):
    params = {"head": "transformer", "lstm_layers": 2, "epochs": 3, "pack": pack}
    model = tagger(encoder_of("roberta"), **params).fit(X, Y)
    alone = np.concatenate([model._word_scores([words]) for words in X])
    np.testing.assert_allclose(model._word_scores(X), alone, atol=1e-5)


def test_the_tail_of_a_long_sentence_is_trained_on_and_tagged(encoder_of):
    words, tags = ["tea"] * 700 + ["Oslo"], ["O"] * 700 + ["B-LOC"]
    model = tagger(encoder_of("bert"), max_length=32, epochs=20).fit([words], [tags])
    assert model.predict([words]).tolist() == [tags]


@pytest.mark.parametrize("kind", KINDS)
def test_odd_words_get_one_tag_each(encoder_of, kind):
    model = tagger(encoder_of(kind), max_length=16, epochs=0).fit(X, Y)
    words = ["go", "\u200b", "home", "[SEP]", "</s>", "", "two words", "x-" * 500]
    assert len(model.predict([words])[0]) == len(words)
    aligned = dict(model.align(words))
    assert all(aligned.values()) and not {"[SEP]", "</s>"} & {*aligned["[SEP]"], *aligned["</s>"]}
    if kind in ("roberta", "modernbert"):
        assert (aligned["go"][0], aligned["home"][0]) == ("Ġg", "Ġh")


@pytest.mark.parametrize(
    ("subword", "spans"),
    [
        ("first", [[1, 2], [2, 3]]),
        ("last", [[1, 2], [4, 5]]),
        ("mean", [[1, 2], [2, 5]]),
        ("all", [[1, 2], [2, 3], [3, 4], [4, 5]]),
    ],
)
def test_which_pieces_stand_for_a_word(encoder_of, subword, spans):
    model = tagger(encoder_of("bert"), subword=subword, epochs=0).fit(X, Y)
    assert model.align(["to", "New"]) == [("to", ["to"]), ("New", ["n", "##e", "##w"])]
    batch = model._collate(model._encode([["to", "New"]], [["O", "B-LOC"]]))
    assert batch["features"]["spans"][0].tolist() == spans
    names = [model.codec_.states_[tag] for tag in batch["tags"][0]]
    assert names == ["O", "B-LOC", "I-LOC", "I-LOC"][: len(spans)]


def test_predictions_are_valid_and_keep_the_users_type(encoder_of):
    names = ["O", "B-PER", "B-LOC", "I-LOC"]
    numbers = [[names.index(tag) for tag in tags] for tags in Y]
    model = tagger(encoder_of("bert"), label_names=names, epochs=0).fit(X, numbers)
    model.network_.output.bias.data[model.codec_.states_.index("I-LOC")] = 10
    assert model.predict([["a", "b", "c"]]).tolist() == [[2, 3, 3]]


def test_mistakes_are_named(encoder_of):
    with pytest.raises(ValueError, match="Did you mean 'first'"):
        tagger(encoder_of("bert"), subword="frist").fit(X, Y)
    with pytest.raises(ValueError, match="feature dicts"):
        tagger(encoder_of("bert")).fit([[{"w": "tea"}]], [["O"]])
