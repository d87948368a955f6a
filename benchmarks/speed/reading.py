"""One row for each file format: from a file to lists of inputs and gold."""

import functools
import pkgutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import samesplit as ss
from benchmarks.speed import OURS, SMALL, Figures, Record
from benchmarks.speed.corpora import first
from benchmarks.speed.formats import FORMATS
from benchmarks.speed.measuring import in_new_process, measure, run_command


@dataclass(frozen=True)
class ReaderRow:
    format: str

    @property
    def id(self) -> str:
        return f"readers/{self.format}"

    def measure(self) -> Record:
        form = FORMATS[self.format]
        examples = form.examples()
        sizes = {"one": 1, "small": SMALL, "large": len(examples)}
        with tempfile.TemporaryDirectory() as folder:
            files = {s: form.file(Path(folder) / s, first(examples, n)) for s, n in sizes.items()}
            sides = {OURS: in_new_process(_time_ours, self.format, files)}
            for peer, function in form.peers.items():
                sides[peer] = in_new_process(time_peer_reader, function, files)
        no_peer = None if form.peers else "users parse it themselves"
        return {"large": f"{len(examples):,}", "no peer": no_peer, "sides": sides}


def _time_reader(read: Callable[[Path], object], files: Mapping[str, Path]) -> Figures:
    """The memory is that of the last file, which is the largest."""
    figures = {}
    for size, path in files.items():
        figures[f"read {size}"], figures["memory"], _ = measure(functools.partial(read, path))
    return figures


def time_peer_reader(function: str, files: Mapping[str, Path]) -> Figures:
    return _time_reader(pkgutil.resolve_name(f"benchmarks.peers.readers:{function}"), files)


def _time_ours(name: str, files: Mapping[str, Path]) -> Figures:
    form = FORMATS[name]
    read = functools.partial(ss.datasets.load, test_fraction=0, **form.options)
    figures = _time_reader(read, files)
    for size, path in files.items():
        describe = functools.partial(run_command, "datasets", path, *form.flags)
        figures[f"CLI datasets {size}"] = measure(describe).seconds
    return figures


ROWS = [ReaderRow(name) for name in FORMATS]
