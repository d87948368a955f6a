import json

import pytest

import samesplit as ss
from samesplit.baselines import get_tokenizer, ngrams_iterator


def test_basic_english_and_ngrams_equal_torchtexts_recorded_outputs(real_data):
    tokenize = get_tokenizer("basic_english")
    with (real_data("torchtext_outputs") / "basic_english.jsonl").open(encoding="utf-8") as lines:
        records = list(map(json.loads, lines))
    assert len(records) > 500
    for record in records:
        assert tokenize(record["text"]) == record["tokens"]
        assert list(ngrams_iterator(record["tokens"], 3)) == record["ngrams_3"]


@pytest.mark.parametrize(
    ("kind", "text", "tokens"),
    [
        ("basic_english", 'It\'s "HOT";(very)<br />hot.', "it ' s hot ( very ) hot ."),
        ("unicode", "मेरी किताब, น้ำ ที่นี่ မြန်မာ စာ", "मेरी किताब , น้ำ ที่นี่ မြန်မာ စာ"),
        ("unicode", "Plan\xa0B?❤️茶杯", "plan b ? ❤ 茶 杯"),
        ("nltk", "Don't go. It costs $3.50.", "Do n't go . It costs $ 3.50 ."),
        (None, " Two\twords. ", "Two words."),
    ],
)
def test_tokens(kind, text, tokens):
    assert get_tokenizer(kind)(text) == tokens.split()


def test_stemming():
    assert get_tokenizer(str.split, stem="porter")("ponies running") == ["poni", "run"]
    assert get_tokenizer("unicode", "de", stem=True)("Katzen") == ["katz"]


def test_a_function_comes_back_as_it_is():
    assert get_tokenizer(str.split) is str.split


def test_a_tokenizer_can_be_saved(tmp_path):
    ss.save(get_tokenizer("nltk", stem="lancaster"), tmp_path / "tokenizer")
    assert ss.load(tmp_path / "tokenizer")("Maximum!") == ["maxim", "!"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tokenizer": "basic-english"}, "Did you mean 'basic_english'"),
        ({"tokenizer": "basic_english", "language": "de"}, "for English"),
        ({"stem": "potter"}, "Did you mean 'porter'"),
        ({"stem": True, "language": "th"}, "Unknown language"),
    ],
)
def test_mistakes_show_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        get_tokenizer(**arguments)


def test_a_list_of_texts_is_refused():
    with pytest.raises(TypeError, match="one string at a time"):
        get_tokenizer()(["tea"])
