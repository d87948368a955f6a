import inspect
import io
import itertools
import json
import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as reference

import samesplit as ss
from samesplit.baselines import CountVectorizer, TfidfVectorizer, get_tokenizer
from samesplit.baselines.text import analyzers, counting, counts, learning

TEXTS = ["Green tea, green tea", "a cup of black tea", "", "Café au lait: a cup", "the tea is hot"]
NEW_TEXTS = ["black coffee and green tea", "", "CUP of café"]
BOTH = pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer"])


def pair(name, **params):
    return getattr(ss.baselines, name)(**params), getattr(reference, name)(**params)


def assert_same_matrix(ours, theirs):
    assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    assert (ours.nnz, ours.indices.dtype) == (theirs.nnz, theirs.indices.dtype)
    ours.check_format(full_check=True)
    tolerance = 1e-6 if ours.dtype == np.float32 else 1e-13
    # A row's norm adds its terms in another order, and each addition may round.
    tolerance = max(tolerance, np.diff(theirs.indptr).max(initial=0) * np.finfo(float).eps)
    difference = (ours.astype(float) - theirs.astype(float)).data
    assert np.abs(difference).max(initial=0) <= tolerance * max(1, theirs.data.max(initial=0))


def assert_same(ours, theirs, texts=TEXTS, new_texts=NEW_TEXTS):
    try:
        expected = theirs.fit_transform(texts)
    except ValueError:
        with pytest.raises(ValueError, match=r"empty vocabulary|no terms remain|max_df"):
            ours.fit_transform(texts)
        return
    assert_same_matrix(ours.fit_transform(texts), expected)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_same_matrix(ours.transform(new_texts), theirs.transform(new_texts))


# No combining marks, and no "İ", whose lower case has one.
pieces = st.sampled_from([*"abAB_1 .\n\0\x01\x1c\xa0éΣж中😀\ud800", "  ", " the ", "longerword"])
corpora = st.lists(st.lists(pieces, max_size=20).map("".join), min_size=1, max_size=5)
shared_params = {
    "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 2), (1, 3), (2, 5), (4, 6), (0, 1)]),
    "lowercase": st.booleans(),
    "binary": st.booleans(),
    "min_df": st.sampled_from([1, 2, 0.0, 0.4]),
    "max_df": st.sampled_from([1.0, 2, 0.7]),
    "strip_accents": st.sampled_from([None, "ascii", "unicode"]),
}
word_params = {
    "stop_words": st.sampled_from([None, "english", ["ab", "a"]]),
    "token_pattern": st.sampled_from([r"\b\w\w+\b", r"(?u)\b\w+\b", r"\S+", r"[^.]*", r"a(\w)"]),
}
count_params = st.fixed_dictionaries({}, optional=shared_params | word_params) | (
    st.fixed_dictionaries(
        {"analyzer": st.sampled_from(["char", "char_wb"])}, optional=shared_params
    )
)
tfidf_params = st.fixed_dictionaries(
    {},
    optional={
        "norm": st.sampled_from(["l1", None]),
        "use_idf": st.booleans(),
        "smooth_idf": st.booleans(),
        "sublinear_tf": st.booleans(),
        "dtype": st.just(np.float32),
    },
)


@pytest.mark.filterwarnings("ignore:Your stop_words")
@settings(max_examples=400)
@given(corpora, corpora, count_params)
def test_counts_are_scikit_learns(texts, new_texts, params):
    assert_same(*pair("CountVectorizer", **params), texts, new_texts)


@pytest.mark.filterwarnings("ignore:Your stop_words")
@settings(max_examples=150)
@given(corpora, corpora, count_params, tfidf_params)
def test_weights_are_scikit_learns(texts, new_texts, params, weighting):
    assert_same(*pair("TfidfVectorizer", **params, **weighting), texts, new_texts)


