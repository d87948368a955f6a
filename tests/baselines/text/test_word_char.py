import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer

import samesplit as ss
from samesplit.baselines import WordCharVectorizer, get_tokenizer
from samesplit.baselines.text import counting, counts
from samesplit.baselines.text.normalization import fold

TEXTS = ["Plan B?", "plan C 😀", "", "मेरी किताब", "น้ำที่นี่", "我喜欢茶。", "ﬁne Cafe\u0301, fine"]


@pytest.mark.parametrize(
    "params", [{}, {"min_df": 2, "norm": "l1"}, {"binary": True, "use_idf": False, "norm": None}]
)
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_it_is_two_scikit_learn_vectorizers_side_by_side(params, n_jobs, monkeypatch):
    monkeypatch.setattr(counting, "_SMALL", 100)
    monkeypatch.setattr(counting, "CHUNK_SIZE", 500)
    monkeypatch.setattr(counting, "MIN_SHARE_OF_A_THREAD", 1000)
    monkeypatch.setattr(counts, "_BATCH_ENTRIES", 999)
    texts = [*ss.datasets.load("sample").train.X[:120], *TEXTS]
    shared = {"preprocessor": fold, "sublinear_tf": True, **params}
    words = TfidfVectorizer(
        tokenizer=get_tokenizer("unicode"), token_pattern=None, ngram_range=(1, 2), **shared
    )
    chars = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
    expected = sparse.hstack([words.fit_transform(texts), 0.5 * chars.fit_transform(texts)]).tocsr()

    ours = WordCharVectorizer(char_weight=0.5, n_jobs=n_jobs, **params)
    for matrix in (ours.fit_transform(texts), ours.transform(texts)):
        assert (matrix.dtype, matrix.indices.dtype, matrix.indptr.dtype) == ("f4", "i4", "i4")
        assert abs(matrix - expected).max() < 1e-6
    assert abs(ours.transform(texts[-1:]) - expected[-1]).max() < 1e-6
    names = [*words.get_feature_names_out(), *("char:" + chars.get_feature_names_out())]
    assert ours.get_feature_names_out().tolist() == names
    assert ours.name_columns([len(names) - 1, 2]) == [names[-1], names[2]]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_unknown_words_count_in_the_word_blocks_norm(n_jobs, monkeypatch):
    monkeypatch.setattr(counting, "_SMALL", 0)
    monkeypatch.setattr(counting, "CHUNK_SIZE", 20)
    monkeypatch.setattr(counting, "MIN_SHARE_OF_A_THREAD", 20)
    monkeypatch.setattr(counts, "_BATCH_ENTRIES", 10)
    vectorizer = WordCharVectorizer(word_ngrams=(1, 1), n_jobs=n_jobs).fit(["tea", "hot tea"])
    rows = vectorizer.transform(["tea" + " zq" * n for n in range(6)]).toarray()
    words, chars = np.split(rows, [vectorizer.n_word_features_], axis=1)
    unseen_idf = 1 + np.log(3)
    np.testing.assert_allclose(words[:, 1], 1 / np.sqrt(1 + np.arange(6) * unseen_idf**2), 1e-6)
    np.testing.assert_allclose(np.linalg.norm(chars, axis=1), 1, 1e-6)


def test_short_words_symbols_and_any_script_are_tokens():
    names = (
        WordCharVectorizer(word_ngrams=(1, 1), char_ngrams=None).fit(TEXTS).get_feature_names_out()
    )
    assert {"b", "c", "?", "😀", "किताब", "茶", "fine", "café"} <= set(names)


def test_unicode_forms_are_read_alike():
    texts = ["café au lait", "cafe\u0301\xa0au lait", "ＣＡＦÉ AU LAIT"]
    rows = WordCharVectorizer().fit_transform(texts).toarray()
    assert (rows == rows[0]).all()


def test_max_features_is_for_each_block():
    vectorizer = WordCharVectorizer(max_features=1).fit(["tea tea zq81"])
    assert vectorizer.get_feature_names_out().tolist() == ["tea", "char: t"]


def test_locate_points_at_the_text_as_typed():
    vectorizer = WordCharVectorizer(char_ngrams=(3, 3)).fit(["fine café"])
    text = "½ ﬁNE  Cafe\u0301"
    columns, starts, ends = vectorizer.locate(text)
    shown = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    found = dict(zip(vectorizer.name_columns(columns), shown, strict=True))
    assert found["fine café"] == "ﬁNE  Cafe\u0301"
    assert (found["char: fi"], found["char:ine"], found["char:fé "]) == ("ﬁ", "ﬁNE", "fe\u0301")


@given(st.text("ab İ?ﬁe\u0301น้ำ中\0\ud800"))
def test_locate_finds_each_counted_occurrence(text):
    vectorizer = WordCharVectorizer(sublinear_tf=False, use_idf=False, norm=None)
    row = vectorizer.fit([text[::2], text[:8]]).transform([text])
    columns, starts, ends = vectorizer.locate(text)
    assert Counter(columns.tolist()) == dict(zip(row.indices, row.data, strict=True))
    assert ((starts >= 0) & (starts < ends) & (ends <= len(text))).all()


@pytest.mark.parametrize("texts", [TEXTS, ["", " "]])
@pytest.mark.parametrize("params", [{}, {"word_ngrams": None, "use_idf": False}])
def test_stored_copies_give_the_same_matrix(texts, params, tmp_path):
    vectorizer = WordCharVectorizer(**params)
    new_texts = [*TEXTS, "plan D"]
    expected = vectorizer.fit(texts).transform(new_texts).toarray()
    ss.save(vectorizer, tmp_path / "model")
    for copy in (ss.load(tmp_path / "model"), pickle.loads(pickle.dumps(vectorizer))):
        assert np.array_equal(copy.transform(new_texts).toarray(), expected)
        assert copy.transform([]).shape == (0, expected.shape[1])


def test_a_state_with_the_wrong_idf_is_refused():
    vectorizer = WordCharVectorizer().fit(TEXTS)
    state = vectorizer.export_state()
    with pytest.raises(ValueError, match="inconsistent idf"):
        clone(vectorizer).restore_state({**state, "idf": state["idf"][:-1]})


@pytest.mark.parametrize(
    ("params", "texts", "message"),
    [
        ({}, ["red fox", None, np.nan], "row 1"),
        ({}, "red fox", "single string"),
        ({}, [], "empty"),
        ({"word_ngrams": (2, 1)}, TEXTS, "word_ngrams"),
        ({"word_ngrams": None, "char_ngrams": None}, TEXTS, "both None"),
        ({"norm": "max"}, TEXTS, "norm"),
        ({"min_df": 7}, TEXTS, "no terms remain"),
    ],
)
def test_mistakes(params, texts, message):
    with pytest.raises(ValueError, match=message):
        WordCharVectorizer(**params).fit(texts)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        WordCharVectorizer().transform(TEXTS)
