"""Compiled kernels, and the threads that run them.

Kernels are serial and release the GIL. Parallel work goes through `map_in_threads`, because
numba's own `parallel=True` is not safe under `fork` or when called from two threads.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib
import numba
from numba.core import event

Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first call and cache on disk. Use as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return lambda function: kernel(function, **options)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so there is nowhere to cache
        return numba.njit(**options)(function)


def count_threads(n_jobs: int | None) -> int:
    """Threads for `n_jobs`, read as in scikit-learn: None is one, and -1 is every core."""
    if n_jobs == 0:
        raise ValueError("n_jobs=0 means no thread at all. Use 1, or -1 for every core.")
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    # joblib's and Ray's workers are given their share of the cores in OMP_NUM_THREADS.
    share = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(share) if share.isdigit() else joblib.cpu_count()
    return max(1, cores + 1 + n_jobs)


def map_in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """`[function(item) for item in items]`, on up to `n_jobs` threads.

    The pool lives for one call only, so a forked child never inherits dead threads.
    """
    n_threads = min(count_threads(n_jobs), len(items)) if len(items) > 1 else 1
    if n_threads == 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # after Ctrl-C, start none of the waiting items


class _CompileClock(event.Listener):
    """Adds up the time during which any thread compiles a kernel or loads one from the cache."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._depth = 0
        self._started = 0.0
        self._lock = threading.Lock()

    def on_start(self, _: event.Event) -> None:
        with self._lock:
            if self._depth == 0:
                self._started = time.perf_counter()
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.perf_counter() - self._started


class _CompileNotice(event.Listener):
    """Explains the wait, once, when one of our kernels is not in the cache."""

    def __init__(self) -> None:
        self._said = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self._said and module.startswith("samesplit"):
            self._said = True
            print("samesplit: compiling kernels for their first use...", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


_clock = _CompileClock()
event.register("numba:compiler_lock", _clock)
event.register("numba:compile", _CompileNotice())


def compile_seconds() -> float:
    """Seconds that this process has spent on compiling and loading kernels."""
    return _clock.seconds