@BOTH
@pytest.mark.parametrize(
    "params",
    [
        {"vocabulary": ["tea", "green tea", "", "no  such", "cup"], "ngram_range": (1, 2)},
        {"vocabulary": {"tea": 1, "cup": 0}},
        {"vocabulary": {" t", "ea "}, "analyzer": "char_wb", "ngram_range": (2, 3)},
        {"tokenizer": lambda text: text.split(","), "token_pattern": None, "ngram_range": (1, 2)},
        {"tokenizer": get_tokenizer("nltk", stem=True), "token_pattern": None},
        {"tokenizer": lambda text: map(len, text.split()), "token_pattern": None},
        {"analyzer": itertools.pairwise},
        {"preprocessor": str.upper},
        {"strip_accents": lambda text: text.replace("é", "e")},
        {"max_features": 1},
    ],
)
def test_fixed_vocabularies_and_functions(name, params):
    assert_same(*pair(name, **params))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.float32, float, "int64"])
def test_dtypes(dtype):
    assert_same(*pair("CountVectorizer", dtype=dtype))


@BOTH
def test_parameters_and_defaults_are_scikit_learns(name):
    ours, theirs = pair(name)
    assert isinstance(ours, type(theirs))
    assert theirs.get_params().items() <= ours.get_params().items()
    assert list(inspect.signature(ours.fit_transform).parameters) == ["raw_documents", "y"]


@pytest.mark.parametrize("method", ["build_analyzer", "build_tokenizer", "build_preprocessor"])
def test_a_subclass_may_replace_a_step(method):
    def subclass(base):
        def build(self):
            step = getattr(base, method)(self)
            return lambda text: step(text)[:2] if method != "build_preprocessor" else text[::-1]

        return type("Custom", (base,), {method: build})(ngram_range=(1, 2))

    assert_same(subclass(TfidfVectorizer), subclass(reference.TfidfVectorizer))


def test_files_bytes_and_other_containers(tmp_path):
    expected = reference.CountVectorizer().fit_transform(TEXTS)
    raw = [text.encode("latin-1") for text in TEXTS]
    paths = [tmp_path / str(i) for i in range(len(raw))]
    for path, content in zip(paths, raw, strict=True):
        path.write_bytes(content)
    for kind, documents in [
        ("filename", paths),
        ("file", map(io.BytesIO, raw)),
        ("content", raw),
        ("content", iter(TEXTS)),
        ("content", dict.fromkeys(TEXTS).keys()),
        ("content", np.array(TEXTS)),
        ("content", pd.DataFrame({"text": TEXTS})),
    ]:
        matrix = CountVectorizer(input=kind, encoding="latin-1").fit_transform(documents)
        assert_same_matrix(matrix, expected)
    with pytest.raises(UnicodeDecodeError):
        CountVectorizer().fit(raw)


def test_documents_that_are_tokens_already():
    params = {"tokenizer": list, "lowercase": False, "token_pattern": None, "ngram_range": (1, 2)}
    assert_same(
        *pair("TfidfVectorizer", **params), [["new york", "is"], ["new", "york"]], [["york"]]
    )


def test_names_and_inverse_transform():
    ours, theirs = (
        vectorizer.fit(TEXTS) for vectorizer in pair("CountVectorizer", ngram_range=(1, 2))
    )
    names = theirs.get_feature_names_out().tolist()
    assert ours.get_feature_names_out().tolist() == names
    assert ours.name_columns([3, 0]) == [names[3], names[0]]
    expected = [row.tolist() for row in theirs.inverse_transform(theirs.transform(NEW_TEXTS))]
    for matrix in (ours.transform(NEW_TEXTS), ours.transform(NEW_TEXTS).toarray()):
        assert [row.tolist() for row in ours.inverse_transform(matrix)] == expected


def test_vocabulary_and_idf_can_be_carried_over():
    theirs = reference.TfidfVectorizer(ngram_range=(1, 2)).fit(TEXTS)
    ours = TfidfVectorizer(ngram_range=(1, 2))
    ours.vocabulary_, ours.idf_ = theirs.vocabulary_, theirs.idf_
    assert_same_matrix(ours.transform(NEW_TEXTS), theirs.transform(NEW_TEXTS))
    ours.vocabulary_ = {"tea": 0}
    with pytest.raises(ValueError, match="idf_ has shape"):
        ours.transform(NEW_TEXTS)


def test_settings_changed_after_fit_apply_as_in_scikit_learn():
    ours, theirs = pair("CountVectorizer", ngram_range=(1, 2))
    for vectorizer in (ours, theirs):
        vectorizer.fit(TEXTS).set_params(ngram_range=(1, 1))
    assert_same_matrix(ours.transform(NEW_TEXTS), theirs.transform(NEW_TEXTS))


