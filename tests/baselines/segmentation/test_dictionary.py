import pytest

from samesplit.baselines import DictionarySegmenter


def cut(words, text, **params):
    return "|".join(DictionarySegmenter(words, **params).fit().predict([text])[0])


def test_the_fewest_words_win_over_the_longest_first():
    assert cut(["ไป", "หา", "หาม", "มเหสี", "เห", "สี"], "ไปหามเหสี") == "ไป|หา|มเหสี"


def test_ties_go_to_frequent_words():
    for frequent, rare in [(["ตา", "กลม"], ["ตาก", "ลม"]), (["ตาก", "ลม"], ["ตา", "กลม"])]:
        model = DictionarySegmenter().fit(["ตากลม"] * 3, [frequent, frequent, rare])
        assert model.predict(["ตากลม"])[0] == frequent


def test_an_unknown_run_is_one_piece():
    assert cut(["แมว"], "แมวหมูกบแมว") == "แมว|หมูกบ|แมว"
    assert cut([], "หมู กบ") == "หมู| |กบ"


def test_a_listed_word_may_hold_punctuation():
    assert cut(["e-mail"], "e-mail x-ray") == "e-mail| |x|-|ray"


def test_without_rules_latin_words_are_cut_too():
    assert cut({"the", "cat"}, "thecat") == "thecat"
    assert cut({"the", "cat"}, "thecat", use_rules=False) == "the|cat"


def test_a_list_replaces_the_words_of_the_gold():
    model = DictionarySegmenter(["แมว", "แมว", ""]).fit(["แมวดำ"], [["แมว", "ดำ"]])
    assert (model.words_, model.n_parameters_) == (["แมว"], 1)


def test_words_are_needed():
    with pytest.raises(ValueError, match="words="):
        DictionarySegmenter().fit()
    with pytest.raises(ValueError, match="list of words"):
        DictionarySegmenter("words.txt").fit()
