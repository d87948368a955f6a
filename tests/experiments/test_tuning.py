import pytest
from sklearn.pipeline import Pipeline

import samesplit as ss
from samesplit.experiments.curves import LearningCurve
from tests.stubs import Learner, Reader, numbered_corpus

CORPUS = numbered_corpus(3000)


def tune(estimator, **options):
    return ss.tune(estimator, CORPUS, progress=False, **options)


def test_tuning_improves_prunes_and_repeats():
    result = tune(Learner(), n_trials=12)
    assert result.trials["width"].iloc[0] == 1
    assert result.best.width == result.best_params["width"] > 20
    assert result.best_score == result.trials.query("state == 'complete'")["score"].max()
    assert {"complete", "pruned"} == set(result.trials["state"])
    assert tune(Learner(), n_trials=12).trials["width"].equals(result.trials["width"])
    assert set(tune(Learner(), n_trials=6, prune=False).trials["state"]) == {"complete"}


def test_epochs_stop_a_trial_only_if_they_are_scored_by_the_searchs_metric():
    assert set(tune(Learner(), n_trials=8, metric="macro_f1").trials["state"]) == {"complete"}
    assert "pruned" in set(tune(Learner(), n_trials=8, metric="accuracy").trials["state"])


@pytest.mark.parametrize("widths", [[2, 3, 4, 5, 6], (2, 6)])
def test_no_choice_comes_twice_while_another_is_untried(widths):
    trials = tune(Learner(), space={"width": widths}, n_trials=8, prune=False).trials
    assert sorted(trials["width"].iloc[:6]) == [1, 2, 3, 4, 5, 6]


def test_a_larger_size_penalty_gives_a_smaller_model():
    results = [tune(Learner(), n_trials=12, size_penalty=penalty) for penalty in (0, 0.3, 30)]
    widths = [result.best.width for result in results]
    assert widths[0] > widths[1] > widths[2]
    trials, front = results[1].trials, results[1].front
    assert trials["n_parameters"].max() == 100
    assert list(trials["objective"]) == pytest.approx(
        list(trials["score"] - 0.003 * trials["width"])
    )
    assert front["n_parameters"].is_monotonic_increasing
    assert results[1].plot().axes[0].get_xlabel() == "Parameters"


@pytest.mark.filterwarnings("ignore:The best model was not saved")
def test_an_interrupted_search_carries_on_as_if_unbroken(tmp_path):
    (log := tmp_path / "log").mkdir()
    tune(Learner(log=str(log)), n_trials=4, out=tmp_path)
    resumed = tune(Learner(log=str(log)), n_trials=8, out=tmp_path)
    assert len(list(log.iterdir())) <= 8 + 1  # a stub cannot be stored, so the best is refitted
    columns = ["width", "state", "score"]
    assert resumed.trials[columns].equals(tune(Learner(), n_trials=8).trials[columns])


def test_a_pipeline_takes_its_last_steps_space_and_bad_spaces_are_refused():
    assert "model__width" in tune(Pipeline([("model", Learner())]), n_trials=2).trials
    with pytest.raises(ValueError, match="Did you mean 'width'"):
        tune(Learner(), space={"widht": [1]})
    with pytest.raises(ValueError, match="list of choices"):
        tune(Learner(), space={"width": ("a", "b")})
    with pytest.raises(ValueError, match="space for width"):
        tune(Learner(), space={"width": (5, 1)})
    with pytest.raises(ValueError, match="nothing to tune"):
        tune(Reader())


def test_compare_gives_every_model_the_budget_and_names_those_that_took_none():
    result = ss.compare(CORPUS, {"a": Learner(), "b": Reader(0.4)}, tune=5, progress=False)
    assert result.models["a"].width > 1
    assert any(note.endswith("no search space: b.") for note in result.to_dict()["notes"])


def test_a_learning_curve_rises_and_has_bands():
    curve = ss.learning_curve(
        "sample", ["majority", "svm"], sizes=[20, 1.0], seeds=2, progress=False
    )
    frame = curve.to_frame().query("name == 'svm'")
    assert frame["score"].iloc[1] > frame["score"].iloc[0] + 0.1
    assert ((frame["low"] < frame["score"]) & (frame["score"] < frame["high"])).all()
    assert len(curve.plot().axes[0].lines) == 2


def test_where_one_model_overtakes_another():
    scores = {"early": [0.5, 0.7, 0.7], "late": [0.6, 0.6, 0.8]}
    points = [
        {"name": name, "size": size, "score": score, "error": None}
        for name in scores
        for size, score in zip([10, 100, 10_000], scores[name], strict=True)
    ]
    curve = LearningCurve(points, "accuracy")
    assert (curve.overtakes("late", "early"), curve.overtakes("early", "late")) == (1000, None)
    assert "late overtakes early at about 1,000 examples" in repr(curve)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_transformer_with_an_lstm_searches_the_lstms_shape_too(tiny_encoder):
    plain = ss.neural.TransformerTagger(tiny_encoder, max_steps=2)
    assert "lstm_width" not in plain.search_space
    result = ss.tune(plain.set_params(lstm_layers=1), "sample-tagging", n_trials=2, progress=False)
    searched = {"lstm_width", "lstm_layers", "dropout", "learning_rate", "batch_size"}
    assert searched <= set(result.trials.columns)
    assert result.trials["error"].isna().all()
