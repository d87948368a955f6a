"""Hugging Face's models, trained by `Trainer`.

`Trainer` pads each shuffled batch to its longest example. Unless `predict_by_trainer` is set, they
predict by plain calls on padded batches, which costs less than `Trainer.predict`.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
import transformers

from benchmarks.peers import FINE_TUNING, MASKED_LM_WINDOW
from samesplit.neural.devices import choose_device, choose_dtype
from samesplit.tasks import Answer

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

DEVICE = choose_device("auto")
DTYPE = choose_dtype("auto", DEVICE)
IGNORED = -100
QA_WINDOW = {"truncation": "only_second", "max_length": 384}


def _as_rows(columns: Any) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@dataclass
class _Pretrained:
    auto_class: ClassVar[Any]
    tokenizer_options: ClassVar[dict[str, Any]] = {}

    encoder: Any = FINE_TUNING["encoder"]
    epochs: Any = FINE_TUNING["epochs"]
    batch_size: Any = FINE_TUNING["batch_size"]
    learning_rate: Any = FINE_TUNING["learning_rate"]
    predict_by_trainer: bool = False

    def save(self, path: Path) -> None:
        self.model.save_pretrained(path)
        self.tokenizer.save_pretrained(path)

    def load(self, path: Path | str, **options: Any) -> Self:
        # Our side has fetched the encoder, and asking the Hub again would only add waiting.
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(
            path, local_files_only=True, **self.tokenizer_options
        )
        self.model = self.auto_class.from_pretrained(path, local_files_only=True, **options)
        return self

    def _train(self, columns: Any, collator: Any, **options: Any) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            arguments = transformers.TrainingArguments(
                folder,
                num_train_epochs=self.epochs,
                per_device_train_batch_size=self.batch_size,
                per_device_eval_batch_size=self.batch_size,
                learning_rate=self.learning_rate,
                warmup_steps=0.1,
                weight_decay=0.01,
                bf16=torch.bfloat16 == DTYPE,
                fp16=torch.float16 == DTYPE,
                use_cpu=DEVICE.type == "cpu",
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
            )
            collate = collator(self.tokenizer, **options)
            trainer = transformers.Trainer(self.model, arguments, collate, _as_rows(columns))
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train()
        if self.predict_by_trainer:
            self.trainer = trainer
        else:
            self.model = trainer.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)
        self.model.eval()
        return self

    def _outputs(self, X: list[Any], **options: Any) -> Iterator[tuple[Any, Any]]:
        """Each batch of encoded inputs, with the model's outputs in order, on the host."""
        options = {"truncation": True, "max_length": 512, **options}
        names = self.tokenizer.model_input_names
        if self.predict_by_trainer:
            batch = self.tokenizer(X, **options)
            found = self.trainer.predict(_as_rows({name: batch[name] for name in names}))[0]
            yield batch, list(map(torch.from_numpy, found if isinstance(found, tuple) else [found]))
            return
        for start in range(0, len(X), self.batch_size):
            some = X[start : start + self.batch_size]
            batch = self.tokenizer(some, padding=True, return_tensors="pt", **options)
            with torch.inference_mode():
                output = self.model(**{name: batch[name].to(self.model.device) for name in names})
            yield batch, [values.cpu() for values in output.to_tuple()]


class Encoder(_Pretrained):
    auto_class = transformers.AutoModel

    def fit(self, X: list[str], y: Any = None) -> Self:
        return self.load(self.encoder)

    def fit_transform(self, X: list[str], y: Any = None) -> Any:
        return self.fit(X).transform(X)

    def transform(self, X: list[str]) -> Any:
        means = []
        for batch, output in self._outputs(X):
            mask = batch["attention_mask"][..., None]
            means.append((output[0] * mask).sum(1) / mask.sum(1))
        return torch.cat(means).numpy()


