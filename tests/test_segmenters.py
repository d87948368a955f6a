"""What holds for every segmenter."""

import copy
from itertools import accumulate

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from samesplit import registry

THAI = ["แมว", "หมา", "กิน", "ปลา", "ข้าว", "ดำ", "ตา", "กลม", "น้ำ", "ที่"]
QUICK = {"lstm": {"epochs": 8, "size": "medium"}}


def sentences(words, n, seed=0):
    rng = np.random.default_rng(seed)
    return [[words[i] for i in rng.integers(len(words), size=rng.integers(2, 8))] for _ in range(n)]


def texts(gold):
    return list(map("".join, gold))


def fitted(name, gold):
    return registry.find("segmentation", name).create(**QUICK.get(name, {})).fit(texts(gold), gold)


@pytest.fixture(scope="module", params=["dictionary", "linear", "lstm"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return fitted(name, sentences(THAI, 150))


@pytest.mark.parametrize(
    "words",
    [
        THAI,
        ["我们", "喜欢", "猫", "图书馆", "在", "看", "书本"],
        ["わたし", "は", "ネコ", "が", "好き", "です", "東京"],
        ["ខ្ញុំ", "ស្រឡាញ់", "ឆ្មា", "ផ្ទះ", "ទៅ"],
        ["the", "cat", "sat", "on", "my", "rug"],
    ],
)
def test_any_script_is_learned(name, words):
    gold = sentences(words, 30, seed=1)
    assert fitted(name, sentences(words, 150)).score(texts(gold), gold) > 0.95


@pytest.mark.parametrize(
    "expected",
    [
        "แมว|[|ดำ|]| |12",
        "แมว|hello|  |3.14|\r\n|ปลา|?",
        "หมา|๑๒|👩‍👩‍👧|🇹🇭|🇯🇵|cafe\u0301",
    ],
)
def test_what_the_gold_never_showed_is_cut_in_the_customary_way(model, expected):
    assert "|".join(model.predict([expected.replace("|", "")])[0]) == expected


def test_gold_overrules_custom(name):
    gold = sentences([*THAI, "ก.ค.", "ต่าง ๆ"], 200)
    assert fitted(name, gold).predict(["แมวก.ค.ต่าง ๆปลา"])[0] == ["แมว", "ก.ค.", "ต่าง ๆ", "ปลา"]


awkward = st.sampled_from([*"กาำ้่ ab1.\0\n\u200d\ud800\U0010ffff👩🇹", *THAI])


@settings(max_examples=40)
@given(st.lists(st.lists(awkward, max_size=12).map("".join), max_size=5))
def test_pieces_join_back_and_keep_clusters_whole(model, X):
    for text, pieces, offsets in zip(X, model.predict(X), model.predict_offsets(X), strict=True):
        assert "".join(pieces) == text and all(pieces)
        assert [text[start:end] for start, end in offsets] == pieces
        assert {end for _, end in offsets} <= set(accumulate(map(len, regex.findall(r"\X", text))))
        assert model.predict([text])[0] == pieces  # whatever else is in the batch


def test_clusters_can_be_cut_on_request(name):
    gold = sentences(["ก", "\u0e48ข", "คง"], 150)
    model = registry.find("segmentation", name).create(keep_clusters=False, **QUICK.get(name, {}))
    if name == "lstm":
        model.set_params(embedding="codepoints")
    assert model.fit(texts(gold), gold).predict(["ก\u0e48ข"])[0] == ["ก", "\u0e48ข"]
    assert model.set_params(keep_clusters=True).predict(["ก\u0e48ข"])[0][0].startswith("ก\u0e48")


def test_a_long_repetitive_text(model):
    assert model.predict(["ตากลม" * 5000])[0] == ["ตา", "กลม"] * 5000


def test_texts_keep_their_order_across_batches(model):
    X = [*texts(sentences(THAI, 20)), "", ""]
    small = copy.copy(model)
    small._batch_characters = 16
    assert list(small.predict(X)) == list(model.predict(X))


def test_words_to_keep_whole(model):
    model = copy.copy(model).set_params(keep_whole={"แมวดำ", "แมวดำ 2", "C++", "cat", "น"})
    pieces = model.predict(["แมวดำกินแมวดำ 2C++ scatter น้ำ"])[0]
    assert "|".join(pieces) == "แมวดำ|กิ|น|แมวดำ 2|C++| |scatter| |น้ำ"
    with pytest.raises(ValueError, match="list of words"):
        model.set_params(keep_whole="แมว").predict(["แมว"])


def test_nothing_to_learn_from(name):
    with pytest.raises(ValueError, match="empty"):
        fitted(name, [[], []])


def test_a_single_character_is_enough_to_fit(name):
    assert "".join(fitted(name, [["ก"]]).predict(["กข"])[0]) == "กข"


def test_altered_rules_are_refused(model):
    state = {**model.export_state(), "rules_": model.rules_[:3]}
    with pytest.raises(ValueError, match="rules"):
        type(model)(**model.get_params()).restore_state(state)
