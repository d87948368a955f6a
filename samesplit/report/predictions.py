"""Predictions as a stream of text, JSON Lines, CSV or CoNLL."""

import csv
import json
from itertools import repeat
from typing import Any, TextIO

from samesplit import datasets
from samesplit.extras import unknown_name
from samesplit.report.exports import spreadsheet_cell
from samesplit.report.wording import printable
from samesplit.tasks.base import LabelNames, Task

Probabilities = list[dict[str, float]]


def _listed(shares: dict[str, float]) -> str:
    return "".join(f"\t{printable(name)}={share:.4f}" for name, share in shares.items())


class PredictionWriter:
    """Writes one record per example, batch after batch."""

    def __init__(self, stream: TextIO, form: str, task: Task, label_names: LabelNames) -> None:
        forms = {"text": self._text, "jsonl": self._jsonl, "csv": self._csv, "conll": self._conll}
        if form not in forms:
            raise ValueError(unknown_name("output", form, forms))
        self._stream, self._write, self._task, self._names = stream, forms[form], task, label_names
        self._has_header = False

    def write(self, X: list[Any], y: Any, probabilities: Probabilities | None = None) -> None:
        self._write(X, y, probabilities or [{}] * len(X))
        self._stream.flush()

    def _text(self, X: list[Any], y: Any, probabilities: Probabilities) -> None:
        lines = map(printable, map(self._task.to_text, X, y, repeat(self._names)))
        ends = (_listed(shares) + "\n" if shares else "\n" for shares in probabilities)
        self._stream.write("".join(line + end for line, end in zip(lines, ends, strict=True)))

    def _jsonl(self, X: list[Any], y: Any, probabilities: Probabilities) -> None:
        for x, y_one, shares in zip(X, y, probabilities, strict=True):
            record = {"input": x, "prediction": self._task.to_plain(y_one, self._names)}
            record |= {"probabilities": shares} if shares else {}
            self._stream.write(json.dumps(record, ensure_ascii=False) + "\n")

    def _csv(self, X: list[Any], y: Any, probabilities: Probabilities) -> None:
        table, fields = csv.writer(self._stream), self._task.input_fields
        for x, y_one, shares in zip(X, y, probabilities, strict=True):
            if not self._has_header:
                table.writerow([*fields, "prediction", *(f"p({name})" for name in shares)])
                self._has_header = True
            inputs = x if len(fields) > 1 else [self._task.text_of(x)]
            cells = [*inputs, self._task.to_plain(y_one, self._names)]
            table.writerow([*map(spreadsheet_cell, cells), *shares.values()])

    def _conll(self, X: list[Any], y: Any, probabilities: Probabilities) -> None:
        if not all(isinstance(x, list) for x in X):
            raise ValueError("CoNLL holds words and their tags. Choose text, jsonl or csv.")
        datasets.write_conll(self._stream, X, self._task.as_written(y, self._names))
