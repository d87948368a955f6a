"""Sorts strings as Python would, without making Python strings of them."""

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.text.spans import Bytes, Offsets, Spans, read_eight
from samesplit.jit import kernel

_FEW = 64


def sorted_order(strings: Spans) -> NDArray[np.intp]:
    """The permutation that sorts the strings.

    Sorts by the first eight bytes, read as one integer. Strings that tie are sorted again by their
    group of ties and their next four bytes, and so on until few are left.
    """
    keys = _read_at(*strings, 0).byteswap(inplace=True)
    order = np.argsort(keys)
    keys = keys[order]
    tied, depth = np.arange(len(order)), 8  # `tied` holds places in `order`
    while True:
        as_previous = np.zeros(len(keys) + 1, np.bool_)
        as_previous[1:-1] = keys[1:] == keys[:-1]
        still_tied = np.flatnonzero(as_previous[:-1] | as_previous[1:])
        tied = tied[still_tied]
        data, starts, ends = rest = strings.take(order[tied])
        if len(tied) <= _FEW or (ends - starts).max() <= depth:
            break
        groups = np.cumsum(~as_previous[still_tied], dtype=np.uint64)
        keys = groups << np.uint64(32) | _read_at(*rest, depth).byteswap() >> np.uint64(32)
        within = np.argsort(keys)
        order[tied], keys = order[tied[within]], keys[within]
        depth += 4
    whole = [data[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]
    order[tied] = order[tied[sorted(range(len(tied)), key=whole.__getitem__)]]
    return order


@kernel
def _read_at(data: Bytes, starts: Offsets, ends: Offsets, depth: int) -> NDArray[np.uint64]:
    values = np.empty(len(starts), np.uint64)
    for i in range(len(starts)):
        values[i] = read_eight(data, min(starts[i] + depth, ends[i]), ends[i])
    return values