def test_one_row_is_a_whole_matrix():
    ours, theirs = (vectorizer.fit(TEXTS) for vectorizer in pair("TfidfVectorizer"))
    for text in ["tea green", "the cup au lait", ""]:
        row = ours.transform([text])
        row.sort_indices()
        assert row.indices.tolist() == theirs.transform([text]).indices.tolist()
        assert_same_matrix(row, theirs.transform([text]))
    assert ours.transform([]).shape == (0, len(ours.idf_))


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="older scikit-learn")
def test_sparse_arrays_on_request():
    with sklearn.config_context(sparse_interface="sparray"):
        assert isinstance(CountVectorizer().fit_transform(TEXTS), sparse.csr_array)


@pytest.mark.parametrize("text", ["मेरी किताब", "น้ำ ที่นี่", "မြန်မာ စာ", "cafe\u0301 i\u0307z"])
def test_combining_marks_stay_inside_words(text):
    vectorizer = CountVectorizer().fit([text, "❤️❤️"])
    assert list(vectorizer.vocabulary_) == sorted(text.split())
    assert vectorizer.build_analyzer()(text) == text.split()


def test_any_other_pattern_is_read_as_re_reads_it():
    texts = ["मेरी किताब cafe\u0301 İstanbul ΟΔΟΣ ΣΟΦΟΣ."]
    assert_same(*pair("CountVectorizer", token_pattern=r"\b\w\w+\b"), texts, texts)


def test_ties_go_alphabetically():
    words = [f"w{i:03}" for i in range(300)]
    vectorizer = CountVectorizer(max_features=101).fit([" ".join(reversed(words)), "zz zz"])
    assert list(vectorizer.vocabulary_) == [*words[:100], "zz"]


@BOTH
def test_mistakes(name):
    make = getattr(ss.baselines, name)
    with pytest.raises(ValueError, match="row 1"):
        make().fit(["red fox", None, np.nan])
    with pytest.raises(ValueError, match="string object received"):
        make().fit("red fox")
    with pytest.raises(ValueError, match="empty vocabulary"):
        make().fit([])
    with pytest.raises(ValueError, match="ngram_range"):
        make(ngram_range=(2, 1)).fit(TEXTS)
    with pytest.raises(NotFittedError):
        make().transform(TEXTS)
    with pytest.warns(UserWarning, match="Upper case"):
        make(vocabulary=["Tea"]).fit(TEXTS)
    assert not hasattr(make(), "vocabulary_")


@pytest.mark.parametrize(
    ("weighting", "idf"),
    [
        ("textbook", lambda n, df: np.log(n / df)),
        ("smoothed", lambda n, df: np.log((n + 1) / (df + 1))),
        ("bm25", lambda n, df: np.log(1 + (n - df + 0.5) / (df + 0.5))),
    ],
)
def test_extra_weightings_follow_their_formulas(weighting, idf):
    counter = reference.CountVectorizer().fit(TEXTS)
    trained, tf = counter.transform(TEXTS).toarray(), counter.transform(NEW_TEXTS).toarray()
    if weighting == "bm25":
        relative_length = tf.sum(axis=1, keepdims=True) / trained.sum(axis=1).mean()
        tf = tf * 2.5 / (tf + 1.5 * (1 - 0.6 + 0.6 * relative_length))
    ours = TfidfVectorizer(weighting=weighting, norm=None, k1=1.5, b=0.6).fit(TEXTS)
    expected = tf * idf(len(TEXTS), (trained > 0).sum(axis=0))
    np.testing.assert_allclose(ours.transform(NEW_TEXTS).toarray(), expected)


