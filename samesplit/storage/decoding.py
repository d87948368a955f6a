"""Builds values again from what `encoding` wrote. It runs no code that the file names."""

import pkgutil
import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from samesplit import registry
from samesplit.storable import OUTPUT_SETTING, check_csr, check_layer_counts
from samesplit.storage import foreign
from samesplit.storage.container import Arrays
from samesplit.storage.encoding import COLLECTIONS, COMPOSITES, SCALARS
from samesplit.tasks.inputs import ragged

# Each layer has an array in the file, but a setting may count layers that the model does not use.
SPARE_LAYERS = 50


def _registered_class(id: str) -> Any:
    # Looking for plug-ins takes time, and imports them.
    found = [entry for entry in registry.BUILT_IN if entry.id == id]
    for entry in found or registry.entries():
        if entry.id == id:
            return entry.load()
    raise ValueError(f"no installed package has the model {id!r}; install the plug-in that does")


def decode(node: Any, arrays: Arrays) -> Any:
    value = _build(node, arrays)
    if isinstance(node, dict) and "output" in node:
        setattr(value, OUTPUT_SETTING, decode(node["output"], arrays))
    return value


def _build(node: Any, arrays: Arrays) -> Any:
    if type(node) in SCALARS:
        return node
    if isinstance(node, list):
        return node if set(map(type, node)) <= SCALARS else [decode(n, arrays) for n in node]

    def part(name: str) -> Any:
        return decode(node[name], arrays)

    def named(name: str) -> dict[str, Any]:
        return {key: decode(value, arrays) for key, value in node[name].items()}

    match node["type"]:
        case kind if kind in COLLECTIONS:
            return COLLECTIONS[kind](part("items"))
        case "dict":
            return dict(zip(part("keys"), part("values"), strict=True))
        case "array":
            return arrays[node["name"]]
        case "transposed":
            return arrays[node["name"]].T
        case "items":
            items = ragged(part("items")).reshape(node["shape"])
            return items.astype(str) if node["kind"] == "U" else items
        case "scalar":
            return np.dtype(node["dtype"]).type(node["value"])
        case "csr":
            build = sparse.csr_matrix if node["matrix"] else sparse.csr_array
            matrix = build(tuple(part("parts")), shape=tuple(node["shape"]))
            check_csr(matrix)
            return matrix
        case "bytes":
            return arrays[node["name"]].tobytes()
        case "path":
            return Path(node["value"])
        case "slice":
            return slice(*part("parts"))
        case "dtype":
            return np.dtype(node["value"])
        case "number_type":
            return np.dtype(node["value"]).type
        case "pattern":
            return re.compile(node["value"], node["flags"])
        case "random_state":
            generator = np.random.RandomState()
            generator.set_state(part("state"))
            return generator
        case "registered":
            params = named("params")
            model = _registered_class(node["id"])(**params)
            if node["state"]:  # an estimator that is another's parameter is usually unfitted
                check_layer_counts(params, len(arrays) + SPARE_LAYERS)
                model.restore_state(named("state"))
            return model
        case kind if kind in COMPOSITES:
            return pkgutil.resolve_name(COMPOSITES[kind])(**named("params"))
        case "column_transformer":
            from sklearn.compose import ColumnTransformer

            transformer = ColumnTransformer([])
            transformer.__setstate__(named("state"))
            return transformer
        case "column_selector":
            from sklearn.compose import make_column_selector

            return make_column_selector(**named("params"))
        case "skops":
            estimator = foreign.loads(part("bytes"))
            if "vocabulary" in node:
                estimator.vocabulary_ = part("vocabulary")
            return estimator
    raise ValueError(f"unknown kind of value {node['type']!r}")
