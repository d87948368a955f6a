"""What every benchmark needs: the corpora, a clock, a memory gauge and a table."""

import ctypes
import functools
import gc
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import samesplit as ss

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"


def data_folder(name: str) -> Path:
    """The folder of a real corpus, under SAMESPLIT_DATA."""
    if "SAMESPLIT_DATA" not in os.environ:
        raise SystemExit("Set SAMESPLIT_DATA to a folder that holds one folder per corpus.")
    return Path(os.environ["SAMESPLIT_DATA"]) / name


@functools.cache
def load_corpus(name: str, **options: Any) -> Any:
    """A named corpus, from its folder."""
    return ss.datasets.load(name, root=data_folder(name), **options)


def counts_processor_time() -> bool:
    """SAMESPLIT_CLOCK=cpu counts processor time, for one-thread runs on a busy machine."""
    return os.environ.get("SAMESPLIT_CLOCK") == "cpu"


def timed(function: Callable[[], Any], repeat: int = 1) -> tuple[float, Any]:
    """The least seconds of `repeat` calls, and the last result."""
    clock = time.process_time if counts_processor_time() else time.perf_counter
    best, result = float("inf"), None
    for _ in range(repeat):
        result = None  # free the last result before the clock starts
        started = clock()
        result = function()
        best = min(best, clock() - started)
    return best, result


def resident_megabytes(field: str = "VmRSS") -> float:
    """This process's memory now, or with "VmHWM" at its peak (Linux)."""
    match = re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) / 1024


def added_megabytes(work: Callable[[], Any]) -> tuple[float, Any]:
    """The memory that `work` adds to this process at its peak, and its result."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be used again without showing
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = resident_megabytes()
    result = work()
    return resident_megabytes("VmHWM") - before, result


def _measure_memory(prepare: Callable[..., Callable[[], Any]], *args: Any) -> tuple[float, float]:
    return added_megabytes(prepare(*args))[0], resident_megabytes("VmHWM")


def peak_megabytes(prepare: Callable[..., Callable[[], Any]], *args: Any) -> tuple[float, float]:
    """The memory that some work adds at its peak, and the whole process's, in a new process.

    `prepare(*args)` is a module-level function that loads the data and returns the work.
    """
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure_memory, (prepare, *args))


def print_table(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table."""
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    print(f"\n{title}\n\n| {' | '.join(names)} |\n|{'---|' * len(names)}")
    for row in rows:
        cells = (row.get(name, "") for name in names)
        text = " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {text} |", flush=True)


def run_parts(*parts: Callable[..., None], corpora: Sequence[str] = ()) -> None:
    """Run the functions that the command line names, or all of them.

    With `corpora`, each function is given those that the command line names, or all of them.
    """
    by_name, names = {part.__name__: part for part in parts}, sys.argv[1:]
    known = [*by_name, *corpora]
    if unknown := sorted(set(names) - set(known)):
        raise SystemExit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    arguments = [[name for name in names if name in corpora] or list(corpora)] if corpora else []
    for name in [name for name in names if name in by_name] or by_name:
        by_name[name](*arguments)