class Classifier(_Pretrained):
    auto_class = transformers.AutoModelForSequenceClassification

    def fit(self, X: list[str], y: list[str]) -> Self:
        classes, codes = np.unique(y, return_inverse=True)
        self.load(self.encoder, id2label=dict(enumerate(classes.tolist())))
        columns = {**self.tokenizer(X), "label": codes.tolist()}
        return self._train(columns, transformers.DataCollatorWithPadding)

    def predict(self, X: list[str]) -> list[str]:
        best = torch.cat([output[0].argmax(1) for _, output in self._outputs(X)])
        return list(map(self.model.config.id2label.get, best.tolist()))


class Tagger(_Pretrained):
    auto_class = transformers.AutoModelForTokenClassification
    tokenizer_options: ClassVar[dict[str, Any]] = {"add_prefix_space": True}

    def fit(self, X: list[list[str]], y: list[list[str]]) -> Self:
        tags = sorted({tag for sentence in y for tag in sentence})
        self.load(self.encoder, id2label=dict(enumerate(tags)))
        encoded, labels = self.tokenizer(X, is_split_into_words=True), []
        for row, sentence in enumerate(y):
            labels.append([IGNORED] * len(encoded["input_ids"][row]))
            for word, piece in _first_pieces(encoded, row).items():
                labels[row][piece] = tags.index(sentence[word])
        columns = {**encoded, "labels": labels}
        return self._train(columns, transformers.DataCollatorForTokenClassification)

    def predict(self, X: list[list[str]]) -> list[list[str]]:
        tags = self.model.config.id2label
        return [
            [tags[best[piece]] for piece in _first_pieces(batch, row).values()]
            for batch, output in self._outputs(X, is_split_into_words=True)
            for row, best in enumerate(output[0].argmax(2).tolist())
        ]


def _first_pieces(encoded: Any, row: int) -> dict[int, int]:
    firsts: dict[int, int] = {}
    for piece, word in enumerate(encoded.word_ids(row)):
        if word is not None:
            firsts.setdefault(word, piece)
    return firsts


class QuestionAnswerer(_Pretrained):
    """It reads only a context's first window, and takes the likeliest start and end apart."""

    auto_class = transformers.AutoModelForQuestionAnswering

    def fit(self, X: list[tuple[str, str]], y: list[list[tuple[str, int]]]) -> Self:
        encoded = self.load(self.encoder).tokenizer(X, **QA_WINDOW)
        starts, ends = [0] * len(X), [0] * len(X)  # the first piece stands for no answer
        for row, answers in enumerate(y):
            for text, start in answers[:1]:
                starts[row] = encoded.char_to_token(row, start, 1) or 0
                ends[row] = encoded.char_to_token(row, start + len(text) - 1, 1) or 0
        columns = {**encoded, "start_positions": starts, "end_positions": ends}
        return self._train(columns, transformers.DataCollatorWithPadding)

    def predict(self, X: list[tuple[str, str]]) -> list[list[Answer]]:
        spans = []
        for batch, (starts, ends) in self._outputs(X, **QA_WINDOW):
            best = zip(starts.argmax(1).tolist(), ends.argmax(1).tolist(), strict=True)
            for pieces, (first, last) in zip(batch.encodings, best, strict=True):
                offsets = pieces.offsets + [(0, 0)] * starts.shape[1]  # it may point at padding
                spans.append((offsets[first][0], offsets[last][1]))
        return [
            [Answer(context[start:end], start)] if context[start:end] else []
            for (_, context), (start, end) in zip(X, spans, strict=True)
        ]


class MaskedLM(_Pretrained):
    auto_class = transformers.AutoModelForMaskedLM

    def fit(self, X: list[str], y: Any = None) -> Self:
        ids = np.concatenate(self.load(self.encoder).tokenizer(X)["input_ids"])
        windows = ids[: len(ids) - len(ids) % MASKED_LM_WINDOW].reshape(-1, MASKED_LM_WINDOW)
        columns = {"input_ids": windows.tolist()}
        return self._train(columns, transformers.DataCollatorForLanguageModeling)

    def fill_mask(self, X: list[str]) -> list[list[str]]:
        best = []
        for batch, output in self._outputs(X):
            scores = output[0][batch["input_ids"] == self.tokenizer.mask_token_id]
            best += scores.softmax(1).topk(5).indices.tolist()
        return list(map(self.tokenizer.convert_ids_to_tokens, best))
