"""Turns the containers that users hold their data in into plain lists."""

from collections.abc import Iterable, Mapping, Sequence, Set, Sized
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_rows(data: Any, name: str = "X", n_columns: int | None = 1) -> list[Any]:
    """One item per example, from a list, an array, a column, a frame or any other iterable.

    A table must have `n_columns` columns: one gives its cells, and more give a list per row.
    With `n_columns=None` a 2-D array is taken row by row, whatever its width.
    """
    if type(data) is list:
        return data
    if isinstance(data, str | bytes):
        shown = data if len(data) <= 30 else "..."
        raise ValueError(
            f"{name} is a single string, but it should hold one item per example. "
            f"Put it in a list: [{shown!r}]."
        )
    if hasattr(data, "tocsr"):
        raise TypeError(f"{name} is a sparse matrix, but this takes the examples themselves.")
    if hasattr(data, "columns") and hasattr(data, "to_numpy"):
        data = data.to_numpy()
        n_columns = n_columns or 1
    if isinstance(data, np.ndarray) and data.ndim == 2 and n_columns is not None:
        if data.shape[1] != n_columns:
            raise ValueError(
                f"{name} has {data.shape[1]} columns, but should have {n_columns}. "
                "Select the ones to use."
            )
        return (data[:, 0] if n_columns == 1 else data).tolist()
    if isinstance(data, Mapping | Set) or not isinstance(data, Iterable):
        raise TypeError(
            f"{name} should be a list, an array or a column, not {type(data).__name__}."
        )
    for method in ("to_list", "to_pylist", "tolist"):  # pandas and polars, Arrow, NumPy
        if hasattr(data, method):
            return getattr(data, method)()
    return list(data)


def is_missing(value: Any) -> bool:
    """Whether this is None, NaN or one of pandas' missing values."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_texts(data: Any, name: str = "X") -> list[str]:
    """`as_rows` for texts: anything but a string is an error that names its row."""
    texts = as_rows(data, name)
    if set(map(type, texts)) <= {str}:
        return texts
    for row, text in enumerate(texts):
        if is_missing(text):
            raise ValueError(
                f"{name} has a missing value ({text!r}) in row {row}. "
                "Drop that row, or fill it with an empty string."
            )
        if not isinstance(text, str):
            raise ValueError(
                f"{name} should hold texts, but row {row} is of type {type(text).__name__}: "
                f"{text!r:.60}."
            )
    return [str(text) for text in texts]


def check_same_length(first: Any, second: Any, names: str = "X and y") -> None:
    if len(first) != len(second):
        raise ValueError(f"{names} differ in length: {len(first)} and {len(second)} examples.")


def ragged(rows: Sequence[Any]) -> NDArray[np.object_]:
    """A 1-D object array of `rows`. `np.array` would make it 2-D if their lengths were equal."""
    return np.fromiter(rows, dtype=object, count=len(rows))


def offsets_of(groups: Sequence[Sized]) -> NDArray[np.int64]:
    """Where each group starts when all are laid end to end, and where the last one ends."""
    if len(groups) < 32:  # NumPy's sum is the quicker one, but slow to start
        return np.fromiter(accumulate(map(len, groups), initial=0), np.int64, len(groups) + 1)
    offsets = np.zeros(len(groups) + 1, np.int64)
    np.add.accumulate(np.fromiter(map(len, groups), np.int64, len(groups)), out=offsets[1:])
    return offsets
