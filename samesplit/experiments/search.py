"""Bayesian search with asynchronous successive halving, on Optuna.

Optuna's study is rebuilt from the finished trials whenever it is needed. So a trial can run on any
machine with no shared database, and a search can carry on from plain records.
"""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from samesplit.datasets.corpus import Split
from samesplit.datasets.splitting import Rows
from samesplit.experiments.estimators import final_step, fresh, parameters
from samesplit.experiments.jobs import Job, Outcome, StopTrialError
from samesplit.experiments.runner import Runner
from samesplit.experiments.scoring import Scorer
from samesplit.extras import require, unknown_name
from samesplit.tasks.estimator import SearchSpace

N_RANDOM_TRIALS = 5
REDUCTION_FACTOR = 3


def default_space(estimator: Any) -> dict[str, Any]:
    """The search space that a model declares; for a Pipeline, its last step's."""
    if hasattr(estimator, "steps"):
        step = estimator.steps[-1][0]
        return {f"{step}__{k}": v for k, v in default_space(final_step(estimator)).items()}
    return dict(getattr(estimator, "search_space", {}))


def _distribution(name: str, values: Any) -> Any:
    kinds = require("optuna", "tune").distributions
    if isinstance(values, list) and values:
        # Optuna sees positions, so that a choice may be any object.
        return kinds.CategoricalDistribution(range(len(values)))
    is_range = isinstance(values, tuple) and values[2:] in ((), ("log",)) and len(values) > 1
    if not (is_range and all(isinstance(end, int | float) for end in values[:2])):
        raise ValueError(
            f"The space for {name} is {values!r}, but should be a list of choices, (low, high) or "
            '(low, high, "log").'
        )
    are_whole = all(isinstance(end, int) for end in values[:2])
    kind = kinds.IntDistribution if are_whole else kinds.FloatDistribution
    try:
        return kind(*values[:2], log=len(values) == 3)
    except ValueError as error:
        raise ValueError(f"The space for {name}, {values!r}, is not a range: {error}") from None


@dataclass
class Trial:
    """One set of parameters and how it did. `point` is where Optuna sees it in the space."""

    number: int
    point: dict[str, Any]
    state: str = "running"  # then "complete", "pruned" or "failed"
    score: float | None = None
    n_parameters: int | None = None
    size_bytes: int | None = None
    fit_seconds: float = 0.0
    error: str | None = None
    epoch_scores: dict[int, float] = field(default_factory=dict)
    rungs: dict[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """Its parameter count or, for a model that reports none, its bytes."""
        return self.n_parameters or self.size_bytes or 0


def _new_study(seed: int = 0) -> Any:
    optuna = require("optuna", "tune")
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=N_RANDOM_TRIALS),
            pruner=optuna.pruners.SuccessiveHalvingPruner(1, REDUCTION_FACTOR),
        )
    finally:
        optuna.logging.set_verbosity(verbosity)


@dataclass
class Halving:
    """A trial's `on_epoch`: stops it unless it is in the top third of those that got as far."""

    earlier_rungs: list[dict[str, Any]]
    epoch_scores: dict[int, float] = field(default_factory=dict)
    rungs: dict[str, Any] = field(default_factory=dict)

    def __call__(self, epoch: int, score: float) -> None:
        self.epoch_scores[int(epoch)] = float(score)
        study, create_trial = _new_study(), require("optuna", "tune").trial.create_trial
        study.add_trials(create_trial(value=0, system_attrs=r) for r in self.earlier_rungs)
        trial = study.ask()
        for step, value in self.epoch_scores.items():
            trial.report(value, step)
            should_stop = trial.should_prune()
        self.rungs = dict(study.trials[-1].system_attrs)
        if should_stop:
            raise StopTrialError


