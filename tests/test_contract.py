"""What every registered model promises. `check_estimator` skips nearly all of this for text."""

import functools
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import samesplit as ss
from samesplit import registry
from samesplit.experiments.search import _distribution
from tests.models import MODEL_IDS, sample, small_model
from tests.storage import specimens

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Case:
    def __init__(self, model_id, encoder):
        self.id = model_id
        self.unfitted = small_model(model_id, encoder)
        self.train, test = sample(self.unfitted.task)
        self.X, self.y = test.X[:12], test.y[:12]
        self.model = clone(self.unfitted).fit(self.train.X, self.train.y)
        self.expected = self.model.predict(self.X).tolist()


build_case = functools.cache(Case)


@pytest.fixture(params=MODEL_IDS)
def case(request, tiny_encoder):
    return build_case(request.param, tiny_encoder)


def test_predictions_are_one_per_example_whatever_is_beside_them(case):
    assert case.model.predict(case.X).shape == (len(case.X),)
    assert case.model.predict(case.X[::-1]).tolist() == case.expected[::-1]
    assert case.model.predict(case.X[3:4]).tolist() == case.expected[3:4]
    assert len(case.model.predict([])) == 0
    assert 0 <= case.model.score(case.X, case.y) <= 1
    assert case.model.n_parameters_ >= 0
    assert is_classifier(case.model) == (case.model.task == "classification")


def test_fit_starts_afresh_and_the_same_seed_gives_the_same_model(case):
    model = clone(case.unfitted).fit(case.X, case.y).fit(case.train.X, case.train.y)
    assert model.predict(case.X).tolist() == case.expected
    assert model.get_params() == case.unfitted.get_params()


def test_pickle(case):
    assert pickle.loads(pickle.dumps(case.model)).predict(case.X).tolist() == case.expected


def test_a_committed_file_opens_with_all_that_a_new_one_has(case, tmp_path):
    """Also what no prediction reads: after a rename, `restore_state` must take the old name."""
    opened = ss.load(specimens.FOLDER / f"{case.id.replace('/', '.')}.samesplit")
    ss.save(case.model, tmp_path / "new")
    learned = [
        name for name in vars(ss.load(tmp_path / "new")) if name.endswith("_") and name[0] != "_"
    ]
    assert [name for name in learned if not hasattr(opened, name)] == []
    assert opened.n_parameters_ >= 0


def test_containers(case):
    series = pd.Series(case.X, index=range(50, 50 + len(case.X)))
    frame = pd.DataFrame(case.X) if case.model.task == "qa" else series.to_frame()
    polars = pl.DataFrame(case.X, orient="row") if case.model.task == "qa" else pl.Series(case.X)
    for X in (tuple(case.X), series, series.to_numpy(), frame, polars):
        assert case.model.predict(X).tolist() == case.expected


def test_mistakes_are_named(case):
    with pytest.raises(NotFittedError):
        case.unfitted.predict(case.X)
    with pytest.raises(ValueError, match=r"list|\["):
        case.model.predict("a lone string")
    with pytest.raises(ValueError, match=r"(?i)(row|sentence|example) 1"):
        case.model.predict([case.X[0], None])
    with pytest.raises(ValueError, match=r"12\b.*\b11"):
        clone(case.unfitted).fit(case.X, case.y[:-1])


def test_scikit_learns_model_selection(case):
    X, y, folds = case.train.X, case.train.y, KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(
        make_pipeline(case.unfitted), {}, cv=folds, refit=False, error_score="raise"
    )
    assert 0 <= search.fit(X, y).best_score_ <= 1
    assert len(cross_val_predict(case.unfitted, X, y, cv=folds)) == len(X)


def test_the_search_space_names_parameters(case):
    for name, values in case.unfitted.search_space.items():
        assert name in case.unfitted.get_params()
        assert not _distribution(name, values).single()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_two_threads_and_then_a_forked_child(case):
    with ThreadPoolExecutor(2) as pool:
        assert all(y.tolist() == case.expected for y in pool.map(case.model.predict, [case.X] * 4))
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(
            target=lambda: sys.exit(case.model.predict(case.X).tolist() != case.expected)
        )
        child.start()
        child.join(120)
        child.kill()
        assert child.exitcode == 0


def test_every_model_predicts_the_same_in_a_new_process(tiny_encoder, tmp_path):
    cases = [build_case(model_id, tiny_encoder) for model_id in MODEL_IDS]
    fitted = [(case.model, case.X) for case in cases]
    for entry in registry.BUILT_IN:
        if entry.family in ("features", "pretraining"):
            model = small_model(entry.id, tiny_encoder)
            if entry.family == "pretraining":
                model.set_params(encoder=None, n_layers=1, hidden_width=32)
            fitted.append((model, specimens.fit(model, "classification")))
    fitted += [(make_pipeline(model), X) for model, X in fitted if hasattr(model, "fit")]
    for i, (model, _) in enumerate(fitted):
        ss.save(model, tmp_path / str(i))
    script = """
import pickle, sys, samesplit as ss
from tests.storage.specimens import outputs
inputs = enumerate(pickle.load(sys.stdin.buffer))
pickle.dump([outputs(ss.load(f"{sys.argv[1]}/{i}"), X) for i, X in inputs], sys.stdout.buffer)
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path],
        input=pickle.dumps([X for _, X in fitted]),
        cwd=Path(__file__).parents[1],
    )
    assert pickle.loads(printed) == [specimens.outputs(model, X) for model, X in fitted]


@pytest.mark.parametrize("model_id", [m for m in MODEL_IDS if m.startswith("classification")])
@pytest.mark.parametrize("labels", [("007", "NA"), (10, -3), (True, False)])
def test_labels_keep_their_type(model_id, labels, tiny_encoder, tmp_path):
    model = small_model(model_id, tiny_encoder).fit(["red fox", "green tea"] * 6, list(labels) * 6)
    ss.save(model, tmp_path / "model")
    (label,) = np.asarray(ss.load(tmp_path / "model").predict(["fox"])).tolist()
    assert type(label) is type(labels[0])
    assert label in labels
