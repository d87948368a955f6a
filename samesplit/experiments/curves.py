"""`learning_curve`: score against the amount of training data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from samesplit.datasets.corpus import Corpus
from samesplit.datasets.splitting import groups_of, nested_order
from samesplit.experiments.estimators import Models, resolve_models, seeded_copies
from samesplit.experiments.jobs import Job
from samesplit.experiments.plan import VALIDATION_FRACTION, as_corpus, single_split
from samesplit.experiments.resampling import Resampler
from samesplit.experiments.runner import Runner
from samesplit.experiments.scoring import Scorer
from samesplit.experiments.significance import Estimate
from samesplit.extras import unknown_name
from samesplit.files import PathLike
from samesplit.parameters import check_count
from samesplit.report import wording

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DEFAULT_SIZES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)


class LearningCurve:
    """What `learning_curve` returns: a test score with its 95% band for each model and size.

    Attributes
    ----------
    points : list of dict
        The rows of `to_frame`.
    metric : str
        What the scores measure.
    """

    def __init__(self, points: list[dict[str, Any]], metric: str) -> None:
        self.points, self.metric = points, metric

    def to_frame(self) -> "pd.DataFrame":
        """A row per model and size: `score`, `low`, `high`, `fit_seconds` and `error`."""
        import pandas as pd

        return pd.DataFrame(self.points)

    def overtakes(self, a: str, b: str) -> int | None:
        """The training size from which `a` stays ahead of `b`, or None if it does not end ahead.

        It is interpolated between two sizes on a log scale. If `a` leads all along, it is the
        smallest size.
        """
        first, second = self._scores(a), self._scores(b)
        sizes = sorted(first.keys() & second.keys())
        leads = np.array([first[size] - second[size] for size in sizes])
        if not sizes or leads[-1] <= 0:
            return None
        if (leads > 0).all():
            return sizes[0]
        behind = np.flatnonzero(leads <= 0)[-1]
        around = slice(behind, behind + 2)
        return round(float(np.exp(np.interp(0, leads[around], np.log(sizes[around])))))

    def plot(self) -> "Figure":
        """Score against training size, with the bands."""
        from samesplit.report.plots import plot_learning_curve

        return plot_learning_curve(self.points, self.metric)

    def _names(self) -> list[str]:
        return list(dict.fromkeys(point["name"] for point in self.points))

    def _scores(self, name: str) -> dict[int, float]:
        if name not in self._names():
            raise ValueError(unknown_name("model", name, self._names()))
        return {p["size"]: p["score"] for p in self.points if p["name"] == name and not p["error"]}

    def __repr__(self) -> str:
        names, frame = self._names(), self.to_frame()
        table = frame.pivot(index="size", columns="name", values="score")[names].astype(float)
        lines = [
            f"Test {wording.metric_name(self.metric)} by training size",
            table.rename_axis(columns=None).to_string(float_format=wording.points, na_rep="failed"),
        ]
        for a in names:
            for b in names:
                if (size := self.overtakes(a, b)) and size > table.index[0]:
                    lines.append(f"{a} overtakes {b} at about {size:,} examples.")
        return "\n".join(lines)


def _training_sizes(sizes: Sequence[int | float], n_rows: int) -> list[int]:
    counts = [max(round(s * n_rows), 2) if isinstance(s, float) and s > 0 else s for s in sizes]
    if not counts or not all(2 <= count <= n_rows for count in counts):
        raise ValueError(
            f"sizes should be shares up to 1.0, or counts from 2 to the {n_rows:,} training "
            f"examples, not {list(sizes)}."
        )
    return sorted({int(count) for count in counts})


def learning_curve(
    corpus: Corpus | PathLike,
    models: Models = None,
    *,
    sizes: Sequence[int | float] = DEFAULT_SIZES,
    seeds: int = 1,
    metric: str | None = None,
    validation_fraction: float = VALIDATION_FRACTION,
    random_state: int = 0,
    n_jobs: int | None = None,
    backend: str = "local",
    out: PathLike | None = None,
    progress: bool = True,
    **rules: Any,
) -> LearningCurve:
    """Fit each model on nested, stratified subsets of the training data, and score it on test.

    Parameters
    ----------
    sizes : sequence of float or int
        Shares of the training data, or numbers of examples.
    seeds : int
        How many times to draw the subsets and seed the models. With one, the bands cover only the
        choice of test examples.

    The other parameters are those of `samesplit.compare`.

    Examples
    --------
    >>> curve = learning_curve("sample", ["majority", "svm"], sizes=[50, 200], progress=False)
    >>> curve.overtakes("svm", "majority")
    50
    """
    check_count("seeds", seeds)
    check_count("random_state", random_state, least=0)
    corpus = single_split(as_corpus(corpus), validation_fraction, random_state).corpus
    scorer = Scorer(corpus, metric, rules)
    orders = [nested_order(scorer.task, corpus.train, [random_state, i]) for i in range(seeds)]
    jobs: dict[tuple[str, int], list[Job]] = {}
    for name, estimator in resolve_models(models, scorer.task).items():
        copies = seeded_copies(estimator, seeds, random_state)
        for size in _training_sizes(sizes, len(corpus.train)):
            subsets = [{"train": np.sort(order[:size])} for order in orders]
            jobs[name, size] = [
                Job(f"{name}, {size:,} examples", copies[i % len(copies)], rows, ("test",))
                for i, rows in enumerate(subsets)
            ]
    runner = Runner(corpus, backend, n_jobs, out, progress)
    outcomes = iter(runner.run([job for by_seed in jobs.values() for job in by_seed]))
    resampler = Resampler(len(corpus.test), groups_of(scorer.task, corpus.test), random_state)
    points: list[dict[str, Any]] = []
    for name, size in jobs:
        runs = [next(outcomes) for _ in range(seeds)]
        error = next((run.error for run in runs if run.error), None)
        point: dict[str, Any] = dict.fromkeys(("score", "low", "high", "fit_seconds"))
        if not error:
            counts = scorer.count(corpus.test, [run.predictions["test"] for run in runs])
            estimate = Estimate(name, counts, scorer.metric, resampler)
            seconds = float(np.mean([run.fit_seconds for run in runs]))
            point = dict(zip(point, (estimate.score, *estimate.interval(), seconds), strict=True))
        points.append({"name": name, "size": size, **point, "error": error})
    if all(point["error"] for point in points):
        raise RuntimeError(f"Every fit failed. The first: {points[0]['error']}")
    return LearningCurve(points, scorer.metric)
