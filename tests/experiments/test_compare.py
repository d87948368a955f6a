import json
import pickle
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import samesplit as ss
from samesplit.datasets.corpus import Split, concatenate
from samesplit.experiments import jobs
from samesplit.tasks import TASKS
from tests.stubs import Broken, Learner, Reader, numbered_corpus


def compare(corpus, models=None, **options):
    return ss.compare(corpus, models, progress=False, **options)


@pytest.fixture
def result():
    return compare(numbered_corpus(600), {"good": Reader(0.05), "poor": Reader(0.35)})


@pytest.mark.parametrize("task", TASKS)
def test_the_default_line_up_runs_on_each_sample(task):
    result = compare(f"sample-{task}")
    frame = result.to_frame()
    assert frame["error"].isna().all()
    assert ((frame["low"] <= frame["score"]) & (frame["score"] <= frame["high"])).all()
    test, best = result.corpus.test, result.models[result.best]
    scores = ss.evaluate(test.y, best.predict(test.X), task=task)
    assert frame.loc[result.best, "score"] == pytest.approx(scores[result.metric])
    assert 0 < len(result.errors()) < len(result.predictions()) == len(test)
    assert result.best in repr(result)


def test_the_frame_and_the_json_have_the_promised_columns(result):
    promised = [
        *("score", "low", "high", "diff", "diff_low", "diff_high", "p_value"),
        *("fit_seconds", "predict_seconds", "size_bytes", "device", "error"),
    ]
    assert list(result.to_frame().columns[:12]) == promised
    printed = json.loads(result.to_json())
    assert (printed["task"], printed["metric"]) == ("classification", "accuracy")
    assert {"name", *promised} <= printed["models"][0].keys()


def test_every_model_is_a_copy_fitted_on_the_same_rows():
    mine = Reader()
    result = compare(numbered_corpus(), {"a": mine, "b": Reader(0.1)})
    assert not hasattr(mine, "seen_")
    assert result.models["a"].seen_ == result.models["b"].seen_ == result.corpus.train.X
    assert not set(result.corpus.val.X) & set(result.corpus.train.X)


def test_differences_are_worded_and_antisymmetric(result):
    gap, reverse = result.difference("poor", "good"), result.difference("good", "poor")
    assert gap.low < gap.diff < gap.high < 0
    assert (reverse.diff, reverse.p_value) == (-gap.diff, gap.p_value)
    assert "poor is worse than good" in gap.verdict
    assert gap.p_value == result.to_frame().loc["poor", "p_value"]


def test_add_keeps_the_reference_and_corrects_for_more_comparisons(result):
    before = result.difference("poor").p_value
    result.add({"twin": Reader(0.05, random_state=1), "perfect": Reader()})
    assert (result.reference, result.best) == ("good", "perfect")
    assert result.difference("poor").p_value == pytest.approx(3 * before)
    assert "not distinguishable" in result.difference("twin").verdict
    with pytest.raises(ValueError, match="already"):
        result.add({"good": Reader()})


def test_errors_and_disagreements_point_at_source_rows(result):
    errors, test = result.errors("poor"), result.corpus.test
    assert (errors["gold"] != errors["predicted"]).all()
    assert list(errors["source"]) == [f"test.csv:{row + 2}" for row in errors.index]
    assert len(errors) == round(len(test) * (1 - result.to_frame().loc["poor", "score"]))
    both = result.predictions()
    differing = both.index[both["good"] != both["poor"]]
    assert list(result.disagreements("good", "poor").index) == list(differing)
    assert result.confusions("poor")["count"].sum() == len(errors)
    assert result.per_class("poor")["support"].to_dict() == {"no": 100, "yes": 100}


def test_a_failing_model_is_a_row_and_all_failing_is_an_error():
    frame = compare(numbered_corpus(), {"good": Reader(), "bad": Broken()}).to_frame()
    assert frame.loc["bad", "error"] == "ZeroDivisionError: no luck"
    assert frame.loc["good", "score"] == 1
    with pytest.raises(RuntimeError, match="no luck"):
        compare(numbered_corpus(), {"bad": Broken()})


