"""Using one fitted model: the work behind the `train`, `predict` and `score` commands."""

import contextlib
import functools
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier

from samesplit import datasets, registry
from samesplit.datasets.corpus import Corpus
from samesplit.experiments.estimators import final_step, parameters
from samesplit.experiments.matching import in_own_spelling, names_of, on_same_columns
from samesplit.experiments.scoring import Scorer
from samesplit.extras import unknown_name
from samesplit.tasks import TASKS, get_task
from samesplit.tasks.base import LabelNames, Task


def default_model(task: Task) -> str:
    """The name of the classical model to train when none is named."""
    return [e.name for e in registry.BUILT_IN if e.family == task.model_family and e.lineup][-1]


def configure(models: dict[str, Any], settings: dict[str, Any]) -> None:
    """Set ``model.parameter`` on one model, and a bare ``parameter`` on all that have it."""
    for key, value in settings.items():
        owner, _, name = key.rpartition(".")
        if owner and owner not in models:
            raise ValueError(unknown_name("model", owner, models))
        candidates = [models[owner]] if owner else list(models.values())
        takers = [model for model in candidates if name in parameters(model)]
        if not takers:
            known = sorted({known for model in candidates for known in parameters(model)})
            raise ValueError(unknown_name(f"parameter of {owner or 'these models'}", name, known))
        for model in takers:
            model.set_params(**{name: value})


@dataclass(frozen=True)
class Predictor:
    """A fitted model, with the task that it was fitted for."""

    model: Any

    @property
    def _is_multilabel(self) -> bool:
        return getattr(final_step(self.model), "multilabel_", False)

    @property
    def task(self) -> Task:
        last = final_step(self.model)
        if hasattr(self.model, "n_features_in_"):
            raise ValueError("The model reads a table's columns, not texts. Use it from Python.")
        if self._is_multilabel:
            return get_task("multilabel")
        name = getattr(last, "task", "classification")
        if name not in TASKS or not hasattr(last, "predict"):
            raise ValueError(f"{type(last).__name__} makes no predictions. Use it from Python.")
        return get_task(name)

    @property
    def label_names(self) -> LabelNames:
        holders = (self.model, final_step(self.model))
        names = (
            getattr(h, name, None) for h in holders for name in ("label_names_", "label_names")
        )
        return next((list(found) for found in names if found is not None), None)

    def probabilities(self, X: list[Any]) -> list[dict[str, float]]:
        """For each example, the probability of each class."""
        if not is_classifier(self.model) or not hasattr(self.model, "predict_proba"):
            raise ValueError(f"{type(self.model).__name__} gives no probabilities of classes.")
        names = names_of(self.model.classes_, self.label_names)
        return [dict(zip(names, row, strict=True)) for row in self.model.predict_proba(X).tolist()]

    def describe(self, given: Any, n_candidates: int = 3) -> dict[str, Any]:
        """All that the model has to say about one input, for `report.cards.prediction_card`."""
        X, (y,) = self.task.apply(self.model, [given])
        candidates, reasons = [], None
        if hasattr(self.model, "predict_answers"):
            (answers,) = self.model.predict_answers(X, top_k=n_candidates)
            candidates = [(answer.text, answer.score) for answer in answers]
        elif is_classifier(self.model) and hasattr(self.model, "predict_proba"):
            candidates = Counter(self.probabilities(X)[0]).most_common(n_candidates)
            with contextlib.suppress(AttributeError, ValueError):  # not every model can explain
                reasons = self.model.explain(X[0]).shaded_text()
        return {
            "answer": self.task.to_text(X[0], y, self.label_names),
            "pieces": self.task.highlight(X[0], y, self.label_names),
            "candidates": candidates,
            "reasons": reasons,
        }

    def score(self, source: str, loading: dict[str, Any], rules: dict[str, Any]) -> dict[str, Any]:
        """Every metric on a corpus's test split or, if it has none, on all its examples."""
        corpus = self._load(source, loading)
        split = corpus.test if len(corpus.test) else corpus.train
        task, own, classes = self.task, self.label_names, getattr(self.model, "classes_", None)
        gold = task.as_written(split.y, corpus.label_names)
        predicted = task.as_written(task.apply(self.model, split.X)[1], own)
        if self._is_multilabel:
            if own and corpus.label_names:
                gold, predicted = on_same_columns(gold, corpus.label_names, predicted, own)
        elif classes is not None:
            gold = in_own_spelling(gold, classes, own)
            if is_classifier(self.model):  # the positive class stays the one it was in training
                rules = {"known_labels": names_of(classes, own), **rules}
        split = replace(split, y=gold)
        corpus = replace(corpus, train=split, val=None, label_names=None)
        scorer = Scorer(corpus, None, rules)
        # What the model was trained on is not known here, so no word counts as seen or unseen.
        (counts,) = scorer.count(split, [predicted], train=split.take([]))
        return {
            "task": corpus.task,
            "metric": scorer.metric,
            "rule": counts.rule,
            "examples": len(split),
            "split": "the test split" if len(corpus.test) else "all of the data",
            "scores": counts.scores(),
        }

    def _load(self, source: str, loading: dict[str, Any]) -> Corpus:
        load = functools.partial(datasets.load, source, task=self.task.name, test_fraction=0)
        if not (self._is_multilabel and Path(source).exists()):
            return load(**loading)
        if not self.label_names:
            raise ValueError(
                "The model's labels have no names, so they cannot be matched with a file's. "
                "Fit it on a frame of 0 and 1 with named columns, or score it from Python."
            )
        try:
            return load(**loading)
        except ValueError:  # by itself, a file in which only one label occurs is not multi-label
            return load(**{"label_names": self.label_names, **loading})
