"""Does pruning save time without losing the best trial, and does a size penalty shrink models?"""

import itertools
from dataclasses import replace

import samesplit as ss
from benchmarks.common import load_corpus, print_table, run_parts, timed
from samesplit.neural import LSTMSegmenter, LSTMTagger


def pruning():
    corpus = load_corpus("ud_english_ewt")
    every = {"train": 16, "val": 4}
    parts = {
        k: getattr(corpus, k).take(range(0, len(getattr(corpus, k)), n)) for k, n in every.items()
    }
    corpus, rows = replace(corpus, **parts), []
    LSTMTagger(max_steps=1).fit(corpus.val.X, corpus.val.y).predict(corpus.val.X[:1])  # compile
    starts = {"the defaults": {}, "a rate ten times too low": {"learning_rate": 6e-4}}
    for (start, params), prune in itertools.product(starts.items(), (True, False)):
        model = LSTMTagger(epochs=9, patience=9, **params)
        seconds, tuned = timed(lambda m=model, p=prune: ss.tune(m, corpus, n_trials=12, prune=p))
        n_pruned = int((tuned.trials["state"] == "pruned").sum())
        scores = {"untuned": 100 * tuned.trials["score"].iloc[0], "best": 100 * tuned.best_score}
        rows.append({"from": start, "pruned": n_pruned, **scores, "seconds": seconds})
    print_table(f"LSTMTagger, 12 trials on {corpus}: validation accuracy", rows)


def size():
    corpus = load_corpus("best", protocol="reference")
    train, val = (split.take(range(0, len(split), 8)) for split in (corpus.train, corpus.val))
    corpus, rows = replace(corpus, train=train, val=val), []
    for penalty in (0, 0.05, 0.2):
        tuned = ss.tune(LSTMSegmenter(epochs=4), corpus, size_penalty=penalty)
        found = {"parameters": tuned.best.n_parameters_, "F1": 100 * tuned.best_score}
        rows.append({"size penalty": penalty, **found})
    print_table(f"LSTMSegmenter, 20 trials on {corpus}: validation F1", rows)


if __name__ == "__main__":
    run_parts(pruning, size)
