import pickle

import numpy as np
import pytest
import torch

from samesplit.neural import TransformerTagger
from samesplit.neural.devices import choose_device
from samesplit.neural.trainer import Trainer
from tests.neural.test_transformer_tagger import X, Y, tagger

DEVICE = choose_device("auto")
pytestmark = pytest.mark.skipif(DEVICE.type == "cpu", reason="needs a GPU")


@pytest.mark.parametrize("precision", ["auto", "float16"])
def test_a_model_learns_on_the_gpu_and_opens_on_the_cpu(encoder_of, precision):
    model = tagger(encoder_of("roberta"), lstm_layers=1, crf=True, epochs=80, precision=precision)
    model.set_params(device="auto").fit(X, Y)
    assert model.device_ == str(DEVICE) and model.predict(X).tolist() == Y
    opened = pickle.loads(pickle.dumps(model.set_params(device="cpu", precision="auto")))
    assert opened.device_ == "cpu" and opened.predict(X).tolist() == Y


def test_packed_rows_on_the_gpu_equal_plain_ones_on_the_cpu(encoder_of):
    common = {"epochs": 0, "precision": "float32"}
    packed = TransformerTagger(encoder_of("bert"), **common).fit(X, Y)
    plain = TransformerTagger(encoder_of("bert"), device="cpu", pack=False, **common).fit(X, Y)
    np.testing.assert_allclose(packed._word_scores(X), plain._word_scores(X), atol=1e-3)


@pytest.mark.skipif(DEVICE.type != "cuda", reason="needs CUDA")
def test_a_step_never_waits_for_the_gpu(encoder_of):
    model = TransformerTagger(encoder_of("bert"), lstm_layers=1, crf=True, epochs=0).fit(X, Y)
    items = model._encode(X, Y)
    trainer = Trainer(model._objective(), model._schedule(3), 3, DEVICE, model._training_dtype())
    model.network_.train()
    trainer.step(items)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.step(items)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
