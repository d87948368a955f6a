"""Features that the user wrote, in the forms that sklearn-crfsuite takes, and vectors."""

import functools
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

from samesplit.baselines.tagging.lines import encode_lines
from samesplit.baselines.tagging.viterbi import Floats
from samesplit.baselines.text.spans import Offsets, Spans, encode

_NUMBERS = (int, float, np.bool_, Real)


@functools.lru_cache(maxsize=64)
def _vector_names(name: str, length: int) -> list[str]:
    return [f"{name}[{i}]" for i in range(length)]


def _add_features(
    features: Mapping[Any, Any], prefix: str, names: list[str], numbers: dict[int, Any]
) -> None:
    """Append to `names`. A number goes into `numbers`, under its name's place; the rest are 1."""
    for key, value in features.items():
        if isinstance(value, str):
            names.append(f"{prefix}{key}={value}")
        elif isinstance(value, _NUMBERS):
            if value:
                numbers[len(names)] = value
                names.append(f"{prefix}{key}")
        elif value is not None:
            _add_collection(value, f"{prefix}{key}", names, numbers)


def _add_collection(items: Any, name: str, names: list[str], numbers: dict[int, Any]) -> None:
    if isinstance(items, Mapping):
        _add_features(items, f"{name}.", names, numbers)
        return
    if isinstance(items, np.ndarray):
        items = items.tolist()
    kinds = set(map(type, items)) if isinstance(items, list | tuple | Set) else {object}
    if all(issubclass(kind, str) for kind in kinds):
        names += (f"{name}={item}" for item in sorted(items))
    elif all(issubclass(kind, _NUMBERS) for kind in kinds) and not isinstance(items, Set):
        numbers.update(enumerate(items, len(names)))
        names += _vector_names(name, len(items))
    else:
        raise ValueError(
            f"The feature {name!r} is {items!r:.60}. A feature is a string, "
            "a number, a bool, a dict, a list of strings or a flat vector of numbers."
        )


def read_dicts(words: Iterable[Any]) -> tuple[Spans, Floats, Offsets]:
    """The names and the values of all words' features end to end, and where each word's begin."""
    names: list[str] = []
    numbers: dict[int, Any] = {}
    bounds = [0]
    for features in words:
        if not isinstance(features, Mapping):
            raise ValueError(f"extra_features must return a dict, not {features!r:.60}.")
        _add_features(features, "", names, numbers)
        bounds.append(len(names))
    values = np.ones(len(names))
    values[list(numbers)] = list(numbers.values())
    unusable = np.flatnonzero(~(np.abs(values) < 1e30))
    if len(unusable):
        raise ValueError(
            f"The feature {names[unusable[0]]!r} is {values[unusable[0]]}. "
            "Give it a finite number, or leave it out for that word."
        )
    lines = encode_lines("\n".join([*names, ""]))
    encoded = lines if len(lines.starts) == len(names) else encode(names)  # one holds a line feed
    return encoded, values.astype(np.float32), np.array(bounds, dtype=np.int64)
