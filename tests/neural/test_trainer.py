import pickle
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from torch import nn

from samesplit.neural import checkpoints
from samesplit.neural.batching import budget_batches, pad, training_batches
from samesplit.neural.classification.base import NeuralClassifier
from samesplit.neural.dropout import drop
from samesplit.neural.estimator import UnderfitWarning
from samesplit.neural.optimizer import Optimizer, RowAdam, Schedule

pytestmark = pytest.mark.filterwarnings("ignore::samesplit.neural.estimator.UnderfitWarning")

X = [f"{'abc'[i % 3] * (1 + i % 4)} {i}" for i in range(60)]
Y = [text[0] for text in X]
CPU = torch.device("cpu")


class Bytes(nn.Module):
    def __init__(self, n_classes, dropout):
        super().__init__()
        self.embedding = nn.EmbeddingBag(256, 8, padding_idx=0, sparse=True)
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(8, n_classes)

    def forward(self, ids):
        return self.output(self.dropout(self.embedding(ids)))


@dataclass(eq=False, repr=False)
class ByteClassifier(NeuralClassifier):
    epochs: int = 6
    batch_size: int = 16
    learning_rate: float = 0.1
    dropout: float = 0.1
    patience: int | None = None
    max_steps: int | None = None
    max_tokens: int | None = None
    class_weight: object = None
    validation_fraction: float = 0.1
    precision: str = "float32"
    device: str = "cpu"
    random_state: int = 0
    verbose: bool | None = None

    def _features(self, X):
        return [list(text.encode()) for text in X]

    def _collate_features(self, features):
        return {"ids": pad(features)}

    def _build_network(self):
        return Bytes(self.n_logits_, self.dropout)


def logits(model):
    return model.decision_function(X)


class Stop(Exception):
    pass


def test_learns_and_reports():
    model = ByteClassifier().fit(X, Y, X_val=X[:9], y_val=Y[:9])
    assert model.score(X, Y) == 1
    assert [(e["epoch"], e["steps"]) for e in model.history_] == [(i, 4 * i) for i in range(1, 7)]
    assert model.history_[-1]["val_score"] == 1
    assert model.n_parameters_ == model.n_trainable_parameters_ == 256 * 8 + 8 * 3 + 3
    assert not model.underfitted_


def test_seed_decides_and_the_callers_generator_is_left_alone():
    before = torch.get_rng_state()
    first = ByteClassifier().fit(X, Y)
    pickle.loads(pickle.dumps(first))
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(1)
    np.testing.assert_array_equal(logits(first), logits(ByteClassifier().fit(X, Y)))
    assert not np.allclose(logits(first), logits(ByteClassifier(random_state=1).fit(X, Y)))


def test_early_stopping_restores_the_best_epoch():
    scores, seen = iter([0.5, 0.9, 0.7, 0.8, 1.0]), []

    class Scripted(ByteClassifier):
        def _validation_score(self, X, y):
            seen.append(logits(self))
            return next(scores)

    model = Scripted(patience=2).fit(X, Y, X_val=X, y_val=Y)
    assert (len(model.history_), model.best_epoch_) == (4, 2)
    np.testing.assert_array_equal(logits(model), seen[1])


def test_max_steps_ends_within_an_epoch():
    assert [e["steps"] for e in ByteClassifier(max_steps=6).fit(X, Y).history_] == [4, 6]


def test_validation_is_carved_only_when_it_is_large_enough_or_asked_for():
    assert ByteClassifier(epochs=1).fit(X, Y).history_[0]["val_score"] is None
    carved = ByteClassifier(epochs=1, validation_fraction=0.5).fit(X, Y).history_[0]
    assert carved["val_score"] is not None and carved["steps"] == 2
    calls = []
    ByteClassifier(epochs=2).fit(X, Y, on_epoch=lambda *args: calls.append(args))
    assert [epoch for epoch, _ in calls] == [1, 2]


def test_an_underfitted_run_says_so():
    with pytest.warns(UnderfitWarning, match="learning_rate=1e-05"):
        assert ByteClassifier(learning_rate=1e-5).fit(X, Y).underfitted_
    with warnings.catch_warnings(action="error"):
        ByteClassifier().fit(X, Y)


@pytest.mark.parametrize("n_batches", [8, 10])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, n_batches):
    data = {"X": X, "y": Y, "X_val": X[:9], "y_val": Y[:9]}
    unbroken, calls, loss = ByteClassifier().fit(**data), [], ByteClassifier._loss

    def counted(self, batch):
        calls.append(None)
        if len(calls) == n_batches + 1:
            raise Stop
        return loss(self, batch)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(ByteClassifier, "_loss", counted)
    model = ByteClassifier()
    with pytest.raises(Stop):
        model.fit(**data, checkpoint=tmp_path)
    with pytest.raises(NotFittedError):
        model.predict(X)
    model.fit(**data, checkpoint=tmp_path)
    assert len(calls) == 24 + 1
    np.testing.assert_array_equal(logits(model), logits(unbroken))
    with pytest.raises(ValueError, match="other parameters or data"):
        ByteClassifier(dropout=0.2).fit(**data, checkpoint=tmp_path)


