"""AdamW with warm-up, linear decay, clipping and loss scaling, behind one `step`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from samesplit.parameters import check_count, check_rate


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train.

    Attributes
    ----------
    epochs, batch_size : int
    learning_rate : float
        The peak rate of pretrained weights, and of all weights without `head_learning_rate`.
    head_learning_rate : float or None
        The peak rate of weights that start at random.
    warmup : float
        The share of the steps over which the rate rises. It then falls linearly to zero.
    patience : int or None
        Stop after this many epochs below the best validation score.
    max_steps : int or None
        Stop after this many updates, if the epochs have not ended before.
    max_tokens : int or None
        A larger batch goes through the network in parts, whose gradients add up.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    head_learning_rate: float | None = None
    weight_decay: float = 0.01
    warmup: float = 0.1
    max_grad_norm: float | None = 1.0
    patience: int | None = None
    max_steps: int | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        check_count("epochs", self.epochs, least=0)
        check_count("batch_size", self.batch_size)
        for name in ("patience", "max_steps", "max_tokens"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_rate("learning_rate", self.learning_rate)
        if self.head_learning_rate is not None:
            check_rate("head_learning_rate", self.head_learning_rate)


class RowAdam(torch.optim.Optimizer):
    """Adam for embedding tables with sparse gradients: it touches only the rows of the batch.

    Dense Adam's momentum spreads a gradient g over the following steps, and moves the row by
    about rate * g / sqrt(v) in all. This makes that whole move at once, so it needs no momentum.
    """

    def __init__(self, groups: list[dict[str, Any]], beta: float = 0.999, eps: float = 1e-8):
        super().__init__(groups, {"beta": beta, "eps": eps})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for table in group["params"]:
                if table.grad is not None:
                    self._update(table, group["lr"], group["beta"], group["eps"])

    def _update(self, table: torch.Tensor, rate: float, beta: float, eps: float) -> None:
        state = self.state[table]
        if not state:
            state.update(t=0, v=torch.zeros_like(table), seen=table.new_zeros(len(table), 1))
        state["t"] = t = state["t"] + 1
        assert table.grad is not None
        gradient = table.grad.coalesce()
        rows, g = gradient.indices()[0], gradient.values()
        # v = beta^(steps since the row was last seen) * v + (1 - beta) * g^2
        v = state["v"].index_select(0, rows).mul_(beta ** (t - state["seen"][rows]))
        state["v"].index_copy_(0, rows, v.addcmul_(g, g, value=1 - beta))
        state["seen"].index_fill_(0, rows, t)
        table.index_add_(0, rows, g / v.div_(1 - beta**t).sqrt_().add_(eps), alpha=-rate)


def _sparse_tables(network: nn.Module, allowed: bool) -> set[nn.Parameter]:
    """The embedding tables that asked for sparse gradients and get them."""
    tables = [m for m in network.modules() if isinstance(m, nn.Embedding | nn.EmbeddingBag)]
    for table in tables:
        table.sparse &= allowed
    return {table.weight for table in tables if table.sparse}  # type: ignore[misc]


class Optimizer:
    """Updates a network's trainable weights. Nothing here reads a value back from the device.

    With `for_graphs`, the rates are tensors, which a recorded `step` reads anew each time.
    """

    def __init__(
        self,
        network: nn.Module,
        pretrained: Iterable[nn.Parameter],
        schedule: Schedule,
        n_steps: int,
        device: torch.device,
        dtype: torch.dtype,
        for_graphs: bool = False,
    ) -> None:
        self.schedule, self.n_steps, self.device = schedule, n_steps, device
        self.parameters = [p for p in network.parameters() if p.requires_grad]
        # float16 gradients underflow unless the loss is scaled up first.
        self.scaler = torch.amp.GradScaler(device.type, enabled=dtype == torch.float16)
        # On a GPU the dense update is cheap, and merging sparse rows would make the host wait.
        sparse = _sparse_tables(network, device.type == "cpu" and dtype != torch.float16)
        pretrained, head_rate = set(pretrained), schedule.head_learning_rate
        groups: dict[tuple[bool, float, float], list[nn.Parameter]] = {}
        for p in self.parameters:
            rate = schedule.learning_rate if p in pretrained or head_rate is None else head_rate
            decay = schedule.weight_decay if p.ndim > 1 else 0.0  # not biases, nor norms
            groups.setdefault((p in sparse, rate, decay), []).append(p)
        dense_groups, sparse_groups = (
            [
                {"params": members, "lr": rate, "peak": rate, "weight_decay": decay}
                for (is_sparse, rate, decay), members in groups.items()
                if is_sparse == wanted
            ]
            for wanted in (False, True)
        )
        self.optimizers: list[torch.optim.Optimizer] = []
        if dense_groups:
            self.optimizers.append(torch.optim.AdamW(dense_groups, fused=device.type != "mps"))
        if sparse_groups:
            self.optimizers.append(RowAdam(sparse_groups))
        self.rates = [torch.zeros((), device=device) for _ in groups] if for_graphs else None

    def rate_factor(self, step: int) -> float:
        """The share of the peak rate at a step, counted from 0."""
        n_warmup = int(self.schedule.warmup * self.n_steps)
        if step < n_warmup:
            return (step + 1) / (n_warmup + 1)
        return (self.n_steps - step) / (self.n_steps - n_warmup)

    def set_rates(self, step: int) -> None:
        for i, group in enumerate(self._groups()):
            rate = group["peak"] * self.rate_factor(step)
            group["lr"] = rate if self.rates is None else self.rates[i].fill_(rate)

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]

    def backward(self, loss: torch.Tensor) -> None:
        self.scaler.scale(loss).backward()

    def step(self) -> None:
        # Fused AdamW works the same either way, but PyTorch wants to be told.
        is_recording = self.device.type == "cuda" and torch.cuda.is_current_stream_capturing()
        for group in self._groups():
            group["capturable"] = is_recording
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        if self.schedule.max_grad_norm is not None:
            self._clip(self.schedule.max_grad_norm)
        for optimizer in self.optimizers:
            self.scaler.step(optimizer)
        self.scaler.update()
        self.zero_grad()

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = None

    def _clip(self, max_norm: float) -> None:
        """Like `clip_grad_norm_`, which takes no sparse gradients."""
        gradients = []
        for p in self.parameters:
            if p.grad is not None and p.grad.is_sparse:
                p.grad = p.grad.coalesce()
                gradients.append(p.grad.values())
            elif p.grad is not None:
                gradients.append(p.grad)
        norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
        torch._foreach_mul_(gradients, (max_norm / (norm + 1e-6)).clamp(max=1))

    def state_dict(self) -> list[dict[str, Any]]:
        return [self.scaler.state_dict(), *(o.state_dict() for o in self.optimizers)]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        self.scaler.load_state_dict(states[0])
        for optimizer, state in zip(self.optimizers, states[1:], strict=True):
            optimizer.load_state_dict(state)
