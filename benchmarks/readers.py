"""How soon, and in how much memory, the readers refuse a file that is over a limit."""

import gzip
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.common import peak_megabytes, print_table, run_parts, timed
from samesplit.datasets import load


def prepare_refusal(path: Path) -> Callable[[], Any]:
    def refuse() -> str:
        try:
            load(path, test_fraction=0)
        except ValueError as error:
            return str(error)
        raise AssertionError(f"{path.name} was accepted")

    return refuse


def limits() -> None:
    files = {
        "10-GB.csv.gz": gzip.compress(b"a b,c\n" * 1_700_000) * 1000,
        "one-line.csv": b"text,label\n" + b"word " * 40_000_000,
        "nested.json": b"[" * 10_000_000,
        "ids.csv": b"text,label\n" + b"".join(b"some text,%d\n" % i for i in range(200_000)),
    }
    rows = []
    for name, content in files.items():
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / name).write_bytes(content)
            seconds, message = timed(prepare_refusal(path))
            megabytes = peak_megabytes(prepare_refusal, path)[0]
        rows.append({"file": name, "seconds": seconds, "MB": megabytes, "message": message[:70]})
    print_table("Refusals", rows)


if __name__ == "__main__":
    run_parts(limits)
