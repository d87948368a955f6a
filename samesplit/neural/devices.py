"""Where a network runs, in which precision, and with which random numbers."""

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

import torch

from samesplit.extras import unknown_name
from samesplit.neural.forking import watch_this_thread

# A batch's tensors go to the device. Anything else, such as a list of lengths, stays on the host.
Batch = dict[str, Any]

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}

# On a CPU, PyTorch compiles a kernel for each shape and by default keeps 1,024. Text has ever new
# shapes, so they are seldom used again, but they fragment the heap to several times its size.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "48")

# Dropout draws from the process's one generator, so seeded work in two threads takes turns.
_generator_lock = threading.RLock()


def _after_fork() -> None:
    global _generator_lock
    _generator_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def is_available(device: torch.device) -> bool:
    if device.type == "cuda":
        return (device.index or 0) < torch.cuda.device_count()
    return device.type == "cpu" or (device.type == "mps" and torch.backends.mps.is_available())


def choose_device(name: str, or_cpu: bool = False) -> torch.device:
    """The device called `name`; "auto" takes CUDA, then MPS, then the CPU."""
    if name == "auto":
        return next(filter(is_available, map(torch.device, ("cuda", "mps", "cpu"))))
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise ValueError(unknown_name("device", name, ("auto", "cpu", "cuda", "mps"))) from None
    if is_available(device):
        return device
    if or_cpu:
        return torch.device("cpu")
    raise ValueError(f"This machine has no device {name!r} that PyTorch can use. Try 'auto'.")


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type of matrix products; "auto" takes 16 bits where the hardware has them."""
    if precision in PRECISIONS:
        return PRECISIONS[precision]
    if precision != "auto":
        raise ValueError(unknown_name("precision", precision, ("auto", *PRECISIONS)))
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else torch.float32
    cpu_has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if device.type == "cpu" and cpu_has_bfloat16() else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> contextlib.AbstractContextManager[Any]:
    """Compute in `dtype` where that is safe. The weights stay float32."""
    watch_this_thread()  # every network runs inside this block
    if dtype == torch.float32:
        return contextlib.nullcontext()
    return torch.autocast(device.type, dtype)


def to_device(batch: Batch, device: torch.device) -> Batch:
    """Copy a batch's tensors. From pinned memory, the host does not wait for a CUDA device."""

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return to_device(value, device)
        if not isinstance(value, torch.Tensor):
            return value
        if device.type == "cuda" and value.is_cpu and value.layout == torch.strided:
            return value.pin_memory().to(device, non_blocking=True)
        return value.to(device)

    return batch if device.type == "cpu" else {name: moved(v) for name, v in batch.items()}


def random_states(device: torch.device) -> list[torch.Tensor]:
    """The states of the host's generator and of the device's."""
    if device.type == "cpu":
        return [torch.get_rng_state()]
    return [torch.get_rng_state(), getattr(torch, device.type).get_rng_state(device)]


def set_random_states(states: list[torch.Tensor], device: torch.device) -> None:
    torch.set_rng_state(states[0])
    if device.type != "cpu" and len(states) > 1:
        getattr(torch, device.type).set_rng_state(states[1], device)


@contextlib.contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch inside the block, and give the caller's random state back afterwards."""
    with _generator_lock:
        before = random_states(device)
        try:
            torch.default_generator.manual_seed(seed)
            if device.type == "cuda":
                with torch.cuda.device(device):
                    torch.cuda.manual_seed(seed)
            elif device.type == "mps":
                torch.mps.manual_seed(seed)
            yield
        finally:
            set_random_states(before, device)
