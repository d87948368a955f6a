"""A sentence a line, written ``word/TAG word/TAG``."""

import re
from collections.abc import Iterator

from samesplit.datasets.examples import Examples
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request


def _sentences(file: DataFile, request: Request) -> Iterator[tuple[str, list[str], list[str]]]:
    sep = request.option("sep", "/")
    mark = re.escape(sep)
    # Some corpora join the tagged parts of a compound with a bar: ``sun/n|flower/n``.
    compound = re.compile(rf"(?<=\S)({mark}\w+)\|(?=[^\s|]+{mark})")
    for number, line in file.filled_lines():
        line = compound.sub(r"\1 ", line) if "|" in line else line
        words, tags = [], []
        for token in filter(None, line.replace("\t", " ").split(" ")):
            word, _, tag = token.rpartition(sep)
            if not (word and tag):
                raise ValueError(
                    f"{file.name}:{number}: {token!r:.40} is not a word, {sep!r} and a tag. "
                    "Correct it, or name another separator with sep=."
                )
            words.append(word)
            tags.append(tag)
        yield f"{file.name}:{number}", words, tags


def read(file: DataFile, request: Request) -> Examples:
    examples = Examples("tagging")
    for source, words, tags in _sentences(file, request):
        examples.add(words, tags, source)
    return examples


def inputs(file: DataFile, request: Request) -> Iterator[list[str]]:
    return (words for _, words, _ in _sentences(file, request))
