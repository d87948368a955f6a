"""Word segmentation beside ICU and Unicode's LSTMs: accuracy on Thai and Burmese.

    python -m benchmarks.segmentation [PART...]

The parts are imported, classical, budgets, burmese, burmese_lstm, lstm_vectors, and
lstm_clusters_SIZE and lstm_codepoints_SIZE, where SIZE is small, medium or large.

Thai scores follow the protocol of Unicode's LSTM models: BEST files 40-59, spaces counted as words.
"""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import samesplit as ss
from benchmarks.common import data_folder, load_corpus, print_table, run_parts, timed
from benchmarks.segmentation_icu import expected_outputs, published_model, published_names
from samesplit.baselines import DictionarySegmenter, LinearSegmenter
from samesplit.datasets import exclusive, pseudo_label
from samesplit.datasets.corpus import Corpus, Split

# The parameters that give our LSTM the shape of a published model.
SHAPE = ("embedding", "vocabulary_size", "embedding_width", "hidden_width")
# Unicode's Thai models, with their published F1.
PUBLISHED = {
    "clusters_small": ("Thai_graphclust_model5_heavy", 86.6),
    "clusters_medium": ("Thai_graphclust_model4_heavy", 89.9),
    "clusters_large": ("Thai_graphclust_model7_heavy", 91.9),
    "codepoints_small": ("Thai_codepoints_exclusive_model5_heavy", 86.7),
    "codepoints_medium": ("Thai_codepoints_exclusive_model4_heavy", 90.1),
    "codepoints_large": ("Thai_codepoints_exclusive_model7_heavy", 91.3),
    "vectors": ("Thai_genvec123_model5_heavy", 85.4),
}
BUDGETS = {4_916: 86.6, 13_148: 89.9, 43_832: 91.9}
TRAINING_FILES = {"reference": "files 1-9", "extended": "all but validation and test"}


@functools.cache
def best(protocol: str = "reference", thai_only: bool = False) -> Corpus:
    if thai_only:
        return exclusive(best(protocol), "Thai")
    return load_corpus("best", protocol=protocol)


def word_f1(split: Split, pieces: Any) -> str:
    scores = ss.evaluate(split.y, pieces, task="segmentation", count_whitespace=True)
    return f"{100 * scores['f1']:.2f}"


def stored_kilobytes(model: Any) -> int:
    with tempfile.TemporaryDirectory() as folder:
        ss.save(model, path := Path(folder) / "model.samesplit")
        return round(path.stat().st_size / 1000)


def measure(model: Any, train: Split, test: Split, **fit_params: Any) -> dict[str, Any]:
    seconds, _ = timed(lambda: model.fit(train.X, train.y, **fit_params))
    return {
        "word F1": word_f1(test, model.predict(test.X)),
        "parameters": model.n_parameters_,
        "file KB": stored_kilobytes(model),
        "fit s": seconds,
    }


def compile_kernels() -> None:
    for model in (DictionarySegmenter(), LinearSegmenter()):
        model.fit(["กาดำ"], [["กา", "ดำ"]]).predict(["กาดำ"])


def imported() -> None:
    rows = []
    for path in sorted((data_folder("icu_lstm") / "icu4c_testdata").iterdir()):
        name, y = expected_outputs(path)
        pieces = published_model(name, for_accuracy=False).predict(list(map("".join, y)))
        rows.append({"model": name, "cases": len(y), "same": sum(map(list.__eq__, pieces, y))})
    print_table("ICU's test cases", rows)
    rows = []
    for name, published in PUBLISHED.values():
        model, test = published_model(name), best(thai_only="exclusive" in name).test
        as_icu = word_f1(test, model.predict(test.X))
        # The published scores mend contradictory tags, and allow cuts inside a cluster.
        pieces = model.set_params(repair_tags=True, keep_clusters=False).predict(test.X)
        with tempfile.TemporaryDirectory() as folder:
            model.to_icu(path := Path(folder) / "weights.json")
            again = type(model).from_icu(path).predict(test.X[::10])
        rows.append(
            {
                "model": name,
                "parameters": model.n_parameters_,
                "published F1": published,
                "word F1, decoded as published": word_f1(test, pieces),
                "word F1, default": as_icu,
                "same after export": list(again) == list(pieces[::10]),
            }
        )
    print_table("Unicode's Thai models, imported", rows)


def classical() -> None:
    test = best().test
    rows = [{"model": "ICU dictionary", "word F1": word_f1(test, pseudo_label(test.X).y)}]
    for protocol, files in TRAINING_FILES.items():
        for model in (DictionarySegmenter(), LinearSegmenter()):
            scores = measure(model, best(protocol).train, test)
            rows.append({"model": type(model).__name__, "training": files, **scores})
    print_table("Thai, default settings", rows)


def budgets() -> None:
    """Beside its weights a model stores their n-grams, a trie node each. The rows with 40% of the
    budget show what is left if those count as parameters too."""
    rows = []
    for protocol, share in (("reference", 1), ("extended", 1), ("extended", 0.4)):
        for budget, published in BUDGETS.items():
            model = LinearSegmenter(int(share * budget))
            row = {
                "budget": budget,
                "published F1": published,
                "training": TRAINING_FILES[protocol],
            }
            row |= measure(model, best(protocol).train, best(protocol).test)
            rows.append({**row, "n-grams stored": len(model.ngrams_)})
    print_table("Thai, LinearSegmenter within the sizes of Unicode's models", rows)


def lstm(row: str) -> Callable[[], None]:
    """The part ``lstm_<row>``, which trains our LSTM in the shape of one published model."""

    def part() -> None:
        name, published = PUBLISHED[row]
        theirs, corpus = published_model(name), best(thai_only="exclusive" in name)
        ours = type(theirs)(**{parameter: getattr(theirs, parameter) for parameter in SHAPE})
        val = corpus.val.take(range(0, len(corpus.val), 10))
        scores = measure(ours, corpus.train, corpus.test, X_val=val.X, y_val=val.y)
        reference = {"published F1": published, "published parameters": theirs.n_parameters_}
        print_table("Thai, LSTMSegmenter on files 1-9", [{"model": row, **reference, **scores}])

    part.__name__ = f"lstm_{row}"
    return part


def burmese_table(ours: list[Any], published: list[str]) -> None:
    corpus = load_corpus("mypos")
    test, icu_test = corpus.test, pseudo_label(corpus.test)

    def row(name: str, labels: str, model: Any) -> dict[str, Any]:
        pieces = model.predict(test.X)
        scores = {"word F1": word_f1(test, pieces), "F1 against ICU": word_f1(icu_test, pieces)}
        return {"model": name, "learned from": labels, **scores, "parameters": model.n_parameters_}

    rows = [{"model": "ICU dictionary", "learned from": "", "word F1": word_f1(test, icu_test.y)}]
    rows += [row(name, "ICU's labels", published_model(name, use_rules=True)) for name in published]
    for labels, train in (("ICU's labels", pseudo_label(corpus.train)), ("gold", corpus.train)):
        rows += [row(type(model).__name__, labels, model.fit(train.X, train.y)) for model in ours]
    print_table("Burmese, myPOS gold (the published models never saw gold)", rows)


def burmese() -> None:
    burmese_table([DictionarySegmenter(), LinearSegmenter()], published_names("Burmese"))


def burmese_lstm() -> None:
    from samesplit.neural import LSTMSegmenter

    burmese_table([LSTMSegmenter()], [])


if __name__ == "__main__":
    compile_kernels()
    run_parts(imported, classical, budgets, *map(lstm, PUBLISHED), burmese, burmese_lstm)
