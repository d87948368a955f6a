"""Fine-tuning and prediction beside Hugging Face's Trainer. Downloads the encoders.

    python -m benchmarks.transformers_speed [classification] [tagging]

Both sides load the encoder, tokenize and train inside the timed call, with the same precision,
batch size, epochs and schedule. Trainer pads each shuffled batch to its longest example. Without a
GPU, the tagging part takes a sample of the corpus.
"""

import sys
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.common import data_folder, print_table, timed
from benchmarks.transformers_accuracy import TINY_BERT
from samesplit import datasets, evaluate
from samesplit.datasets.corpus import Split
from samesplit.neural import TransformerClassifier, TransformerTagger
from samesplit.neural.devices import choose_device, choose_dtype
from samesplit.tasks.tagging import convert_tags

DEVICE = choose_device("auto")
DTYPE = choose_dtype("auto", DEVICE)
IGNORED = -100

Predict = Callable[[list[Any]], list[Any]]


def train_peer(model: Any, rows: list[Any], collator: Any, ours: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=ours.epochs,
            per_device_train_batch_size=ours.batch_size,
            per_device_eval_batch_size=ours.batch_size,
            learning_rate=ours.learning_rate,
            warmup_steps=0.1,
            weight_decay=0.01,
            bf16=torch.bfloat16 == DTYPE,
            fp16=torch.float16 == DTYPE,
            use_cpu=DEVICE.type == "cpu",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(model, arguments, collator, rows)
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return trainer


def as_rows(columns: Any) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def peer_classifier(ours: Any, train: Split) -> Predict:
    classes, labels = np.unique(train.y, return_inverse=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ours.encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        ours.encoder, num_labels=len(classes)
    )
    rows = as_rows({**tokenizer(train.X), "label": labels.tolist()})
    trainer = train_peer(model, rows, transformers.DataCollatorWithPadding(tokenizer), ours)
    return lambda X: classes[trainer.predict(as_rows(tokenizer(X))).predictions.argmax(1)].tolist()


def peer_tagger(ours: Any, train: Split) -> Predict:
    y = convert_tags(train.y, "IOB2")
    tags = sorted({tag for sentence in y for tag in sentence})
    tokenizer = transformers.AutoTokenizer.from_pretrained(ours.encoder, add_prefix_space=True)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        ours.encoder, num_labels=len(tags)
    )

    def encode(X: list[Any], y: list[Any]) -> list[dict[str, Any]]:
        encoded = tokenizer(X, is_split_into_words=True)
        rows = as_rows(encoded)
        for i, row in enumerate(rows):
            words = encoded.word_ids(i)
            row["labels"] = [
                IGNORED if word in (None, before) else tags.index(y[i][word])
                for before, word in zip([None, *words], words, strict=False)
            ]
        return rows

    collator = transformers.DataCollatorForTokenClassification(tokenizer)
    trainer = train_peer(model, encode(train.X, y), collator, ours)

    def predict(X: list[Any]) -> list[Any]:
        scores, labels, _ = trainer.predict(encode(X, [["O"] * len(words) for words in X]))
        pairs = zip(scores.argmax(2), labels != IGNORED, strict=True)
        return [[tags[tag] for tag in best[is_first]] for best, is_first in pairs]

    return predict


def compare(title: str, ours: Any, peer: Callable[..., Predict], train: Split, test: Split) -> None:
    ours.set_params(precision=str(DTYPE).removeprefix("torch."), validation_fraction=None).prepare()
    transformers.set_seed(0)
    assert transformers.Trainer  # imported before the clock starts
    fits = {
        "samesplit": lambda: ours.fit(train.X, train.y).predict,
        "Trainer": lambda: peer(ours, train),
    }
    rows = []
    for name, fit in fits.items():
        fit_seconds, predict = timed(fit)
        predict_seconds, predicted = timed(lambda predict=predict: predict(test.X))
        one_seconds, _ = timed(lambda predict=predict: predict(test.X[:1]), repeat=5)
        scores = evaluate(test.y, predicted, ours.task)
        score = scores["f1" if ours.task == "tagging" else "accuracy"]
        times = {"fit s": fit_seconds, "predict s": predict_seconds, "one ms": 1000 * one_seconds}
        rows.append({"": name, "score": 100 * score, **times})
    ratios = {name: rows[1][name] / rows[0][name] for name in times}
    setting = f"{len(train):,} / {len(test):,} examples, {ours.epochs} epochs, {DTYPE}, {DEVICE}"
    print_table(f"{title} ({setting})", [*rows, {"": "ratio", **ratios}])


def sample(split: Split, n: int) -> Split:
    rows = np.random.default_rng(0).permutation(len(split))
    return split.take(rows[:n]) if DEVICE.type == "cpu" else split


def classification() -> None:
    corpus = datasets.load("banking77", root=data_folder("banking77"))
    ours = TransformerClassifier(TINY_BERT, epochs=8, batch_size=32, learning_rate=1e-3)
    compare("Tiny BERT on banking77", ours, peer_classifier, corpus.train, corpus.test)


def tagging() -> None:
    corpus = datasets.load("conll2003", root=data_folder("conll2003"))
    ours = TransformerTagger("FacebookAI/roberta-base", epochs=1, batch_size=32, learning_rate=1e-4)
    train, test = sample(corpus.train, 1600), sample(corpus.test, 500)
    compare("roberta-base on CoNLL-2003", ours, peer_tagger, train, test)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    parts = {"classification": classification, "tagging": tagging}
    for part in sys.argv[1:] or parts:
        parts[part]()
