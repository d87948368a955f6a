"""Scores of the transformer estimators. Downloads the encoders.

    python -m benchmarks.transformers_accuracy [banking77] [ag_news] [conll2003] [ewt]

The first two parts take minutes on a CPU, and the others half an hour each.
"""

import sys
from typing import Any

from benchmarks.common import data_folder, print_table, timed
from samesplit import datasets
from samesplit.neural import TransformerClassifier, TransformerTagger

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"

PARTS = {
    "banking77": ("banking77", {"tiny BERT": TransformerClassifier(TINY_BERT)}),
    "ag_news": ("ag_news", {"tiny BERT": TransformerClassifier(TINY_BERT)}),
    "conll2003": (
        "conll2003",
        {"roberta-base + LSTM": TransformerTagger("FacebookAI/roberta-base", lstm_layers=1)},
    ),
    "ewt": (
        "ud_english_ewt",
        {
            f"bert-base-cased, {subword} piece": TransformerTagger(
                "google-bert/bert-base-cased", subword=subword, epochs=2
            )
            for subword in ("first", "last")
        },
    ),
}


def measure(corpus: Any, name: str, model: Any) -> dict[str, Any]:
    train, test, val = corpus.train, corpus.test, corpus.val
    validation = {} if val is None else {"X_val": val.X, "y_val": val.y}
    model.set_params(verbose=True).prepare()
    fit_seconds, _ = timed(lambda: model.fit(train.X, train.y, **validation))
    predict_seconds, score = timed(lambda: model.score(test.X, test.y))
    return {
        "model": name,
        "test score": 100 * score,
        "validation by epoch": " ".join(f"{100 * e['val_score']:.2f}" for e in model.history_),
        "learning rate": model.schedule_["learning_rate"],
        "fit s": fit_seconds,
        "predict s": predict_seconds,
        "device": model.device_,
    }


def main(parts: list[str]) -> None:
    for corpus_name, models in map(PARTS.__getitem__, parts or PARTS):
        corpus = datasets.load(corpus_name, root=data_folder(corpus_name))
        for name, model in models.items():  # a table each, so that a result shows when it is known
            print_table(repr(corpus), [measure(corpus, name, model)])


if __name__ == "__main__":
    main(sys.argv[1:])
