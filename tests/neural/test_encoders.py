import gc
import json
import pickle
import shutil
import weakref

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from samesplit.neural import EncoderVectorizer, TransformerClassifier, TransformerTagger
from samesplit.neural.encoders import Encoder
from samesplit.neural.heads import AttentionLayer
from samesplit.neural.pretrained import build_empty
from tests.neural.tiny_encoders import KINDS, build_encoder

pytestmark = pytest.mark.filterwarnings("ignore::samesplit.neural.estimator.UnderfitWarning")

TEXTS = [
    "good",
    "a bad film " * 9,
    "the tea is good",
    "",
    "it was not good at home",
    "bad",
    "go on",
]
LABELS = [1, 0, 1, 0, 0, 0, 1]
WORDS = [text.split() for text in TEXTS]
TAGS = [["B-X" if word == "good" else "O" for word in words] for words in WORDS]


def classifier(folder, **params):
    params = {"max_steps": 3, "device": "cpu", "precision": "float32", **params}
    return TransformerClassifier(folder, **params).fit(TEXTS, LABELS)


def shake(network):
    """Random initial weights are so small that attention and positions would hardly matter."""
    generator = torch.Generator().manual_seed(0)
    for weights in network.parameters():
        weights.data += 0.2 * torch.randn(weights.shape, generator=generator)


@pytest.mark.parametrize("kind", [*KINDS, "electra", "albert"])
def test_vectors_equal_those_of_the_pretrained_model(encoder_of, kind):
    folder = encoder_of(kind)
    model = AutoModel.from_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    with torch.no_grad():
        ids = [tokenizer(text, return_tensors="pt")["input_ids"] for text in TEXTS]
        outputs = [model(one, output_hidden_states=True) for one in ids]
    means = [output.last_hidden_state[0].mean(dim=0) for output in outputs]
    vectorizer = EncoderVectorizer(folder, device="cpu")
    np.testing.assert_allclose(vectorizer.fit_transform(TEXTS), np.stack(means), atol=1e-5)
    firsts = [output.hidden_states[1][0, 0] for output in outputs]
    vectorizer.set_params(pooling="first", read_layer=1).fit()
    opened = pickle.loads(pickle.dumps(vectorizer))
    np.testing.assert_allclose(opened.transform(TEXTS), np.stack(firsts), atol=1e-5)


