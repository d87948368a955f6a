import pickle
import re
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesplit.baselines.text.characters import LETTER, MARK, character_kinds
from samesplit.baselines.text.normalization import fold, original_places
from samesplit.baselines.text.scanner import Scanner
from samesplit.baselines.text.spans import decode, encode
from samesplit.baselines.text.string_order import sorted_order
from samesplit.baselines.text.string_table import StringTable
from samesplit.baselines.text.term_tables import PhraseTable, export_table, restore_table

any_text = st.text(st.characters(exclude_categories=[]) | st.sampled_from("aB \0?é\u0301Σİ😀中"))


@given(st.lists(any_text))
def test_strings_survive_the_buffer_and_lower_as_python_does(strings):
    assert decode(encode(strings)) == strings
    assert decode(encode(strings, str.lower)) == [string.lower() for string in strings]
    assert decode(encode(strings, fold)) == [fold(string) for string in strings]


def test_character_kinds_are_pythons_for_every_code_point():
    everything = np.arange(sys.maxunicode + 1, dtype="<u4").tobytes()
    everything = everything.decode("utf-32-le", "surrogatepass")
    for rule, pattern in (("alphanumeric", r"\w+"), ("words", r"\w+"), ("non-space", r"\S+")):
        expected = np.zeros(len(everything), bool)
        for match in re.finditer(pattern, everything):
            expected[match.start() : match.end()] = True
        assert np.array_equal(character_kinds(rule) == LETTER, expected)
    marks = [code for code, c in enumerate(everything) if unicodedata.category(c)[0] == "M"]
    assert np.flatnonzero(character_kinds("words") == MARK).tolist() == marks


@pytest.mark.parametrize("rule", ["non-space", "alphanumeric", "words", "words and symbols"])
@given(st.lists(any_text, max_size=3), st.booleans(), st.sampled_from(["", " mostly ASCII" * 9]))
def test_the_scanner_finds_what_its_pattern_finds(rule, texts, one_letter_words, ending):
    texts = [text + ending for text in texts]
    scanner = Scanner(rule, one_letter_words or rule == "words and symbols")
    tokens, bounds = scanner.scan(encode(texts))
    found = [decode(tokens.take(slice(*bounds[i : i + 2]))) for i in range(len(texts))]
    assert found == [scanner.find_all(text) for text in texts]


def awkward_strings(n):
    """Many repeats, long shared prefixes and trailing NULs."""
    random = np.random.default_rng(0)
    prefixes = ["", "a", "abcdefg", "abcdefgh", "ก" * 7, "x" * 40]
    letters = ["a", "b", "\0", "é", "\ud800", "😀"]
    return [
        prefixes[random.integers(6)] + "".join(letters[i] for i in random.integers(6, size=size))
        for size in random.integers(8, size=n)
    ]


def test_a_growing_table_numbers_strings_as_a_dict_does():
    strings, expected, table = awkward_strings(30_000), {}, StringTable()
    ids = table.look_up(encode(strings), add=True)
    assert ids.tolist() == [expected.setdefault(string, len(expected)) for string in strings]
    assert table.names() == list(expected)
    queries = [string + "a" for string in strings]
    copy = pickle.loads(pickle.dumps(table))
    assert copy.look_up(encode(queries)).tolist() == [expected.get(q, -1) for q in queries]


@pytest.mark.parametrize("n", [0, 1, 50, 5000])
def test_strings_sort_as_in_python(n):
    strings = awkward_strings(n)
    assert [strings[i] for i in sorted_order(encode(strings))] == sorted(strings)


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("words", "lengths", np.array([3, 200], np.uint8)),
        ("words", "lengths", np.array([9, -1])),
        ("words", "lengths", np.array([2**63, 2**63 + 8], np.uint64)),
        ("words", "bytes", np.zeros(8, np.int64)),
        ("phrases", "lengths", np.array([5, 7], np.uint8)),
        ("phrases", "bytes", np.array([0, 2, 1], "<i4").view(np.uint8)),
    ],
)
def test_a_damaged_table_is_refused(part, name, value):
    state = export_table(PhraseTable.from_terms(["tea", "green tea"]))
    assert restore_table(state).names() == ["tea", "green tea"]
    state[part][name] = value
    with pytest.raises(ValueError, match="inconsistent"):
        restore_table(state)


def test_a_table_with_a_repeated_term_is_refused():
    with pytest.raises(ValueError, match="repeated"):
        StringTable.restore(StringTable.from_terms(["tea", "tea"]).export())


@given(st.text("aA İΣﬁ½e\u0301\u0323\u1100\u1161\u11a8ｶﾞ\u0f73น้ำ\u0e4dา\xa0", min_size=1))
def test_folded_tokens_point_back_into_the_text(text):
    tokens, _ = Scanner("non-space").scan(encode([text], fold))
    for token, start, end in zip(decode(tokens), *original_places(text, tokens), strict=True):
        assert token.replace("ς", "σ") in fold(text[start:end]).replace("ς", "σ")
