"""Cuts a long input into runs of whole examples, to bound memory and to let Ctrl-C through."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def batches_of(offsets: NDArray[np.int64], size: int) -> list[tuple[int, int]]:
    """Runs `first:last` of examples with about `size` words or characters each. Never none."""
    if offsets[-1] <= size:
        return [(0, len(offsets) - 1)]
    cuts = offsets.searchsorted(np.arange(size, offsets[-1], size))
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))