def test_running_out_of_memory_keeps_the_effective_batch():
    class Cramped(ByteClassifier):
        def _logits(self, batch):
            if batch["features"]["ids"].numel() > 30:
                raise torch.OutOfMemoryError
            return super()._logits(batch)

    whole = logits(ByteClassifier(dropout=0, epochs=2).fit(X, Y))
    for model in (Cramped(dropout=0, epochs=2), ByteClassifier(dropout=0, epochs=2, max_tokens=20)):
        np.testing.assert_allclose(logits(model.fit(X, Y)), whole, atol=1e-4)
    with pytest.raises(torch.OutOfMemoryError):
        Cramped().fit(["a" * 40, "b"], [0, 1])


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_mixed_precision_learns(precision):
    assert ByteClassifier(precision=precision).fit(X, Y).score(X, Y) == 1


def test_weights_decide_between_conflicting_labels():
    texts, labels = ["a"] * 20, [True, False] * 10
    weighted = ByteClassifier().fit(texts, labels, sample_weight=[4, 1] * 10)
    assert weighted.predict(["a"]).tolist() == [True]
    assert weighted.predict_proba(["a"])[0, 1] == pytest.approx(0.8, abs=0.1)
    assert not ByteClassifier(class_weight={False: 4}).fit(texts, labels).predict(["a"])[0]


def test_multilabel():
    y = np.array([[text[0] != "a", text[0] != "b"] for text in X], dtype=int)
    model = ByteClassifier(epochs=15).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), y)
    assert model.multilabel_ and model.score(X, y) == 1
    assert model.predict_proba([]).shape == (0, 2)


def test_multilabel_threshold_comes_from_validation():
    texts, y = ["a"] * 20, np.tile([[1, 0], [0, 1], [0, 0], [0, 0]], (5, 1))
    assert not ByteClassifier().fit(texts, y).predict(["a"]).any()
    tuned = ByteClassifier().fit(texts, y, X_val=texts, y_val=y)
    assert tuned.threshold_ < 0.25 and tuned.predict(["a"]).all()
    assert (tuned.decision_function(["a"]) > 0).all()


def test_progress_goes_to_stderr_and_only_when_wanted(capsys):
    ByteClassifier(epochs=1).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    ByteClassifier(epochs=1, verbose=True).fit(X, Y)
    out, err = capsys.readouterr()
    assert not out and "epoch 1: loss" in err


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"epochs": 1.5}, "epochs must be"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"learning_rate": -1}, "learning_rate must be"),
        ({"learning_rate": 1e30}, "diverged"),
        ({"device": "gpu"}, "Unknown device"),
        ({"device": "cuda:99"}, "no device"),
        ({"precision": "bf16"}, "Unknown precision"),
        ({"validation_fraction": 2}, "between 0 and 1"),
    ],
)
def test_mistakes_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        ByteClassifier(**params).fit(X, Y)


def test_a_model_from_a_missing_device_opens_on_the_cpu():
    model = ByteClassifier().fit(X, Y)
    opened = pickle.loads(pickle.dumps(model.set_params(device="cuda:99")))
    assert opened.device_ == "cpu"
    np.testing.assert_array_equal(logits(opened), logits(model))


def test_weights_of_the_wrong_shape_are_refused():
    state = ByteClassifier(epochs=1).fit(X, Y).export_state()
    state["weights"]["output.bias"] = np.zeros(1, dtype=np.float32)
    with pytest.raises(ValueError, match="network weights"):
        ByteClassifier().restore_state(state)


def test_rates_warm_up_and_decay_and_gradients_are_clipped():
    network = Bytes(2, 0)
    schedule = Schedule(1, 1, learning_rate=1e-5, head_learning_rate=1e-3)
    optimizer = Optimizer(network, [network.output.weight], schedule, 100, CPU, torch.float32)
    factors = np.array([optimizer.rate_factor(step) for step in range(100)])
    assert factors.argmax() == 10 and factors.max() == 1 and 0 < factors[-1] < factors[0] < 0.1
    assert [group["peak"] for group in optimizer.optimizers[0].param_groups] == [1e-5, 1e-3]
    (100 * network(torch.tensor([[1, 1, 2]])).sum()).backward()
    optimizer._clip(1.0)
    norm = torch.cat([p.grad.to_dense().flatten() for p in network.parameters()]).norm()
    assert norm == pytest.approx(1, abs=1e-4)


def test_row_adam_moves_a_rare_row_as_far_as_adam_does():
    lazy, dense = (
        nn.Embedding.from_pretrained(torch.zeros(2, 1), False, sparse=s) for s in (True, False)
    )
    optimizers = [
        RowAdam([{"params": [lazy.weight], "lr": 0.01}]),
        torch.optim.Adam(dense.parameters(), lr=0.01),
    ]
    for step in range(400):
        for table, optimizer in zip((lazy, dense), optimizers, strict=True):
            optimizer.zero_grad()
            table(torch.tensor([0, 1] if step in (200, 300) else [0])).sum().backward()
            optimizer.step()
    torch.testing.assert_close(lazy.weight, dense.weight, rtol=0.05, atol=0)


def test_cheap_dropout_is_unbiased_and_differs_each_time():
    torch.manual_seed(0)
    ones = torch.ones(333, 301, requires_grad=True)
    dropped = drop(ones, 0.1)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert torch.equal(torch.autograd.grad(dropped.sum(), ones)[0], dropped)
    assert not torch.equal(dropped, drop(ones, 0.1))


@given(st.lists(st.integers(0, 50), min_size=1), st.integers(1, 60))
def test_batches_hold_every_item_once(lengths, size):
    array = np.array(lengths)
    grouped = training_batches(array, size, np.random.default_rng(0), by_length=True)
    budgeted = budget_batches(lengths, size)
    for batches in (grouped, budgeted):
        assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert max(map(len, grouped)) <= size
    assert all(len(rows) == 1 or len(rows) * array[rows].max() <= size for rows in budgeted)
