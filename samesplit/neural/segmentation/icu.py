"""The `weights.json` format of Unicode's LSTM word segmenters, which ICU ships."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from samesplit.files import PathLike, write_text
from samesplit.neural.segmentation.network import BIESNetwork
from samesplit.neural.segmentation.units import BLOCKS, VARIANTS, count_rows, own_rows

# The format says how to read the units only through the model's name.
_MARKS = {"clusters": "_graphclust_", "codepoints": "_codepoints_"}
_MARKS |= {variant: f"_genvec{variant}" for variant in sorted(VARIANTS, key=len, reverse=True)}
_MATRICES = [f"mat{number}" for number in range(1, 10)]


@dataclass(frozen=True)
class WeightsFile:
    """What a file holds. `settings` is a key of our own, for what the format has no place for."""

    embedding: str
    vocabulary: list[str]
    matrices: list[NDArray[np.float32]]
    settings: dict[str, Any]


def matrices_of(network: BIESNetwork) -> list[torch.Tensor]:
    """Views of the network's weights, in the format's order and orientation."""
    matrices = [network.embedding.weight]
    for direction in network.directions():
        weights = dict(direction.named_parameters())
        matrices += [weights["weight_ih_l0"].T, weights["weight_hh_l0"].T, weights["bias_ih_l0"]]
    return [matrix.detach() for matrix in (*matrices, network.output.weight.T, network.output.bias)]


def _embedding_in(name: str) -> str | None:
    return next((embedding for embedding, mark in _MARKS.items() if mark in name), None)


def _vocabulary(embedding: str, dic: Mapping[str, int], n_rows: int) -> list[str]:
    if embedding in VARIANTS:
        choices = [own_rows(block, embedding) for block in BLOCKS.values()]
    elif sorted(dic.values()) == list(range(len(dic))):
        choices = [sorted(dic, key=dic.__getitem__)]
    else:
        raise ValueError("its dic does not number the units 0, 1, 2 and so on")
    for vocabulary in choices:
        if count_rows(vocabulary, embedding) == n_rows:
            return vocabulary
    raise ValueError(f"its units do not fit an embedding of {n_rows} rows")


def _check_matrices(matrices: list[NDArray[np.float32]]) -> None:
    (n_rows, width), hidden = matrices[0].shape, len(matrices[2])
    direction = [(width, 4 * hidden), (hidden, 4 * hidden), (4 * hidden,)]
    shapes = [(n_rows, width), *direction, *direction, (2 * hidden, 4), (4,)]
    for name, matrix, shape in zip(_MATRICES, matrices, shapes, strict=True):
        if matrix.shape != shape:
            raise ValueError(f"{name} has the shape {matrix.shape}, not {shape}")
        if not np.isfinite(matrix).all():
            raise ValueError(f"{name} holds a value that is not a finite number")


def read_weights(path: PathLike, dic: Mapping[str, int] | None = None) -> WeightsFile:
    """Read and check a file, with `dic` in place of its own if given."""
    try:
        content = json.loads(Path(path).read_bytes())
        embedding = _embedding_in(content["model"])
        if embedding is None:
            raise ValueError(f"its model name holds none of {', '.join(_MARKS.values())}")
        stored = [content[name] for name in _MATRICES]
        matrices = [np.array(m["data"], dtype=np.float32).reshape(m["dim"]) for m in stored]
        _check_matrices(matrices)
        dic = content.get("dic", {}) if dic is None else dic
        vocabulary = _vocabulary(embedding, dic, len(matrices[0]))
        return WeightsFile(embedding, vocabulary, matrices, dict(content.get("samesplit", {})))
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a usable weights.json: {cause}.") from error


def write_weights(path: PathLike, file: WeightsFile, name: str | None = None) -> None:
    name = f"samesplit{_MARKS[file.embedding].rstrip('_')}_model" if name is None else name
    if _embedding_in(name) != file.embedding:
        raise ValueError(
            f"The name {name!r} must hold {_MARKS[file.embedding]!r}, which tells readers of "
            "weights.json what the units are."
        )
    dic = {unit: row for row, unit in enumerate(file.vocabulary)}
    if file.embedding in VARIANTS:
        if all(file.vocabulary != own_rows(block, file.embedding) for block in BLOCKS.values()):
            raise ValueError(
                f"weights.json holds generalised vectors only for {' and '.join(BLOCKS)}. "
                'Train with embedding="clusters" or "codepoints", or use samesplit.save.'
            )
        dic = {}
    content: dict[str, Any] = {"model": name, "dic": dic}
    for key, matrix in zip(_MATRICES, file.matrices, strict=True):
        content[key] = {"v": 1, "dim": matrix.shape, "data": matrix.ravel().tolist()}
    content["samesplit"] = file.settings
    write_text(path, json.dumps(content))
