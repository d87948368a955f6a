"""A tokenized corpus in a temporary file, from which windows are read in any order."""

import contextlib
import hashlib
import math
import os
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from samesplit.neural.pretraining.texts import take_characters
from samesplit.neural.windows import Pieces

_CHARACTERS_AT_ONCE = 1 << 17


def id_chunks(texts: Iterator[str], pieces: Pieces, separator: list[int]) -> Iterator[list[int]]:
    """The ids of all the texts, with `separator` between two texts, a chunk at a time."""
    before: list[int] = []
    while some := take_characters(texts, _CHARACTERS_AT_ONCE):
        chunk = []
        for ids in pieces.ids(some):
            chunk += before + ids
            before = separator
        yield chunk


class Spool:
    """Piece ids laid end to end in `file`, and cut into windows of `size`.

    Tokenizing once lets a generator serve for several epochs, tells the schedule how many steps
    there are, and allows a full shuffle, while memory holds one batch.
    """

    def __init__(self, file: IO[bytes], size: int, n_ids: int) -> None:
        self.file, self.size = file, size
        self.dtype = np.min_scalar_type(n_ids)
        self.counts = np.zeros(n_ids, dtype=np.int64)
        self.digest = hashlib.sha256()

    def __len__(self) -> int:
        return math.ceil(self.counts.sum() / self.size)

    def append(self, chunk: list[int]) -> None:
        ids = np.array(chunk, dtype=self.dtype)
        self.file.write(ids.tobytes())
        self.digest.update(ids.tobytes())
        self.counts += np.bincount(ids, minlength=len(self.counts))

    def __getitem__(self, window: int) -> NDArray[np.int64]:
        n_bytes = self.size * self.dtype.itemsize
        self.file.seek(window * n_bytes)
        return np.frombuffer(self.file.read(n_bytes), self.dtype).astype(np.int64)


@contextlib.contextmanager
def spooled(
    chunks: Iterator[list[int]],
    pieces: Pieces,
    max_windows: float = math.inf,
    folder: str | os.PathLike[str] | None = None,
) -> Iterator[Spool]:
    """A spool in `folder`. Reading stops at about `max_windows`, so the source may be endless."""
    if folder is not None:
        os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:
        spool = Spool(file, pieces.room(), pieces.tokenizer.get_vocab_size())
        for chunk in chunks:
            spool.append(chunk)
            if len(spool) > max_windows:
                break
        if not len(spool):
            raise ValueError(
                "X holds no text: it is empty or blank, or a generator that is used up."
            )
        yield spool


def shuffled(n: int, rng: np.random.Generator) -> Iterator[int]:
    """Each of 0..n-1 once, without holding them all: (start + i × step) mod n, step coprime to n.

    A step between a fifth and four fifths of n keeps neighbours in the order far apart.
    """
    start, step = int(rng.integers(n)), int(rng.uniform(0.2, 0.8) * n)
    while math.gcd(step, n) != 1:
        step += 1
    return ((start + i * step) % n for i in range(n))
