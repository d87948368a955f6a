"""Which rows train, validate and test. It is settled once, before any model is fitted."""

from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np

from samesplit.datasets.corpus import Corpus, Split, concatenate
from samesplit.datasets.splitting import Rows, assign_folds, holdout, holdout_rows
from samesplit.experiments.jobs import Job, Outcome
from samesplit.files import PathLike
from samesplit.tasks import get_task
from samesplit.tasks.base import Task

VALIDATION_FRACTION = 0.1


def as_corpus(source: Corpus | PathLike) -> Corpus:
    if isinstance(source, Corpus):
        return source
    from samesplit.datasets import load

    return load(source)


def with_validation(corpus: Corpus, fraction: float, random_state: int) -> Corpus:
    """The corpus itself if it has a validation split; otherwise with one carved from train."""
    if corpus.val is not None and len(corpus.val):
        return corpus
    train, val, note = holdout(get_task(corpus.task), corpus.train, fraction, random_state)
    return replace(corpus, train=train, val=val, notes=_with_note(corpus.notes, note))


def overlap_note(corpus: Corpus) -> str:
    """A warning if the validation split is mostly a copy of another, as when one file is both."""
    if corpus.val is None:
        return ""
    text_of = get_task(corpus.task).text_of
    texts = set(map(text_of, corpus.val.X))
    for name, split in (("test", corpus.test), ("training", corpus.train)):
        if 2 * len(texts.intersection(map(text_of, split.X))) > len(texts):
            return (
                f"Most validation texts are {name} texts too, so choices made on them are biased."
            )
    return ""


def _with_note(notes: list[str], note: str) -> list[str]:
    return [*notes, note] if note and note not in notes else notes


@dataclass(frozen=True, eq=False)
class Plan:
    """The corpus as the models see it, and the rows of each fold.

    Without cross-validation there is one fold, which is the corpus's own splits.
    """

    corpus: Corpus
    folds: list[dict[str, Rows]]

    @property
    def task(self) -> Task:
        return get_task(self.corpus.task)

    @property
    def is_cross_validation(self) -> bool:
        return len(self.folds) > 1

    @property
    def scored(self) -> Split:
        """The examples that the table's scores are about."""
        return self.corpus.train if self.is_cross_validation else self.corpus.test

    def fingerprint(self) -> str:
        if not self.is_cross_validation:
            return self.corpus.fingerprint()
        return joblib.hash((self.corpus.fingerprint(), self.folds))[:16]

    def scored_predictions(self, outcomes: list[Outcome]) -> Any:
        """The predictions for `scored`, put together from one outcome per fold."""
        if not self.is_cross_validation:
            return outcomes[0].predictions["test"]
        tests = zip(self.folds, outcomes, strict=True)
        parts = concatenate([Split(list(f["test"]), o.predictions["test"]) for f, o in tests])
        return parts.take(np.argsort(parts.X)).y

    def jobs(self, name: str, estimators_by_fold: list[list[Any]]) -> list[list[Job]]:
        """Jobs by seed and then by fold, from each fold's seeded copies of one model."""
        n_seeds = len(estimators_by_fold[0])

        def job(seed: int, fold: int) -> Job:
            label = name + f", seed {seed + 1}" * (n_seeds > 1)
            label += f", fold {fold + 1}" * self.is_cross_validation
            estimator = estimators_by_fold[fold][seed]
            return Job(label, estimator, self.folds[fold], keep_model=seed == fold == 0)

        return [[job(seed, fold) for fold in range(len(self.folds))] for seed in range(n_seeds)]


def single_split(corpus: Corpus, validation_fraction: float, random_state: int) -> Plan:
    if not len(corpus.test):
        raise ValueError("The corpus has no test examples. Give it some, or cross-validate (cv=5).")
    return Plan(with_validation(corpus, validation_fraction, random_state), [{}])


def cross_validation(
    corpus: Corpus, n_folds: int, validation_fraction: float, random_state: int
) -> Plan:
    """Folds of train and validation together. The test split stays unread."""
    task = get_task(corpus.task)
    pool = concatenate([split for split in (corpus.train, corpus.val) if split is not None])
    fold_of_row, note = assign_folds(task, pool, n_folds, random_state)
    folds = []
    for fold in range(n_folds):
        rest, test = np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)
        train, val, _ = holdout_rows(task, pool.take(rest), validation_fraction, random_state)
        folds.append({"train": rest[train], "val": rest[val], "test": test})
    notes = _with_note(corpus.notes, note)
    return Plan(replace(corpus, train=pool, val=None, test=pool.take([]), notes=notes), folds)