def test_vectorizer_reads_all_of_a_long_text(encoder_of):
    vectorizer = EncoderVectorizer(encoder_of("bert"), max_length=8, normalize=True).fit()
    vectors = vectorizer.transform(["tea " * 50 + end for end in ("good", "bad")])
    assert not np.allclose(*vectors, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectorizer.transform([]).shape == (0, len(vectorizer.get_feature_names_out()))


@pytest.mark.parametrize("kind", KINDS)
def test_training_starts_from_the_pretrained_weights(encoder_of, kind):
    stored = load_file(f"{encoder_of(kind)}/model.safetensors")
    loaded = classifier(encoder_of(kind), epochs=0).network_.encoder.model.state_dict()
    assert loaded.keys() == {name for name in stored if "pooler" not in name}
    assert all(torch.equal(stored[name], weights) for name, weights in loaded.items())


def test_missing_weights_and_missing_encoders_are_errors(encoder_of, tmp_path):
    folder = shutil.copytree(encoder_of("bert"), tmp_path / "broken")
    stored = load_file(folder / "model.safetensors")
    save_file({n: w for n, w in stored.items() if "layer.1" not in n}, folder / "model.safetensors")
    with pytest.raises(ValueError, match="would stay random"):
        classifier(folder)
    with pytest.raises(ValueError, match="Cannot load the encoder"):
        classifier(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "params",
    [{"head": "attention", "lstm_layers": 1}, {"finetune": "none", "head": "transformer"}],
    ids=["whole", "copied-head"],
)
def test_packed_and_plain_paths_give_the_same_loss_and_gradients(encoder_of, kind, params):
    results, n_rows = [], []
    for pack in (True, False):
        model = TransformerTagger(
            encoder_of(kind), pack=pack, epochs=0, lstm_width=8, device="cpu", **params
        ).fit(WORDS, TAGS)
        shake(model.network_.head if "finetune" in params else model.network_)
        batch = model._collate(model._encode(WORDS, TAGS))
        loss = model._loss(batch)
        loss.backward()
        trained = [p for p in model.network_.parameters() if p.requires_grad]
        results.append([loss, *(p.grad.to_dense() for p in trained)])
        n_rows.append(len(batch["features"]["rows"]["ids"]))
    assert n_rows[0] < n_rows[1] == 6
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_attention_with_dropout_is_the_same_attention(encoder_of):
    model = classifier(encoder_of("bert"), epochs=0)
    encoder = model.network_.encoder
    shake(encoder)
    rows = encoder.collate(model._cut(TEXTS)[0])
    expected = encoder(rows)
    for module in encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 1e-9  # takes the training path, and drops one value in 65,536
    torch.manual_seed(0)
    assert ((encoder.train()(rows) - expected).abs() < 1e-4).float().mean() > 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_a_copied_head_starts_as_the_rest_of_the_encoder(encoder_of, kind):
    split = classifier(encoder_of(kind), finetune="none", head="transformer", epochs=0)
    whole = classifier(encoder_of(kind), finetune="none", epochs=0)
    assert (split.read_layer_, whole.read_layer_) == (1, 2)
    np.testing.assert_allclose(split.predict_proba(TEXTS), whole.predict_proba(TEXTS), atol=1e-6)


@pytest.mark.parametrize(
    ("finetune", "head"),
    [("all", "linear"), ("lora", "lstm"), ("none", "attention"), ("none", "transformer")],
)
def test_frozen_weights_stay_put_and_trainable_ones_move(encoder_of, finetune, head):
    params = {"finetune": finetune, "head": head, "lstm_width": 8}
    start = classifier(encoder_of("distilbert"), epochs=0, **params).network_.state_dict()
    start = {name: weights.clone() for name, weights in start.items()}
    model = classifier(encoder_of("distilbert"), **params)
    for name, weights in model.network_.named_parameters():
        is_frozen = name.startswith("encoder") and finetune != "all" and "lora" not in name
        assert weights.requires_grad != is_frozen
        if weights.ndim > 1 or is_frozen:
            assert torch.equal(weights, start[name]) == is_frozen, name
    assert (model.n_trainable_parameters_ == model.n_parameters_) == (finetune == "all")
    opened = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(opened.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_models_share_one_frozen_encoder_and_leave_each_other_alone(tmp_path):
    folder = build_encoder(tmp_path, seed=7)
    first = classifier(folder, finetune="none")
    before = first.predict_proba(TEXTS)
    others = [
        TransformerTagger(folder, finetune="lora", max_steps=3, device="cpu").fit(WORDS, TAGS),
        classifier(folder, finetune="none", head="transformer"),
        EncoderVectorizer(folder, device="cpu").fit(),
        pickle.loads(pickle.dumps(first)),
    ]
    classifier(folder, learning_rate=0.1)
    shared = {weights.data_ptr() for weights in first._frozen_weights().values()}
    assert all({p.data_ptr() for p in m._frozen_weights().values()} <= shared for m in others)
    np.testing.assert_array_equal(first.predict_proba(TEXTS), before)

    table = weakref.ref(first.network_.encoder.model.get_input_embeddings().weight)
    del first, others
    gc.collect()
    assert table() is None


def test_frozen_states_are_computed_once_if_they_fit(encoder_of, monkeypatch):
    calls, forward = [], Encoder.forward
    monkeypatch.setattr(Encoder, "forward", lambda *args: calls.append(0) or forward(*args))
    params = {
        "finetune": "none",
        "head": "attention",
        "batch_size": 4,
        "max_steps": 8,
        "dropout": 0,
    }
    cached = classifier(encoder_of("bert"), **params)
    assert len(calls) == 2 and cached.network_.frozen_states is None
    plain = classifier(encoder_of("bert"), cache_megabytes=0.001, **params)
    assert len(calls) == 2 + 8
    np.testing.assert_allclose(cached.predict_proba(TEXTS), plain.predict_proba(TEXTS), atol=1e-4)


@pytest.mark.parametrize("finetune", ["none", "lora"])
def test_a_head_only_file_needs_the_same_encoder_and_a_complete_one_none(tmp_path, finetune):
    folder = build_encoder(tmp_path / "encoder")
    model = classifier(folder, finetune=finetune)
    complete = pickle.dumps(model)
    head_only = pickle.dumps(model.set_params(store_encoder=False))
    n_stored = sum(array.size for array in model.export_state()["weights"].values())
    assert n_stored == model.n_trainable_parameters_
    expected = model.predict_proba(TEXTS)
    np.testing.assert_array_equal(pickle.loads(head_only).predict_proba(TEXTS), expected)

    build_encoder(folder, seed=1)
    with pytest.raises(ValueError, match="checksum differs"):
        pickle.loads(head_only)
    shutil.rmtree(folder)
    for survivor in (model, pickle.loads(complete)):
        np.testing.assert_array_equal(survivor.predict_proba(TEXTS), expected)


def test_a_stored_architecture_cannot_ask_for_outside_code(encoder_of):
    settings = json.loads(classifier(encoder_of("bert"), epochs=0).architecture_)
    settings |= {"attn_implementation": "no such kernel", "auto_map": {"AutoModel": "x.Model"}}
    config = build_empty(json.dumps(settings)).config
    assert config._attn_implementation == "sdpa" and not hasattr(config, "auto_map")


def test_weight_plot_has_a_box_per_layer(encoder_of):
    from matplotlib.figure import Figure

    ax = classifier(encoder_of("bert"), finetune="none").plot_weights(Figure().subplots())
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert names[-3:] == [*(f"encoder.layer.{i}" for i in (0, 1)), "output"]
    assert len({box.get_facecolor() for box in ax.patches}) == 2


def test_a_new_attention_layer_heeds_a_like_piece_more_than_the_others():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layer, states = AttentionLayer(128, 2, 0.0, feed_forward=False), torch.randn(1, 20, 128)
    states[0, 13] = states[0, 0]
    layer(states.requires_grad_(), None)[0, 0].square().sum().backward()
    influence = states.grad[0].norm(dim=1)
    assert influence[13] > 3 * influence[1:13].max()
