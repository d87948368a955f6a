"""What every neural estimator shares: fitting, batched prediction, storing."""

import contextlib
import dataclasses
import hashlib
import math
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from torch import nn

from samesplit.datasets.corpus import Split
from samesplit.datasets.splitting import holdout_rows
from samesplit.neural import graphs
from samesplit.neural.batching import training_batches
from samesplit.neural.checkpoints import Checkpoint
from samesplit.neural.devices import Batch, choose_device, choose_dtype, seeded
from samesplit.neural.model import NeuralModel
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


class NeuralEstimator(NeuralModel, TaskEstimator):
    """A network, a way to turn examples into batches, and a loss.

    Examples become *items*, the network's inputs; a long example may become several. A subclass
    writes `_learn`, `_build_network`, `_encode`, `_collate`, `_loss`, and `predict`, which calls
    `_run`. Its constructor takes `device`, `random_state`, `verbose` and `validation_fraction`,
    any fields of `Schedule`, and `precision` if it gains from 16-bit arithmetic.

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

    random_state: Any
    verbose: bool | None
    validation_fraction: float | None

    # What a subclass writes

    def _learn(self, X: Any, y: Any) -> None:
        """Set the plain state that `_build_network` and `_encode` need, such as a vocabulary."""
        raise NotImplementedError

    def _encode(self, X: Any, y: Any) -> Sequence[Any]:
        """The training items of these examples."""
        raise NotImplementedError

    def _loss(self, batch: Batch) -> torch.Tensor:
        """The mean loss of `network_` over the batch's targets."""
        raise NotImplementedError

    # What a subclass may change

    def _n_targets(self, item: Any) -> int:
        """An item's count in the mean that `_loss` takes."""
        return 1

    def _groups_by_length(self) -> bool:
        """Whether padding costs time, so that a batch should hold items of like length."""
        return True

    def _allows_graphs(self) -> bool:
        """Whether `_loss` depends on tensors alone and reads none back, as a CUDA graph needs.

        If so, `_collate` pads generously while `_needs_few_shapes()`.
        """
        return False

    def _pretrained_parameters(self) -> Iterable[nn.Parameter]:
        """The weights that take `learning_rate` where the others take `head_learning_rate`."""
        return ()

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        """Fields of `Schedule`, for those that the constructor lacks or leaves at None."""
        return {}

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
        scorer, data = (validate, (data, vars(validation))) if validation else (None, data)
        self._train(batches, schedule, n_steps, scorer, on_epoch, checkpoint, data)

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
        self.schedule_ = dataclasses.asdict(schedule)
        self.underfitted_ = self._can_underfit() and run.is_underfitted()
        if self.underfitted_:
            warnings.warn(
                f"{type(self).__name__} looks underfitted: after {run.step} steps at "
                f"learning_rate={schedule.learning_rate:.2g}, most of the first training loss is "
                "left. Train for more epochs or steps, or change the rate.",
                UnderfitWarning,
                stacklevel=4,
            )

    def _uses_graphs(self) -> bool:
        return self._allows_graphs() and graphs.has_graphs(torch.device(self.device_))

    def _needs_few_shapes(self) -> bool:
        return self.network_.training and self._uses_graphs()

    def _objective(self) -> Objective:
        hooks = (self._collate, self._loss, self._n_targets, self._length)
        return Objective(self.network_, self._pretrained_parameters(), *hooks, self._uses_graphs())

    def _fingerprint(self, data: Any) -> str:
        # A run may resume on another machine, but each kind of device has its own optimizer.
        kind = torch.device(self.device_).type
        params = self.get_params(deep=False) | {"device": kind, "verbose": None}
        with np.printoptions(threshold=sys.maxsize):
            text = ascii((type(self).__name__, params, data))
        # A function among the parameters has another address in the next process.
        return hashlib.sha256(re.sub(r" at 0x\w+", "", text).encode()).hexdigest()
