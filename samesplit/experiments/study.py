"""The half of a comparison that fits models and makes choices. It never reads the test gold."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from samesplit.experiments.estimators import (
    Models,
    fresh,
    is_neural,
    resolve_models,
    seeded_copies,
)
from samesplit.experiments.jobs import Job, Outcome
from samesplit.experiments.plan import Plan
from samesplit.experiments.runner import Runner
from samesplit.experiments.scoring import Scorer
from samesplit.experiments.search import Search, default_space
from samesplit.extras import unknown_name


@dataclass(eq=False)
class Contestant:
    """One row of the table: a model's jobs and their outcomes, by seed and then by fold."""

    name: str
    jobs: list[list[Job]]
    n_trials: int = 0
    outcomes: list[list[Outcome]] = field(default_factory=list)
    val_score: float = float("nan")

    @property
    def estimator(self) -> Any:
        return self.jobs[0][0].estimator

    @property
    def first_run(self) -> tuple[Job, Outcome]:
        """The first seed's first fold, whose model is the one that users get."""
        return self.jobs[0][0], self.outcomes[0][0]

    @property
    def all_outcomes(self) -> list[Outcome]:
        return [outcome for by_fold in self.outcomes for outcome in by_fold]

    @property
    def error(self) -> str | None:
        return next((outcome.error for outcome in self.all_outcomes if outcome.error), None)


@dataclass(eq=False)
class Study:
    plan: Plan
    scorer: Scorer
    runner: Runner
    n_seeds: int
    n_trials: int
    random_state: int
    reference: str | None
    contestants: dict[str, Contestant] = field(default_factory=dict)

    def ranked(self) -> list[Contestant]:
        """The models that did not fail, best on validation first.

        A tie goes to a classical model, and then to the later one: line-ups end with their best.
        """
        working = [c for c in reversed(self.contestants.values()) if not c.error]
        return sorted(working, key=lambda c: (-c.val_score, is_neural(c.estimator)))

    def working(self, name: str) -> Contestant:
        if name not in self.contestants:
            raise ValueError(unknown_name("model", name, self.contestants))
        if error := self.contestants[name].error:
            raise ValueError(f"{name} has no results, because it failed: {error}")
        return self.contestants[name]

    def add(self, models: Models) -> None:
        estimators = resolve_models(models, self.plan.task)
        if taken := [c.name for c in self.ranked() if c.name in estimators]:
            raise ValueError(f"{taken[0]!r} is in the comparison already. Use another name.")
        if self.reference not in (None, *self.contestants, *estimators):
            raise ValueError(unknown_name("reference", self.reference, estimators))
        new = [self._enter(name, estimator) for name, estimator in estimators.items()]
        outcomes = iter(self.runner.run([job for c in new for jobs in c.jobs for job in jobs]))
        for contestant in new:
            contestant.outcomes = [[next(outcomes) for _ in jobs] for jobs in contestant.jobs]
            self.contestants[contestant.name] = contestant
        self._validate([contestant for contestant in new if not contestant.error])
        self._settle_reference()

    def _enter(self, name: str, estimator: Any) -> Contestant:
        """Plan a model's jobs, after tuning it on each fold's own validation rows if asked."""
        copies = seeded_copies(estimator, self.n_seeds, self.random_state)
        space = default_space(estimator) if self.n_trials else {}
        by_fold = []
        for rows in self.plan.folds:
            tuned: dict[str, Any] = {}
            if space:
                search = Search(name, copies[0], space, self.scorer, self.random_state, rows=rows)
                best = search.run(self.runner, self.n_trials).best()
                tuned = search.params(best) if best else {}  # if all failed, the fit will say why
            by_fold.append([fresh(copy, **tuned) for copy in copies])
        return Contestant(name, self.plan.jobs(name, by_fold), self.n_trials if space else 0)

    def _validate(self, contestants: list[Contestant]) -> None:
        scores: dict[Contestant, list[float]] = {contestant: [] for contestant in contestants}
        runs = [(c, by_fold) for c in contestants for by_fold in c.outcomes]
        for fold in range(len(self.plan.folds) if runs else 0):
            val = contestants[0].jobs[0][fold].splits(self.plan.corpus)["val"]
            predictions = [by_fold[fold].predictions["val"] for _, by_fold in runs]
            for (c, _), score in zip(runs, self.scorer.scores(val, predictions), strict=True):
                scores[c].append(score)
        for contestant, values in scores.items():
            contestant.val_score = float(np.mean(values))

    def _settle_reference(self) -> None:
        """Once chosen, the reference stays: later models are added with test scores in view."""
        ranked = self.ranked()
        if not ranked:
            errors = "; ".join(f"{c.name}: {c.error}" for c in self.contestants.values())
            raise RuntimeError(f"Every model failed. {errors}")
        if self.reference is None or self.contestants[self.reference].error:
            classical = [c for c in ranked if not is_neural(c.estimator)]
            self.reference = (classical or ranked)[0].name
