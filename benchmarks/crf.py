"""The classical taggers beside CRFsuite, and the scores beside conlleval and seqeval.

    python -m benchmarks.crf [PART...] [CORPUS...]

Parts: scores, taggers, crfsuite, same-features, memory, growth. Without names, all of each run.
"""

import functools
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import samesplit as ss
from benchmarks.common import data_folder, peak_megabytes, print_table, timed
from samesplit.baselines import CRFTagger, HMMTagger, MostFrequentTagger, PerceptronTagger
from samesplit.baselines.tagging.features import Features
from samesplit.baselines.tagging.rows import Rows
from samesplit.baselines.tagging.spelling import forms_of
from samesplit.tasks import get_task
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.inputs import unflatten

CORPORA = ("conll2003", "ud_english_ewt", "wnut17", "conll2000", "ud_turkish_imst")
TRAINERS = {
    "CRFsuite L-BFGS": {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 100},
    "CRFsuite passive-aggressive": {"algorithm": "pa", "max_iterations": 10},
}

cached_forms = functools.cache(forms_of)


@functools.cache
def load(name: str) -> Any:
    if name == "ud_turkish_imst":
        return ss.datasets.load(data_folder(name))
    return ss.datasets.load(name, root=data_folder(name))


def score(y_true: Any, y_pred: Any) -> float:
    """Entity F1 or accuracy, in percent."""
    metric = get_task("tagging").default_metric(y_true)
    return 100 * ss.evaluate(y_true, y_pred, task="tagging")[metric]


def usual_dicts(words: list[str]) -> list[dict[str, Any]]:
    """The features that a CRFsuite user writes. They are fewer than ours, which saves it time."""
    edge = [("", "<edge>", "", "<edge>")] * 2
    forms = [*edge, *map(cached_forms, words), *edge]
    dicts = []
    for i in range(2, len(forms) - 2):
        word, lower, shape, kind = forms[i]
        (_, left, _, left_kind), (_, right, _, right_kind) = forms[i - 1], forms[i + 1]
        dicts.append({
            "bias": 1.0, "word": word, "lower": lower, "shape": shape, "kind": kind,
            "p1": lower[:1], "p2": lower[:2], "p3": lower[:3], "p4": lower[:4],
            "s1": lower[-1:], "s2": lower[-2:], "s3": lower[-3:], "s4": lower[-4:],
            "-2": forms[i - 2][1], "-1": left, "+1": right, "+2": forms[i + 2][1],
            "-2kind": forms[i - 2][3], "-1kind": left_kind,
            "+1kind": right_kind, "+2kind": forms[i + 2][3],
            "-1,0": f"{left} {lower}", "0,+1": f"{lower} {right}",
            "-1,0kind": f"{left_kind} {kind}", "0,+1kind": f"{kind} {right_kind}",
        })  # fmt: skip
    return dicts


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


def taggers(corpora: list[str]) -> None:
    rows = []
    for name in corpora:
        corpus = load(name)
        n_words, sentence = sum(map(len, corpus.test.X)), max(corpus.test.X, key=len)[:12]
        for model in (MostFrequentTagger(), HMMTagger(), PerceptronTagger(), CRFTagger()):
            row = {"corpus": name, "model": type(model).__name__, **measure_on_words(model, corpus)}
            row["thousand words/s"] = round(n_words / row.pop("predict s") / 1000)
            seconds, _ = timed(lambda: [model.predict([sentence]) for _ in range(200)], 3)  # noqa: B023
            rows.append({**row, "12 words, ms": seconds / 200 * 1000})
    print_table("The classical taggers with their defaults, on the test sets", rows)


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


def prepare_fit(copies: int) -> Callable[[], Any]:
    X, y = repeated_corpus(copies)
    CRFTagger().fit(X[:20], y[:20]).predict(X[:2])
    return lambda: CRFTagger().fit(X, y).predict(load("conll2003").test.X)


def repeated_corpus(copies: int) -> tuple[Any, Any]:
    """Copies of CoNLL-2003, each with longer words of its own so that the vocabulary grows too."""
    train = load("conll2003").train
    X = [
        [w[:2] + "q" * n + w[2:] if len(w) > 5 else w for w in s]
        for n in range(copies)
        for s in train.X
    ]
    return X, train.y * copies


def memory(_: list[str]) -> None:
    added, peak = peak_megabytes(prepare_fit, 1)
    print_table(
        "CRFTagger on CoNLL-2003, fit and predict", [{"added MB": added, "process MB": peak}]
    )


def growth(_: list[str]) -> None:
    rows = []
    for copies in (1, 10):
        X, y = repeated_corpus(copies)
        row = measure(CRFTagger(), X, y, X, y, repeat=2 if copies == 1 else 1)
        added, _peak = peak_megabytes(prepare_fit, copies)
        rows.append(
            {"words": sum(map(len, X)), "fit s": row["fit s"], "predict s": row["predict s"]}
            | {"added MB": added}
        )
    print_table("CRFTagger at ten times the size", rows)


PARTS = {
    "scores": scores,
    "taggers": taggers,
    "crfsuite": crfsuite,
    "same-features": same_features,
    "memory": memory,
    "growth": growth,
}

if __name__ == "__main__":
    chosen = sys.argv[1:]
    if unknown := set(chosen) - {*PARTS, *CORPORA}:
        raise SystemExit(f"Unknown: {sorted(unknown)}. Choose from {[*PARTS, *CORPORA]}.")
    for part in [name for name in chosen if name in PARTS] or PARTS:
        PARTS[part]([name for name in chosen if name in CORPORA] or list(CORPORA))
