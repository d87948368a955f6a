"""Choosing rows, measuring them, and keeping their records in one JSON file."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from benchmarks.speed import OURS, Record, models, reading, scale, startup
from benchmarks.speed.measuring import failure, import_once
from samesplit.extras import unknown_name


class Row(Protocol):
    @property
    def id(self) -> str: ...

    def measure(self) -> Record: ...


ROWS: Sequence[Row] = [*models.ROWS, *reading.ROWS, *startup.ROWS, *scale.ROWS]


def part_of(row: Row) -> str:
    return row.id.partition("/")[0]


def choose(names: Sequence[str]) -> list[Row]:
    """The rows that these parts and ids name. With no name, all but the part `scale`."""
    known = list(dict.fromkeys([*map(part_of, ROWS), *(row.id for row in ROWS)]))
    for name in names:
        if name not in known:
            raise SystemExit(unknown_name("part or row", name, known))
    names = names or [name for name in map(part_of, ROWS) if name != "scale"]
    return [row for row in ROWS if row.id in names or part_of(row) in names]


def read_results(path: Path) -> dict[str, Record]:
    """The stored records, in the order of the rows."""
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    return {row.id: stored[row.id] for row in ROWS if row.id in stored}


def _shared_imports(rows: Sequence[Row]) -> list[str]:
    modules = [__name__, "samesplit.cli", "samesplit.storage", "benchmarks.peers.readers"]
    for row in rows:
        if isinstance(row, models.ModelRow):
            modules += [entry.target.partition(":")[0] for entry in (row.ours, *row.peers)]
    return modules


def run(rows: Sequence[Row], path: Path) -> None:
    """Measure the rows. Each record is stored as soon as it is known, and the others stay."""
    import_once(_shared_imports(rows))
    path.parent.mkdir(parents=True, exist_ok=True)
    for row in rows:
        started = time.perf_counter()
        try:
            record = row.measure()
        except Exception as error:
            record = {"sides": {OURS: failure(error)}}
        path.write_text(json.dumps(read_results(path) | {row.id: record}, indent=1))
        print(f"{row.id}: {time.perf_counter() - started:.0f} s", file=sys.stderr)
