import pickle

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from samesplit.neural import TransformerQA, pretrained
from samesplit.neural.qa import spans
from samesplit.tasks import Answer
from tests.neural.tiny_encoders import build_encoder
from tests.qa_examples import assert_well_formed, make_examples

pytestmark = pytest.mark.filterwarnings("ignore::samesplit.neural.estimator.UnderfitWarning")


def find_the_tea(n, seed=0):
    """The answer is "tea" wherever it stands, and a third of the contexts lack it."""
    rng, X, y = np.random.default_rng(seed), [], []
    for row in range(n):
        words = rng.choice(["good", "bad", "film", "home"], rng.integers(3, 20)).tolist()
        if row % 3:
            words[rng.integers(len(words))] = "tea"
        X.append(("go ?", " ".join(words)))
        y.append(["tea"] if row % 3 else [])
    return X, y


@pytest.fixture(scope="module")
def model(tiny_encoder):
    model = TransformerQA(tiny_encoder, max_length=16, overlap=2, epochs=3, learning_rate=3e-3)
    X_val, y_val = find_the_tea(30, seed=1)
    return model.fit(*find_the_tea(150), X_val=X_val, y_val=y_val)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """A folder with an output layer for question answering, and the Hugging Face model in it."""
    folder = build_encoder(tmp_path_factory.mktemp("checkpoint"), "bert")
    torch.manual_seed(0)
    reference = transformers.AutoModelForQuestionAnswering.from_pretrained(folder).eval()
    reference.save_pretrained(folder)
    return str(folder), reference


@pytest.fixture(scope="module", params=["bert", "roberta"])
def pieces(request, encoder_of):
    return pretrained.pieces_for(
        *pretrained.load_pretrained(encoder_of(request.param)), max_length=16
    )


def test_it_learns_to_answer_and_to_abstain(model):
    assert model.score(*find_the_tea(60, seed=2)) > 0.95
    assert model.no_answer_threshold_ not in (None, 0)
    assert model.history_[-1]["val_score"] > 0.95


def test_an_answer_in_the_last_of_three_windows_has_the_right_offset(model):
    pair = ("go ?", "  " + "good film " * 12 + "tea home")
    [reading] = spans.read([pair], model.pieces_, model.overlap)
    assert len(reading.windows) == 3
    assert model.predict([pair])[0] == [Answer("tea", pair[1].index("tea"))]


def test_an_empty_context_has_no_answer(model):
    assert model.predict_answers([("go ?", ""), ("", " \u200b")]).tolist() == [[], []]
    assert model.predict([]).shape == (0,)


def test_a_question_longer_than_the_window_is_cut(model):
    [best, *_] = model.predict_answers([("go " * 500, "good tea")])[0]
    assert best.text == "tea"


def test_a_pickle_predicts_the_same(model):
    X, _ = find_the_tea(5, seed=3)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict_answers(X).tolist() == model.predict_answers(X).tolist()
    assert copy.no_answer_threshold_ == model.no_answer_threshold_


WORDS = st.lists(st.sampled_from(["tea", "go", "x1", "é", "🦊", "[SEP]", "</s>", "\n", ","]))


@given(WORDS, WORDS, st.sampled_from(["tea", "go home", "a " * 7 + "b"]), WORDS)
def test_logits_that_point_at_the_targets_give_the_answer_back(
    pieces, question, before, answer, after
):
    before = " ".join([*before, ""])
    context = " ".join([before + answer, *after])
    [reading] = spans.read([(" ".join(question[:1]), context)], pieces, overlap=2)
    items = spans.training_items(reading, (len(before), len(before) + len(answer)), pieces)
    logits = [np.zeros((len(item.window.ids), 2), dtype=np.float32) for item in items]
    for both, item in zip(logits, items, strict=True):
        assert len(item.window.ids) <= 16
        both[item.first, 0] = both[item.last, 1] = 9
    reading = reading._replace(windows=[item.window for item in items])
    best = spans.rank(reading, logits, max_pieces=16, top_k=1).candidates[0]
    fits = len(pieces.ids([answer])[0]) <= pieces.room(reading.question_ids)
    assert best.start == len(before)
    assert best.text == answer if fits else answer.startswith(best.text)


