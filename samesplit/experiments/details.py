"""What the HTML report shows beyond the summary, as plain data of bounded size."""

from typing import Any

import numpy as np

from samesplit.experiments.audit import Leakage
from samesplit.experiments.standings import Standings
from samesplit.storable import Storable
from samesplit.tasks.base import Piece, Task
from samesplit.tasks.classification import label_name

MAX_EXAMPLES = 300
MAX_CHARACTERS = 1200
MARGIN = 80  # characters kept on each side of a cut
MAX_CONFUSIONS = 15
MAX_LEAKS = 10
N_FEATURES = 8


def per_class(standings: Standings, name: str) -> list[dict[str, Any]]:
    names = standings.study.plan.corpus.label_names
    rows = standings.counts[name][0].per_class()
    return [{**row, "class": label_name(row["class"], names)} for row in rows]


def confusions(standings: Standings, name: str) -> list[dict[str, Any]]:
    """Each kind of mistake, the most frequent first."""
    plan = standings.study.plan
    pairs = plan.task.confusions(
        plan.scored.y, standings.predictions[name][0], plan.corpus.label_names
    )
    return [
        {"gold": gold, "predicted": predicted, "count": count}
        for (gold, predicted), count in pairs.most_common()
        if gold != predicted
    ]


def describe(standings: Standings, leakage: Leakage | None, seen: Any) -> dict[str, Any]:
    """`seen` is the split that `leakage` points into."""
    study, names = standings.study, list(standings.counts)
    statistics = study.plan.corpus.statistics()
    return {
        "per_class": {name: per_class(standings, name) for name in names},
        "confusions": {name: confusions(standings, name)[:MAX_CONFUSIONS] for name in names},
        "features": {name: top for name in names if (top := _top_features(standings, name))},
        "statistics": {name: values for name, values in statistics.items() if values["examples"]},
        "leaks": _leaks(standings, leakage, seen),
        **_examples(standings),
    }


def _top_features(standings: Standings, name: str) -> list[dict[str, Any]]:
    model = standings.study.runner.kept_model(*standings.study.contestants[name].first_run)
    if not (isinstance(model, Storable) and hasattr(model, "top_features")):
        return []
    frame, names = model.top_features(N_FEATURES), standings.study.plan.corpus.label_names
    frame[frame.columns[0]] = [label_name(label, names) for label in frame.iloc[:, 0]]
    return frame.to_dict("records")


def _leaks(standings: Standings, leakage: Leakage | None, seen: Any) -> list[dict[str, Any]]:
    if leakage is None:
        return []
    plan, leaked = standings.study.plan, np.flatnonzero(leakage.twins >= 0)
    # From the least to the most similar, evenly, so that both kinds show.
    leaked = leaked[np.argsort(leakage.similarity[leaked], kind="stable")]
    picks = np.unique(np.linspace(0, len(leaked) - 1, min(MAX_LEAKS, len(leaked))).astype(int))
    return [
        {
            "test": _shorten(plan.task.text_of(plan.scored.X[row])),
            "train": _shorten(plan.task.text_of(seen.X[leakage.twins[row]])),
            "similarity": float(leakage.similarity[row]),
        }
        for row in leaked[picks]
    ]


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…"


def _examples(standings: Standings) -> dict[str, Any]:
    """A random sample of the examples that some model other than the weakest gets wrong."""
    plan = standings.study.plan
    task, split, label_names = plan.task, plan.scored, plan.corpus.label_names
    right = {name: runs[0].is_exact() for name, runs in standings.counts.items()}
    # A trivial baseline is wrong nearly everywhere, and would crowd the others' errors out.
    judges = list(right)[:-1] if len(right) > 2 else list(right)
    rows = np.flatnonzero(~np.logical_and.reduce([right[name] for name in judges]))
    rng = np.random.default_rng(standings.study.random_state)

    def shown(row: int, y: Any) -> dict[str, Any]:
        x = split.X[row]
        text = _shorten(task.to_text(x, y[row], label_names))
        return {"text": text, "pieces": _around_marks(task.highlight(x, y[row], label_names))}

    def example(row: int) -> dict[str, Any]:
        x, gold = split.X[row], shown(row, split.y)
        mistakes: dict[str, dict[str, Any]] = {}  # models that err alike share a line
        for name, by_seed in standings.predictions.items():
            if not right[name][row]:
                answer = shown(row, by_seed[0])
                mistakes.setdefault(repr(answer), {**answer, "models": []})["models"].append(name)
        return {
            "source": split.sources[row] if split.sources else f"row {row}",
            # Highlighted pieces show the last input field, so only the others need showing.
            "text": _shorten(_leading_fields(task, x) if gold["pieces"] else task.text_of(x)),
            "gold": gold,
            "right": [name for name in right if right[name][row]],
            "mistakes": list(mistakes.values()),
        }

    examples = [example(row) for row in sorted(rng.permutation(rows)[:MAX_EXAMPLES].tolist())]
    return {"examples": examples, "n_examples_with_errors": len(rows)}


def _leading_fields(task: Task, x: Any) -> str:
    return " ".join(x[: len(task.input_fields) - 1])


def _around_marks(pieces: list[Piece]) -> list[Piece]:
    """The pieces with long unmarked stretches cut out, up to `MAX_CHARACTERS` in all."""
    kept, room = list[Piece](), MAX_CHARACTERS
    for text, label in pieces:
        if room <= 0:
            return [*kept, ("…", None)]
        if len(text) > 3 * MARGIN:
            text = f"{text[:MARGIN]} … {text[-MARGIN:]}"
        kept.append((text, label))
        room -= len(text) + len(label or "")
    return kept