def test_any_scikit_learn_pipeline_competes_and_an_unseen_label_is_an_error():
    corpus = numbered_corpus()
    test = concatenate([corpus.test, Split(["test 1 maybe"], ["maybe"])])
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    result = compare(replace(corpus, test=test), {"theirs": pipeline})
    assert result.errors()["gold"].tolist() == ["maybe"]


def test_the_audit_scores_without_leaks():
    corpus = numbered_corpus()
    leaked = replace(corpus.train.take(range(50)), y=["no"] * 50)
    result = compare(replace(corpus, test=concatenate([corpus.test, leaked])), [Reader()])
    row = result.to_frame().loc["Reader"]
    assert (row["score"], row["score_without_leaks"]) == (0.9, 1)
    assert result.leaks()["train_text"].tolist() == leaked.X


def test_seeds_give_a_mean_and_a_spread():
    corpus = numbered_corpus()
    scores = [compare(corpus, [Reader(0.3, seed)]).to_frame()["score"].item() for seed in range(3)]
    row = compare(corpus, [Reader(0.3)], seeds=3).to_frame().loc["Reader"]
    assert (row["score"], row["spread"]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))


def test_cross_validation_predicts_every_training_row_and_gives_no_p_values():
    result = compare(numbered_corpus(200), {"a": Reader(), "b": Reader(0.3)}, cv=4)
    frame = result.to_frame()
    assert frame["p_value"].isna().all()
    assert frame.loc["a", "score"] == 1
    assert frame.loc["b", "spread"] > 0
    assert len(result.predictions()) == 200
    assert "4 of 4 folds" in result.difference("a", "b").verdict


@pytest.mark.parametrize("options", [{}, {"tune": 6}, {"cv": 3}])
def test_scrambling_the_test_labels_changes_no_choice(options):
    corpus = numbered_corpus(300)
    scrambled = np.random.default_rng(0).permutation(["no"] * 190 + ["yes"] * 10).tolist()
    models = {"a": Reader(0.2), "b": Reader(0.2, random_state=1), "c": Learner()}

    def choices(test):
        result = compare(replace(corpus, test=test), models, **options)
        params = [row["params"] for row in result.to_dict()["models"]]
        tuned = ss.tune(Learner(), replace(corpus, test=test), n_trials=4, progress=False)
        return result.best, result.reference, result.metric, params, tuned.best_params

    assert choices(corpus.test) == choices(replace(corpus.test, y=scrambled))


