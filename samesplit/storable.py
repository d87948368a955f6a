"""What a class must offer so that `samesplit.save` can write it and `load` can build it again."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from sklearn.base import BaseEstimator

# Where scikit-learn keeps what `set_output` chose, which is neither a parameter nor learned.
OUTPUT_SETTING = "_sklearn_output_config"
# How the names of settings that count layers end. The last two are ALBERT's.
_LAYER_COUNTS = ("_layers", "n_layer", "num_hidden_groups", "inner_group_num")


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


class Storable(BaseEstimator):
    """An object that is its constructor's parameters plus a state of plain data.

    Plain data is None, bool, int, float, str, bytes, NumPy arrays, scalars and dtypes, SciPy
    sparse matrices, other registered objects, and lists, tuples, sets and dicts of these. The
    parameters' names and the state are part of the file format, so `restore_state` must go on
    accepting what every earlier release exported.
    """

    def export_state(self) -> dict[str, Any]:
        """What `fit` learned: by default, the public attributes that end in an underscore."""
        return {name: value for name, value in vars(self).items() if _is_learned(name)}

    def restore_state(self, state: dict[str, Any]) -> None:
        """Take back what `export_state` gave, on a new instance with the same parameters.

        Kernels check no bounds, so a class that hands its state to one extends this method and
        checks shapes, dtypes and index ranges with `check_state`.
        """
        check_state(all(map(_is_learned, state)), "names of attributes")
        self.__dict__.update(state)


def check_state(holds: object, what: str) -> None:
    """Refuse a loaded state in which `what` is not as a kernel needs it."""
    if not holds:
        raise ValueError(f"inconsistent {what}")


def check_layer_counts(settings: Mapping[str, Any], most: int) -> None:
    """Refuse too many layers before they are built, which would take hours for a million."""
    for name, value in settings.items():
        if name.endswith(_LAYER_COUNTS) and isinstance(value, Integral) and int(value) > most:
            raise ValueError(f"{name}={value} is more layers than it holds weights for")


def check_csr(matrix: Any) -> None:
    """Refuse a sparse matrix whose indices point outside it."""
    check_state(matrix.format == "csr", "kind of sparse matrix")
    # SciPy's own check looks no further if the last row ends at zero or below.
    check_state((matrix.indptr[:-1] <= matrix.indptr[1:]).all(), "rows of a sparse matrix")
    matrix.check_format(full_check=True)
