"""What every benchmark needs: the corpora, a clock, a memory gauge and a table."""

import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any


def data_folder(name: str) -> Path:
    """The folder of a real corpus, under SAMESPLIT_DATA."""
    if "SAMESPLIT_DATA" not in os.environ:
        raise SystemExit("Set SAMESPLIT_DATA to a folder that holds one folder per corpus.")
    return Path(os.environ["SAMESPLIT_DATA"]) / name


def timed(function: Callable[[], Any], repeat: int = 1) -> tuple[float, Any]:
    """The least seconds of `repeat` calls, and the last result.

    SAMESPLIT_CLOCK=cpu counts processor time instead, for one-thread runs on a busy machine.
    """
    clock = time.process_time if os.environ.get("SAMESPLIT_CLOCK") == "cpu" else time.perf_counter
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


def _measure_memory(prepare: Callable[..., Callable[[], Any]], *args: Any) -> tuple[float, float]:
    work = prepare(*args)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = resident_megabytes()
    work()
    peak = resident_megabytes("VmHWM")
    return peak - before, peak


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


def run_parts(*parts: Callable[[], None]) -> None:
    """Run the functions that the command line names, or all of them."""
    by_name = {part.__name__: part for part in parts}
    if unknown := sorted(set(sys.argv[1:]) - set(by_name)):
        raise SystemExit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
