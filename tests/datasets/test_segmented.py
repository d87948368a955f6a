import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from samesplit.datasets import Split, exclusive, load, pseudo_label

CLEAN = "แมว|ดำ| |กิน|ปลา|\n<NE>สม ชาย</NE>|มา|แล้ว|\n"
PIECES = [["แมว", "ดำ", " ", "กิน", "ปลา"], ["สม ชาย", "มา", "แล้ว"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\r"),
        CLEAN.replace("|\n", "\n") + "\n \n",
    ],
)
def test_bars(read, content):
    corpus = read("a.TXT", content)
    assert (corpus.task, corpus.train.y) == ("segmentation", PIECES)
    assert corpus.train.X == ["แมวดำ กินปลา", "สม ชายมาแล้ว"]


def test_spaces_need_the_task_since_raw_text_has_them_too(read):
    content = "我们 喜欢  猫\n猫\u3000喜欢 鱼 \n"
    with pytest.raises(ValueError, match="task='segmentation'"):
        read("a.txt", content)
    train = read("a.txt", content, task="segmentation").train
    assert (train.X, train.y[1]) == (["我们喜欢猫", "猫喜欢鱼"], ["猫", "喜欢", "鱼"])


def test_a_table_with_bars_is_not_taken_for_segmented_text(read):
    content = "".join(f"{i}|so so {i}|{i % 2}\n" for i in range(6))
    with pytest.raises(ValueError, match="sep= for a table"):
        read("a.txt", content)
    assert read("a.txt", content, sep="|").train.y == list("010101")


def test_another_separator(read):
    assert read("a.txt", "a+b c\n", task="segmentation", sep="+").train.y == [["a", "b c"]]
    for options in ({"format": "bars"}, {"task": "segmentation"}):
        with pytest.raises(ValueError, match="sep="):
            read("a.txt", "a+b\n", **options)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(y=st.lists(st.lists(st.text(" \tก้e\u0301\u2028", min_size=1), min_size=2), min_size=1))
def test_text_is_never_trimmed_or_normalised(read, y):
    train = read("a.txt", "\n".join(map("|".join, y)), format="bars").train
    assert (train.y, train.X) == (y, list(map("".join, y)))


def test_exclusive_cuts_at_every_foreign_character():
    pieces = ["แมว", "ดำ", " ", "ก.ม.", "๑๒", "abc", "กิน"]
    split = exclusive(Split(["".join(pieces)], [pieces], ["doc"], ["a:1"]), "Thai")
    assert split.y == [["แมว", "ดำ"], ["ก"], ["ม"], ["กิน"]]
    assert (split.X[0], split.groups, split.sources) == ("แมวดำ", ["doc"] * 4, ["a:1"] * 4)
    burmese = ["မြန်မာ", "စာ", "။"]
    assert exclusive(Split(["".join(burmese)], [burmese]), "Myanmar").y == [burmese[:2]]


def test_exclusive_on_a_corpus():
    corpus = load("sample-segmentation")
    assert all("\u0e00" < c < "\u0e50" for text in exclusive(corpus, "Thai").test.X for c in text)
    with pytest.raises(ValueError, match="not a Unicode script"):
        exclusive(corpus, "Siamese")
    with pytest.raises(ValueError, match="no letters"):
        exclusive(corpus, "Khmer")


def test_pseudo_labels_from_icu_count_code_points():
    pytest.importorskip("icu")
    assert pseudo_label(["😀😀 แมวกินปลา", ""]).y == [["😀", "😀", " ", "แมว", "กิน", "ปลา"], []]


def test_pseudo_labels_from_a_model_or_a_function():
    class Letters:
        def predict(self, X):
            return [list(text) for text in X]

    split = pseudo_label(Split(["ab"], [["ab"]], ["doc"]), Letters())
    assert (split.y, split.groups) == ([["a", "b"]], ["doc"])
    assert pseudo_label([" a  b\n"], str.split).y == [[" ", "a", "  ", "b", "\n"]]
    with pytest.raises(ValueError, match="do not join back"):
        pseudo_label(["A b"], lambda text: text.lower().split())
