"""A data file's text: decompressed, decoded and handed out in lines, a block at a time."""

import bz2
import codecs
import contextlib
import functools
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from samesplit.datasets import limits
from samesplit.datasets.options import Request

CHUNK_BYTES = 2**18
_SAMPLE_CHARACTERS = 2**16
_KEPT_BYTES = 2**24  # a compressed file that holds no more is decompressed only once
# Files that are joined end to end keep theirs. Before a space or a tab, it is a word in CoNLL.
_INNER_BYTE_ORDER_MARK = re.compile("\ufeff(?<![^\n]\ufeff)(?![ \t])")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Only CR and LF end a line, unlike in `str.splitlines`."""
    return plain_newlines(text).removesuffix("\n").split("\n")


def format_suffix(name: str) -> str:
    """The suffix that shows the format: ``.csv`` for ``Train.CSV.gz``."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in _OPENERS else suffix


def _count_lines(data: str | bytes) -> int:
    if isinstance(data, str):
        return data.count("\n") or data.count("\r")
    # Several times quicker than `bytes.count`.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")


def _undecodable(name: str, error: UnicodeError, encoding: str, n_lines: int) -> ValueError:
    before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
    return ValueError(
        f"{name}:{n_lines + _count_lines(before) + 1}: the text is not in the encoding {encoding}. "
        "Pass the one it was saved in, such as encoding='cp1252' (Windows) or encoding='utf-16', "
        "or save it as UTF-8."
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


def read_document(path: str, name: str, encoding: str, request: Request) -> str:
    """The whole of a file that holds a single example."""
    if not path.lower().endswith(tuple(_OPENERS)):
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # quicker than `open`
        try:
            data = os.read(descriptor, _SAMPLE_CHARACTERS)
            is_whole = not os.read(descriptor, 1)
        finally:
            os.close(descriptor)
        # A long or undecodable text is left to `DataFile`, which has the limits and the messages.
        with contextlib.suppress(UnicodeError):
            if is_whole and "\0" not in (text := data.decode(encoding)):
                return plain_newlines(text.removeprefix("\ufeff"))
    text = ""
    for block in DataFile(Path(path), name, request).blocks():
        text += block
        limits.check_text_lengths([text], [name])
    return plain_newlines(text)


def _decompressed(path: Path, name: str, stream: IO[bytes]) -> IO[bytes]:
    """The stream at its start, once it is known to be whole and of a size that text could have."""
    try:
        start = stream.read(min(_KEPT_BYTES, limits.unpacked_limit(path)))
        # Seeking decompresses without keeping anything, so a refusal costs no memory.
        size = stream.seek(limits.unpacked_limit(path) + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(
            f"{name} is damaged, or not compressed as its name says ({error})."
        ) from None
    limits.check_unpacked_size(path, size)
    if size == len(start):
        return io.BytesIO(start)
    stream.seek(0)
    return stream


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
            yield _decompressed(self.source, self.name, stream) if opener else stream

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
                if not data:
                    return
                self._n_lines += _count_lines(data)

    @functools.cached_property
    def _head(self) -> str:
        head = next(self._chunks).removeprefix("\ufeff")
        if head.count("\0", 0, 1000) > 2 + min(len(head), 1000) / 10:
            raise ValueError(
                f"{self.name}:1: the file is full of zero bytes. If it is text, pass its encoding, "
                "such as encoding='utf-16-le'; if it is a workbook, pass format='excel'."
            )
        return head

    def _mended(self, text: str) -> str:
        """Whole lines, without two kinds of litter that programs leave between them."""
        if "\ufeff" in text:
            text = _INNER_BYTE_ORDER_MARK.sub("", text)
        # Python on Windows ends lines with CR CR LF if it writes CR LF to a text file.
        end = self._head.find("\n", 0, _SAMPLE_CHARACTERS)
        return text.replace("\r\r\n", "\r\n") if self._head[end - 2 : end] == "\r\r" else text

    @functools.cached_property
    def first_lines(self) -> list[str]:
        """Enough lines to tell the layout from. Looking at them does not use them up."""
        lines = split_lines(self._mended(self._head[:_SAMPLE_CHARACTERS]))
        is_cut_short = len(self._head) > _SAMPLE_CHARACTERS and len(lines) > 1
        return lines[:-1] if is_cut_short else lines

    def _whole_lines(self, max_line: int) -> Iterator[str]:
        unfinished: list[str] = []
        for chunk in chain([self._head], self._chunks):
            # A CR among the last two characters may be the start of a longer line end.
            if end := chunk.rfind("\n") + 1 or chunk.rfind("\r", 0, -2) + 1:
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

    def blocks(self, skipped: int = 0, max_line: int = limits.MAX_TEXT) -> Iterator[str]:
        """The text after `skipped` lines, in pieces that end where a line ends."""
        for block in map(self._mended, self._whole_lines(max_line)):
            if skipped:
                lines = io.StringIO(block, newline="")
                skipped -= len(list(islice(lines, min(skipped, len(block)))))
                block = lines.read()
            if block:
                yield block

    def lines(self) -> Iterator[str]:
        """Every line, without its end."""
        return chain.from_iterable(map(split_lines, self.blocks()))

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, each with its number."""
        numbered = enumerate(self.lines(), 1)
        return ((number, line) for number, line in numbered if line and not line.isspace())