@dataclass
class Search:
    """The trials of one estimator. They see training and validation rows only."""

    name: str
    estimator: Any
    space: SearchSpace
    scorer: Scorer
    random_state: int
    size_penalty: float = 0
    prune: bool = True
    rows: dict[str, Rows] = field(default_factory=dict)
    keep_model: bool = False
    trials: list[Trial] = field(default_factory=list)
    # The best trial's number and outcome, which holds its model if `keep_model`.
    leader: tuple[int, Outcome] | None = None

    def __post_init__(self) -> None:
        known = parameters(self.estimator)
        if unknown := [name for name in self.space if name not in known]:
            raise ValueError(unknown_name(f"parameter of {self.name}", unknown[0], known))
        self._distributions = {k: _distribution(k, values) for k, values in self.space.items()}

    def params(self, trial: Trial) -> dict[str, Any]:
        """The parameters that a trial changes."""
        return {
            name: self.space[name][at] if isinstance(self.space[name], list) else at
            for name, at in trial.point.items()
        }

    def objective(self, trial: Trial) -> float:
        assert trial.score is not None
        largest = max(other.size for other in self.trials) or 1
        return trial.score - self.size_penalty * trial.size / largest

    def best(self) -> Trial | None:
        complete = [trial for trial in self.trials if trial.state == "complete"]
        return max(complete, key=lambda t: (self.objective(t), -t.number), default=None)

    def job(self, trial: Trial, on_epoch: Halving | None = None) -> Job:
        estimator = fresh(self.estimator, **self.params(trial))
        label = f"{self.name}, trial {trial.number + 1}"
        return Job(label, estimator, self.rows, ("val",), self.keep_model, on_epoch)

    def run(self, runner: Runner, n_trials: int) -> "Search":
        store, settings = runner.store, (self.random_state, self.size_penalty, self.prune)
        rules = (self.scorer.metric, self.scorer.rules)
        key = (
            store.key(self.estimator, dict(self.space), self.rows, settings, rules) if store else ""
        )
        records = [store.read(f"{key}-{number}") for number in range(n_trials)] if store else []
        self.trials = [Trial(**record) for record in records if record]
        val = runner.corpus.train.take(self.rows["val"]) if self.rows else runner.corpus.val
        assert val is not None
        # A model scores its own epochs. They may stop a trial only if they are what is maximised.
        prunes = self.prune and not self.size_penalty and self.scorer.is_default_for(val)
        started: dict[Job, tuple[Trial, str | None]] = {}

        def new_jobs() -> Iterator[tuple[Job, str | None]]:
            for number in sorted(set(range(n_trials)) - {trial.number for trial in self.trials}):
                taken = [t.point for t in (*self.trials, *(t for t, _ in started.values()))]
                trial = Trial(number, self._untried_near(self._propose(number), taken))
                if twin := next((t for t in self.trials if t.point == trial.point), None):
                    self.trials.append(replace(twin, number=number, fit_seconds=0.0, rungs={}))
                    continue
                job = self.job(trial, Halving([t.rungs for t in self.trials]) if prunes else None)
                started[job] = trial, store.job_key(job) if store else None
                yield job, started[job][1]

        with runner.workers([self.estimator]) as workers:
            for job, outcome in runner.as_finished(workers, new_jobs()):
                trial, checkpoint_key = started.pop(job)
                self._record(trial, outcome, val)
                if store and checkpoint_key and not trial.error:
                    store.write(f"{key}-{trial.number}", asdict(trial))
                    store.drop_checkpoint(checkpoint_key)
                runner.say(f"{job.label}: {trial.error or f'{trial.state}, {trial.score:.4f}'}")
        self.trials.sort(key=lambda trial: trial.number)
        return self

    def _record(self, trial: Trial, outcome: Outcome, val: Split) -> None:
        trial.fit_seconds, trial.error = outcome.fit_seconds, outcome.error
        trial.n_parameters, trial.size_bytes = outcome.n_parameters, outcome.size_bytes
        if outcome.on_epoch is not None:
            trial.epoch_scores, trial.rungs = outcome.on_epoch.epoch_scores, outcome.on_epoch.rungs
        if outcome.error:
            trial.state = "failed"
        elif outcome.predictions:
            trial.state = "complete"
            (trial.score,) = self.scorer.scores(val, [outcome.predictions["val"]])
        else:
            trial.state, trial.score = "pruned", list(trial.epoch_scores.values())[-1]
        self.trials.append(trial)
        if trial is self.best():
            self.leader = trial.number, outcome

    def _propose(self, number: int) -> dict[str, Any]:
        if number == 0:  # the estimator as it came, so that tuning can only improve on it
            return {}
        optuna = require("optuna", "tune")
        study = _new_study(int(np.random.default_rng([self.random_state, number]).integers(2**31)))
        for trial in self.trials:
            if trial.point and trial.state != "failed":
                study.add_trial(
                    optuna.trial.create_trial(
                        state=optuna.trial.TrialState[trial.state.upper()],
                        value=self.objective(trial),
                        params=trial.point,
                        distributions=self._distributions,
                        intermediate_values=trial.epoch_scores,
                    )
                )
        if number == 1 and self.size_penalty:
            study.enqueue_trial(self._largest_point())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            return dict(study.ask(self._distributions).params)

    def _untried_near(self, point: dict[str, Any], taken: list[dict[str, Any]]) -> dict[str, Any]:
        """`point`, or a neighbour if it is taken: Optuna may repeat a choice and miss another."""

        def nearest_first(name: str) -> list[Any]:
            at, values = point[name], self.space[name]
            if isinstance(at, float):
                return [at]
            low, high = (0, len(values) - 1) if isinstance(values, list) else values[:2]
            near = range(max(low, at - len(taken)), min(high, at + len(taken)) + 1)
            return sorted(near, key=lambda other: abs(other - at))

        grid = itertools.product(*map(nearest_first, point))
        points = (dict(zip(point, values, strict=True)) for values in grid)
        return next((other for other in points if other not in taken), point)

    def _largest_point(self) -> dict[str, Any]:
        """Every whole-number parameter at its top, so that the penalty's scale is known early."""
        return {
            name: values.index(max(values)) if isinstance(values, list) else values[1]
            for name, values in self.space.items()
            if all(type(value) is int for value in values if value != "log")
        }
