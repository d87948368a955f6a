"""fastText's format: a text a line, among words that start with ``__label__``."""

import re
from collections.abc import Iterator

from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request

PREFIX = "__label__"
_LABEL = re.compile(rf"{PREFIX}(?<!\S{PREFIX})(\S*)\s*")


def _labels_and_text(line: str) -> tuple[list[str], str]:
    pieces = _LABEL.split(line)
    return pieces[1::2], "".join(pieces[::2]).strip()


def read(file: DataFile, request: Request) -> Examples:
    examples = Examples("multilabel")
    for number, line in file.filled_lines():
        labels, text = _labels_and_text(line)
        examples.add(text, labels, f"{file.name}:{number}")
    has_several = any(len(labels) > 1 for labels in examples.y)
    if request.task == "multilabel" or (request.task is None and has_several):
        return examples
    for labels, source in zip(examples.y, examples.sources, strict=True):
        if len(labels) != 1:
            raise ValueError(
                f"{source}: the line has {len(labels)} words that start with {PREFIX}. Give it "
                "one, or pass task='multilabel' to allow any number."
            )
    examples.task, examples.y = "classification", [labels[0] for labels in examples.y]
    return examples


def inputs(file: DataFile, request: Request) -> Iterator[str]:
    return (_labels_and_text(line)[1] for _, line in file.filled_lines())
