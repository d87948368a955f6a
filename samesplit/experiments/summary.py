"""A comparison as plain data, which `samesplit.report` renders in every format."""

import platform
from collections.abc import Iterator
from typing import Any

import numpy as np

from samesplit.experiments.audit import NEAR, Leakage
from samesplit.experiments.estimators import parameters
from samesplit.experiments.identity import versions
from samesplit.experiments.plan import overlap_note
from samesplit.experiments.standings import Standings
from samesplit.experiments.study import Study
from samesplit.report import wording
from samesplit.tasks.classification import label_name

FEW_EXAMPLES = 100


def summarise(standings: Standings, leakage: Leakage | None) -> dict[str, Any]:
    """What `--json` prints. Its size does not grow with the test set."""
    study = standings.study
    corpus, rows = study.plan.corpus, [dict(row) for row in standings.rows]
    clean_scores = _scores_without_leaks(standings, leakage)
    for row in rows:
        contestant = study.contestants[row["name"]]
        row["score_without_leaks"] = clean_scores.get(row["name"])
        row["metrics"] = {} if contestant.error else standings.all_scores(contestant.name)
        row["class"] = type(contestant.estimator).__name__
        row["params"] = _plain_parameters(contestant.estimator)
        row["tuning_trials"] = contestant.n_trials
    audit = None
    if leakage is not None:
        audit = {"exact": leakage.n_exact, "near": leakage.n_near, "near_threshold": NEAR}
    return {
        "task": corpus.task,
        "metric": standings.metric,
        "rule": standings.counts[standings.reference][0].rule,
        "corpus": corpus.name,
        "sizes": {name: len(split) for name, split in corpus.splits().items() if len(split)},
        "best": study.ranked()[0].name,
        "reference": standings.reference,
        "verdict": standings.verdict(),
        "notes": _notes(standings, leakage),
        "models": rows,
        "leakage": audit,
        "seeds": study.n_seeds,
        "folds": len(study.plan.folds),
        "random_state": study.random_state,
        "fingerprint": study.plan.fingerprint(),
        "versions": {**versions(), "python": platform.python_version()},
    }


def _scores_without_leaks(standings: Standings, leakage: Leakage | None) -> dict[str, float]:
    if leakage is None or len(clean := leakage.clean_rows) in (0, len(leakage.twins)):
        return {}
    return {name: standings.score_on(name, clean) for name in standings.counts}


def _plain_parameters(estimator: Any) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        is_scalar = value is None or type(value) in (bool, int, str)
        is_finite = type(value) is float and np.isfinite(value)
        return value if is_scalar or is_finite else f"{value!r:.200}"

    return {name: plain(value) for name, value in parameters(estimator, deep=False).items()}


def _notes(standings: Standings, leakage: Leakage | None) -> list[str]:
    study = standings.study
    notes = [*study.plan.corpus.notes, overlap_note(study.plan.corpus), *_scarcity_notes(study)]
    if study.plan.is_cross_validation:
        notes.append(
            "Scores are means over folds, with their standard deviation. Folds share training "
            "data, so there are no p-values."
        )
    else:
        resampler = standings.resampler
        groups = resampler.n_groups if resampler.is_grouped else None
        reference = standings.reference if len(standings.counts) > 1 else None
        notes += [wording.method(reference, groups, study.n_seeds), resampler.note]
    if leakage is not None:
        notes.append(wording.leaks(leakage.n_exact, leakage.n_near, len(leakage.twins)))
    return [note for note in (*notes, _tuning_note(study), *_warnings(study)) if note]


def _scarcity_notes(study: Study) -> Iterator[str]:
    corpus, task = study.plan.corpus, study.plan.task
    if corpus.val is None:
        return
    if len(corpus.val) < FEW_EXAMPLES and len(study.ranked()) > 1:
        yield (
            f"Validation has only {len(corpus.val)} examples, so which model is best there is "
            "partly luck. Cross-validation (cv=5) uses them all."
        )
    options = task.scoring_options([], corpus.train.y[:0], [], corpus.label_names)
    trained, tested = (task.classes(split.y, **options) for split in (corpus.train, corpus.test))
    if untested := sorted(str(label_name(label, corpus.label_names)) for label in trained - tested):
        shown = ", ".join(map(repr, untested[:5])) + ", ..." * (len(untested) > 5)
        yield f"The scores say nothing of classes that have no test example: {shown}."


def _tuning_note(study: Study) -> str:
    if not study.n_trials:
        return ""
    note = f"Each model had {study.n_trials} tuning trials on validation data"
    untuned = ", ".join(c.name for c in study.contestants.values() if not c.n_trials)
    return f"{note}, except those with no search space: {untuned}." if untuned else f"{note}."


def _warnings(study: Study) -> list[str]:
    said = (
        f"{contestant.name}: {warning}"
        for contestant in study.contestants.values()
        for outcome in contestant.all_outcomes
        for warning in outcome.warnings
    )
    return list(dict.fromkeys(said))
