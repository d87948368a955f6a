"""Texts one at a time, from files that may be larger than memory or from any iterable."""

import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from samesplit.tasks.inputs import as_texts

# A longer line is read in parts, and a longer text is handed on in parts, so memory stays flat.
MAX_LINE_CHARACTERS = 1 << 24
MAX_TEXT_CHARACTERS = 1 << 16
# OpenWebText is a compressed archive of compressed archives: four wrappers.
MAX_WRAPPERS = 6

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_TAR_MARK = slice(257, 262)


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") and part != ".." for part in Path(name).parts)


def _lines(stream: Any, name: str, encoding: str) -> Iterator[str]:
    with io.TextIOWrapper(stream, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if not name.lower().endswith(".jsonl"):
                yield line
            elif line.strip():
                try:
                    yield "" + json.loads(line)["text"]
                except (ValueError, KeyError, TypeError, RecursionError):
                    raise ValueError(
                        f'{name}:{number} should be a JSON object with a string under "text".'
                    ) from None


def _unwrap(stream: Any, name: str, encoding: str, depth: int = 0) -> Iterator[str]:
    """The lines inside any compression and tar archives. Nothing is written to disk."""
    if depth > MAX_WRAPPERS:
        raise ValueError(f"{name} lies inside more than {MAX_WRAPPERS} archives. Unpack some.")
    inner, suffix = os.path.splitext(name)
    if suffix.lower() in _DECOMPRESSORS:
        with io.BufferedReader(_DECOMPRESSORS[suffix.lower()](stream)) as plain:
            yield from _unwrap(plain, inner, encoding, depth + 1)
    elif stream.peek(_TAR_MARK.stop)[_TAR_MARK] == b"ustar":  # OpenWebText's have no ".tar"
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in archive:
                if member.isfile() and not _is_hidden(member.name):
                    content = archive.extractfile(member)
                    yield from _unwrap(content, f"{name}/{member.name}", encoding, depth + 1)
    else:
        yield from _lines(stream, name, encoding)


def _read_shards(path: Path, encoding: str, seed: int) -> Iterator[str]:
    """A folder's files come in a seeded random order, so that a short run draws on all of it."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {str(path)!r}.")
    found = (p for p in path.rglob("*") if p.is_file() and not _is_hidden(str(p.relative_to(path))))
    shards = sorted(found) if path.is_dir() else [path]
    for index in np.random.default_rng(seed).permutation(len(shards)):
        with shards[index].open("rb") as stream:
            try:
                yield from _unwrap(stream, str(shards[index]), encoding)
            except UnicodeDecodeError as error:
                raise ValueError(
                    f"{shards[index]} is not {error.encoding} text. Set encoding=, or move the "
                    "file away if it is no text at all."
                ) from None
            except (OSError, EOFError, lzma.LZMAError, zlib.error, tarfile.TarError) as error:
                raise ValueError(f"{shards[index]} is damaged or cut short: {error}") from None


def _read_items(X: Any, encoding: str, seed: int) -> Iterator[str]:
    if isinstance(X, os.PathLike) or (isinstance(X, str) and os.path.exists(X)):
        X = [Path(X)]
    elif isinstance(X, str):
        raise ValueError(
            f"X is the single string {X!r:.60}, and no file or folder has that name. "
            "Check the path, or put the text in a list."
        )
    elif isinstance(X, Mapping) or hasattr(X, "to_numpy") or not isinstance(X, Iterable):
        X = as_texts(X)
    for row, item in enumerate(as_texts(X) if isinstance(X, np.ndarray) else X):
        if isinstance(item, os.PathLike):
            yield from _read_shards(Path(item), encoding, seed)
        elif isinstance(item, str):
            yield item
        else:
            raise ValueError(f"X should hold texts or Path objects, but row {row} is {item!r:.60}.")


def read_texts(X: Any, encoding: str, seed: int) -> Iterator[str]:
    """The texts of X that are not blank. In a file, each line is a text."""
    for text in _read_items(X, encoding, seed):
        for start in range(0, len(text), MAX_TEXT_CHARACTERS):
            if part := text[start : start + MAX_TEXT_CHARACTERS].strip():
                yield part


def take_characters(texts: Iterator[str], n_characters: int) -> list[str]:
    """The next texts, until they have `n_characters` between them."""
    taken = []
    while n_characters > 0 and (text := next(texts, None)) is not None:
        taken.append(text)
        n_characters -= len(text)
    return taken
