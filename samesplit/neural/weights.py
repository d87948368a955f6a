"""A network's weights as plain arrays, and as a picture."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from samesplit.storable import check_state

MAX_PLOTTED_VALUES = 20_000


def to_arrays(module: nn.Module) -> dict[str, NDArray[Any]]:
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}


def load_arrays(
    module: nn.Module, arrays: Mapping[str, NDArray[Any]], left_out: Container[str] = ()
) -> None:
    """Take back what `to_arrays` gave, after checking that it is what the module has room for."""
    targets = {name: value for name, value in module.state_dict().items() if name not in left_out}
    check_state(targets.keys() == arrays.keys(), "network weights")
    for name, target in targets.items():
        stored = torch.from_numpy(np.require(arrays[name], requirements="W"))
        fits = (stored.shape, stored.dtype) == (target.shape, target.dtype)
        check_state(fits and bool(np.isfinite(arrays[name]).all()), "network weights")
        target.copy_(stored)


def _layer_name(parameter_name: str) -> str:
    """Such as `encoder.layer.3`; for a layer without a number, such as `word_embeddings`."""
    parts = parameter_name.split(".")
    for i, part in enumerate(parts):
        if part.isdigit():
            return ".".join(dict.fromkeys([parts[0], *parts[max(0, i - 1) : i + 1]]))
    return parts[max(0, len(parts) - 2)]


def plot_weights(network: nn.Module, ax: Any = None) -> Any:
    """A box of weight values for each layer, trainable ones in colour. Returns the axes."""
    import matplotlib.pyplot as plt

    layers: dict[tuple[str, bool], list[torch.Tensor]] = {}
    for name, weights in network.named_parameters():
        if weights.ndim > 1:
            key = (_layer_name(name), weights.requires_grad)
            layers.setdefault(key, []).append(weights.detach().flatten())
    rng, samples = np.random.default_rng(0), []
    for parts in layers.values():
        values = torch.cat(parts).cpu().numpy()
        samples.append(rng.choice(values, min(len(values), MAX_PLOTTED_VALUES), replace=False))
    if ax is None:
        _, ax = plt.subplots(figsize=(2 + 0.45 * max(8, len(layers)), 5), layout="constrained")
    boxes = ax.boxplot(samples, whis=(1, 99), showfliers=False, patch_artist=True)["boxes"]
    for box, (_, trainable) in zip(boxes, layers, strict=True):
        box.set_facecolor("tab:blue" if trainable else "lightgrey")
    ax.set_xticks(range(1, len(layers) + 1), [name for name, _ in layers], rotation=60, ha="right")
    ax.set(ylabel="1st to 99th percentile", title="Trainable (blue) and frozen (grey) weights")
    return ax
