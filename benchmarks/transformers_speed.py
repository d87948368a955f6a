"""Fine-tuning and prediction beside Hugging Face's Trainer. Downloads the encoders.

    python -m benchmarks.transformers_speed [classification] [tagging] [tagging_lstm] [long_inputs]

Both sides load the encoder, tokenize and train inside the timed call, with the same precision,
batch size, epochs and schedule. Without a GPU,
 the last three parts take a sample of the corpus. With CUDA, ours runs with and without graphs.
"""

from typing import Any

import numpy as np
import transformers
from sklearn.base import clone

from benchmarks.common import data_folder, print_table, run_parts, timed
from benchmarks.peers import FINE_TUNING, hugging_face
from benchmarks.peers.hugging_face import DEVICE, DTYPE
from benchmarks.transformers_accuracy import TINY_BERT
from samesplit import datasets, evaluate
from samesplit.datasets.corpus import Split
from samesplit.neural import TransformerClassifier, TransformerQA, TransformerTagger
from samesplit.tasks.tagging import convert_tags

ROBERTA = "FacebookAI/roberta-base"
ONE_EPOCH = {"epochs": 1, "batch_size": 32, "learning_rate": 1e-4}


def compare(title: str, ours: Any, peer_class: Any, train: Split, test: Split) -> None:
    ours.set_params(precision=str(DTYPE).removeprefix("torch."), validation_fraction=None).prepare()
    transformers.set_seed(0)
    assert transformers.Trainer  # imported before the clock starts
    peer = peer_class(
        **{name: getattr(ours, name) for name in FINE_TUNING}, predict_by_trainer=True
    )
    fits = {
        "samesplit": lambda: ours.fit(train.X, train.y).predict,
        "Trainer": lambda: peer.fit(train.X, train.y).predict,
    }
    if DEVICE.type == "cuda":
        graphed = clone(ours).set_params(cuda_graphs=True)
        fits["samesplit with graphs"] = lambda: graphed.fit(train.X, train.y).predict
        clone(ours).set_params(max_steps=2).fit(train.X, train.y)  # starts CUDA's libraries
    rows = []
    for name, fit in fits.items():
        fit_seconds, predict = timed(fit)
        predict_seconds, predicted = timed(lambda predict=predict: predict(test.X))
        one_seconds, _ = timed(lambda predict=predict: predict(test.X[:1]), repeat=5)
        scores = evaluate(test.y, predicted, ours.task)
        score = scores["accuracy" if ours.task == "classification" else "f1"]
        times = {"fit s": fit_seconds, "predict s": predict_seconds, "one ms": 1000 * one_seconds}
        rows.append({"": name, "score": 100 * score, **times})
    theirs = rows.pop(1)
    ratios = [{"": f"Trainer / {row['']}"} | {n: theirs[n] / row[n] for n in times} for row in rows]
    setting = f"{len(train):,} / {len(test):,} examples, {ours.epochs} epochs, {DTYPE}, {DEVICE}"
    print_table(f"{title} ({setting})", [*rows, theirs, *ratios])


def sample(split: Split, n: int) -> Split:
    rows = np.random.default_rng(0).permutation(len(split))
    return split.take(rows[:n]) if DEVICE.type == "cpu" else split


def classification() -> None:
    corpus = datasets.load("banking77", root=data_folder("banking77"))
    ours = TransformerClassifier(TINY_BERT, epochs=8, batch_size=32, learning_rate=1e-3)
    compare("Tiny BERT on banking77", ours, hugging_face.Classifier, corpus.train, corpus.test)


def tagging(lstm_layers: int = 0) -> None:
    corpus = datasets.load("conll2003", root=data_folder("conll2003"))
    ours = TransformerTagger(ROBERTA, lstm_layers=lstm_layers, **ONE_EPOCH)
    train, test = sample(corpus.train, 1600), sample(corpus.test, 500)
    train = Split(train.X, convert_tags(train.y, "IOB2"))  # the scheme that Trainer's users take
    compare(
        f"roberta-base, {lstm_layers} LSTM layers, CoNLL-2003",
        ours,
        hugging_face.Tagger,
        train,
        test,
    )


def tagging_lstm() -> None:
    """Trainer's model has no LSTM."""
    tagging(lstm_layers=1)


def long_inputs() -> None:
    corpus = datasets.load("squad", root=data_folder("squad"))
    ours = TransformerQA(TINY_BERT if DEVICE.type == "cpu" else ROBERTA, **ONE_EPOCH)
    train, test = sample(corpus.train, 1600), sample(corpus.test, 500)
    compare(f"{ours.encoder} on SQuAD", ours, hugging_face.QuestionAnswerer, train, test)


if __name__ == "__main__":
    run_parts(classification, tagging, tagging_lstm, long_inputs)
