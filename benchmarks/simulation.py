"""Are the statistics honest? Simulated test sets on which the truth is known.

Two models are equally good, so every "different" verdict is false, and every interval should hold
the true value 95% of the time.
"""

import sys

import numpy as np

from benchmarks.common import print_table
from samesplit.experiments.resampling import Resampler
from samesplit.experiments.significance import ALPHA, Estimate, holm
from samesplit.tasks import get_task

TASK = get_task("classification")
CLASS_SHARES = [0.6, 0.25, 0.15]
SCENARIOS = {
    "accuracy, 500 rows": {"metric": "accuracy", "n_rows": 500},
    "macro-F1, 500 rows": {"metric": "macro_f1", "n_rows": 500},
    "accuracy, 60 documents of 10": {"metric": "accuracy", "n_rows": 600, "group_size": 10},
    "macro-F1, 20 documents of 30": {"metric": "macro_f1", "n_rows": 600, "group_size": 30},
    "accuracy, 5 models": {"metric": "accuracy", "n_rows": 500, "n_models": 5},
    "accuracy, 5 seeds": {"metric": "accuracy", "n_rows": 500, "n_seeds": 5},
}


def draw_counts(rng, n_rows, n_models, n_seeds=1, group_size=None):
    """Each model's counts for each seed. Models share hard rows, and have luck per document."""
    gold = rng.choice(3, n_rows, p=CLASS_SHARES)
    groups = np.arange(n_rows) // group_size if group_size else None
    difficulty = rng.normal(size=n_rows)

    def run(model_luck):
        seed_luck = rng.normal(scale=0.15) if n_seeds > 1 else 0
        wrong = difficulty + model_luck + seed_luck + rng.normal(size=n_rows) > 1.2
        predicted = np.where(wrong, (gold + rng.integers(1, 3, n_rows)) % 3, gold)
        return TASK.count(gold.tolist(), predicted.tolist(), [0, 1, 2])

    lucks = [
        rng.normal(scale=0.6, size=n_rows)[groups] if group_size else 0 for _ in range(n_models)
    ]
    return [[run(luck) for _ in range(n_seeds)] for luck in lucks], groups


def simulate(n_trials, metric, n_rows, n_models=2, n_seeds=1, group_size=None):
    rng = np.random.default_rng(0)
    intervals, false_alarms, gaps_covered = [], 0, 0
    for trial in range(n_trials):
        counts, groups = draw_counts(rng, n_rows, n_models, n_seeds, group_size)
        resampler = Resampler(n_rows, None if groups is None else groups.tolist(), trial)
        first, *others = (Estimate(str(i), c, metric, resampler) for i, c in enumerate(counts))
        tests = [other.minus(first) for other in others]
        false_alarms += min(holm([test.p_value for test in tests])) <= ALPHA
        gaps_covered += tests[0].low <= 0 <= tests[0].high
        intervals.append(first.interval())
    large = (
        draw_counts(rng, 400_000 // n_seeds**3, 1, n_seeds, group_size) for _ in range(n_seeds**3)
    )
    truth = np.mean([run.score(metric) for ((runs,), _) in large for run in runs])
    return {
        "called different %": 100 * false_alarms / n_trials,
        "score covered %": 100 * float(np.mean([low <= truth <= high for low, high in intervals])),
        "difference covered %": 100 * gaps_covered / n_trials,
    }


if __name__ == "__main__":
    n_trials = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    rows = [{"test set": name, **simulate(n_trials, **spec)} for name, spec in SCENARIOS.items()]
    print_table(f"Equally good models, {n_trials} simulated test sets each", rows)
