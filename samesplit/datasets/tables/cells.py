"""Cells that hold more than one value."""

import ast
import json
import re
import warnings
from collections import Counter
from itertools import chain, compress, count
from typing import Any

from samesplit.tasks.inputs import is_missing

_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d{1,18}+(?:\.0*+)?+(?![\d.])"""
# JSON, NumPy's notation, which has no commas, or Python's for lists, tuples and sets of strings.
_LIST = re.compile(
    rf"""\s*+(?:\[|[({{](?=['")])|set\((?=\)))\s*+(?:(?:{_ITEM})[\s,]*+)*+[\])}}]\s*"""
)
_LIST_START = re.compile(r"""\s*\[['"]""")
_LABEL_SEPARATORS = "|;,"


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def _parse_item(item: str) -> Any:
    if item[0] not in "'\"":
        return int(item.partition(".")[0])
    if "\\" not in item:
        return item[1:-1]
    try:
        return json.loads(item)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return ast.literal_eval(item)


def parse_lists(cells: list[Any]) -> list[Any]:
    """A column of lists that was saved as text, as lists again. Any other column as it is.

    Among lists, a blank cell is an empty one.
    """
    is_list = (isinstance(c, str) and (_LIST.fullmatch(c) or not c.strip()) for c in cells)
    if not all(is_list) or not any(map(str.strip, cells)):
        return cells
    try:
        return [list(map(_parse_item, re.findall(_ITEM, cell))) for cell in cells]
    except (SyntaxError, ValueError):
        return cells


def first_broken_list(cells: list[Any]) -> int | None:
    """Among cells that `parse_lists` has left as text though many are lists, one that is not."""
    sample = cells[:20]
    if sum(isinstance(c, str) and bool(_LIST_START.match(c)) for c in sample) < len(sample) / 2:
        return None
    is_broken = (not is_blank(c) and parse_lists([c]) == [c] for c in cells)
    return next(compress(count(), is_broken), None)


def split_labels(cell: Any, sep: str | None) -> list[Any]:
    if isinstance(cell, list):
        return cell
    if is_blank(cell):
        return []
    if not isinstance(cell, str):
        return [cell]
    return [label for label in cell.split(sep) if label.strip()] if sep else [cell]


def separators_in(distinct: set[str]) -> list[str]:
    return list(filter("".join(distinct).__contains__, _LABEL_SEPARATORS))


def combining_separator(distinct: set[str]) -> str | None:
    """A separator whose parts turn up in other cells too, as combined labels do."""
    for sep in separators_in(distinct):
        cut = (map(str.strip, split_labels(cell, sep)) for cell in distinct if sep in cell)
        combinations = {labels for labels in map(frozenset, cut) if len(labels) > 1}
        combined = Counter(chain.from_iterable(combinations))
        alone = {cell.strip(sep).strip() for cell in distinct}
        if sum(n > 1 or label in alone for label, n in combined.items()) > len(combined) / 2:
            return sep
    return None
