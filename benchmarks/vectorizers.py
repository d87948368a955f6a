"""The vectorizers beside scikit-learn's.

    python -m benchmarks.vectorizers [PART...] [CORPUS...]

The parts are speed, memory and threads. By default all run, on all three corpora.
"""

import gc
import os
from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import samesplit as ss
from benchmarks.common import load_corpus, peak_megabytes, print_table, run_parts, timed

CORPORA = ("banking77", "ag_news", "20newsgroups")
FEATURES: dict[str, dict[str, Any]] = {
    "word 1": {},
    "word 1-2": {"ngram_range": (1, 2)},
    "char_wb 2-5": {"analyzer": "char_wb", "ngram_range": (2, 5)},
}


def texts_of(corpus: str) -> tuple[list[str], list[str]]:
    data = load_corpus(corpus)
    return list(data.train.X), list(data.test.X)


def warmed_up(vectorizer: Any, texts: list[str]) -> Any:
    """The vectorizer, with its kernels loaded."""
    vectorizer.fit_transform(texts[:20])
    vectorizer.transform(texts[:20])
    return vectorizer


def best_time(method: Callable[[Any], Any], texts: list[str]) -> tuple[float, float, Any]:
    """The first call's seconds, the least of as many as fit in two seconds, and the result."""
    first, result = timed(lambda: method(texts))
    repeat = min(9, int(2 / first))
    if not repeat:
        return first, first, result
    del result
    best, result = timed(lambda: method(texts), repeat)
    return first, min(first, best), result


def speed(corpora: list[str]) -> None:
    def row(corpus: str, features: str) -> dict[str, Any]:
        train, test = texts_of(corpus)
        theirs = sklearn_text.TfidfVectorizer(**FEATURES[features])
        ours = warmed_up(ss.baselines.TfidfVectorizer(**FEATURES[features]), train)
        _, their_fit, expected = best_time(theirs.fit_transform, train)
        _, our_fit, matrix = best_time(ours.fit_transform, train)
        difference = abs(matrix - expected).max()
        del matrix, expected
        _, their_transform, expected = best_time(theirs.transform, test)
        our_first, our_transform, matrix = best_time(ours.transform, test)
        return {
            "corpus": corpus,
            "features": features,
            "fit_transform, scikit-learn": their_fit,
            "fit_transform": our_fit,
            "fit ratio": their_fit / our_fit,
            "transform, scikit-learn": their_transform,
            "transform": our_transform,
            "transform ratio": their_transform / our_transform,
            "ratio on first call": their_transform / our_first,
            "largest difference": float(max(difference, abs(matrix - expected).max())),
        }

    print_table(
        "TfidfVectorizer on one thread, in seconds: fit on the training texts, transform the test "
        "texts. The first transform after a fit also builds the hash table.",
        [row(corpus, features) for corpus in corpora for features in FEATURES],
    )


def prepare_fit(is_ours: bool, features: str, texts: list[str]) -> Callable[[], Any]:
    module = ss.baselines if is_ours else sklearn_text
    vectorizer = warmed_up(module.TfidfVectorizer(**FEATURES[features]), texts)
    gc.collect()
    return lambda: vectorizer.fit_transform(texts)


def memory(corpora: list[str]) -> None:
    def row(corpus: str, features: str) -> dict[str, Any]:
        texts, _ = texts_of(corpus)
        theirs, their_process = peak_megabytes(prepare_fit, False, features, texts)
        ours, our_process = peak_megabytes(prepare_fit, True, features, texts)
        matrix = prepare_fit(True, features, texts)()
        return {
            "corpus": corpus,
            "features": features,
            "scikit-learn": theirs,
            "samesplit": ours,
            "share": ours / theirs,
            "the matrix alone": (matrix.data.nbytes + matrix.indices.nbytes) / 2**20,
            "whole process, scikit-learn": their_process,
            "whole process": our_process,
        }

    print_table(
        "Megabytes that TfidfVectorizer.fit_transform adds at its peak",
        [row(corpus, features) for corpus in corpora for features in FEATURES],
    )


def threads(corpora: list[str]) -> None:
    def row(corpus: str, n_jobs: int) -> dict[str, Any]:
        train, test = texts_of(corpus)
        vectorizer = warmed_up(ss.baselines.WordCharVectorizer(n_jobs=n_jobs), train)
        return {
            "corpus": corpus,
            "n_jobs": n_jobs,
            "fit_transform": best_time(vectorizer.fit_transform, train)[1],
            "transform": best_time(vectorizer.transform, test)[1],
        }

    rows = [row(corpus, n_jobs) for corpus in corpora for n_jobs in (1, os.cpu_count() or 1)]
    print_table("WordCharVectorizer, in seconds (threads show a gain only on the wall clock)", rows)


if __name__ == "__main__":
    run_parts(speed, memory, threads, corpora=CORPORA)
