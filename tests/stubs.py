"""Small estimators whose behaviour a test controls. Worker processes import them from here."""

import os
import time
import zlib
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from samesplit.datasets.corpus import Corpus, Split


def numbered_corpus(n_train=60, n_test=200, labels=("no", "yes"), group_size=None):
    """Texts that end in their own label, so that a stub can be as right as it likes."""

    def split(name, n):
        y = [labels[i % len(labels)] for i in range(n)]
        X = [f"{name} {zlib.crc32(f'{name}{i}'.encode())} {label}" for i, label in enumerate(y)]
        groups = [f"{name}{i // group_size}" for i in range(n)] if group_size else None
        return Split(X, y, groups, [f"{name}.csv:{i + 2}" for i in range(n)])

    return Corpus("classification", split("train", n_train), split("test", n_test), name="numbers")


class Reader(BaseEstimator):
    """Reads the label off a text of `numbered_corpus`, and gets a share `errors` of them wrong.

    `log` is a folder that gets a file per fit. `gate` is a file that `fit` waits for.
    """

    def __init__(self, errors=0.0, random_state=0, log=None, gate=None):
        self.errors, self.random_state, self.log, self.gate = errors, random_state, log, gate

    def fit(self, X, y):
        if self.log:
            (Path(self.log) / f"{self.errors} {os.getpid()} {time.time_ns()}").touch()
        deadline = time.monotonic() + 120
        while self.gate and not Path(self.gate).exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        self.classes_, self.seen_ = sorted(set(y)), list(X)
        return self

    def predict(self, X):
        def read(text):
            place = self.classes_.index(text.split(" ", 2)[2])
            luck = np.random.default_rng([self.random_state, zlib.crc32(text.encode())]).random()
            return self.classes_[place - int(luck < self.errors)]

        return [read(text) for text in X]


class Learner(Reader):
    """Improves over nine epochs towards an error rate that falls with `width`."""

    search_space = {"width": (1, 100)}  # noqa: RUF012

    def __init__(self, width=1, random_state=0, log=None):
        self.width, self.random_state, self.log = width, random_state, log

    gate = None

    @property
    def errors(self):
        return 0.5 / self.width**0.5

    def fit(self, X, y, X_val=None, y_val=None, on_epoch=None):
        super().fit(X, y)
        self.n_parameters_ = self.width
        for epoch in range(1, 10):
            if on_epoch:
                on_epoch(epoch, (1 - self.errors) * epoch / 9)
        return self


class Broken(BaseEstimator):
    def fit(self, X, y):
        raise ZeroDivisionError("no luck")

    def predict(self, X):
        raise AssertionError("never fitted")
