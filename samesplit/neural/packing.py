"""Several windows to a row, so that a batch of mixed lengths has next to no padding.

Each window attends only to itself and counts its positions from zero, so the encoder gives it the
same states as it would in a row of its own.
"""

import heapq
import math
from collections.abc import Sequence

import numpy as np
import torch

from samesplit.neural.batching import coarse
from samesplit.neural.devices import Batch
from samesplit.neural.windows import Window

# At about this width, attention over a row costs as much as all the rest of a layer.
ATTENTION_BREAK_EVEN = 1000
STANDARD_WIDTH = 128


def _deal(lengths: Sequence[int], n_rows: int) -> tuple[list[tuple[int, int]], int]:
    """Give the longest window left to the emptiest row. Returns the places, and the width."""
    places = [(0, 0)] * len(lengths)
    rows = [(0, row) for row in range(n_rows)]
    for window in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        filled, row = rows[0]
        places[window] = (row, filled)
        heapq.heapreplace(rows, (filled + lengths[window], row))
    return places, max(rows)[0]


def arrange(lengths: Sequence[int], pack: bool) -> tuple[list[tuple[int, int]], int, int]:
    """Each window's (row, column), the number of rows, and their width."""
    n_windows, longest = len(lengths), max(1, *lengths)
    options = [([(row, 0) for row in range(n_windows)], n_windows, longest)]
    n_full_rows = sum(lengths) // longest
    if pack and n_full_rows < 0.9 * n_windows:
        for n_rows in sorted({max(1, n_full_rows + change) for change in (-2, -1, 0, 1)}):
            places, width = _deal(lengths, n_rows)
            options.append((places, n_rows, max(1, width)))
    return min(options, key=lambda o: o[1] * o[2] * (ATTENTION_BREAK_EVEN + o[2]))


def arrange_in_few_shapes(lengths: Sequence[int]) -> tuple[list[tuple[int, int]], int, int]:
    """Like `arrange`, in an even number of rows whose width is a multiple of `STANDARD_WIDTH`."""
    width = STANDARD_WIDTH * math.ceil(max(1, *lengths) / STANDARD_WIDTH)
    n_rows = 2 * math.ceil(max(1, sum(lengths)) / (2 * width))
    while True:
        places, filled = _deal(lengths, n_rows)
        if filled <= width:
            return places, n_rows, width
        n_rows += 2


def collate_windows(
    windows: Sequence[Window], pack: bool, pad_id: int, multiple: int = 1, few_shapes: bool = False
) -> Batch:
    """An encoder's input, `[rows, width]` with `width` a multiple of `multiple`.

    `segments` numbers the windows from 1 and is 0 on padding. `slots[w, i]` is where piece `i` of
    window `w` lies in the flattened rows, and `mask` tells which slots are real.
    """
    lengths = [len(window.ids) for window in windows]
    places, n_rows, width = arrange_in_few_shapes(lengths) if few_shapes else arrange(lengths, pack)
    width += -width % multiple
    steps = np.arange(coarse(max(lengths)) if few_shapes else max(1, *lengths))
    mask = steps < np.array(lengths)[:, None]
    slots = (np.array([row * width + column for row, column in places])[:, None] + steps) * mask

    def laid_out(values: np.ndarray | list[int], padding: int = 0) -> torch.Tensor:
        flat = np.full(n_rows * width, padding, dtype=np.int64)
        flat[slots[mask]] = values
        return torch.from_numpy(flat.reshape(n_rows, width))

    numbers, positions = np.nonzero(mask)
    return {
        "ids": laid_out([id for window in windows for id in window.ids], pad_id),
        "type_ids": laid_out([id for window in windows for id in window.type_ids]),
        "positions": laid_out(positions),
        "segments": laid_out(numbers + 1),
        "slots": torch.from_numpy(slots),
        "mask": torch.from_numpy(mask),
        "windows": windows,
        "places": places,
    }


def block_mask(segments: torch.Tensor, reach: int | None = None) -> torch.Tensor:
    """What to add to attention scores: 0 within a window and `reach`, otherwise minus infinity."""
    allowed = segments[:, None, :, None] == segments[:, None, None, :]
    if reach is not None:
        allowed = allowed.triu(-reach).tril(reach)
    return torch.where(allowed, 0.0, -torch.inf)


def unpack(states: torch.Tensor, rows: Batch) -> torch.Tensor:
    """From `[rows, width, hidden]` to `[windows, longest, hidden]`, with zeros on padding."""
    picked = states.flatten(0, 1).index_select(0, rows["slots"].flatten())
    return picked.unflatten(0, rows["slots"].shape) * rows["mask"][..., None]
