"""Many short strings as the lines of one text, which Python handles in one step."""

import numpy as np

from samesplit.baselines.text.spans import PADDING, Bytes, Offsets, Spans
from samesplit.jit import kernel

_NEWLINE = ord("\n")


def encode_lines(text: str) -> Spans:
    """Each stretch of the text that a line feed ends."""
    data = np.frombuffer(bytearray(text + " " * PADDING, "utf-8", "surrogatepass"), np.uint8)
    return Spans(data, *_find_lines(data))


@kernel
def _find_lines(data: Bytes) -> tuple[Offsets, Offsets]:
    n_lines = 0
    for byte in data:
        n_lines += byte == _NEWLINE
    starts, ends = np.zeros(n_lines, np.int64), np.empty(n_lines + 1, np.int64)
    line = np.uint64(0)
    for at in range(len(data)):
        ends[line] = at
        line += np.uint64(data[at] == _NEWLINE)
    for after in range(1, n_lines):
        starts[after] = ends[after - 1] + 1
    return starts, ends[:n_lines]
