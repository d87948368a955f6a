"""Segmented text: a line's words with bars or spaces between them."""

import re
from collections.abc import Callable, Iterable, Iterator

from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request

# BEST marks names, abbreviations and verse like this.
SPAN_TAG = re.compile(r"</?(?:NE|AB|POEM|NER)>")


def split_bars(line: str, sep: str = "|") -> list[str]:
    """A space between bars is a piece like any other, and nothing is trimmed."""
    return list(filter(None, (SPAN_TAG.sub("", line) if "<" in line else line).split(sep)))


def collect_pieces(
    name: str, lines: Iterable[tuple[int, str]], split: Callable[[str], list[str]]
) -> Examples:
    examples = Examples("segmentation")
    # One string per distinct word takes a fraction of the memory.
    words: dict[str, str] = {}
    for number, line in lines:
        if pieces := split(line):
            pieces = list(map(words.setdefault, pieces, pieces))
            examples.add("".join(pieces), pieces, f"{name}:{number}")
    return examples


def read_bars(file: DataFile, request: Request) -> Examples:
    sep = request.option("sep", "|")
    examples = collect_pieces(file.name, file.filled_lines(), lambda line: split_bars(line, sep))
    if examples.y and all(len(pieces) == 1 for pieces in examples.y):
        raise ValueError(
            f"{file.name} has no {sep!r} between words. Name the separator with sep=, or pass "
            "format='spaces'."
        )
    return examples


def read_spaces(file: DataFile, request: Request) -> Examples:
    examples = collect_pieces(file.name, file.filled_lines(), str.split)
    if examples.y and all(len(pieces) == 1 for pieces in examples.y) and not request.peek("format"):
        raise ValueError(
            f"{file.name} has neither bars nor spaces between words. Name the separator with sep=, "
            "or pass format='spaces' if each line is one word."
        )
    return examples


def bar_inputs(file: DataFile, request: Request) -> Iterator[str]:
    sep = request.option("sep", "|")
    return filter(None, ("".join(split_bars(line, sep)) for _, line in file.filled_lines()))


def space_inputs(file: DataFile, request: Request) -> Iterator[str]:
    return ("".join(line.split()) for _, line in file.filled_lines())
