import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer as TheirTfidf
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import samesplit as ss
from samesplit.baselines import CountVectorizer, SVMClassifier, TfidfVectorizer
from samesplit.storable import Storable
from samesplit.storage import container
from samesplit.storage.decoding import decode
from samesplit.storage.encoding import Encoder
from tests.stubs import Reader

X = ["red fox runs", "green tea brews", "a fox hides", "black tea cools"] * 3
Y = [True, False] * 6
FRAME = pd.DataFrame({"text": X, "shop": list("abc") * 4, "stars": range(12), "paid": Y})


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
        [SVMClassifier(vectorizer=TheirTfidf(max_features=5))],
        [SVMClassifier(random_state=np.random.RandomState(0))],
        [TfidfVectorizer(), KNeighborsClassifier()],
        [TfidfVectorizer(), CalibratedClassifierCV(SVC(), cv=2)],
        [
            TfidfVectorizer(),
            VotingClassifier([("mlp", MLPClassifier(4, max_iter=3))], voting="soft"),
        ],
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_pipelines_of_ours_and_scikit_learns(steps, tmp_path):
    pipeline = make_pipeline(*steps).fit(X, Y)
    ss.save(pipeline, tmp_path / "f")
    loaded = ss.load(tmp_path / "f")
    np.testing.assert_array_equal(loaded.predict_proba(X), pipeline.predict_proba(X))
    assert loaded.predict(X).dtype == bool


@pytest.mark.parametrize(
    "numbers",
    [["stars"], slice(2, 3), FRAME.columns[2:3], make_column_selector(dtype_include=np.number)],
)
def test_a_column_transformer_around_ours(numbers, tmp_path):
    columns = make_column_transformer(
        (TfidfVectorizer(), "text"),
        (make_pipeline(CountVectorizer(), TruncatedSVD(2, random_state=0)), "text"),
        (OneHotEncoder(), ["shop"]),
        (StandardScaler(), numbers),
        remainder="passthrough",
    )
    pipeline = make_pipeline(columns, SVMClassifier(vectorizer="passthrough")).fit(FRAME, Y)
    ss.save(pipeline, tmp_path / "f")
    loaded, expected = ss.load(tmp_path / "f"), pipeline.predict_proba(FRAME)
    np.testing.assert_array_equal(loaded.predict_proba(FRAME.iloc[:, ::-1]), expected)
    assert list(loaded[0].get_feature_names_out()) == list(columns.get_feature_names_out())
    np.testing.assert_allclose(loaded.fit(FRAME, Y).predict_proba(FRAME), expected, atol=1e-3)


def test_steps_that_gave_frames_still_do(tmp_path):
    union = make_union(StandardScaler(), "passthrough").set_output(transform="pandas")
    expected = union.fit(FRAME[["stars"]]).transform(FRAME[["stars"]])
    ss.save(union, tmp_path / "f")
    pd.testing.assert_frame_equal(ss.load(tmp_path / "f").transform(FRAME[["stars"]]), expected)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CountVectorizer(tokenizer=lambda text: text.split()), "tokenizer: it is a function"),
        (TheirTfidf(tokenizer=lambda text: text.split()), "will not build"),
        (RandomForestClassifier(1).fit([[0], [1]], [0, 1]), "Tree.*Use pickle"),
        (CountVectorizer(dtype=np.dtype("U3")), "CountVectorizer.dtype"),
        (Reader(), "not a registered class"),
        (GridSearchCV(SVMClassifier(), {}), "best_estimator_"),
        (CalibratedClassifierCV(SVMClassifier()), "no other wrapper. Use pickle"),
        (FunctionTransformer(lambda frame: frame["text"]), "cloudpickle"),
        (make_column_transformer((CountVectorizer(), lambda frame: "text")), "is a function"),
    ],
)
def test_what_could_not_be_loaded_fails_at_save(model, message, saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=message):
        ss.save(model, saved)
    assert saved.read_bytes() == before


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
    with pytest.raises(ValueError, match="install the plug-in"):
        ss.load(saved)


def test_arrays_of_the_other_byte_order(tmp_path):
    ss.save(SVMClassifier(class_weight=np.arange(3, dtype=">f4")), tmp_path / "f")
    assert ss.load(tmp_path / "f").class_weight.tolist() == [0, 1, 2]


def test_a_sparse_matrix_whose_rows_end_before_they_start_is_refused():
    encoder = Encoder()
    node = encoder.encode(sparse.csr_array(np.eye(2)), "it")
    encoder.arrays[node["parts"][2]["name"]] = np.array([0, 10**6, 0], np.int32)
    with pytest.raises(ValueError, match="rows of a sparse matrix"):
        decode(node, encoder.arrays)


def test_a_sparse_matrix_inside_scikit_learns_step_is_checked(tmp_path):
    neighbours = KNeighborsClassifier().fit(TheirTfidf().fit_transform(X), Y)
    neighbours._fit_X.indices[0] = 10**6
    ss.save(neighbours, tmp_path / "f")
    with pytest.raises(ValueError, match="usable model"):
        ss.load(tmp_path / "f")


def test_a_parameter_that_the_file_lacks_takes_its_default_and_an_unknown_one_is_refused(saved):
    manifest, arrays = container.read(saved)
    del manifest["model"]["params"]["tol"]
    container.write(saved, manifest, arrays)
    assert ss.load(saved).tol == SVMClassifier().tol
    manifest["model"]["params"]["novelty"] = 1
    container.write(saved, manifest | {"written_by": "99.0"}, arrays)
    with pytest.raises(ValueError, match=r"novelty.*from samesplit 99\.0.*upgrading"):
        ss.load(saved)


def test_a_file_sets_only_learned_attributes():
    with pytest.raises(ValueError, match="names of attributes"):
        Storable().restore_state({"predict": 1})


def test_a_word_cut_from_the_vocabulary_is_not_in_the_file(tmp_path):
    ss.save(CountVectorizer(max_features=1).fit(["tea tea zq81"]), tmp_path / "f")
    data = (tmp_path / "f").read_bytes()
    assert not any("zq81".encode(code) in data for code in ("ascii", "utf-16-le", "utf-32-le"))
