"""Scores of the transformer estimators. Downloads the encoders.

    python -m benchmarks.transformers_accuracy [banking77] [ag_news] [conll2003] [ewt]

The first two parts take minutes on a CPU, and the others half an hour each.
"""

from typing import Any

from benchmarks.common import TINY_BERT, load_corpus, print_table, run_parts, timed
from samesplit.neural import TransformerClassifier, TransformerTagger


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


def report(corpus_name: str, name: str, model: Any) -> None:
    corpus = load_corpus(corpus_name)
    print_table(repr(corpus), [measure(corpus, name, model)])


def banking77() -> None:
    report("banking77", "tiny BERT", TransformerClassifier(TINY_BERT))


def ag_news() -> None:
    report("ag_news", "tiny BERT", TransformerClassifier(TINY_BERT))


def conll2003() -> None:
    model = TransformerTagger("FacebookAI/roberta-base", lstm_layers=1)
    report("conll2003", "roberta-base + LSTM", model)


def ewt() -> None:
    for subword in ("first", "last"):
        model = TransformerTagger("google-bert/bert-base-cased", subword=subword, epochs=2)
        report("ud_english_ewt", f"bert-base-cased, {subword} piece", model)


if __name__ == "__main__":
    run_parts(banking77, ag_news, conll2003, ewt)
