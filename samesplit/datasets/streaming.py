"""Inputs to predict on, read a batch at a time."""

import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from samesplit.datasets.examples import batches
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats import FORMATS
from samesplit.datasets.formats.detection import TABLE_OPTIONS, sniff, stated_format
from samesplit.datasets.options import Request, checked_options
from samesplit.tasks import get_task


def _open(source: str | os.PathLike[str] | IO[Any], request: Request) -> DataFile:
    if not isinstance(source, str | os.PathLike):
        return DataFile(source, "input", request)
    if str(source) == "-":
        return DataFile(getattr(sys.stdin, "buffer", sys.stdin), "input", request)
    path = Path(source).expanduser()
    if path.is_dir() or not path.exists():
        raise FileNotFoundError(f"{str(source)!r} is not a file. Give a file, or - for stdin.")
    return DataFile(path, path.name, request)


def _format(file: DataFile, request: Request) -> str:
    if request.option("format") == "lines":
        return "lines"
    if name := stated_format(file, request):
        return name
    name = sniff(file, request)
    if name is None:
        is_table = request.task == "qa" or request.has_any(TABLE_OPTIONS)
        return "csv" if is_table else "lines"
    if request.task != "qa":
        request.note(f"{file.name} is read as {name}; format='lines' takes each line as it is.")
    return name


def _plain_lines(file: DataFile) -> Iterator[str]:
    """A blank line is an input, so that predictions line up with lines, but not at the very end."""
    blanks: list[str] = []
    for line in file.lines():
        if line and not line.isspace():
            yield from blanks
            blanks.clear()
            yield line
        else:
            blanks.append(line)


def read_inputs(
    source: str | os.PathLike[str] | IO[Any], task: str, *, batch_size: int = 2000, **options: Any
) -> Iterator[list[Any]]:
    """Read a file's inputs in batches, without its gold, which it need not have.

    Plain text gives one input a line, with the blank lines between others; for tagging these are
    strings, for the model to cut into words. Memory stays constant, except that a workbook or a
    single JSON document is read whole.

    Parameters
    ----------
    source : path, "-" for standard input, or an open stream
    task : str
    batch_size : int, default=2000
    **options
        Those of `load`. ``format="lines"`` takes each line as it is, whatever it looks like.

    Yields
    ------
    list
        Inputs for a model's `predict`.

    Examples
    --------
    >>> import io
    >>> list(read_inputs(io.StringIO("good\\n\\nbad\\n"), "classification", batch_size=2))
    [['good', ''], ['bad']]
    """
    if batch_size < 1:
        raise ValueError(f"batch_size must be 1 or more, not {batch_size}.")
    request = Request(get_task(task).name, checked_options(options))
    file = _open(source, request)
    name = _format(file, request)
    if name == "lines" and task == "qa":
        raise ValueError("A line is not enough for qa. Give a table with question and context.")
    inputs = _plain_lines(file) if name == "lines" else FORMATS[name].inputs(file, request)
    n_reported = 0
    for batch in batches(inputs, batch_size):
        request.check_all_used(file.name)
        for note in request.notes[n_reported:]:
            warnings.warn(note, stacklevel=2)
        n_reported = len(request.notes)
        yield batch