def test_a_term_in_every_document_weighs_nothing_in_the_textbook():
    vectorizer = TfidfVectorizer(weighting="textbook", vocabulary=["tea", "unseen"])
    assert vectorizer.fit_transform(["tea", "tea"]).toarray().tolist() == [[0, 0], [0, 0]]
    assert np.isfinite(vectorizer.idf_).all()


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Makes a small corpus take every path that a large one takes."""
    monkeypatch.setattr(counting, "CHUNK_SIZE", 300)
    monkeypatch.setattr(counting, "CHUNKS_A_ROUND", 3)
    monkeypatch.setattr(counting, "MIN_SHARE_OF_A_THREAD", 1000)
    monkeypatch.setattr(counts, "_BATCH_ENTRIES", 200)
    monkeypatch.setattr(counts, "_MOVED_AT_ONCE", 700)
    monkeypatch.setattr(counting, "_SMALL", 100)
    monkeypatch.setattr(learning, "_LARGE", 400)
    monkeypatch.setattr(analyzers._WordMemo, "MAX_IDS", 2000)


@pytest.mark.parametrize(
    "params",
    [
        {"stop_words": "english", "max_df": 0.1},
        {"ngram_range": (1, 3), "min_df": 2, "sublinear_tf": True},
        {"analyzer": "char_wb", "ngram_range": (2, 5), "dtype": np.float32},
        {"analyzer": "char", "ngram_range": (1, 3), "min_df": 3},
        {"analyzer": str.split},
    ],
)
def test_chunks_and_threads_change_nothing(tiny_chunks, params):
    sample = list(ss.datasets.load("sample").train.X[:200])
    texts = ["", *sample[:100], " ".join(sample[100:]), "", ""]
    assert_same(*pair("TfidfVectorizer", **params), texts, texts[::-1])
    one, three = (TfidfVectorizer(**params, max_features=60, n_jobs=n) for n in (1, 3))
    for method in ("fit_transform", "transform"):
        first, second = getattr(one, method)(texts), getattr(three, method)(texts)
        for part in ("data", "indices", "indptr"):
            assert np.array_equal(getattr(first, part), getattr(second, part))


def test_a_long_first_text_does_not_reserve_room_for_many_more_like_it(tiny_chunks):
    texts = [" ".join(f"w{i}" for i in range(20_000)), *["green tea " * 30] * 300]
    CountVectorizer().fit(texts)
    tracemalloc.start()
    CountVectorizer().fit(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_threads_may_share_a_fitted_vectorizer():
    texts = list(ss.datasets.load("sample").train.X)
    vectorizer = TfidfVectorizer(ngram_range=(1, 2))
    expected = vectorizer.fit_transform(texts)
    with ThreadPoolExecutor(4) as pool:
        for matrix in pool.map(vectorizer.transform, [texts] * 8):
            assert_same_matrix(matrix, expected)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"ngram_range": (1, 2), "weighting": "bm25"},
        {"analyzer": "char", "ngram_range": (4, 4), "use_idf": False},
        {"tokenizer": get_tokenizer("basic_english", stem="porter"), "token_pattern": None},
    ],
)
def test_a_stored_vectorizer_works_and_holds_no_cut_word(params, tmp_path):
    vectorizer = TfidfVectorizer(max_features=1, **params).fit(["tea tea zq81"])
    vectorizer.transform(["zq81"])
    ss.save(vectorizer, tmp_path / "model")
    pickled = pickle.dumps(vectorizer)
    assert b"zq81" not in pickled + (tmp_path / "model").read_bytes()
    for copy in (ss.load(tmp_path / "model"), pickle.loads(pickled)):
        assert copy.vocabulary_ == vectorizer.vocabulary_
        assert_same_matrix(copy.transform(TEXTS), vectorizer.transform(TEXTS))


def test_state_does_not_depend_on_the_order_of_the_texts():
    states = [
        CountVectorizer(ngram_range=(1, 2)).fit(t).export_state() for t in (TEXTS, TEXTS[::-1])
    ]
    assert len({json.dumps(state, default=np.ndarray.tolist) for state in states}) == 1


def test_fitting_with_the_defaults_is_silent():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        TfidfVectorizer(stop_words="english").fit(TEXTS)


@pytest.mark.parametrize(
    "corpus",
    ["banking77", *(pytest.param(c, marks=pytest.mark.slow) for c in ("ag_news", "20newsgroups"))],
)
@pytest.mark.parametrize(("analyzer", "ngram_range"), [("word", (1, 2)), ("char_wb", (2, 5))])
def test_real_corpora(real_data, corpus, analyzer, ngram_range):
    data = ss.datasets.load(corpus, root=real_data(corpus))
    vectorizers = pair("TfidfVectorizer", analyzer=analyzer, ngram_range=ngram_range)
    assert_same(*vectorizers, list(data.train.X), list(data.test.X))
