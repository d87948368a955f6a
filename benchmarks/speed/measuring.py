"""Time and memory of one step, and a process of its own for each library."""

import contextlib
import functools
import gc
import multiprocessing
import os
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from benchmarks.common import added_megabytes, timed
from benchmarks.speed import Figures
from samesplit.jit import compile_seconds

# A step under a second runs once more, as the first run may have imported something, and then as
# often as fits in this time.
REPEAT_SECONDS, MOST_REPEATS = 0.2, 30


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    result: Any


def measure(step: Callable[[], Any], most_repeats: int = MOST_REPEATS) -> Measured:
    """The step's best time, and the memory that it adds, once its kernels are compiled."""
    for _ in range(2):
        compiled = compile_seconds()
        megabytes, (seconds, result) = added_megabytes(lambda: timed(step))
        if compile_seconds() - compiled < seconds / 50:
            break
    if seconds < 1:
        seconds = min(seconds, timed(step)[0])
        seconds = min(seconds, timed(step, min(int(REPEAT_SECONDS / seconds), most_repeats))[0])
    return Measured(seconds, megabytes, result)


def import_once(modules: list[str]) -> None:
    """Have every process of `in_new_process` start with these modules imported."""
    multiprocessing.set_forkserver_preload(modules)


def in_new_process(job: Callable[..., Figures], *arguments: Any) -> Figures:
    """`job(*arguments)`, apart from other jobs' heaps and caches. A failure is a result too."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            return pool.submit(_run_quietly, job, *arguments).result()
    except Exception as error:
        return failure(error)


def failure(error: Exception) -> Figures:
    traceback.print_exception(error.__cause__ or error)
    return {"error": f"{type(error).__name__}: {error}".splitlines()[0]}


def _run_quietly(job: Callable[..., Figures], *arguments: Any) -> Figures:
    gc.freeze()  # so that no collection searches what the other libraries imported
    with (
        open(os.devnull, "w", encoding="utf-8") as nowhere,
        contextlib.redirect_stdout(nowhere),
        contextlib.redirect_stderr(nowhere),
        warnings.catch_warnings(action="ignore"),
    ):
        return job(*arguments)


@functools.cache
def _command_line() -> Any:
    import typer.main

    from samesplit.cli import app

    return typer.main.get_command(app)


def run_command(*arguments: Any) -> None:
    """Run a `samesplit` command in this process, which leaves its start-up out."""
    _command_line().main(list(map(str, arguments)), standalone_mode=False)
