"""The classical taggers beside CRFsuite, and the scores beside conlleval and seqeval.

    python -m benchmarks.crf [PART...] [CORPUS...]

Parts: scores, crfsuite, same_features, memory. Without names, all of each run.
"""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np

import samesplit as ss
from benchmarks.common import (
    data_folder,
    load_corpus,
    peak_megabytes,
    print_table,
    run_parts,
    timed,
)
from benchmarks.peers.taggers import cached_forms, usual_dicts
from samesplit.baselines import CRFTagger
from samesplit.baselines.tagging.features import Features
from samesplit.baselines.tagging.rows import Rows
from samesplit.tasks import get_task
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.inputs import unflatten

CORPORA = ("conll2003", "ud_english_ewt", "wnut17", "conll2000", "ud_turkish_imst")
TRAINERS = {
    "CRFsuite L-BFGS": {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 100},
    "CRFsuite passive-aggressive": {"algorithm": "pa", "max_iterations": 10},
}


@functools.cache
def load(name: str) -> Any:
    if name == "ud_turkish_imst":
        return ss.datasets.load(data_folder(name))
    return load_corpus(name)


def score(y_true: Any, y_pred: Any) -> float:
    """Entity F1 or accuracy, in percent."""
    metric = get_task("tagging").default_metric(y_true)
    return 100 * ss.evaluate(y_true, y_pred, task="tagging")[metric]


def new_crfsuite(trainer: str) -> Any:
    from sklearn_crfsuite import CRF

    return CRF(**TRAINERS[trainer], all_possible_transitions=True)


def measure(model: Any, X: Any, y: Any, X_test: Any, y_test: Any, repeat: int) -> dict[str, Any]:
    if repeat > 1:
        model.fit(X[:20], y[:20]).predict(X[:2])  # compile
    fit_seconds, _ = timed(lambda: model.fit(X, y), repeat)
    predict_seconds, predicted = timed(lambda: model.predict(X_test), 3)
    return {"score": score(y_test, predicted), "fit s": fit_seconds, "predict s": predict_seconds}


def measure_on_words(model: Any, corpus: Any) -> dict[str, Any]:
    return measure(model, corpus.train.X, corpus.train.y, corpus.test.X, corpus.test.y, repeat=2)


def scores(_: list[str]) -> None:
    from seqeval import metrics, scheme

    blocks = (data_folder("conll2000") / "output.txt").read_text().strip().split("\n\n")
    lines = [[line.split() for line in block.splitlines()] for block in blocks]
    gold, predicted = ([[line[i] for line in block] for block in lines] for i in (-2, -1))
    counts = get_task("tagging").count(gold, predicted)
    ours = {name: int(counts.total(name).sum()) for name in ("gold", "predicted", "correct")}
    conlleval = {"gold": 459, "predicted": 539, "correct": 371, "F1": 74.35}
    print_table(
        "conlleval's sample",
        [{"": "conlleval", **conlleval}, {"": "ours", **ours, "F1": 100 * counts.score("f1")}],
    )

    rng, rows = random.Random(0), []
    for name, prefixes in {"IOB1": "BI", "IOB2": "BI", "IOBES": "BIES", "BILOU": "BILU"}.items():
        tags = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "XY")]
        gold = [rng.choices(tags, k=rng.randint(1, 25)) for _ in range(2000)]
        predicted = [[rng.choice([tag, tag, rng.choice(tags)]) for tag in row] for row in gold]
        for strict in (True, False) if name != "BILOU" else (True,):  # seqeval has it strict only
            options = {"strict": True, "scheme": name} if strict else {}
            theirs = {"mode": "strict", "scheme": getattr(scheme, name)} if strict else {}
            seconds, found = timed(
                functools.partial(ss.evaluate, gold, predicted, "tagging", **options)
            )
            peer_seconds, f1 = timed(functools.partial(metrics.f1_score, gold, predicted, **theirs))
            rows.append(
                {
                    "scheme": name,
                    "strict": strict,
                    "F1": found["f1"],
                    "difference": found["f1"] - f1,
                }
                | {"ours s": seconds, "seqeval s": peer_seconds}
            )
    print_table("Random tag sequences", rows)


def crfsuite(corpora: list[str]) -> None:
    for name in corpora:
        corpus = load(name)
        cached_forms.cache_clear()
        train_seconds, X = timed(lambda: list(map(usual_dicts, corpus.train.X)))  # noqa: B023
        test_seconds, X_test = timed(lambda: list(map(usual_dicts, corpus.test.X)))  # noqa: B023
        data = X, corpus.train.y, X_test, corpus.test.y
        on_dicts = {"CRFTagger": measure(CRFTagger(), *data, repeat=2)}
        on_words = {"CRFTagger": measure_on_words(CRFTagger(), corpus)}
        for trainer in TRAINERS:
            row = on_dicts[trainer] = measure(new_crfsuite(trainer), *data, repeat=1)
            on_words[trainer] = row | {
                "fit s": row["fit s"] + train_seconds,
                "predict s": row["predict s"] + test_seconds,
            }
        for title, rows in (("from words", on_words), ("from the same feature dicts", on_dicts)):
            ours = rows["CRFTagger"]
            print_table(
                f"{name}, {title}",
                (
                    {"model": model, **row}
                    | {
                        f"{step} / ours": row[f"{step} s"] / ours[f"{step} s"]
                        for step in ("fit", "predict")
                    }
                    for model, row in rows.items()
                ),
            )


def same_features(corpora: list[str]) -> None:
    """What CRFsuite scores with exactly CRFTagger's default features, by their numbers."""

    def named(rows: Rows, X: Any) -> list[Any]:
        names = np.array([str(i) for i in range(len(features.table))], dtype=object)
        return unflatten(unflatten(names[rows.ids].tolist(), rows.bounds), offsets_of(X))

    table = []
    for name in corpora:
        train, test = load(name).train, load(name).test
        codec, features = TagCodec(bioes=True).fit(train.y), Features(from_dicts=False)
        X = named(features.learn(train.X, codec.encode(train.y), codec, None), train.X)
        X_test = named(features.rows(test.X, None), test.X)
        predictions = {"CRFTagger": CRFTagger().fit(train.X, train.y).predict(test.X)}
        predictions |= {t: new_crfsuite(t).fit(X, train.y).predict(X_test) for t in TRAINERS}
        table.append({"corpus": name} | {m: score(test.y, p) for m, p in predictions.items()})
    print_table("Test scores with CRFTagger's default features", table)


def prepare_fit() -> Callable[[], Any]:
    train, test = load("conll2003").train, load("conll2003").test
    CRFTagger().fit(train.X[:20], train.y[:20]).predict(train.X[:2])
    return lambda: CRFTagger().fit(train.X, train.y).predict(test.X)


def memory(_: list[str]) -> None:
    added, peak = peak_megabytes(prepare_fit)
    print_table(
        "CRFTagger on CoNLL-2003, fit and predict", [{"added MB": added, "process MB": peak}]
    )


if __name__ == "__main__":
    run_parts(scores, crfsuite, same_features, memory, corpora=CORPORA)
