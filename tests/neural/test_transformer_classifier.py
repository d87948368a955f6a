from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import samesplit as ss
from samesplit.neural import TransformerClassifier

pytestmark = pytest.mark.filterwarnings("ignore::samesplit.neural.estimator.UnderfitWarning")

X = [f"{start} {end}" for start in ("it is", "the tea was", "a film") for end in ("good", "bad")]
Y = ["pos", "neg"] * 3


def classifier(folder, **params):
    quick = {"learning_rate": 0.005, "head_learning_rate": 0.01, "lstm_width": 8, "epochs": 25}
    return TransformerClassifier(folder, **{"device": "cpu"} | quick | params)


@pytest.mark.parametrize("params", [{}, {"lstm_layers": 1, "precision": "bfloat16"}])
def test_learns_and_survives_saving(encoder_of, tmp_path, params):
    model = classifier(encoder_of("distilbert"), **params).fit(X, Y)
    assert model.predict(X).tolist() == Y
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.decision_function(X) > 0, probabilities[:, 1] > 0.5)
    ss.save(model, tmp_path / "model.samesplit")
    opened = ss.load(tmp_path / "model.samesplit")
    with ThreadPoolExecutor(2) as pool:
        for again in pool.map(opened.predict_proba, [X] * 4):
            np.testing.assert_array_equal(again, probabilities)


def test_multilabel(encoder_of):
    y = np.array([["good" in text, "tea" in text] for text in X], dtype=int)
    model = classifier(encoder_of("bert"), epochs=40).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), y)


def test_a_long_text_is_read_to_its_end(encoder_of):
    texts = ["the tea " * 10 + end for end in ("good", "bad")]
    model = classifier(encoder_of("bert"), max_length=8, epochs=40).fit(texts, [1, 0])
    assert model.predict(texts).tolist() == [1, 0]


def test_defaults_follow_the_sizes_of_the_encoder_and_the_data(encoder_of):
    model = TransformerClassifier(encoder_of("bert"), max_steps=1).fit(X, Y)
    small, little_data = model._schedule(10_000), model._schedule(200)
    model.network_.encoder.config.update({"hidden_size": 768, "num_hidden_layers": 12})
    base = model._schedule(10_000)
    assert (base.learning_rate, base.epochs, base.batch_size) == (5e-5, 3, 32)
    assert small.learning_rate > 10 * base.learning_rate
    assert base.epochs < small.epochs < little_data.epochs


def test_learning_rate_reaches_a_head_that_is_trained_alone(encoder_of):
    def weights(rate):
        params = {"finetune": "none", "max_steps": 2, "learning_rate": rate}
        return TransformerClassifier(encoder_of("bert"), **params).fit(X, Y).network_.output.weight

    assert not torch.allclose(weights(0.1), weights(0.001))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"finetune": "frozen"}, "Unknown finetune"),
        ({"head": "atention"}, "Did you mean 'attention'"),
        ({"read_layer": 3}, "has 0 to 2"),
        ({"lstm_layers": -1}, "lstm_layers must be"),
        ({"max_length": 3}, "no room"),
        ({"store_encoder": False}, "would lose the encoder"),
    ],
)
def test_mistakes_are_named(encoder_of, params, message):
    with pytest.raises(ValueError, match=message):
        classifier(encoder_of("bert"), **params).fit(X, Y)


@pytest.mark.download
def test_a_pretrained_encoder_knows_words_that_training_lacked():
    texts = ["a dog", "the cat", "my horse", "in paris", "from london", "to berlin"]
    model = TransformerClassifier("google/bert_uncased_L-2_H-128_A-2", finetune="none")
    model.fit(texts, ["animal"] * 3 + ["city"] * 3)
    assert model.predict(["rabbit", "madrid"]).tolist() == ["animal", "city"]
