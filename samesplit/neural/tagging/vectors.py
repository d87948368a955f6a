"""Pretrained word vectors, from a GloVe or word2vec text file or from a mapping."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request

_HEADER = re.compile(r"\d+ (\d+)")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", re.IGNORECASE)
_FORMAT = "Each line is a word and its numbers, as in GloVe's and word2vec's text files."

# Where a vector stands, for messages; its word; and its numbers.
Entry = tuple[str, Any, Any]


def read_vectors(
    source: Any, n_first: int, wanted: Container[str] = ()
) -> dict[str, NDArray[np.float32]]:
    """The first `n_first` vectors of a file or mapping, and later ones whose word is `wanted`.

    Examples
    --------
    >>> read_vectors({"the": [0, 1], "of": [1, 1], "tea": [1, 0]}, 1, wanted={"tea"})
    {'the': array([0., 1.], dtype=float32), 'tea': array([1., 0.], dtype=float32)}
    """
    entries: Iterable[Entry]
    if isinstance(source, Mapping):
        entries = (("vectors", word, numbers) for word, numbers in source.items())
    elif isinstance(source, str | os.PathLike):
        entries = _entries_in(Path(source).expanduser())
    else:
        raise TypeError(
            f"vectors is of type {type(source).__name__}. Give the path of a text file, or a dict "
            "from words to vectors."
        )
    vectors: dict[str, NDArray[np.float32]] = {}
    width = None
    for place, word, numbers in entries:
        if not isinstance(word, str):
            raise ValueError(f"The keys of vectors are words, but one is {word!r:.40}.")
        if word not in vectors and (len(vectors) < n_first or word in wanted):
            vectors[word] = _as_vector(numbers, width, f"{place}: the vector of {word!r:.40}")
            width = len(vectors[word])
    if not vectors:
        raise ValueError(f"vectors={source!r:.80} holds no vector. Leave it at None to use none.")
    return vectors


def _as_vector(numbers: Any, width: int | None, what: str) -> NDArray[np.float32]:
    try:
        vector = np.asarray(numbers, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} is not a list of numbers ({error}).") from None
    if vector.ndim != 1 or not len(vector) or not np.isfinite(vector).all():
        raise ValueError(f"{what} should be one row of finite numbers. Mend it or leave it out.")
    if width not in (None, len(vector)):
        raise ValueError(f"{what} has {len(vector)} numbers, but those before it have {width}.")
    return vector


def _entries_in(path: Path) -> Iterator[Entry]:
    file = DataFile(path, path.name, Request(task=None, options={}))
    if file.suffix in (".bin", ".zip"):
        raise ValueError(f"{path.name} is not a text file. Unpack or convert it. {_FORMAT}")
    width = 0
    for number, line in file.filled_lines():
        place, line = f"{path.name}:{number}", line.replace("\t", " ").rstrip(" ")
        if not width and (header := _HEADER.fullmatch(line)):  # word2vec's count and width
            width = int(header[1])
            continue
        width = width or max(1, line.count(" "))
        # From the right, because a few of GloVe's words have spaces in them.
        word, *numbers = line.rsplit(" ", width)
        if len(numbers) < width or any(map(_NUMBER.fullmatch, word.split(" ")[1:])):
            raise ValueError(f"{place}: expected {width} numbers after the word. {_FORMAT}")
        yield place, word, numbers
