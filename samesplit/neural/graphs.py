"""Training steps replayed as CUDA graphs.

On short texts a GPU mostly waits for Python to launch the next kernel. A graph records a step's
kernels once, and launches them all in one call. It records addresses and sizes too, so each shape
of batch has its own graph, and whatever changes between steps must be in a tensor.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from samesplit.neural.devices import Batch, to_device

# Each graph holds on to its kernels' arguments. Batches of any further shapes run as usual.
MAX_GRAPHS = 32


def has_graphs(device: torch.device) -> bool:
    return device.type == "cuda"


def tensors_of(batch: Batch) -> Iterator[tuple[str, torch.Tensor]]:
    for name, value in batch.items():
        if isinstance(value, dict):
            yield from tensors_of(value)
        elif isinstance(value, torch.Tensor):
            yield name, value


class Recording(NamedTuple):
    """A graph, with the tensors that it reads and the one that it writes."""

    graph: Any
    batch: Batch
    loss: torch.Tensor


class GraphedStep:
    """Does what `step` does, which is to make one update from a batch and return the loss.

    A shape's first batch runs as usual, so that the optimizer and the GPU's libraries set up
    outside any graph. Its second is recorded.
    """

    def __init__(self, step: Callable[[Batch], torch.Tensor], device: torch.device) -> None:
        self.step, self.device = step, device
        self.stream = torch.cuda.Stream(device)
        # Only the loss outlives a replay, and is copied at once, so all graphs share their memory.
        self.pool = torch.cuda.graph_pool_handle()
        self.seen: set[Any] = set()
        self.recordings: dict[Any, Recording] = {}

    def __call__(self, batch: Batch) -> torch.Tensor:
        """`batch` is on the host."""
        shape = tuple((name, tensor.shape) for name, tensor in tensors_of(batch))
        with torch.cuda.device(self.device):
            if shape in self.recordings:
                self._refill(self.recordings[shape].batch, batch)
            elif shape in self.seen and len(self.recordings) < MAX_GRAPHS:
                self.recordings[shape] = self._record(batch)
            else:
                self.seen.add(shape)
                return self._run_unrecorded(batch)
            self.recordings[shape].graph.replay()
            return self.recordings[shape].loss.clone()

    def _run_unrecorded(self, batch: Batch) -> torch.Tensor:
        """On the stream that records, since libraries keep their workspaces by stream."""
        self.stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self.stream):
                return self.step(to_device(batch, self.device))
        finally:
            torch.cuda.current_stream().wait_stream(self.stream)

    def _record(self, batch: Batch) -> Recording:
        """Recording runs no kernel, so the update is still to be made."""
        graph, batch = torch.cuda.CUDAGraph(), to_device(batch, self.device)
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            loss = self.step(batch)
        return Recording(graph, batch, loss)

    def _refill(self, recorded: Batch, batch: Batch) -> None:
        moved = tensors_of(to_device(batch, self.device))
        for (_, target), (_, source) in zip(tensors_of(recorded), moved, strict=True):
            target.copy_(source)
