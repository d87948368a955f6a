"""Each test runs on a CUDA device if there is one, and always on the CPU through `recorder`."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig

import samesplit as ss
from samesplit.neural import (
    MaskedLM,
    TransformerClassifier,
    TransformerQA,
    TransformerTagger,
    checkpoints,
    graphs,
)
from samesplit.neural.batching import coarse
from samesplit.neural.packing import arrange_in_few_shapes
from samesplit.neural.trainer import Trainer
from tests.neural.recorder import record_on_the_cpu
from tests.neural.tiny_encoders import KINDS, build_encoder

pytestmark = pytest.mark.filterwarnings("ignore::samesplit.neural.estimator.UnderfitWarning")

WORDS = [["go", "to", *["the", "good", "film"][: i % 4], "home"] * (1 + i % 3) for i in range(12)]
TAGS = [["B-X" if word in ("good", "home") else "O" for word in words] for words in WORDS]
TEXTS = [" ".join(words) for words in WORDS]
DATA = {
    TransformerTagger: (WORDS, TAGS),
    TransformerClassifier: (TEXTS, ["good" in text for text in TEXTS]),
    TransformerQA: (
        [("to?", text) for text in TEXTS],
        [[ss.tasks.Answer("home", text.index("home"))] for text in TEXTS],
    ),
}
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
def device(request, monkeypatch):
    if request.param == "cpu":
        record_on_the_cpu(monkeypatch)
        # As on a GPU: sparse Adam would be a different update.
        monkeypatch.setattr(torch.nn.Embedding, "sparse", property(*[lambda *_: False] * 2), False)
    return request.param


@pytest.fixture
def steps(monkeypatch):
    """The loss of every step, and whether a graph made it."""
    log, step = [], Trainer.step

    def logged(self, items):
        n_seen = len(self.graphed.seen) if self.graphed else None
        loss = step(self, items)
        log.append((loss.item(), self.graphed is not None and len(self.graphed.seen) == n_seen))
        return loss

    monkeypatch.setattr(Trainer, "step", logged)
    return log


def without_dropout(folder, kind):
    config = AutoConfig.from_pretrained(build_encoder(folder, kind))
    config.update({name: 0.0 for name in config.to_dict() if "dropout" in name})
    config.save_pretrained(folder)
    return folder


def assert_same_training(model, data, steps):
    weights = []
    for cuda_graphs in (True, False):
        model.set_params(cuda_graphs=cuda_graphs).fit(*data)
        weights.append({name: w.cpu() for name, w in model.network_.state_dict().items()})
    (graphed, replayed), (plain, _) = np.array(steps).reshape(2, -1, 2).transpose(0, 2, 1)
    assert replayed.sum() >= 3
    np.testing.assert_allclose(graphed, plain, rtol=1e-3)
    # Adam magnifies the rounding in gradients that should be zero, so a few weights may differ.
    gaps = torch.cat([(weights[0][name] - w).abs().flatten() for name, w in weights[1].items()])
    assert gaps.quantile(0.98) < 2e-5


@pytest.mark.parametrize(
    ("cls", "kind", "params"),
    [
        *((TransformerTagger, kind, {}) for kind in KINDS),
        (TransformerTagger, "roberta", {"lstm_layers": 1, "crf": True, "subword": "all"}),
        (TransformerClassifier, "bert", {"finetune": "lora", "head": "attention"}),
        (TransformerQA, "distilbert", {"finetune": "none"}),
    ],
)
def test_graphed_and_plain_steps_train_alike(tmp_path, device, steps, cls, kind, params):
    """The rate changes at every step, so equal weights show that a graph follows the schedule."""
    model = cls(without_dropout(tmp_path, kind), dropout=0, lstm_dropout=0, lstm_width=8, **params)
    model.set_params(device=device, precision="float32", epochs=3, batch_size=4)
    assert_same_training(model, DATA[cls], steps)


def test_graphed_and_plain_pretraining_train_alike(device, steps):
    model = MaskedLM(n_layers=1, hidden_width=32, max_length=16, dropout=0, batch_size=4)
    model.set_params(device=device, precision="float32", max_steps=8, validation_fraction=None)
    assert_same_training(model, [TEXTS * 30], steps)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_dropout_differs_from_replay_to_replay(encoder_of, device, steps, precision):
    model = TransformerTagger(encoder_of("bert"), cuda_graphs=True, device=device, epochs=5)
    model.set_params(precision=precision, learning_rate=1e-12, head_learning_rate=1e-12)
    model.fit(WORDS[:1], TAGS[:1])
    losses = [loss for loss, is_replayed in steps if is_replayed]
    assert len(losses) == 4 and np.diff(sorted(losses)).min() > 1e-6


def test_a_resumed_run_follows_the_schedule(tmp_path, device, monkeypatch):
    model = TransformerTagger(without_dropout(tmp_path, "bert"), cuda_graphs=True, dropout=0)
    model.set_params(device=device, precision="float32", epochs=3, batch_size=4)
    unbroken = model.fit(WORDS, TAGS)._word_scores(WORDS)
    save = checkpoints.Checkpoint.save
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(checkpoints.Checkpoint, "save", lambda *args: save(*args) or 1 / 0)
        model.fit(WORDS, TAGS, checkpoint=tmp_path)
    resumed = model.fit(WORDS, TAGS, checkpoint=tmp_path)._word_scores(WORDS)
    np.testing.assert_allclose(resumed, unbroken, atol=1e-4)


def test_other_encoders_and_a_full_device_take_the_plain_path(
    encoder_of, device, steps, monkeypatch
):
    def run_out_of_memory(self, batch):
        raise torch.OutOfMemoryError

    common = {"cuda_graphs": True, "device": device, "epochs": 4}
    TransformerTagger(encoder_of("albert"), **common).fit(WORDS, TAGS)
    monkeypatch.setattr(graphs.GraphedStep, "_record", run_out_of_memory)
    TransformerTagger(encoder_of("bert"), **common).fit(WORDS, TAGS)
    assert [is_replayed for _, is_replayed in steps] == [False] * 8


def test_the_recorder_refuses_a_step_that_reads_from_the_device(monkeypatch):
    record_on_the_cpu(monkeypatch)
    step = graphs.GraphedStep(lambda batch: batch["x"] * batch["x"].item(), torch.device("cpu"))
    step({"x": torch.ones(())})
    with pytest.raises(RuntimeError, match="cannot be recorded"):
        step({"x": torch.ones(())})


@given(st.lists(st.integers(1, 512), min_size=1, max_size=40))
def test_coarse_rows_hold_every_window_apart(lengths):
    places, n_rows, width = arrange_in_few_shapes(lengths)
    taken = np.zeros((n_rows, width), dtype=int)
    for (row, column), length in zip(places, lengths, strict=True):
        taken[row, column : column + length] += 1
    assert taken.max() == 1 and taken.sum() == sum(lengths)
    assert n_rows % 2 == width % 128 == 0
    assert all(n <= coarse(n) <= max(32, 1.5 * n) for n in lengths)
