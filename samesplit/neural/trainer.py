"""The one training loop."""

import contextlib
import itertools
import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn
from tqdm import tqdm

from samesplit.neural.batching import budget_batches
from samesplit.neural.checkpoints import Checkpoint
from samesplit.neural.devices import Batch, autocast, random_states, set_random_states, to_device
from samesplit.neural.graphs import GraphedStep
from samesplit.neural.optimizer import Optimizer, Schedule

# The list of items in each batch of an epoch, given the epoch's number. The same number gives the
# same batches, which is what lets a run resume.
Batches = Callable[[int], Iterable[Sequence[Any]]]
OnEpoch = Callable[[int, float], object]


@dataclass(frozen=True)
class Objective:
    """What the trainer needs to know about a model. An *item* is one input of the network."""

    network: nn.Module
    pretrained: Iterable[nn.Parameter]
    collate: Callable[[Sequence[Any]], Batch]
    loss: Callable[[Batch], torch.Tensor]  # the mean over the batch's targets
    n_targets: Callable[[Any], int]
    length: Callable[[Any], int]
    use_graphs: bool = False


@dataclass
class Run:
    """How far training has come."""

    step: int = 0
    epoch_start: int = 0  # the step at which the current epoch began
    history: list[dict[str, Any]] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)  # one per step
    best_epoch: int = 0
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)

    def is_underfitted(self) -> bool:
        """Whether most of the first loss is left, and validation had not begun to fall."""
        if not self.losses or self.best_epoch < len(self.history):
            return False
        first = self.losses[: max(1, len(self.losses) // 100)]
        last = self.losses[-max(1, len(self.losses) // 10) :]
        return sum(last) / len(last) > 0.65 * sum(first) / len(first)


class Trainer:
    """Trains a network, and leaves it with the weights of its best epoch, in evaluation mode.

    `n_steps` is the length of the learning-rate schedule, and no more steps are taken.
    """

    def __init__(
        self,
        objective: Objective,
        schedule: Schedule,
        n_steps: int,
        device: torch.device,
        dtype: torch.dtype,
        checkpoint: Checkpoint | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.objective, self.network, self.schedule = objective, objective.network, schedule
        self.n_steps, self.device, self.dtype = n_steps, device, dtype
        self.checkpoint, self.verbose = checkpoint, verbose
        self.optimizer = Optimizer(
            self.network,
            objective.pretrained,
            schedule,
            n_steps,
            device,
            dtype,
            objective.use_graphs,
        )
        self.graphed = GraphedStep(self._update, device) if objective.use_graphs else None
        self.max_tokens = schedule.max_tokens
        self.run = Run()
        # Reading a loss makes the host wait for the device, so they are read an epoch at a time.
        self.unread_losses: list[torch.Tensor] = []

    def fit(
        self,
        batches: Batches,
        validate: Callable[[], float] | None = None,
        on_epoch: OnEpoch | None = None,
    ) -> Run:
        self._resume()
        with self._progress_bar() as bar, contextlib.closing(self):
            while not self._is_finished():
                epoch, started = len(self.run.history) + 1, time.perf_counter()
                bar.set_description(f"epoch {epoch}", refresh=False)
                loss = self._train_epoch(batches(epoch), bar)
                score = None if validate is None else float(validate())
                self._record(epoch, loss, score, time.perf_counter() - started)
                report = f"loss {loss:.4f}" + ("" if score is None else f", validation {score:.4f}")
                bar.set_postfix_str(report, refresh=False)
                if self.verbose:
                    bar.write(f"epoch {epoch}: {report}", file=sys.stderr)
                self._save()
                if on_epoch is not None and score is not None:
                    on_epoch(epoch, score)
        self.network.load_state_dict(self.run.best_weights, strict=False)
        self.network.eval()
        return self.run

    def close(self) -> None:
        """Give back the graphs' memory."""
        self.graphed = None

    def _is_finished(self) -> bool:
        n_epochs, patience = len(self.run.history), self.schedule.patience or math.inf
        return (
            self.run.epoch_start >= self.n_steps
            or n_epochs >= self.schedule.epochs
            or n_epochs - self.run.best_epoch >= patience
        )

    def _train_epoch(self, batches: Iterable[Sequence[Any]], bar: tqdm) -> float:
        run = self.run
        self.network.train()
        n_done, n_allowed = run.step - run.epoch_start, self.n_steps - run.epoch_start
        for items in itertools.islice(batches, n_done, n_allowed):
            self.unread_losses.append(self.step(items))
            bar.update()
            if self.checkpoint is not None and self.checkpoint.is_due():
                self._save()
        self.network.eval()
        self._read_losses()
        losses = run.losses[run.epoch_start :]
        if not losses:
            raise ValueError("There is nothing to train on: the data gave no batch.")
        if not math.isfinite(sum(losses)):
            raise ValueError(
                f"Training diverged: the loss is {sum(losses)} with "
                f"learning_rate={self.schedule.learning_rate:g}. Try a lower rate."
            )
        return sum(losses) / len(losses)

    def step(self, items: Sequence[Any]) -> torch.Tensor:
        """One update. Returns the loss, which stays on the device."""
        self.optimizer.set_rates(self.run.step)
        loss = self._step_by_graph(items)
        if loss is None:
            loss = self._step_in_parts(items)
        self.run.step += 1
        return loss

    def _step_by_graph(self, items: Sequence[Any]) -> torch.Tensor | None:
        if self.graphed is None:
            return None
        with contextlib.suppress(torch.OutOfMemoryError):
            return self.graphed(self.objective.collate(items))
        self.close()
        self.optimizer.zero_grad()
        return None

    def _update(self, batch: Batch) -> torch.Tensor:
        loss = self._backward(batch)
        self.optimizer.step()
        return loss

    def _backward(self, batch: Batch, share: float = 1) -> torch.Tensor:
        with autocast(self.device, self.dtype):
            loss = self.objective.loss(batch)
        if share != 1:
            loss = loss * share
        self.optimizer.backward(loss)
        return loss.detach()

    def _step_in_parts(self, items: Sequence[Any]) -> torch.Tensor:
        """Out of memory, it starts the batch again in parts of half the size."""
        while True:
            parts = self._parts(items)
            try:
                loss = self._accumulate(parts)
                break
            except torch.OutOfMemoryError:
                if len(parts) == len(items):
                    raise
            self.optimizer.zero_grad()
            self.max_tokens = max(1, max(map(self._padded_size, parts)) // 2)
        self.optimizer.step()
        return loss

    def _padded_size(self, items: Sequence[Any]) -> int:
        return len(items) * max(map(self.objective.length, items))

    def _parts(self, items: Sequence[Any]) -> list[Sequence[Any]]:
        if self.max_tokens is None:
            return [items]
        lengths = [max(1, self.objective.length(item)) for item in items]
        if sum(lengths) <= self.max_tokens and self.max_tokens == self.schedule.max_tokens:
            return [items]
        return [[items[i] for i in rows] for rows in budget_batches(lengths, self.max_tokens)]

    def _accumulate(self, parts: list[Sequence[Any]]) -> torch.Tensor:
        """Add up the parts' gradients, each weighted by its share of the batch's targets."""
        sizes = [sum(map(self.objective.n_targets, part)) for part in parts]
        total = torch.zeros((), device=self.device)
        for part, size in zip(parts, sizes, strict=True):
            batch = to_device(self.objective.collate(part), self.device)
            total += self._backward(batch, size / max(1, sum(sizes)) if len(parts) > 1 else 1)
        return total

    def _read_losses(self) -> None:
        if self.unread_losses:
            self.run.losses += torch.stack(self.unread_losses).tolist()
            self.unread_losses.clear()

    def _record(self, epoch: int, loss: float, score: float | None, seconds: float) -> None:
        run = self.run
        run.epoch_start = run.step
        entry = {"epoch": epoch, "train_loss": loss, "val_score": score}
        run.history.append({**entry, "steps": run.step, "seconds": seconds})
        # A tie goes to the later epoch, which has had the lower learning rates.
        if score is None or score >= max(past["val_score"] for past in run.history):
            run.best_epoch, run.best_weights = epoch, {}
            if score is not None and not self._is_finished():
                run.best_weights = self._learned_weights()

    def _learned_weights(self) -> dict[str, torch.Tensor]:
        """A copy, on the host, of the weights and buffers that training can change."""
        return {
            name: value.detach().to("cpu", copy=True)
            for name, value in self.network.state_dict(keep_vars=True).items()
            if value.requires_grad or not isinstance(value, nn.Parameter)
        }

    def _save(self) -> None:
        if self.checkpoint is None:
            return
        self._read_losses()
        state = {"run": vars(self.run), "weights": self._learned_weights()}
        self.checkpoint.save(
            {
                **state,
                "optimizer": self.optimizer.state_dict(),
                "random": random_states(self.device),
            }
        )

    def _resume(self) -> None:
        state = None if self.checkpoint is None else self.checkpoint.load()
        if state is not None:
            self.run = Run(**state["run"])
            self.network.load_state_dict(state["weights"], strict=False)
            self.optimizer.load_state_dict(state["optimizer"])
            set_random_states(state["random"], self.device)

    def _progress_bar(self) -> tqdm:
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        return tqdm(
            total=self.n_steps,
            initial=self.run.step,
            unit="step",
            leave=False,
            mininterval=0.2 if watched else 30,
            maxinterval=60,
            disable=not (watched if self.verbose is None else self.verbose),
        )
