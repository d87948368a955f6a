"""A whole comparison, as users run it: its time, its audit and its report."""

import subprocess
import sys
import time

import numpy as np

import samesplit as ss
from benchmarks.common import data_folder, print_table, run_parts, timed
from benchmarks.peers.classifiers import svm as sklearn_recipe
from samesplit.datasets.corpus import Corpus, Split
from samesplit.experiments.audit import find_leaks
from samesplit.experiments.standings import Standings
from samesplit.tasks import get_task


def command_seconds(*arguments):
    started = time.perf_counter()
    command = [sys.executable, "-m", "samesplit", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def lineup():
    root = data_folder("ag_news")
    corpus = ss.datasets.load("ag_news", root=root)
    repr(ss.compare("sample", progress=False))
    ours, table = timed(lambda: repr(ss.compare(corpus, progress=False)), repeat=2)
    theirs, _ = timed(lambda: sklearn_recipe().fit(corpus.train.X, corpus.train.y))
    print(table)
    seconds = {
        "ss.compare: five models, statistics and audit": ours,
        "samesplit compare, start-up and reading included": command_seconds(
            "compare", "ag_news", "--root", root
        ),
        "the scikit-learn recipe's fit alone": theirs,
    }
    print_table("ag_news", ({"what": what, "seconds": s} for what, s in seconds.items()))


def audit():
    rows = []
    for naive in (True, False):
        corpus = ss.datasets.load("sms_spam", root=data_folder("sms_spam"), naive_split=naive)
        leakage = find_leaks(get_task(corpus.task), corpus.train.X, corpus.test.X)
        found = {"test texts": len(corpus.test), "exact": leakage.n_exact, "near": leakage.n_near}
        rows.append({"split": "naive" if naive else "default", **found})
    print_table("Leaks in sms_spam", rows)


class Noisy:
    """Reads the label at the start of a text, and gets some wrong."""

    def __init__(self, errors, n_classes):
        self.errors, self.n_classes = errors, n_classes

    def fit(self, X, y):
        return self

    def predict(self, X):
        rng = np.random.default_rng(int(1000 * self.errors))
        labels = np.array([int(text.partition(" ")[0]) for text in X])
        guesses = rng.integers(self.n_classes, size=len(X))
        return np.where(rng.random(len(X)) < self.errors, guesses, labels)


def large():
    rng = np.random.default_rng(0)
    words = np.array(" ".join(ss.datasets.load("sample").train.X).split())

    def split(n):
        y = rng.integers(77, size=n).tolist()
        texts = words[rng.integers(len(words), size=(n, 30))].tolist()
        return Split([f"{label} {' '.join(text)}" for label, text in zip(y, texts, strict=True)], y)

    corpus = Corpus("classification", split(20_000), split(100_000))
    models = {f"model {i}": Noisy(0.1 + i / 200, 77) for i in range(8)}
    rows = []
    for metric in ("accuracy", "macro_f1"):
        result = ss.compare(corpus, models, metric=metric, progress=False)
        statistics, _ = timed(lambda result=result: Standings(result._study).rows)
        report, page = timed(result.to_html)
        times = {"intervals and tests s": statistics, "report, audit included s": report}
        rows.append({"metric": metric, **times, "report MB": len(page.encode()) / 1e6})
    print_table("8 models, 77 classes, 100,000 test examples", rows)


if __name__ == "__main__":
    run_parts(lineup, audit, large)