@given(st.text(), st.text(), st.integers(0, 9))
def test_any_logits_give_ranked_substrings(pieces, question, context, seed):
    [reading] = spans.read([(question, context)], pieces, overlap=4)
    rng = np.random.default_rng(seed)
    logits = [50 * rng.normal(size=(len(window.ids), 2)) for window in reading.windows]
    assert_well_formed([(question, context)], [spans.rank(reading, logits, 5, 9).candidates], 9)


def test_candidates_never_cut_a_word(model):
    found = model.predict_answers([("go", "teapot 1990")], top_k=99)[0]
    assert {answer.text for answer in found} == {"teapot", "1990", "teapot 1990"}


@pytest.mark.parametrize("params", [{}, {"finetune": "none"}, {"finetune": "lora"}])
def test_a_finetuned_checkpoint_gives_hugging_faces_answer_without_training(checkpoint, params):
    folder, reference = checkpoint
    question, words = "is it good", ["the", "tea", "was", "not", "bad", "at", "home"]
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(
        question, " ".join(words), return_tensors="pt"
    )
    with torch.no_grad():
        outputs = reference(**inputs)
    starts, ends = outputs.start_logits[0], outputs.end_logits[0]
    scores = {
        " ".join(words[i : j + 1]): starts[5 + i] + ends[5 + j]
        for j in range(7)
        for i in range(j + 1)
    }
    shares = torch.stack([*scores.values(), starts[0] + ends[0]]).softmax(0).tolist()

    model = pickle.loads(pickle.dumps(TransformerQA.from_pretrained(folder, **params)))
    found = model.predict_answers([(question, " ".join(words))], top_k=99)[0]
    expected = dict(zip(scores, shares, strict=False))
    assert {answer.text: answer.score for answer in found} == pytest.approx(expected, rel=1e-4)


def test_fitting_with_no_epochs_only_chooses_the_threshold(checkpoint):
    ready = TransformerQA.from_pretrained(checkpoint[0])
    X, y = make_examples(20, unanswerable=0.5)
    fitted = clone(ready).fit(X, y)
    assert fitted.predict_answers(X).tolist() == ready.predict_answers(X).tolist()
    assert ready.no_answer_threshold_ is None
    assert fitted.score(X, y) > ready.score(X, y)


@pytest.mark.parametrize(
    ("finetune", "head"),
    [("none", None), ("none", "linear"), ("none", "attention"), ("none", "lstm"), ("lora", None)],
)
def test_only_the_trainable_weights_move(tiny_encoder, finetune, head):
    model = TransformerQA(tiny_encoder, finetune=finetune, head=head, epochs=4, max_length=32)
    model.fit(*find_the_tea(32))
    assert model.head_ == (head or {"none": "transformer", "lora": "linear"}[finetune])
    assert model.history_[-1]["train_loss"] < model.history_[0]["train_loss"]
    assert 0 < model.n_trainable_parameters_ < model.n_parameters_
    original = dict(pretrained.load_pretrained(tiny_encoder)[0].named_parameters())
    for name, weights in model.network_.encoder.model.named_parameters():
        assert "lora" in name or torch.equal(weights, original[name])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"epochs": 0}, "would answer at random"),
        ({"overlap": -1}, "overlap"),
        ({"max_answer_tokens": 0}, "max_answer_tokens"),
        ({"no_answer_threshold": "best"}, "no_answer_threshold"),
    ],
)
def test_bad_parameters_are_refused(tiny_encoder, params, message):
    with pytest.raises(ValueError, match=message):
        TransformerQA(tiny_encoder, **params).fit(*make_examples(3))


@pytest.mark.download
def test_the_distilbert_checkpoint_answers():
    model = TransformerQA.from_pretrained("distilbert/distilbert-base-cased-distilled-squad")
    assert model.predict([("Where does Ida live?", "Ida lives in Oslo.")])[0] == [
        Answer("Oslo", 13)
    ]
