"""The classical classifiers beside scikit-learn.

python -m benchmarks.classifiers [PART...]

Parts: recipe, logistic, lineup. Scores are on test data, and times leave out compilation.
"""

import functools
import warnings
from statistics import geometric_mean

import numpy as np
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import samesplit as ss
from benchmarks.common import load_corpus, print_table, run_parts, timed
from benchmarks.peers.classifiers import svm as sklearn_recipe
from samesplit import registry
from samesplit.baselines import LogisticClassifier, SVMClassifier

MAIN_CORPORA = ("ag_news", "banking77", "20newsgroups")
ALL_CORPORA = (*MAIN_CORPORA, "sms_spam", "goemotions")
LINEUP = [entry for entry in registry.entries("classification") if entry.lineup]


def percent(corpus, predicted):
    metric = "micro_f1" if corpus.task == "multilabel" else "accuracy"
    return 100 * ss.evaluate(corpus.test.y, predicted, corpus.task)[metric]


def time_fit(model, X, y, repeat=1):
    return timed(lambda: model.fit(X, y), repeat)[0]


def recipe():
    rows = []
    for name in MAIN_CORPORA:
        corpus, ours, theirs = load_corpus(name), SVMClassifier(), sklearn_recipe()
        their_seconds = time_fit(theirs, corpus.train.X, corpus.train.y)
        our_seconds = time_fit(ours, corpus.train.X, corpus.train.y, repeat=2)
        rows.append(
            {
                "corpus": name,
                "scikit-learn accuracy": percent(corpus, theirs.predict(corpus.test.X)),
                "our accuracy": percent(corpus, ours.predict(corpus.test.X)),
                "scikit-learn fit s": their_seconds,
                "our fit s": our_seconds,
                "speed-up": their_seconds / our_seconds,
            }
        )
    mean = geometric_mean(row["speed-up"] for row in rows)
    rows.append({"corpus": "geometric mean", "speed-up": mean})
    print_table("SVMClassifier() and word + char_wb TF-IDF with LinearSVC, from raw text", rows)


def logistic_objective(model, X, y):
    weights = model.coef_.astype(np.float64)
    logs = log_softmax(X @ weights.T + model.intercept_, axis=1)
    gold = np.searchsorted(model.classes_, y)
    return np.sum(weights**2) / 2 - model.C * logs[np.arange(len(y)), gold].sum()


def logistic():
    rows = []
    for name in MAIN_CORPORA:
        train = load_corpus(name).train
        X = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(train.X)
        theirs = LogisticRegression(C=30)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            their_seconds = time_fit(theirs, X, train.y)
        for calibrate in (False, True):
            ours = LogisticClassifier(C=30, vectorizer="passthrough", calibrate=calibrate)
            our_seconds = time_fit(ours, X, train.y, repeat=2)
            ratio = logistic_objective(ours, X, train.y) / logistic_objective(theirs, X, train.y)
            rows.append(
                {
                    "corpus": name,
                    "calibrate": calibrate,
                    "scikit-learn s": their_seconds,
                    "our s": our_seconds,
                    "speed-up": their_seconds / our_seconds,
                    "our objective above theirs, %": 100 * (ratio - 1),
                }
            )
    print_table("Logistic regression, C = 30, default tolerances, same word 1-2-gram matrix", rows)


def calibration_errors(model, corpus):
    """Log loss, and the expected calibration error in 15 bins, over every decision made."""
    probabilities = model.predict_proba(corpus.test.X)
    if model.multilabel_:
        confidence, right = probabilities.ravel(), corpus.test.y.ravel()
        of_gold = np.where(right, confidence, 1 - confidence)
    else:
        gold = np.array(corpus.test.y)[:, None] == model.classes_
        confidence, of_gold = probabilities.max(axis=1), probabilities[gold]
        right = gold[np.arange(len(gold)), probabilities.argmax(axis=1)]
    excess = np.bincount((confidence * 15).astype(int), confidence - right)
    return {
        "log loss": -np.log(np.maximum(of_gold, 1e-15)).mean(),
        "ECE, %": 100 * np.abs(excess).sum() / len(right),
    }


def lineup():
    for name in ALL_CORPORA:
        corpus, rows = load_corpus(name), []
        for entry in LINEUP:
            model = entry.create()
            fit_seconds = time_fit(model, corpus.train.X, corpus.train.y)
            predict_seconds, predicted = timed(functools.partial(model.predict, corpus.test.X))
            rows.append(
                {
                    "model": entry.name,
                    "score": percent(corpus, predicted),
                    **calibration_errors(model, corpus),
                    "fit s": fit_seconds,
                    "predict s": predict_seconds,
                }
            )
        totals = {column: sum(row[column] for row in rows) for column in ("fit s", "predict s")}
        print_table(f"The defaults on {name}", [*rows, {"model": "all", **totals}])


if __name__ == "__main__":
    sample = ss.datasets.load("sample").train
    for entry in LINEUP:  # compiles every kernel
        entry.create().fit(sample.X, sample.y).predict(sample.X[:1])
    run_parts(recipe, logistic, lineup)
