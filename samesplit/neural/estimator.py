"""What every neural estimator shares: fitting, batched prediction, storing."""

import contextlib
import dataclasses
import hashlib
import math
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import nn

from samesplit.datasets.corpus import Split
from samesplit.datasets.splitting import holdout_rows
from samesplit.neural import weights
from samesplit.neural.batching import next_batch_size, training_batches
from samesplit.neural.checkpoints import Checkpoint
from samesplit.neural.devices import Batch, autocast, choose_device, choose_dtype, seeded, to_device
from samesplit.neural.optimizer import Schedule
from samesplit.neural.trainer import Batches, Objective, OnEpoch, Trainer
from samesplit.tasks import get_task
from samesplit.tasks.base import Task
from samesplit.tasks.estimator import TaskEstimator

Folder = str | os.PathLike[str]

# A smaller validation set would choose the epoch by chance, and take scarce examples to do it.
MIN_VALIDATION_EXAMPLES = 30


class UnderfitWarning(ConvergenceWarning):
    """Training ended with most of the loss left."""


class NeuralEstimator(TaskEstimator):
    """A network, a way to turn examples into batches, and a loss.

    Examples become *items*, the network's inputs; a long example may become several. A subclass
    writes the methods that raise NotImplementedError, and `predict`, which calls `_run`. Its
    constructor takes `device`, `random_state`, `verbose` and `validation_fraction`, any fields of
    `Schedule`, and `precision` if it gains from 16-bit arithmetic.

    Attributes
    ----------
    network_ : torch.nn.Module
    history_ : list of dict
        For each epoch: `epoch`, `train_loss`, `val_score` (None without validation data), `steps`
        so far and `seconds`.
    best_epoch_ : int
        The epoch whose weights were kept.
    schedule_ : dict
        The epochs, rates and other settings that training used.
    underfitted_ : bool
    n_parameters_, n_trainable_parameters_ : int
    device_ : str
    """

    device: str
    random_state: Any
    verbose: bool | None
    validation_fraction: float | None
    precision: str = "float32"
    network_: Any

    # The most tokens, padding included, in a batch of `_run`.
    _prediction_tokens: ClassVar[int] = 8192

    # What a subclass writes

    def _learn(self, X: Any, y: Any) -> None:
        """Set the plain state that `_build_network` and `_encode` need, such as a vocabulary."""
        raise NotImplementedError

    def _build_network(self) -> nn.Module:
        """A new network, from the parameters and what `_learn` set. Loading calls this too."""
        raise NotImplementedError

    def _encode(self, X: Any, y: Any) -> Sequence[Any]:
        """The training items of these examples."""
        raise NotImplementedError

    def _collate(self, items: Sequence[Any]) -> Batch:
        """Items as a dict of tensors on the host."""
        raise NotImplementedError

    def _loss(self, batch: Batch) -> torch.Tensor:
        """The mean loss of `network_` over the batch's targets."""
        raise NotImplementedError

    # What a subclass may change

    def _length(self, item: Any) -> int:
        """An item's size in tokens."""
        return 1

    def _n_targets(self, item: Any) -> int:
        """An item's count in the mean that `_loss` takes."""
        return 1

    def _groups_by_length(self) -> bool:
        """Whether padding costs time, so that a batch should hold items of like length."""
        return True

    def _pretrained_parameters(self) -> Iterable[nn.Parameter]:
        """The weights that take `learning_rate` where the others take `head_learning_rate`."""
        return ()

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        """Fields of `Schedule`, for those that the constructor lacks or leaves at None."""
        return {}

    def _training_dtype(self) -> torch.dtype:
        return choose_dtype(self.precision, torch.device(self.device_))

    def _can_underfit(self) -> bool:
        """Whether a good run loses much of its first loss, so that keeping it is a bad sign."""
        return True

    def _task(self) -> Task:
        return get_task(self.task)

    def _validation_score(self, X: Any, y: Any) -> float:
        return self.score(X, y)

    # Fitting

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        X_val: Any = None,
        y_val: Any = None,
        on_epoch: OnEpoch | None = None,
        checkpoint: Folder | None = None,
    ) -> Self:
        """Train a new network, and keep the weights of the epoch that validates best.

        Parameters
        ----------
        X, y
        X_val, y_val : optional
            Validation data. Without it, `validation_fraction` of the examples is held out,
            provided that this makes at least 30.
        on_epoch : callable, optional
            Called with each epoch's number (from 1) and validation score. It may raise to stop.
        checkpoint : path, optional
            A folder in which the run is saved as it goes, and from which the same call resumes.
        """
        self._forget()
        train = Split(*self._task().check(X, y))
        rows, validation = self._hold_out(train, X_val, y_val, needed=on_epoch is not None)
        train = train.take(rows)
        with self._fitting():
            self._learn(train.X, train.y)
            self._start_network()
            items = self._encode(train.X, train.y)
            self._train_on(items, validation, on_epoch, checkpoint, data=(train.X, train.y))
        return self

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _hold_out(
        self, data: Split, X_val: Any, y_val: Any, needed: bool
    ) -> tuple[np.ndarray, Split | None]:
        """The rows to train on, and the validation data. If `needed`, a few examples will do."""
        rows, fraction = np.arange(len(data)), self.validation_fraction
        if not len(data):
            raise ValueError("X is empty, so there is nothing to learn from.")
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val go together, but only one of them was given.")
        if X_val is not None:
            validation = Split(*self._task().check(X_val, y_val))
            return rows, validation if len(validation) else None
        if not fraction or (0 < fraction * len(data) < MIN_VALIDATION_EXAMPLES and not needed):
            return rows, None
        rows, held, _ = holdout_rows(self._task(), data, fraction, self._seed())
        return rows, data.take(held)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    @contextlib.contextmanager
    def _fitting(self) -> Iterator[None]:
        """Choose the device and seed PyTorch. A fit that fails leaves the estimator unfitted."""
        device = choose_device(self.device)
        choose_dtype(self.precision, device)
        self.device_, self._in_fit = str(device), True
        try:
            with seeded(self._seed(), device), torch.enable_grad():
                yield
        except BaseException:
            self._forget()
            raise
        finally:
            del self._in_fit

    def _new_network(self) -> nn.Module:
        """`_build_network`, and any layers that a task's base class adds to it."""
        return self._build_network()

    def _start_network(self) -> None:
        self.network_ = self._new_network().to(self.device_).eval()
        parameters = list(self.network_.parameters())
        self.n_parameters_ = sum(p.numel() for p in parameters)
        self.n_trainable_parameters_ = sum(p.numel() for p in parameters if p.requires_grad)

    def _schedule(self, n_items: int) -> Schedule:
        names = (field.name for field in dataclasses.fields(Schedule))
        given = {name: getattr(self, name, None) for name in names}
        chosen = {name: value for name, value in given.items() if value is not None}
        return Schedule(**self._default_schedule(n_items) | chosen)

    def _train_on(
        self,
        items: Sequence[Any],
        validation: Split | None,
        on_epoch: OnEpoch | None,
        checkpoint: Folder | None,
        data: Any,
    ) -> None:
        """Train on items that are in memory."""
        if not len(items):
            raise ValueError("Every example is empty, so there is nothing to learn from.")
        schedule, seed = self._schedule(len(items)), self._seed()
        lengths = np.fromiter(map(self._length, items), np.intp, len(items))
        by_length = self._groups_by_length()

        def batches(epoch: int) -> Iterable[Sequence[Any]]:
            rng = np.random.default_rng([seed, epoch])
            for rows in training_batches(lengths, schedule.batch_size, rng, by_length):
                yield [items[row] for row in rows.tolist()]

        def validate() -> float:
            assert validation is not None
            return self._validation_score(validation.X, validation.y)

        n_steps = schedule.epochs * math.ceil(len(items) / schedule.batch_size)
        self._train(
            batches, schedule, n_steps, validate if validation else None, on_epoch, checkpoint, data
        )

    def _train(
        self,
        batches: Batches,
        schedule: Schedule,
        n_steps: int,
        validate: Callable[[], float] | None,
        on_epoch: OnEpoch | None,
        checkpoint: Folder | None,
        data: Any,
    ) -> None:
        """Train on any source of batches. `data` tells this run's checkpoint from others."""
        n_steps, device = min(n_steps, schedule.max_steps or n_steps), torch.device(self.device_)
        saved = None if checkpoint is None else Checkpoint(checkpoint, self._fingerprint(data))
        dtype = self._training_dtype()
        trainer = Trainer(self._objective(), schedule, n_steps, device, dtype, saved, self.verbose)
        run = trainer.fit(batches, validate, on_epoch)
        self.history_, self.best_epoch_ = run.history, run.best_epoch
        self.schedule_, self.underfitted_ = (
            dataclasses.asdict(schedule),
            self._can_underfit() and run.is_underfitted(),
        )
        if self.underfitted_:
            warnings.warn(
                f"{type(self).__name__} looks underfitted: after {run.step} steps at "
                f"learning_rate={schedule.learning_rate:.2g}, most of the first training loss is "
                "left. Train for more epochs or steps, or change the rate.",
                UnderfitWarning,
                stacklevel=4,
            )

    def _objective(self) -> Objective:
        hooks = (self._collate, self._loss, self._n_targets, self._length)
        return Objective(self.network_, self._pretrained_parameters(), *hooks)

    def _fingerprint(self, data: Any) -> str:
        free = ("device", "verbose")  # a run may resume on another machine
        params = {name: v for name, v in self.get_params(deep=False).items() if name not in free}
        with np.printoptions(threshold=sys.maxsize):
            return hashlib.sha256(ascii((type(self).__name__, params, data)).encode()).hexdigest()

    # Predicting

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _run(self, items: Sequence[Any], forward: Callable[[Batch], Iterable[Any]]) -> list[Any]:
        """What `forward` gives for each item, in the items' order.

        `forward` takes a collated batch on the device, and returns one result per item.
        """
        check_is_fitted(self)
        device = torch.device(self.device_)
        # Rounding to 16 bits could make a prediction depend on the rest of its batch.
        exact = self.precision == "auto" and device.type == "cpu" and not hasattr(self, "_in_fit")
        dtype = torch.float32 if exact else self._training_dtype()
        lengths = [self._length(item) for item in items]
        order = sorted(range(len(items)), key=lengths.__getitem__, reverse=True)
        results: list[Any] = [None] * len(items)
        start, budget = 0, self._prediction_tokens
        # One autocast block for all batches, so that it converts each weight once.
        with torch.no_grad(), autocast(device, dtype):
            while start < len(order):
                rows = order[start : start + next_batch_size(lengths[order[start]], budget)]
                try:
                    outputs = forward(to_device(self._collate([items[i] for i in rows]), device))
                except torch.OutOfMemoryError:
                    if len(rows) == 1:
                        raise
                    budget //= 2
                    continue
                for row, output in zip(rows, outputs, strict=True):
                    results[row] = output
                start += len(rows)
        return results

    def plot_weights(self, ax: Any = None) -> Any:
        """Plot the distribution of the weights, layer by layer. Returns the Matplotlib axes."""
        check_is_fitted(self)
        return weights.plot_weights(self.network_, ax)

    # Storing

    def export_state(self) -> dict[str, Any]:
        state = super().export_state()
        if state.pop("network_", None) is not None:
            state["weights"] = self._export_weights()
        return state

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state({name: v for name, v in state.items() if name != "weights"})
        if "weights" in state:
            self.device_ = str(choose_device(self.device, or_cpu=True))
            with seeded(0, torch.device("cpu")):  # initial weights use up random numbers
                self._restore_network(state["weights"])

    def _export_weights(self) -> dict[str, Any]:
        return weights.to_arrays(self.network_)

    def _restore_network(self, stored: dict[str, Any]) -> None:
        self._start_network()
        weights.load_arrays(self.network_, stored)

    def __getstate__(self) -> dict[str, Any]:
        """Weights as arrays, so that a pickle made on a GPU opens on a CPU."""
        others = {name: v for name, v in vars(self).items() if not name.endswith("_")}
        return {"attributes": others, "learned": self.export_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["attributes"])
        if state["learned"]:
            self.restore_state(state["learned"])
