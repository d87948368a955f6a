"""Using one fitted model: the work behind the `train`, `predict` and `score` commands."""

import contextlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from samesplit import datasets, registry
from samesplit.experiments.estimators import final_step, parameters
from samesplit.experiments.scoring import Scorer
from samesplit.extras import unknown_name
from samesplit.tasks import TASKS, get_task
from samesplit.tasks.base import LabelNames, Task
from samesplit.tasks.classification import label_name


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
        names = [str(label_name(label, self.label_names)) for label in self.model.classes_]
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
        if self._is_multilabel and Path(source).exists():
            if not self.label_names:
                raise ValueError(
                    "The model's labels have no names, so they cannot be matched with a file's. "
                    "Fit it on a frame of 0 and 1 with named columns, or score it from Python."
                )
            loading = {"label_names": self.label_names, **loading}  # the model's order of columns
        corpus = datasets.load(source, task=self.task.name, test_fraction=0, **loading)
        split = corpus.test if len(corpus.test) else corpus.train
        task, (_, predicted) = self.task, self.task.apply(self.model, split.X)
        predicted = task.as_written(predicted, self.label_names)
        gold = self._in_own_spelling(task.as_written(split.y, corpus.label_names))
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

    def _in_own_spelling(self, gold: Any) -> Any:
        """A file may hold a label as its name, its number, or a spreadsheet's TRUE."""
        if self._is_multilabel or not hasattr(self.model, "classes_"):
            return gold
        labels = np.asarray(self.model.classes_).tolist()
        names = [str(label_name(label, self.label_names)) for label in labels]
        spellings: dict[str, str] = {}
        for label, name in zip(labels, names, strict=True):
            if not isinstance(label, str):
                forms = (label, int(label), float(label), str(label).upper(), str(label).lower())
                spellings |= dict.fromkeys(map(str, forms), name)
        spellings |= dict(zip(names, names, strict=True))
        found: set[str] = set()

        def respell(y: Any) -> Any:
            if not isinstance(y, str):
                return [respell(item) for item in y]
            found.add(y)
            return spellings.get(y, y)

        gold = respell(gold)
        if not found & spellings.keys():
            raise ValueError(
                f"The data has labels such as {sorted(found)[:5]}, but the model knows only labels "
                f"such as {names[:5]}. Is it the right model, and the right label column?"
            )
        return gold
