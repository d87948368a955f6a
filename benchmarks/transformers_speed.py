"""Fine-tuning and prediction beside Hugging Face's Trainer. Downloads the encoders.

    python -m benchmarks.transformers_speed [classification] [tagging] [tagging_lstm] [long_inputs]

Both sides load the encoder, tokenize and train inside the timed call, with the same precision,
batch size, epochs and schedule. Trainer pads each shuffled batch to its longest example. Without a
GPU, the last three parts take a sample of the corpus. With CUDA, ours runs with and without graphs.
"""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.base import clone

from benchmarks.common import data_folder, print_table, run_parts, timed
from benchmarks.transformers_accuracy import TINY_BERT
from samesplit import datasets, evaluate
from samesplit.datasets.corpus import Split
from samesplit.neural import TransformerClassifier, TransformerQA, TransformerTagger
from samesplit.neural.devices import choose_device, choose_dtype
from samesplit.tasks import Answer
from samesplit.tasks.tagging import convert_tags

DEVICE = choose_device("auto")
DTYPE = choose_dtype("auto", DEVICE)
IGNORED = -100
ROBERTA = "FacebookAI/roberta-base"
ONE_EPOCH = {"epochs": 1, "batch_size": 32, "learning_rate": 1e-4}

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


def peer_reader(ours: Any, train: Split) -> Predict:
    """One window for each question, which spares the peer the few contexts that need a second."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(ours.encoder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(ours.encoder)

    def encode(X: list[Any]) -> Any:
        questions, contexts = map(list, zip(*X, strict=True))
        return tokenizer(questions, contexts, truncation="only_second", max_length=384)

    rows = as_rows(encoded := encode(train.X))
    for i, (row, answers) in enumerate(zip(rows, train.y, strict=True)):
        ends = [at for a in answers[:1] for at in (a.start, a.start + len(a.text) - 1)]
        pieces = [encoded.char_to_token(i, at, sequence_index=1) or 0 for at in ends]
        row["start_positions"], row["end_positions"] = pieces or (0, 0)
    trainer = train_peer(model, rows, transformers.DataCollatorWithPadding(tokenizer), ours)

    def predict(X: list[Any]) -> list[Any]:
        encoded, answers = encode(X), []
        logits = trainer.predict(as_rows(encoded)).predictions
        for (_, context), pieces, starts, ends in zip(X, encoded.encodings, *logits, strict=True):
            own = np.flatnonzero(np.equal(pieces.sequence_ids, 1))
            length = own - own[:, None]
            scores = np.where((length >= 0) & (length < 30), starts[own, None] + ends[own], -np.inf)
            first, last = own[list(divmod(scores.argmax(), len(own)))]
            start, stop = pieces.offsets[first][0], pieces.offsets[last][1]
            answers.append([Answer(context[start:stop], start)])
        return answers

    return predict


def compare(title: str, ours: Any, peer: Callable[..., Predict], train: Split, test: Split) -> None:
    ours.set_params(precision=str(DTYPE).removeprefix("torch."), validation_fraction=None).prepare()
    transformers.set_seed(0)
    assert transformers.Trainer  # imported before the clock starts
    fits = {
        "samesplit": lambda: ours.fit(train.X, train.y).predict,
        "Trainer": lambda: peer(ours, train),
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
    compare("Tiny BERT on banking77", ours, peer_classifier, corpus.train, corpus.test)


def tagging(lstm_layers: int = 0) -> None:
    corpus = datasets.load("conll2003", root=data_folder("conll2003"))
    ours = TransformerTagger(ROBERTA, lstm_layers=lstm_layers, **ONE_EPOCH)
    train, test = sample(corpus.train, 1600), sample(corpus.test, 500)
    compare(f"roberta-base, {lstm_layers} LSTM layers, CoNLL-2003", ours, peer_tagger, train, test)


def tagging_lstm() -> None:
    """Trainer's model has no LSTM."""
    tagging(lstm_layers=1)


def long_inputs() -> None:
    corpus = datasets.load("squad", root=data_folder("squad"))
    ours = TransformerQA(TINY_BERT if DEVICE.type == "cpu" else ROBERTA, **ONE_EPOCH)
    train, test = sample(corpus.train, 1600), sample(corpus.test, 500)
    compare(f"{ours.encoder} on SQuAD", ours, peer_reader, train, test)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    run_parts(classification, tagging, tagging_lstm, long_inputs)