def test_the_fingerprint_follows_the_split():
    def fingerprint(**options):
        return compare(numbered_corpus(), [Reader()], **options).fingerprint

    assert fingerprint() == fingerprint() != fingerprint(random_state=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"models": ["smv"]}, "Did you mean 'svm'"),
        ({"models": [Reader]}, "Pass an instance"),
        ({"models": [Reader(), Reader()]}, "same name"),
        ({"reference": "crf"}, "Unknown reference"),
        ({"strict": True}, "strict"),
        ({"positive": "Yes"}, "Unknown positive label"),
        ({"seeds": 0}, "at least 1"),
        ({"random_state": None}, "random_state"),
    ],
)
def test_mistakes_are_caught_before_fitting(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(numbered_corpus(), **{"models": [Broken()], **options})


def test_a_model_that_edits_its_input_harms_no_other():
    class Vandal(Reader):
        def fit(self, X, y):
            super().fit(X, y)
            y.reverse()
            return self

        def predict(self, X):
            X[:] = ["a 1 no"] * len(X)
            return super().predict(X)

    frame = compare(numbered_corpus(), {"vandal": Vandal(), "svm": "svm"}).to_frame()
    assert frame["score"].tolist() == [0.5, 1]


def test_a_pipelines_last_step_gets_the_validation_split_through_the_earlier_steps():
    class Keeper(Reader):
        def fit(self, X, y, X_val, y_val):
            self.val_ = X_val
            return super().fit(X, y)

    marker = FunctionTransformer(lambda X: [f"!{text}" for text in X])
    result = compare(numbered_corpus(), {"piped": make_pipeline(marker, Keeper())})
    assert result.models["piped"][-1].val_ == [f"!{text}" for text in result.corpus.val.X]


def test_a_tie_on_validation_is_said_and_goes_to_the_later_model():
    result = compare(numbered_corpus(), {"first": Reader(), "second": Reader()})
    assert result.verdict.startswith("second is best on validation data (tied with first)")
    assert pickle.loads(pickle.dumps(result)).difference("first").p_value == 1


def test_the_positive_class_follows_the_training_labels():
    corpus = numbered_corpus()
    test = concatenate([corpus.test, Split(["test 1 yes"], ["zebra"])])
    result = compare(replace(corpus, test=test), [Reader()], metric="precision")
    assert result.to_frame()["score"].item() == 100 / 101
    with pytest.raises(ValueError, match="macro_f1"):
        compare(numbered_corpus(labels="abc"), [Reader()], metric="f1")


def test_numpy_seeds_count_and_a_validation_split_that_is_the_test_split_is_reported():
    corpus = numbered_corpus()
    model, seed = Reader(0.3, np.int64(5)), np.int64(1)
    printed = compare(replace(corpus, val=corpus.test), [model], random_state=seed).to_dict()
    assert printed["models"][0]["params"]["random_state"] == 5
    assert "are test texts too" in printed["notes"][0]


def test_a_label_that_only_the_test_split_has_changes_no_model():
    corpus = ss.datasets.load("sample-multilabel")

    def widened(split, value):
        return replace(split, y=np.insert(split.y, 2, value, axis=1))

    names = [*corpus.label_names[:2], "new", *corpus.label_names[2:]]
    train, test = widened(corpus.train, 0), widened(corpus.test, 1)
    plain = compare(corpus)
    wider = compare(replace(corpus, train=train, test=test, label_names=names))
    assert wider.to_frame()["val_score"].equals(plain.to_frame()["val_score"])
    assert wider.predictions().drop(columns="gold").equals(plain.predictions().drop(columns="gold"))


def test_a_model_keeps_no_name_of_a_class_that_it_never_saw(tmp_path):
    corpus = ss.datasets.from_arrays(list("abcdef"), list("xyxyxy"), ["g"], ["zq81"])
    ss.save(compare(corpus, ["majority"]).models["majority"], tmp_path / "model")
    assert b"zq81" not in (tmp_path / "model").read_bytes()


def test_a_model_that_edits_feature_dicts_harms_no_other():
    class Vandal(BaseEstimator):
        def fit(self, X, y):
            X[0][0].clear()
            return self

        def predict(self, X):
            return [["N"] * len(sentence) for sentence in X]

    X = [[{"w": str(i)}] for i in range(20)]
    result = compare(ss.datasets.from_arrays(X, [["N"], ["V"]] * 10), [Vandal()])
    assert all(sentence[0] for sentence in result.corpus.train.X)


def test_copying_the_data_is_no_part_of_a_fits_time(monkeypatch):
    clock, copy = [0.0], jobs._own_copy

    def slow_copy(values):
        clock[0] += 1
        return copy(values)

    monkeypatch.setattr(jobs, "_own_copy", slow_copy)
    monkeypatch.setattr(jobs, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    outcome = jobs.run_job(jobs.Job("a", Reader(), predict_on=("test",)), numbered_corpus())
    assert (clock[0] > 0, outcome.fit_seconds, outcome.predict_seconds) == (True, 0, 0)


def test_under_cross_validation_every_metric_is_a_mean_over_folds():
    result = compare(numbered_corpus(90, labels="abc"), [Reader(0.4)], cv=4, metric="macro_f1")
    assert result.scores()["macro_f1"].item() == result.to_frame()["score"].item()


def test_the_positive_class_can_be_named():
    result = compare(numbered_corpus(), [Reader(0.3)], metric="recall", positive="no")
    assert result.to_frame()["score"].item() == result.per_class().loc["no", "recall"]


def test_the_verdict_says_when_the_correction_decided_it():
    class SevenWrong(Reader):
        def predict(self, X):
            right = super().predict(X)
            return [{"no": "yes", "yes": "no"}[label] for label in right[:7]] + right[7:]

    models = {"a": Reader(), "b": SevenWrong()} | {f"c{i}": Reader(0, i) for i in range(8)}
    gap = compare(numbered_corpus(), models, reference="a").difference("b")
    assert gap.uncorrected_p_value < 0.05 < gap.p_value
    assert gap.verdict.endswith("once corrected for 9 comparisons).")


def test_a_single_model_is_not_said_to_be_best():
    assert not re.search("best|Holm", repr(compare(numbered_corpus(), [Reader(0.1)])))
