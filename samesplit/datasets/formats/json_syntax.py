"""From the text of a JSON or JSON Lines file to its values."""

import functools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import compress, count, islice, repeat
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.files import DataFile, plain_newlines, split_lines
from samesplit.datasets.places import Places

# Values, after where they stand.
Block = tuple[Places, list[Any]]
Pairs = list[tuple[str, Any]]

_STRING_OR_END = re.compile(r'"(?:[^"\\]++|\\.)*+"|\}')


class _Repeating(dict[str, Any]):
    """An object that repeats a key. Asking for that key is an error; the others stay readable."""

    def __init__(self, pairs: Pairs, where: Callable[[], str]) -> None:
        super().__init__(pairs)
        self._pairs, self._where, self._counts = pairs, where, Counter(key for key, _ in pairs)

    def __getitem__(self, key: str) -> Any:
        if self._counts[key] > 1:
            first, second, *_ = (value for name, value in self._pairs if name == key)
            raise ValueError(
                f"{self._where()}, the key {key!r:.40} is repeated, with {first!r:.40} and "
                f"{second!r:.40}. Keep one, give each its own key, or save them as a list."
            )
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        return [self[key] for key in self]


def _loads(text: str, name: str, line_number: Callable[[int], int]) -> Any:
    """`line_number` gives the file's number for a line of `text`, counted from 0."""
    counter = count()

    def where(n_before: int) -> str:
        ends = (token.start() for token in _STRING_OR_END.finditer(text) if token[0] == "}")
        end = next(islice(ends, n_before, None))
        line, column = line_number(text.count("\n", 0, end)), end - text.rfind("\n", 0, end)
        return f"{name}:{line}: in the object that ends at column {column}"

    def build(pairs: Pairs) -> dict[str, Any]:
        built, n_before = dict(pairs), next(counter)
        if len(built) == len(pairs):
            return built
        return _Repeating(pairs, functools.partial(where, n_before))

    return json.loads(text, object_pairs_hook=build)


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return _loads(text, name, lambda line: first_line + line)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{name}:{first_line + error.lineno - 1}: this is not valid JSON at column "
            f"{error.colno} ({error.msg}). JSON has no comments, code fences or trailing commas, "
            "and JSON Lines has a whole record in each line."
        ) from None
    except (RecursionError, ValueError):
        raise ValueError(
            f"{name}:{first_line}: the JSON is nested too deeply, or has a number too long to read."
        ) from None


def _parse_together(lines: list[str], name: str, numbers: list[int]) -> list[Any] | None:
    """Each line's value, or None if one has none. One call is twice as quick as a call a line."""
    try:
        values = _loads("[\n" + ",\n".join(lines) + "]", name, lambda line: numbers[line - 1])
    except (RecursionError, ValueError):
        return None
    return values if len(values) == len(lines) else None


def value_blocks(file: DataFile) -> Iterator[Block]:
    """Each line's value, or the one value that spans the lines."""
    blocks, first_line, is_start = file.blocks(max_line=limits.MAX_JSON_LINE), 1, True
    for block in blocks:
        lines = split_lines(block)
        numbers = list(compress(count(first_line), map(str.strip, lines)))
        filled = lines if len(numbers) == len(lines) else list(filter(str.strip, lines))
        values = _parse_together(filled, file.name, numbers)
        if values is None and is_start and _parse_together(filled[:1], file.name, numbers) is None:
            document = plain_newlines("".join([block, *blocks]))
            numbers, values = numbers[:1], [_parse(document, file.name, first_line)]
        elif values is None:
            values = list(map(_parse, filled, repeat(file.name), numbers))
        if values:
            yield Places(file.name, numbers, are_lines=True), values
        first_line, is_start = first_line + len(lines), is_start and not values
