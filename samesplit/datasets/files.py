"""A data file's text: decompressed, decoded and handed out in lines, a block at a time."""

import bz2
import codecs
import contextlib
import functools
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from samesplit.datasets import limits
from samesplit.datasets.options import Request

CHUNK_BYTES = 2**20
_SAMPLE_CHARACTERS = 2**16
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def format_suffix(name: str) -> str:
    """The suffix that shows the format: ``.csv`` for ``Train.CSV.gz``."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in _OPENERS else suffix


def _count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _undecodable(name: str, error: UnicodeError, encoding: str, n_lines: int) -> ValueError:
    before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
    line = n_lines + _count_lines(before.decode("latin-1")) + 1
    return ValueError(
        f"{name}:{line}: the text is not in the encoding {encoding}. Pass the one it was saved in, "
        "such as encoding='cp1252' (Windows) or encoding='utf-16', or save it as UTF-8."
    )


def encoding_of(request: Request) -> str:
    encoding = request.option("encoding", "utf-8")
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"encoding={encoding!r} is unknown. Usual ones are utf-8, utf-16 and cp1252."
        ) from None
    return encoding


def read_document(path: str, name: str, request: Request) -> str:
    """The whole of a file that holds a single example."""
    if path.lower().endswith(tuple(_OPENERS)):
        return "\n".join(DataFile(Path(path), name, request).lines())
    encoding = encoding_of(request)
    try:
        with open(path, "rb", buffering=0) as stream:
            return plain_newlines(stream.read().decode(encoding).removeprefix("\ufeff"))
    except UnicodeError as error:
        raise _undecodable(name, error, encoding, 0) from None


class DataFile:
    """A path or an open stream, to be read once. `name` is what messages and sources call it."""

    def __init__(self, source: Path | IO[Any], name: str, request: Request) -> None:
        self.source, self.name = source, name
        self.suffix = format_suffix(name)
        self._n_lines = 0
        self._chunks = self._decode(request)

    @property
    def path(self) -> Path:
        """For the binary formats, which are not read from start to end."""
        if not isinstance(self.source, Path) or self.source.suffix.lower() in _OPENERS:
            raise ValueError(f"{self.name}: this format is read from an uncompressed file only.")
        return self.source

    @contextlib.contextmanager
    def _open(self) -> Iterator[IO[Any]]:
        if not isinstance(self.source, Path):
            yield self.source
            return
        opener = _OPENERS.get(self.source.suffix.lower())
        with (opener or open)(self.source, "rb") as stream:
            if opener:
                # Seeking decompresses without keeping anything, so a refusal costs no memory.
                try:
                    size = stream.seek(limits.unpacked_limit(self.source) + 1)
                except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                    raise ValueError(
                        f"{self.name} is damaged, or not compressed as its name says ({error})."
                    ) from None
                limits.check_unpacked_size(self.source, size)
                stream.seek(0)
            yield stream

    def _decode(self, request: Request) -> Iterator[str]:
        encoding = encoding_of(request)
        decoder = codecs.getincrementaldecoder(encoding)()
        with self._open() as stream:
            while True:
                data = stream.read(CHUNK_BYTES)
                try:
                    text = data if isinstance(data, str) else decoder.decode(data, final=not data)
                except UnicodeError as error:
                    raise _undecodable(self.name, error, encoding, self._n_lines) from None
                yield text
                self._n_lines += _count_lines(text)
                if not data:
                    return

    @functools.cached_property
    def _head(self) -> str:
        head = next(self._chunks).removeprefix("\ufeff")
        if head.count("\0", 0, 1000) > 2 + min(len(head), 1000) / 10:
            raise ValueError(
                f"{self.name}:1: the file is full of zero bytes. If it is text, pass its encoding, "
                "such as encoding='utf-16-le'; if it is a workbook, pass format='excel'."
            )
        return head

    @functools.cached_property
    def first_lines(self) -> list[str]:
        """Enough lines to tell the layout from. Looking at them does not use them up."""
        lines = plain_newlines(self._head[:_SAMPLE_CHARACTERS]).split("\n")
        is_cut_short = len(self._head) > _SAMPLE_CHARACTERS and len(lines) > 1
        return lines[:-1] if is_cut_short else lines

    def _blocks(self, max_line: int) -> Iterator[str]:
        """The text, in pieces that end where a line ends."""
        unfinished: list[str] = []
        for chunk in chain([self._head], self._chunks):
            # A "\r" at the very end may be the first half of "\r\n".
            if end := max(chunk.rfind("\n"), chunk.rfind("\r", 0, -1)) + 1:
                yield "".join([*unfinished, chunk[:end]])
                unfinished.clear()
            unfinished.append(chunk[end:])
            if sum(map(len, unfinished)) > max_line:
                raise ValueError(
                    f"{self.name}:{self._n_lines + 1}: the line is longer than the limit of "
                    f"{max_line:,} characters. Check that the file has its line breaks."
                )
        if last := "".join(unfinished):
            yield last

    def lines(self, max_line: int = limits.MAX_TEXT) -> Iterator[str]:
        """Every line, without its end. Only CR and LF end a line, unlike in `str.splitlines`."""
        blocks = map(plain_newlines, self._blocks(max_line))
        return chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks)

    def lines_with_ends(self) -> Iterator[str]:
        blocks = self._blocks(limits.MAX_TEXT)
        return chain.from_iterable(io.StringIO(block, newline="") for block in blocks)

    def filled_lines(self, max_line: int = limits.MAX_TEXT) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, each with its number."""
        numbered = enumerate(self.lines(max_line), 1)
        return ((number, line) for number, line in numbered if line and not line.isspace())
