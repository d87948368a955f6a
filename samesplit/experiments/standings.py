"""The half of a comparison that reads the test gold: scores, intervals and tests."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from samesplit.datasets.splitting import Rows, groups_of
from samesplit.experiments.estimators import is_neural
from samesplit.experiments.resampling import Resampler
from samesplit.experiments.significance import ALPHA, Estimate, PairedTest, holm
from samesplit.experiments.study import Contestant, Study
from samesplit.report import wording
from samesplit.tasks.counts import Counts

COLUMNS = (
    *("score", "low", "high", "diff", "diff_low", "diff_high", "p_value"),
    *("fit_seconds", "predict_seconds", "size_bytes", "device", "error"),
    *("significant", "spread", "val_score", "n_parameters"),
)


@dataclass(frozen=True)
class Difference:
    """How much better model `a` scores than model `b`.

    Attributes
    ----------
    diff : float
        The score of `a` minus the score of `b`.
    low, high : float or None
        Its 95% interval. None under cross-validation, as are the p-values.
    p_value : float or None
        Holm-corrected for the comparisons in the table, and for this one.
    uncorrected_p_value : float or None
    significant : bool
    verdict : str
    """

    a: str
    b: str
    diff: float
    low: float | None
    high: float | None
    p_value: float | None
    uncorrected_p_value: float | None
    significant: bool
    verdict: str

    def __repr__(self) -> str:
        return self.verdict


class Standings:
    """The statistics of the models that are in a study now."""

    def __init__(self, study: Study) -> None:
        assert study.reference is not None
        self.study, self.reference, self.metric = study, study.reference, study.scorer.metric
        plan, self._tests = study.plan, dict[tuple[str, str], PairedTest]()
        self.predictions = {
            c.name: [plan.scored_predictions(by_fold) for by_fold in c.outcomes]
            for c in study.ranked()
        }
        # Under cross-validation no one training set says which words are unseen.
        train = plan.scored.take([]) if plan.is_cross_validation else None
        flat = [y for by_seed in self.predictions.values() for y in by_seed]
        counts = iter(study.scorer.count(plan.scored, flat, train))
        self.counts: dict[str, list[Counts]] = {
            name: [next(counts) for _ in by_seed] for name, by_seed in self.predictions.items()
        }

    @functools.cached_property
    def resampler(self) -> Resampler:
        plan = self.study.plan
        groups = groups_of(plan.task, plan.scored)
        return Resampler(len(plan.scored), groups, self.study.random_state)

    @functools.cached_property
    def _estimates(self) -> dict[str, Estimate]:
        return {
            n: Estimate(n, runs, self.metric, self.resampler) for n, runs in self.counts.items()
        }

    def _fold_scores(self, name: str, metric: str | None = None) -> list[float]:
        """The score on each fold, averaged over seeds."""
        return [_mean_score(runs, metric or self.metric) for runs in self._by_fold[name]]

    @functools.cached_property
    def _by_fold(self) -> dict[str, list[list[Counts]]]:
        plan = self.study.plan
        if not plan.is_cross_validation:
            return {name: [runs] for name, runs in self.counts.items()}
        return {
            name: [[run.take(fold["test"]) for run in runs] for fold in plan.folds]
            for name, runs in self.counts.items()
        }

    def all_scores(self, name: str) -> dict[str, float]:
        """Every metric, averaged over seeds and folds as the table's is."""
        metrics = self.counts[name][0].metrics
        return {metric: float(np.mean(self._fold_scores(name, metric))) for metric in metrics}

    def score_on(self, name: str, rows: Rows) -> float:
        return _mean_score([run.take(rows) for run in self.counts[name]], self.metric)

    def _test(self, a: str, b: str) -> PairedTest:
        if (a, b) not in self._tests:
            self._tests[a, b] = self._estimates[a].minus(self._estimates[b])
        return self._tests[a, b]

    def difference(self, a: str, b: str) -> Difference:
        if self.study.plan.is_cross_validation:
            gaps = np.subtract(self._fold_scores(a), self._fold_scores(b))
            verdict = wording.fold_difference(a, b, self.metric, gaps.tolist())
            return Difference(a, b, float(gaps.mean()), None, None, None, None, False, verdict)
        test = self._test(a, b)
        others = [n for n in self.counts if n != self.reference and {n, self.reference} != {a, b}]
        family = [test.p_value, *(self._test(name, self.reference).p_value for name in others)]
        p_value = holm(family)[0]
        figures, significant = (test.diff, test.low, test.high, p_value), p_value <= ALPHA
        # Without a word on it, an interval that excludes 0 would seem to contradict the verdict.
        corrected_for = len(family) if test.p_value <= ALPHA < p_value else None
        verdict = wording.tested_difference(a, b, self.metric, *figures, significant, corrected_for)
        return Difference(a, b, *figures, test.p_value, significant, verdict)

    def _scores(self, name: str) -> dict[str, Any]:
        if self.study.plan.is_cross_validation:
            scores = self._fold_scores(name)
            return {"score": float(np.mean(scores)), "spread": float(np.std(scores, ddof=1))}
        estimate = self._estimates[name]
        low, high = estimate.interval()
        spread = estimate.spread if self.study.n_seeds > 1 else None
        return {"score": estimate.score, "low": low, "high": high, "spread": spread}

    def _row(self, contestant: Contestant) -> dict[str, Any]:
        name, outcomes = contestant.name, contestant.all_outcomes
        row = {"name": name, **dict.fromkeys(COLUMNS), "neural": is_neural(contestant.estimator)}
        if contestant.error:
            return row | {"error": contestant.error}
        if name != self.reference:
            gap = self.difference(name, self.reference)
            row |= {"diff": gap.diff, "diff_low": gap.low, "diff_high": gap.high}
            row |= {"p_value": gap.p_value, "significant": gap.significant}
        return row | {
            **self._scores(name),
            "fit_seconds": float(np.mean([outcome.fit_seconds for outcome in outcomes])),
            "predict_seconds": float(np.mean([outcome.predict_seconds for outcome in outcomes])),
            "size_bytes": outcomes[0].size_bytes,
            "device": outcomes[0].device,
            "val_score": contestant.val_score,
            "n_parameters": outcomes[0].n_parameters,
        }

    @functools.cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The table, in the order that the models were given."""
        return [self._row(contestant) for contestant in self.study.contestants.values()]

    def verdict(self) -> list[str]:
        """The main findings. Validation picks which models they are about."""
        rows = {row["name"]: row for row in self.rows}
        ranked = [rows[contestant.name] for contestant in self.study.ranked()]
        rivals = [row for row in ranked if row["name"] != self.reference]
        featured = [*rivals[:1], *[row for row in rivals if row["neural"]][:1]]
        featured += [row for row in rivals if row["significant"] and row["diff"] > 0]
        ties = [row["name"] for row in ranked[1:] if row["val_score"] == ranked[0]["val_score"]]
        by_folds = self.study.plan.is_cross_validation
        sentences = [wording.leader(ranked[0], ties, self.metric, by_folds, len(ranked) == 1)]
        for name in dict.fromkeys(row["name"] for row in featured):
            sentences.append(self.difference(name, self.reference).verdict)
            if cost := wording.cost(rows[name], rows[self.reference]):
                sentences[-1] += f" {cost}"
        return sentences


def _mean_score(runs: list[Counts], metric: str) -> float:
    return float(np.mean([run.score(metric) for run in runs]))
