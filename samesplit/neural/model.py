"""A network behind a scikit-learn object: running it in batches, and storing it."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import torch
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted
from torch import nn

from samesplit.neural import weights
from samesplit.neural.batching import next_batch_size
from samesplit.neural.devices import Batch, autocast, choose_device, choose_dtype, seeded, to_device
from samesplit.storable import OUTPUT_SETTING, Storable


class NeuralModel(Storable):
    """Holds `network_`, whose inputs are called *items*. `NeuralEstimator` adds training."""

    device: str
    device_: str
    precision: str = "float32"
    network_: Any

    # The most tokens, padding included, in a batch of `_run`. A CUDA device takes more.
    _prediction_tokens: ClassVar[int] = 8192

    def _build_network(self) -> nn.Module:
        """A new network, from the parameters and plain learned state. Loading calls this too."""
        raise NotImplementedError

    def _collate(self, items: Sequence[Any]) -> Batch:
        """Items as a dict of tensors on the host."""
        raise NotImplementedError

    def _length(self, item: Any) -> int:
        """An item's size in tokens."""
        return 1

    def _training_dtype(self) -> torch.dtype:
        return choose_dtype(self.precision, torch.device(self.device_))

    def _is_fitting(self) -> bool:
        return hasattr(self, "_in_fit")

    def _prediction_dtype(self) -> torch.dtype:
        """Rounding to 16 bits could make a prediction depend on the rest of its batch."""
        is_exact = self.precision == "auto" and self.device_ == "cpu" and not self._is_fitting()
        return torch.float32 if is_exact else self._training_dtype()

    def __sklearn_clone__(self) -> Self:
        """A fitted `MaskedLM` as `encoder` is a starting point, and so stays fitted."""
        params = self.get_params(deep=False)
        copies = {
            name: v if name == "encoder" else clone(v, safe=False) for name, v in params.items()
        }
        twin = type(self)(**copies)
        for setting in ("_metadata_request", OUTPUT_SETTING):  # as `clone` does
            if hasattr(self, setting):
                setattr(twin, setting, copy.deepcopy(getattr(self, setting)))
        return twin

    def prepare(self) -> None:
        """PyTorch imports much of itself when the first optimizer is made."""
        torch.optim.SGD([torch.zeros(1)])

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _new_network(self) -> nn.Module:
        """`_build_network`, and any layers that a task's base class adds to it."""
        return self._build_network()

    def _start_network(self) -> None:
        self.network_ = self._new_network().to(self.device_).eval()
        parameters = list(self.network_.parameters())
        self.n_parameters_ = sum(p.numel() for p in parameters)
        self.n_trainable_parameters_ = sum(p.numel() for p in parameters if p.requires_grad)

    # Predicting

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _run(self, items: Sequence[Any], forward: Callable[[Batch], Iterable[Any]]) -> list[Any]:
        """What `forward` gives for each item, in the items' order.

        `forward` takes a collated batch on the device, and returns one result per item.
        """
        check_is_fitted(self)
        device = torch.device(self.device_)
        lengths = [self._length(item) for item in items]
        order = sorted(range(len(items)), key=lengths.__getitem__, reverse=True)
        results: list[Any] = [None] * len(items)
        start, budget = 0, self._prediction_tokens * (8 if device.type == "cuda" else 1)
        dtype = self._prediction_dtype()
        # One autocast block for all batches converts each weight once, except in inference mode.
        # That mode is otherwise the quicker, but what it makes is of no use to training.
        is_plain = dtype == torch.float32 and not self._is_fitting()
        with torch.inference_mode() if is_plain else torch.no_grad(), autocast(device, dtype):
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
        self.__dict__.update(state["attributes"])
        if state["learned"]:
            self.restore_state(state["learned"])
