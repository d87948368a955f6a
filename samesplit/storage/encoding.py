"""Python values to JSON and named arrays, with their types intact.

None, bool, int, float, str and list stand for themselves. Everything else is a JSON object whose
``type`` says how `decoding` builds it again.
"""

import copy
import inspect
import re
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from samesplit import registry
from samesplit.storable import OUTPUT_SETTING
from samesplit.storage import foreign
from samesplit.storage.container import Arrays

SCALARS = {type(None), bool, int, float, str}
COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
# Their fitted steps are their parameters, so our own steps inside them keep our format.
COMPOSITES = {"pipeline": "sklearn.pipeline:Pipeline", "union": "sklearn.pipeline:FeatureUnion"}


def _is_of(value: Any, package: str, name: str) -> bool:
    """Whether its class is exactly this one, found without importing the package."""
    return type(value).__name__ == name and type(value).__module__.partition(".")[0] == package


def _type_names(value: Any) -> Any:
    """Types as their names, which pandas takes for the same: `np.number` as "number"."""
    if isinstance(value, list | tuple):
        return list(map(_type_names, value))
    return value.__name__ if isinstance(value, type) else value


def _is_number_type(dtype: np.dtype[Any]) -> bool:
    """Whether it is one of those that every machine has."""
    return dtype.kind in "biuf" and dtype.itemsize <= 8


class Encoder:
    """Encodes values, and collects their arrays in `arrays`."""

    def __init__(self) -> None:
        self.arrays: Arrays = {}

    def encode(self, value: Any, where: str) -> Any:
        """`where` names the value in an error message."""
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is list:
            if set(map(type, value)) <= SCALARS:
                return value
            return [self.encode(item, where) for item in value]
        if kind in COLLECTIONS.values():
            items = list(value) if kind is tuple else sorted(value, key=repr)
            return {"type": kind.__name__, "items": self.encode(items, where)}
        if isinstance(value, dict):
            keys, values = self.encode(list(value), where), self.encode([*value.values()], where)
            return {"type": "dict", "keys": keys, "values": values}
        if isinstance(value, np.ndarray):
            return self._array(value, where)
        if isinstance(value, np.str_):
            return {"type": "scalar", "dtype": "str", "value": str(value)}
        if isinstance(value, np.generic) and _is_number_type(value.dtype):
            return {"type": "scalar", "dtype": value.dtype.name, "value": value.item()}
        if sparse.issparse(value):
            csr = value.tocsr()
            parts = self.encode([csr.data, csr.indices, csr.indptr], where)
            is_matrix = sparse.isspmatrix(value)
            return {"type": "csr", "parts": parts, "shape": list(csr.shape), "matrix": is_matrix}
        if isinstance(value, BaseEstimator):
            node = self._estimator(value, where)
            if output := getattr(value, OUTPUT_SETTING, None):
                node["output"] = self.encode(output, where)
            return node
        return self._other(value, where)

    def _keep(self, array: NDArray[Any]) -> str:
        name = str(len(self.arrays))
        self.arrays[name] = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
        return name

    def _array(self, array: NDArray[Any], where: str) -> dict[str, Any]:
        if array.dtype.kind in "OU":
            items = self.encode(array.ravel().tolist(), where)
            kind = array.dtype.kind
            return {"type": "items", "kind": kind, "shape": list(array.shape), "items": items}
        if not _is_number_type(array.dtype):
            raise ValueError(f"Cannot save {where}: arrays of {array.dtype} are not supported.")
        if array.flags.f_contiguous and not array.flags.c_contiguous:
            return {"type": "transposed", "name": self._keep(array.T)}
        return {"type": "array", "name": self._keep(array)}

    def _named(self, values: dict[str, Any], owner: object) -> dict[str, Any]:
        prefix = type(owner).__name__
        return {name: self.encode(value, f"{prefix}.{name}") for name, value in values.items()}

    def _estimator(self, estimator: Any, where: str) -> dict[str, Any]:
        cls, params = type(estimator), estimator.get_params(deep=False)
        if entry := registry.entry_of(cls):
            return {
                "type": "registered",
                "id": entry.id,
                "params": self._named(params, estimator),
                "state": self._named(estimator.export_state(), estimator),
            }
        for kind, target in COMPOSITES.items():
            if f"{cls.__module__}:{cls.__name__}" == target:
                # Without defaults, which another version of scikit-learn may not know.
                declared = inspect.signature(cls).parameters
                given = {name: v for name, v in params.items() if v is not declared[name].default}
                given.pop("memory", None)  # a cache folder on the machine that trained it
                return {"type": kind, "params": self._named(given, estimator)}
        if _is_of(estimator, "sklearn", "ColumnTransformer"):  # it fits copies of its parameters
            state = self._named(estimator.__getstate__(), estimator)
            return {"type": "column_transformer", "state": state}
        if not cls.__module__.startswith("sklearn."):
            raise ValueError(
                f"Cannot save {where}: {cls.__name__} is not a registered class, so "
                "`load` could not build it. Register it through the samesplit.models entry point, "
                "or use pickle."
            )
        return self._foreign(estimator, where)

    def _foreign(self, estimator: Any, where: str) -> dict[str, Any]:
        node: dict[str, Any] = {"type": "skops"}
        if "vocabulary_" in vars(estimator):  # skops would spend 400 bytes on each term
            estimator = copy.copy(estimator)
            columns = {term: int(i) for term, i in vars(estimator).pop("vocabulary_").items()}
            node["vocabulary"] = self.encode(columns, where)
        try:
            data = foreign.dumps(estimator)
        except (ValueError, TypeError) as error:
            raise ValueError(f"Cannot save {type(estimator).__name__}: {error}.") from error
        return node | {"bytes": self.encode(data, where)}

    def _other(self, value: Any, where: str) -> dict[str, Any]:
        if isinstance(value, bytes):
            return {"type": "bytes", "name": self._keep(np.frombuffer(value, np.uint8))}
        if isinstance(value, PurePath):
            return {"type": "path", "value": str(value)}
        if isinstance(value, np.dtype) and _is_number_type(value):
            return {"type": "dtype", "value": value.name}
        if isinstance(value, type) and issubclass(value, np.number | np.bool_ | int | float):
            return {"type": "number_type", "value": np.dtype(value).name}
        if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
            return {"type": "pattern", "value": value.pattern, "flags": value.flags}
        if isinstance(value, np.random.RandomState):
            return {"type": "random_state", "state": self.encode(value.get_state(), where)}
        if isinstance(value, slice):
            parts = self.encode([value.start, value.stop, value.step], where)
            return {"type": "slice", "parts": parts}
        if _is_of(value, "pandas", "Index"):  # a frame's column names
            return self._array(value.to_numpy(), where)
        if _is_of(value, "sklearn", "make_column_selector"):
            params = {name: _type_names(v) for name, v in vars(value).items()}
            return {"type": "column_selector", "params": self._named(params, value)}
        if callable(value):
            raise ValueError(
                f"Cannot save {where}: it is a function ({getattr(value, '__name__', value)}), and "
                "a model file holds no code. Use a built-in choice such as "
                'get_tokenizer("basic_english"), apply the function before the model, or use '
                "cloudpickle."
            )
        raise ValueError(
            f"Cannot save {where}: a model file cannot hold a {type(value).__name__}. Use plain "
            "data there, such as a number, a string, a list, a dict or an array."
        )
