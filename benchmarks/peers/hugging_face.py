"""Hugging Face's models, trained by `Trainer`.

They predict by plain calls on padded batches, which costs less than `Trainer.predict`.
"""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import torch
import transformers

from benchmarks.peers import FINE_TUNING, MASKED_LM_WINDOW
from benchmarks.transformers_speed import IGNORED, as_rows, train_peer
from samesplit.tasks import Answer

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

SETTINGS = SimpleNamespace(**FINE_TUNING)
QA_WINDOW = {"truncation": "only_second", "max_length": 384, "return_offsets_mapping": True}


class _Pretrained:
    auto_class: Any

    def save(self, path: Path) -> None:
        self.model.save_pretrained(path)
        self.tokenizer.save_pretrained(path)

    def load(self, path: Path | str, **options: Any) -> Self:
        # Our side has fetched the encoder, and asking the Hub again would only add waiting.
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(path, local_files_only=True)
        self.model = self.auto_class.from_pretrained(path, local_files_only=True, **options)
        return self

    def _train(self, columns: Any, collator: Any, **options: Any) -> Self:
        trainer = train_peer(
            self.model, as_rows(columns), collator(self.tokenizer, **options), SETTINGS
        )
        self.model = trainer.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False).eval()
        return self

    def _outputs(self, X: list[Any], **options: Any) -> Iterator[tuple[Any, Any]]:
        """Each batch of encoded inputs, with the model's output."""
        options = {"truncation": True, "max_length": 512, **options}
        for start in range(0, len(X), SETTINGS.batch_size):
            some = X[start : start + SETTINGS.batch_size]
            batch = self.tokenizer(some, padding=True, return_tensors="pt", **options)
            inputs = {name: batch[name] for name in self.tokenizer.model_input_names}
            with torch.inference_mode():
                output = self.model(**inputs)
            yield batch, output


class Encoder(_Pretrained):
    auto_class = transformers.AutoModel

    def fit(self, X: list[str], y: Any = None) -> Self:
        return self.load(SETTINGS.encoder)

    def fit_transform(self, X: list[str], y: Any = None) -> Any:
        return self.fit(X).transform(X)

    def transform(self, X: list[str]) -> Any:
        means = []
        for batch, output in self._outputs(X):
            mask = batch["attention_mask"][..., None]
            means.append((output.last_hidden_state * mask).sum(1) / mask.sum(1))
        return torch.cat(means).numpy()


class Classifier(_Pretrained):
    auto_class = transformers.AutoModelForSequenceClassification

    def fit(self, X: list[str], y: list[str]) -> Self:
        classes, codes = np.unique(y, return_inverse=True)
        self.load(SETTINGS.encoder, id2label=dict(enumerate(classes.tolist())))
        columns = {**self.tokenizer(X), "label": codes.tolist()}
        return self._train(columns, transformers.DataCollatorWithPadding)

    def predict(self, X: list[str]) -> list[str]:
        best = torch.cat([output.logits.argmax(1) for _, output in self._outputs(X)])
        return list(map(self.model.config.id2label.get, best.tolist()))


class Tagger(_Pretrained):
    auto_class = transformers.AutoModelForTokenClassification

    def fit(self, X: list[list[str]], y: list[list[str]]) -> Self:
        tags = sorted({tag for sentence in y for tag in sentence})
        self.load(SETTINGS.encoder, id2label=dict(enumerate(tags)))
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
            for row, best in enumerate(output.logits.argmax(2).tolist())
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
        encoded = self.load(SETTINGS.encoder).tokenizer(X, **QA_WINDOW)
        del encoded["offset_mapping"]
        starts, ends = [0] * len(X), [0] * len(X)  # the first piece stands for no answer
        for row, answers in enumerate(y):
            for text, start in answers[:1]:
                starts[row] = encoded.char_to_token(row, start, 1) or 0
                ends[row] = encoded.char_to_token(row, start + len(text) - 1, 1) or 0
        columns = {**encoded, "start_positions": starts, "end_positions": ends}
        return self._train(columns, transformers.DataCollatorWithPadding)

    def predict(self, X: list[tuple[str, str]]) -> list[list[Answer]]:
        spans = [
            (int(offsets[starts.argmax(), 0]), int(offsets[ends.argmax(), 1]))
            for batch, output in self._outputs(X, **QA_WINDOW)
            for offsets, starts, ends in zip(
                batch["offset_mapping"], output.start_logits, output.end_logits, strict=True
            )
        ]
        return [
            [Answer(context[start:end], start)] if context[start:end] else []
            for (_, context), (start, end) in zip(X, spans, strict=True)
        ]


class MaskedLM(_Pretrained):
    auto_class = transformers.AutoModelForMaskedLM

    def fit(self, X: list[str], y: Any = None) -> Self:
        ids = np.concatenate(self.load(SETTINGS.encoder).tokenizer(X)["input_ids"])
        windows = ids[: len(ids) - len(ids) % MASKED_LM_WINDOW].reshape(-1, MASKED_LM_WINDOW)
        columns = {"input_ids": windows.tolist()}
        return self._train(columns, transformers.DataCollatorForLanguageModeling)

    def fill_mask(self, X: list[str]) -> list[list[str]]:
        best = []
        for batch, output in self._outputs(X):
            scores = output.logits[batch["input_ids"] == self.tokenizer.mask_token_id]
            best += scores.softmax(1).topk(5).indices.tolist()
        return list(map(self.tokenizer.convert_ids_to_tokens, best))
