import errno
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer as TheirTfidf
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import samesplit as ss
from samesplit.baselines import CountVectorizer, SVMClassifier, TfidfVectorizer
from samesplit.storage import container
from samesplit.storage.decoding import decode
from samesplit.storage.encoding import Encoder
from tests.stubs import Reader

X = ["red fox runs", "green tea brews", "a fox hides", "black tea cools"] * 3
Y = [True, False] * 6


@pytest.fixture
def saved(tmp_path):
    ss.save(SVMClassifier().fit(X, Y), path := tmp_path / "model.samesplit")
    return path


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 1, 1.0, float("inf"), "007", "\ud83d" + "\ude00\x00", 10**30],
        {1: (1, [2]), "type": {"a"}, (1, 2): frozenset([3]), None: b"\xff"},
        [np.float32(0.1), np.int8(3), np.bool_(True), np.str_("a"), np.float32, np.dtype("int16")],
        [np.array(["a", "bc"]), np.array(["a", 1], dtype=object), np.zeros((0, 3), np.float16)],
        [np.arange(6).reshape(2, 3).T, np.arange(6)[::2], np.array(5)],
        [Path("a/b"), re.compile("a+", re.I), sparse.csr_matrix(np.eye(2))],
    ],
)
def test_values_keep_their_types(value, tmp_path):
    encoder = Encoder()
    container.write(tmp_path / "f", {"value": encoder.encode(value, "it")}, encoder.arrays)
    manifest, arrays = container.read(tmp_path / "f")
    assert ascii(decode(manifest["value"], arrays)) == ascii(value)
    assert all(array.flags.writeable and array.flags.aligned for array in arrays.values())


@pytest.mark.parametrize(
    "steps",
    [
        [TfidfVectorizer(ngram_range=(1, 2)), SelectKBest(chi2, k=6), LogisticRegression()],
        [TheirTfidf(), TruncatedSVD(3), SVMClassifier(vectorizer="passthrough")],
        [make_union(CountVectorizer(), TheirTfidf(analyzer="char")), LogisticRegression()],
        [SVMClassifier(vectorizer=TheirTfidf())],
    ],
)
def test_pipelines_of_ours_and_scikit_learns(steps, tmp_path):
    pipeline = make_pipeline(*steps).fit(X, Y)
    ss.save(pipeline, tmp_path / "f")
    loaded = ss.load(tmp_path / "f")
    np.testing.assert_array_equal(loaded.predict_proba(X), pipeline.predict_proba(X))
    assert loaded.predict(X).dtype == bool


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CountVectorizer(tokenizer=lambda text: text.split()), "tokenizer: it is a function"),
        (TheirTfidf(tokenizer=lambda text: text.split()), "will not build"),
        (Reader(), "not a registered class"),
        (GridSearchCV(SVMClassifier(), {}), "best_estimator_"),
    ],
)
def test_what_could_not_be_loaded_fails_at_save(model, message, saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=message):
        ss.save(model, saved)
    assert saved.read_bytes() == before


def test_a_full_disk_leaves_the_old_file_whole(saved, monkeypatch):
    def write_half(arrays, path, metadata):
        Path(path).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(container, "save_file", write_half)
    with pytest.raises(OSError, match="No space"):
        ss.save(SVMClassifier(), saved)
    assert list(saved.parent.iterdir()) == [saved]
    assert ss.load(saved).predict(X).tolist() == Y


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_saving_again_keeps_a_private_file_private(saved):
    saved.chmod(0o640)
    ss.save(ss.load(saved), saved)
    assert saved.stat().st_mode & 0o777 == 0o640


def test_no_cut_or_changed_byte_gives_another_model(saved):
    data, rng = saved.read_bytes(), np.random.default_rng(0)
    expected = ss.load(saved).predict_proba(X)
    for place in [*range(0, 900, 7), *rng.integers(len(data), size=100)]:
        saved.write_bytes(data[:place])
        with pytest.raises(ValueError, match=r"model\.samesplit"):
            ss.load(saved)
        saved.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        try:
            loaded = ss.load(saved)
        except ValueError:
            continue
        np.testing.assert_array_equal(loaded.predict_proba(X), expected)


def test_newer_formats_pickles_and_unregistered_ids_are_refused(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", container.FORMAT_VERSION + 1)
        ss.save(SVMClassifier(), saved)
    with pytest.raises(ValueError, match="Upgrade samesplit"):
        ss.load(saved)
    saved.write_bytes(pickle.dumps(SVMClassifier()))
    with pytest.raises(ValueError, match="not a samesplit model"):
        ss.load(saved)
    node = {"type": "registered", "id": "classification/other", "params": {}, "state": {}}
    container.write(saved, {"model": node, "label_names": None}, {})
    with pytest.raises(ValueError, match="Unknown classification model"):
        ss.load(saved)


def test_a_word_cut_from_the_vocabulary_is_not_in_the_file(tmp_path):
    ss.save(CountVectorizer(max_features=1).fit(["tea tea zq81"]), tmp_path / "f")
    data = (tmp_path / "f").read_bytes()
    assert not any("zq81".encode(code) in data for code in ("ascii", "utf-16-le", "utf-32-le"))
