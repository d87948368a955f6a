"""Cells that hold more than one value."""

import ast
import json
import re
import warnings
from collections import Counter
from itertools import chain, compress, count
from typing import Any

from samesplit.tasks.inputs import is_missing

_ITEM = (
    r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d{1,18}+(?:\.0*+)?+(?![\d.])"""
    r"|[Tt]rue|[Ff]alse"
)
# NumPy writes its scalars as np.str_('a') or np.True_, and no commas in an array.
_NUMPY_TYPE = r"np\.\w++\("
_ITEMS = rf"\s*+(?:(?:{_NUMPY_TYPE}(?:{_ITEM})\)|(?:np\.)?(?:{_ITEM})_?)[\s,]*+)*+"
_ITEM_OR_TYPE = re.compile(rf"({_ITEM})|{_NUMPY_TYPE}")
# A list, a tuple or a set. "[0, 5)" is a range and "(1)" a name, so they are not among them.
_LIST = re.compile(rf"\s*+(?:\[{_ITEMS}\]|\((?![\w.-]+\)){_ITEMS}\)|\{{{_ITEMS}\}}|set\(\))\s*")
_LIST_OF_STRINGS = re.compile(r"""\s*+\[['"].*\]\s*""", re.DOTALL)
# The start of an object, or of a list of objects or of lists, in JSON's notation or Python's.
_NESTED = re.compile(r"""\s*+(?:\[?\s*+\{\s*+['"][^'"]*+['"]:|\[\s*+[\[(]\s*+['"\d])""")
_LABEL_SEPARATORS = "|;,"


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def _parse_item(item: str) -> Any:
    if item[0] not in "'\"":
        return int(item[0] in "Tt" if item.isalpha() else item.partition(".")[0])
    if "\\" not in item:
        return item[1:-1]
    try:
        return json.loads(item)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return ast.literal_eval(item)


def _parse_list(cell: str) -> list[Any]:
    items = _ITEM_OR_TYPE.findall(cell)
    return list(map(_parse_item, filter(None, items)))


def parse_lists(cells: list[Any]) -> list[Any]:
    """A column of lists that was saved as text, as lists again. Any other column as it is.

    Among lists, a blank cell is an empty one.
    """
    is_list = (isinstance(c, str) and (_LIST.fullmatch(c) or not c.strip()) for c in cells)
    if not all(is_list) or not any(map(str.strip, cells)):
        return cells
    try:
        return [_parse_list(cell) for cell in cells]
    except (SyntaxError, ValueError):
        return cells


def first_broken_list(cells: list[Any], distinct: set[str]) -> int | None:
    """Among cells that `parse_lists` has left as text though some are lists, one that is not."""
    if not any(map(_LIST_OF_STRINGS.fullmatch, distinct)):
        return None
    is_broken = (not is_blank(c) and parse_lists([c]) == [c] for c in cells)
    return next(compress(count(), is_broken), None)


def is_nested(cell: Any) -> bool:
    """Whether the cell is an object or a list of more than plain values, or one saved as text."""
    if isinstance(cell, list):
        return bool(cell) and isinstance(cell[0], (list, dict))
    return bool(_NESTED.match(cell)) if isinstance(cell, str) else isinstance(cell, dict)


def first_nested(cells: list[Any]) -> int | None:
    return next(compress(count(), map(is_nested, cells)), None)


def split_labels(cell: Any, sep: str | None) -> list[Any]:
    if isinstance(cell, list):
        return cell
    if is_blank(cell):
        return []
    if not isinstance(cell, str):
        return [cell]
    return [label for label in cell.split(sep) if label.strip()] if sep else [cell]


def separators_in(distinct: set[str], separators: str = _LABEL_SEPARATORS) -> list[str]:
    return list(filter("".join(distinct).__contains__, separators))


def combining_separator(distinct: set[str]) -> str | None:
    """A separator whose parts turn up in other cells too, as combined labels do."""
    # doccano joins labels with "#", which others put inside a label: FOOD#PRICE, FOOD#QUALITY.
    for sep in separators_in(distinct, _LABEL_SEPARATORS + "#"):
        cut = (map(str.strip, split_labels(cell, sep)) for cell in distinct if sep in cell)
        combinations = {labels for labels in map(frozenset, cut) if len(labels) > 1}
        combined = Counter(chain.from_iterable(combinations))
        alone = {cell.strip(sep).strip() for cell in distinct}
        recur = (label in alone or (n > 1 and sep != "#") for label, n in combined.items())
        if sum(recur) > len(combined) / 2:
            return sep
    return None
