"""Keeping PyTorch usable in a forked child.

A thread still has work to do after `join` has returned: it and its OpenMP helpers give their
buffers back to MKL, under a lock. A child that is forked just then inherits the lock, taken, and
hangs in its first matrix product. So the first fork after such a thread's end waits for them.
"""

import contextlib
import os
import threading
import time
from pathlib import Path

import torch

# The wait takes milliseconds, unless another library keeps a thread of its own busy.
LONGEST_WAIT_SECONDS = 2.0

_this_thread = threading.local()


class _Watch:
    """Kept by one thread, and so deleted at its end."""

    has_seen_an_end = False

    def __del__(self) -> None:
        type(self).has_seen_an_end = True


def watch_this_thread() -> None:
    """Call this before running a network."""
    if not hasattr(_this_thread, "watch"):
        _this_thread.watch = _Watch()


def _native_threads_sleep() -> bool:
    """Whether all threads that Python does not know are asleep. Only Linux has MKL and `fork`."""
    known = {str(thread.native_id) for thread in threading.enumerate()}
    known.add(str(threading.get_native_id()))  # in a forked child, `native_id` is the parent's
    for task in Path("/proc/self/task").glob("*"):
        with contextlib.suppress(OSError):  # it has just gone
            if task.name not in known and b"State:\tS" not in (task / "status").read_bytes():
                return False
    return True


def _before_fork() -> None:
    if not _Watch.has_seen_an_end:
        return
    _Watch.has_seen_an_end = False
    deadline, quiet_looks = time.monotonic() + LONGEST_WAIT_SECONDS, 0
    # One look can miss a thread that is woken by another, which then falls asleep.
    while quiet_looks < 2 and time.monotonic() < deadline:
        time.sleep(0.001)
        quiet_looks = quiet_looks + 1 if _native_threads_sleep() else 0


def _in_child() -> None:
    """OpenMP and the tokenizers would wait for threads that the child does not have."""
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
