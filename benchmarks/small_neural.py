"""The neural models that train from scratch, with default settings, beside their peers.

python -m benchmarks.small_neural [conll2003] [taggers] [classifiers] [unseen_classifiers]
"""

from sklearn.utils.validation import has_fit_parameter

import samesplit as ss
from benchmarks.common import load_corpus, print_table, run_parts, timed
from benchmarks.peers.classifiers import FastText
from samesplit import registry
from samesplit.tasks import get_task

TAGGERS = ("lstm", "crf")
CLASSIFIERS = ("bow", "embedding-bag", "logistic")


def warmed_up(family, names, sample):
    """New models, after a small fit of each has imported and compiled what it needs."""
    entries, train = [registry.find(family, name) for name in names], ss.datasets.load(sample).train
    for entry in entries:
        entry.create().fit(train.X[:20], train.y[:20]).predict(train.X)
    return {entry.name: entry.create() for entry in entries}


def measure(corpus, name, model):
    """One row of a table. A neural model picks its epoch on validation data, never on the test."""
    train, val, test, task = corpus.train, corpus.val, corpus.test, get_task(corpus.task)
    validates = val and has_fit_parameter(model, "X_val")
    validation = {"X_val": val.X, "y_val": val.y} if validates else {}
    fit_seconds, _ = timed(lambda: model.fit(train.X, train.y, **validation))
    predict_seconds, predicted = timed(lambda: model.predict(test.X))
    metric = "accuracy" if corpus.task == "classification" else task.default_metric(train.y)

    def percent(gold, predictions):
        return 100 * ss.evaluate(gold, predictions, task=corpus.task)[metric]

    return {
        "corpus": corpus.name,
        "model": name,
        "metric": metric,
        "validation": percent(val.y, model.predict(val.X)) if val else "",
        "test": percent(test.y, predicted),
        "fit s": fit_seconds,
        "predict s": predict_seconds,
        "epochs": len(getattr(model, "history_", [])) or "",
        "parameters": getattr(model, "n_parameters_", ""),
    }


def compare_on(title, corpus_names, models):
    rows = []
    for corpus_name in corpus_names:
        corpus = load_corpus(corpus_name)
        rows += [measure(corpus, name, model) for name, model in models.items()]
    print_table(title, rows)


def conll2003():
    models = warmed_up("tagging", TAGGERS, "sample-tagging")
    compare_on("Taggers with no pretrained vectors", ["conll2003"], models)


def taggers():
    models = warmed_up("tagging", TAGGERS, "sample-tagging")
    compare_on("Taggers on corpora not used for tuning", ["wnut17", "ud_english_ewt"], models)


def classifiers():
    models = warmed_up("classification", CLASSIFIERS, "sample") | {"fastText": FastText()}
    compare_on("Classifiers", ["ag_news", "banking77"], models)


def unseen_classifiers():
    models = warmed_up("classification", CLASSIFIERS, "sample")
    corpora = ["sms_spam", "goemotions", "20newsgroups"]
    compare_on("Classifiers on corpora not used for tuning", corpora, models)


if __name__ == "__main__":
    run_parts(conll2003, taggers, classifiers, unseen_classifiers)
