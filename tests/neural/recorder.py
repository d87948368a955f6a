"""CUDA graphs' rules on a CPU, so that a step can be recorded and replayed without a GPU.

As in a real graph, recording leaves every tensor as it was, a replay repeats the same operations
on the same tensors without running the step's Python, and an operation that would make the host
wait for the device, or copy from it, is an error. What only CUDA can refuse is not covered.
"""

import contextlib
from unittest.mock import Mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from samesplit.neural import graphs

NEEDS_THE_HOST = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def tensors_in(values):
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.made, self.before = [], set(), {}

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if operation.namespace == "profiler":
            return operation(*args, **kwargs)
        if NEEDS_THE_HOST & set(operation.tags) or "lift_fresh" in operation.name():
            raise RuntimeError(f"{operation} cannot be recorded")
        for tensor in tensors_in((args, kwargs)):
            if id(tensor) not in self.made and id(tensor) not in self.before:
                self.before[id(tensor)] = (tensor, tensor.detach().clone())
        result = operation(*args, **kwargs)
        self.made |= {id(tensor) for tensor in tensors_in(result)}
        self.calls.append((operation, args, kwargs, tensors_in(result)))
        return result

    def replay(self):
        now = {}
        for operation, args, kwargs, recorded in self.calls:
            args, kwargs = tree_map_only(
                torch.Tensor, lambda x: now.get(id(x), x).detach(), (args, kwargs)
            )
            for old, new in zip(recorded, tensors_in(operation(*args, **kwargs)), strict=True):
                now[id(old)] = new
                if old.ndim == 0:  # such as the loss
                    old.data.copy_(new)


def record_on_the_cpu(monkeypatch):
    @contextlib.contextmanager
    def recording(graph, *_, **__):
        with torch.random.fork_rng(devices=[]), graph:
            yield
        for tensor, values in graph.before.values():
            tensor.data.copy_(values)

    monkeypatch.setattr(graphs, "has_graphs", lambda device: True)
    cuda = Mock(CUDAGraph=Graph, graph=recording)
    cuda.stream = cuda.device = contextlib.nullcontext
    monkeypatch.setattr(graphs, "torch", Mock(cuda=cuda, Tensor=torch.Tensor))
