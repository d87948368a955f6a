"""`tune`: choose a model's parameters on validation data."""

import json
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from samesplit import storage
from samesplit.datasets.corpus import Corpus
from samesplit.experiments.estimators import resolve_models, seeded_copies
from samesplit.experiments.output_folder import OutputFolder
from samesplit.experiments.plan import VALIDATION_FRACTION, as_corpus, overlap_note, with_validation
from samesplit.experiments.runner import Runner
from samesplit.experiments.scoring import Scorer
from samesplit.experiments.search import Search, Trial, default_space
from samesplit.files import PathLike
from samesplit.parameters import check_count
from samesplit.report import exports, wording
from samesplit.report.front import on_front
from samesplit.tasks.estimator import SearchSpace

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

TUNING_FILES = ["trials.csv", "best.samesplit"]


class Tuning:
    """What `tune` returns.

    Attributes
    ----------
    best : estimator
        The best trial's fitted model.
    best_params : dict
        What that trial changed. It is empty if nothing beat the estimator as it came.
    best_score : float
        Its validation score. It was picked for being high, so expect less on new data.
    metric : str
        What the scores measure.
    trials : DataFrame
        A row per trial. `on_front` marks those that no other beats in both score and size.
    """

    def __init__(self, search: Search, winner: Trial, model: Any) -> None:
        import pandas as pd

        self.best, self.best_params, self.best_score = model, search.params(winner), winner.score
        self.metric = search.scorer.metric
        complete = [trial for trial in search.trials if trial.state == "complete"]
        marks = on_front([t.size for t in complete], [t.score or 0 for t in complete])
        front = {trial.number for trial, marked in zip(complete, marks, strict=True) if marked}
        as_given = search.estimator.get_params()
        rows = [
            {
                "trial": trial.number + 1,
                "state": trial.state,
                "score": trial.score,
                "objective": search.objective(trial) if trial in complete else None,
                **{name: search.params(trial).get(name, as_given[name]) for name in search.space},
                "n_parameters": trial.n_parameters,
                "size_bytes": trial.size_bytes,
                "fit_seconds": trial.fit_seconds,
                "on_front": trial.number in front,
                "error": trial.error,
            }
            for trial in search.trials
        ]
        self.trials = pd.DataFrame(rows).set_index("trial")

    @property
    def front(self) -> "pd.DataFrame":
        """The trials that no other beats in both score and size, the smallest first."""
        return self.trials[self.trials["on_front"]].sort_values("score")

    def plot(self) -> "Figure":
        """Validation score against size, with the front marked."""
        from samesplit.report.plots import plot_trials

        complete = self.trials[self.trials["state"] == "complete"]
        return plot_trials(complete.reset_index().to_dict("records"), self.metric)

    def to_json(self) -> str:
        """The metric, the best score and parameters, and every trial, as JSON."""
        trials = json.loads(
            self.trials.reset_index().to_json(orient="records", default_handler=str)
        )
        best = {"best_score": self.best_score, "best_params": self.best_params}
        return json.dumps({"metric": self.metric, **best, "trials": trials}, indent=2, default=str)

    def save(self, folder: PathLike) -> None:
        """Write `trials.csv` and, if it can be stored, the best model as `best.samesplit`."""
        out, saved = OutputFolder(folder), []
        with out.writing(TUNING_FILES) as path:
            exports.to_csv(self.trials, path / "trials.csv")
            try:
                storage.save(self.best, path / "best.samesplit")
                saved.append("best.samesplit")
            except (ValueError, TypeError) as error:
                warnings.warn(f"The best model was not saved. {error}", stacklevel=2)
        out.remove_outdated("best.samesplit", saved)

    def __repr__(self) -> str:
        states = ", ".join(
            f"{n} {state}" for state, n in self.trials["state"].value_counts().items()
        )
        return (
            f"Best validation {wording.metric_name(self.metric)}: {wording.points(self.best_score)}"
            f", with {self.best_params or 'the parameters as given'} (trials: {states}).\n"
            f"The front of score against size:\n"
            f"{self.front.drop(columns=['state', 'on_front', 'error']).to_string()}"
        )


def tune(
    estimator: Any,
    corpus: Corpus | PathLike,
    space: SearchSpace | None = None,
    n_trials: int = 20,
    size_penalty: float = 0,
    random_state: int = 0,
    *,
    metric: str | None = None,
    prune: bool = True,
    validation_fraction: float = VALIDATION_FRACTION,
    n_jobs: int | None = None,
    backend: str = "local",
    out: PathLike | None = None,
    progress: bool = True,
    **rules: Any,
) -> Tuning:
    """Search for the parameters that score best on validation data. The test split is not read.

    Parameters
    ----------
    estimator : estimator or registered name
    corpus : Corpus, or a name or path for `samesplit.datasets.load`
    space : dict, optional
        Parameter name to a list of choices, ``(low, high)`` or ``(low, high, "log")``. A range
        between two ints holds ints. By default, the estimator's `search_space`.
    n_trials : int
        The first trial is the estimator as given.
    size_penalty : float
        Maximise ``score - size_penalty * parameters / parameters of the largest trial``.
    prune : bool
        Stop trials that fall behind in their first epochs. Epochs are scored by the task's
        default metric, so another metric, a scoring rule or a size penalty turns this off.

    The other parameters are those of `samesplit.compare`.

    Examples
    --------
    >>> result = tune("svm", "sample", {"C": (0.1, 10.0, "log")}, n_trials=3, progress=False)
    >>> len(result.trials), type(result.best).__name__
    (3, 'SVMClassifier')
    """
    check_count("n_trials", n_trials)
    check_count("random_state", random_state, least=0)
    if not size_penalty >= 0:
        raise ValueError(f"size_penalty must be at least 0, not {size_penalty}.")
    if out is not None:
        OutputFolder(out).check(TUNING_FILES)
    corpus = with_validation(as_corpus(corpus), validation_fraction, random_state)
    corpus = replace(corpus, test=corpus.test.take([]))
    if note := overlap_note(corpus):
        warnings.warn(note, stacklevel=2)
    scorer = Scorer(corpus, metric, rules)
    ((name, estimator),) = resolve_models([estimator], scorer.task).items()
    space = space or default_space(estimator)
    if not space:
        raise ValueError(
            f'{name} declares nothing to tune. Pass a space, such as {{"C": [1, 10]}}.'
        )
    (estimator,) = seeded_copies(estimator, 1, random_state)
    runner = Runner(corpus, backend, n_jobs, out, progress)
    search = Search(
        name, estimator, space, scorer, random_state, size_penalty, prune, keep_model=True
    )
    winner = search.run(runner, n_trials).best()
    if winner is None:
        raise RuntimeError(f"Every trial failed. The first: {search.trials[0].error}")
    job = search.job(winner)
    if search.leader and search.leader[0] == winner.number:
        outcome = search.leader[1]
        if runner.store:
            runner.store.put(runner.store.job_key(job), outcome)
    else:  # it ran before an interruption
        (outcome,) = runner.run([job])
    result = Tuning(search, winner, runner.model_of(job, outcome))
    if out is not None:
        result.save(out)
    return result
