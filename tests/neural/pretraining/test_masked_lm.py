import itertools
import math
import pickle

import numpy as np
import pytest
import torch
import transformers
from sklearn.base import clone

from samesplit.neural import MaskedLM, TransformerClassifier
from samesplit.neural.pretraining import masking
from tests.neural.tiny_encoders import KINDS, tokenizer_and_config

SENTENCES = ["Ida bakes bread", "Per sails boats", "cold snow falls", "the snowplough drives on"]
TEXTS = np.random.default_rng(0).choice(SENTENCES, 300).tolist()
SMALL = {"n_layers": 1, "hidden_width": 64, "max_length": 16}


@pytest.fixture(scope="module")
def model():
    return MaskedLM(**SMALL, max_steps=200).fit(TEXTS)


def weights_of(model):
    return torch.cat([weights.flatten() for weights in model.network_.parameters()])


def test_it_beats_a_unigram_model_by_far(model):
    _, counts = np.unique(np.concatenate(model.pieces_.ids(TEXTS)), return_counts=True)
    unigram_loss = -(counts * np.log(counts / counts.sum())).sum() / counts.sum()
    assert model.loss(SENTENCES * 20) < unigram_loss / 4
    assert model.perplexity(SENTENCES) == pytest.approx(math.exp(-model.score(SENTENCES)))


def test_fill_mask_gives_whole_words_from_the_likeliest_down(model):
    found = model.fill_mask("Per [MASK] boats", top_k=10)
    assert found[0].word == "sails"
    assert [filling.score for filling in found] == sorted((f.score for f in found), reverse=True)
    assert len({filling.word for filling in found}) == 10
    assert model.fill_mask(["Per [MASK] boats"], top_k=10) == [found]
    assert model.fill_mask("Ida bakes bread " * 99 + "Per [MASK] boats")[0].word == "sails"
    with pytest.raises(ValueError, match="Text 1 should have one"):
        model.fill_mask(["[MASK]", "no blank"])


def test_candidates_that_share_a_first_piece_get_scores_of_their_own(tiny_encoder):
    model = MaskedLM(**SMALL, tokenizer=tiny_encoder, max_steps=1).fit(TEXTS)
    snow, snowplough = model.pieces_.ids(["snow", "snowplough"])
    assert snowplough[: len(snow)] == snow
    scores = dict(model.fill_mask("the [MASK] is good", candidates=["snowplough", "snow", "tea"]))
    assert scores["tea"] > scores["snow"] > scores["snowplough"] > 0
    assert scores["tea"] == pytest.approx(dict(model.fill_mask("the [MASK] is good", 999))["tea"])
    with pytest.raises(ValueError, match="cannot spell"):
        model.fill_mask("[MASK]", candidates=["雪"])


def test_masks_are_drawn_anew_and_spare_the_special_pieces(model):
    masker, rng = model._masker(), np.random.default_rng(0)
    ids = np.array([*range(10, 50), *masker.closing])
    draws = [masker.draw(ids, rng, training=True) for _ in range(300)]
    assert {len(draw.positions) for draw in draws} == {6}
    assert set(np.concatenate([draw.targets for draw in draws])) == set(range(10, 50))
    shown = np.concatenate([draw.ids[draw.positions] for draw in draws])
    assert np.mean(shown == masker.mask_id) == pytest.approx(0.8, abs=0.04)
    kept = shown == np.concatenate([draw.targets for draw in draws])
    assert np.mean(kept) == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("kind", [*KINDS, "electra"])
def test_continuing_counts_the_loss_as_hugging_face_does_and_lowers_it(tmp_path, kind):
    tokenizer, config = tokenizer_and_config(kind)
    config.vocab_size = len(tokenizer)
    torch.manual_seed(0)
    reference = transformers.AutoModelForMaskedLM.from_config(config).eval()
    reference.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    before = MaskedLM(tmp_path, epochs=0, max_length=32).fit(TEXTS)

    rng, masker = np.random.default_rng(0), before._masker()
    items = [masker.draw(np.array(ids), rng, True) for ids in before.pieces_.ids(SENTENCES)]
    batch = masking.collate(items, config.pad_token_id)
    labels = torch.full_like(batch["ids"], -100)
    labels.view(-1)[batch["slots"]] = batch["targets"]
    expected = reference(batch["ids"], batch["attention_mask"], labels=labels).loss
    assert before._loss(batch).item() == pytest.approx(expected.item(), rel=1e-5)

    after = pickle.loads(pickle.dumps(clone(before).set_params(epochs=1).fit(TEXTS)))
    assert after.loss(SENTENCES * 5) < before.loss(SENTENCES * 5)


def test_files_a_generator_and_a_list_train_the_same_model(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    sources = (TEXTS, iter(TEXTS), tmp_path)
    first, *others = (weights_of(MaskedLM(**SMALL, epochs=2).fit(X)) for X in sources)
    assert all(torch.equal(first, other) for other in others)


def test_an_endless_source_is_read_only_as_far_as_needed():
    model = MaskedLM(**SMALL, vocab_size=300, max_steps=2).fit(itertools.cycle(SENTENCES))
    assert model.history_[-1]["steps"] == 2


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def stop(epoch, score):
        raise KeyboardInterrupt

    model, epochs = MaskedLM(**SMALL, epochs=3), []
    with pytest.raises(KeyboardInterrupt):
        model.fit(TEXTS, X_val=SENTENCES, on_epoch=stop, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="other parameters or data"):
        model.fit(TEXTS[1:], X_val=SENTENCES, checkpoint=tmp_path)
    model.fit(TEXTS, X_val=SENTENCES, on_epoch=lambda n, _: epochs.append(n), checkpoint=tmp_path)
    assert epochs == [2, 3]
    assert torch.equal(weights_of(model), weights_of(clone(model).fit(TEXTS, X_val=SENTENCES)))


def test_the_export_works_in_hugging_faces_pipeline(model, tmp_path):
    model.save_pretrained(tmp_path)
    [theirs, *_] = transformers.pipeline("fill-mask", str(tmp_path))("Ida bakes [MASK]")
    [ours, *_] = model.fill_mask("Ida bakes [MASK]")
    assert (theirs["token_str"].strip(), theirs["score"]) == (ours.word, pytest.approx(ours.score))


def test_it_serves_as_an_encoder_and_stays_as_it_is(model):
    before, labels = weights_of(model), ["a", "a", "b", "b"]
    classifier = clone(TransformerClassifier(model, epochs=10)).fit(SENTENCES * 8, labels * 8)
    assert classifier.predict(SENTENCES).tolist() == labels
    assert classifier.pieces_.ids(["Ida, 雪 snow"]) == model.pieces_.ids(["Ida, 雪 snow"])
    assert clone(MaskedLM(model, max_length=16, max_steps=1)).fit(TEXTS).loss(TEXTS) < 1
    assert torch.equal(weights_of(model), before)


@pytest.mark.parametrize(
    ("params", "X", "message"),
    [
        ({}, ["", " "], "holds no text"),
        ({"hidden_width": 50}, TEXTS, "multiple of 32"),
        ({"mask_probability": 15}, TEXTS, "mask_probability"),
        ({"encoder": "a", "tokenizer": "b"}, TEXTS, "its own tokenizer"),
    ],
)
def test_mistakes_are_refused(params, X, message):
    with pytest.raises(ValueError, match=message):
        MaskedLM(**SMALL | params).fit(X)


def test_an_encoder_without_its_language_model_head_is_refused(tiny_encoder):
    with pytest.raises(ValueError, match="lacks"):
        MaskedLM(tiny_encoder).fit(TEXTS)
