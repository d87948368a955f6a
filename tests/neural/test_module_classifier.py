import pickle

import pytest
from sklearn.model_selection import cross_val_score
from torch import nn

import samesplit as ss
from samesplit.neural import ModuleClassifier

X, Y = ["a fine film", "a dull film", "fine", "so dull"] * 15, ["good", "bad"] * 30


class Convolution(nn.Module):
    def __init__(self, n_words, n_classes):
        super().__init__()
        self.embed = nn.Embedding(n_words, 16, padding_idx=0)
        self.convolve = nn.Conv1d(16, 16, 3, padding=1)
        self.output = nn.Linear(16, n_classes)

    def forward(self, words, is_real):
        states = self.convolve(self.embed(words).mT).relu() * is_real[:, None]
        return self.output(states.amax(dim=2))


def test_a_users_module_is_an_estimator():
    model = ModuleClassifier(Convolution, batch_size=8, max_length=4)
    assert cross_val_score(model, X, Y, cv=2).tolist() == [1, 1]
    opened = pickle.loads(pickle.dumps(model.fit(X, Y)))
    assert opened.predict(["a film " * 9 + "so dull " * 40, "fine"]).tolist() == ["bad", "good"]
    assert opened.predict_proba([""]).shape == (1, 2)


def test_mistakes_are_named(tmp_path):
    with pytest.raises(TypeError, match="Pass the class"):
        ModuleClassifier(Convolution(5, 2)).fit(X, Y)
    with pytest.raises(ValueError, match="one logit per text and class"):
        ModuleClassifier(lambda n_words, _: Convolution(n_words, 7)).fit(X, Y)
    with pytest.raises((TypeError, ValueError), match="ModuleClassifier"):
        ss.save(ModuleClassifier(Convolution, batch_size=8).fit(X, Y), tmp_path / "model")
