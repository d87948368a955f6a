"""Memory for arrays that are filled before their final size is known."""

import ctypes
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def with_room(array: NDArray[Any], used: int, needed: int, expected: int = 0) -> NDArray[Any]:
    """`array` if it has `needed` items, or else a larger one that starts with the same `used`.

    Room to spare costs nothing until it is written to, so a generous `expected` saves copies.
    """
    if needed <= len(array):
        return array
    larger = np.empty(max(needed, expected, 2 * len(array)), array.dtype)
    if used:
        larger[:used] = array[:used]
    return larger


def release_freed_memory() -> None:
    """Have glibc return freed memory to the system. It would keep tens of megabytes for reuse."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)
