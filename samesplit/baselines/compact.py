"""Models that are stored in a smaller form than the one that they predict with."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from samesplit.storable import Storable, check_state


class CompactModel(Storable):
    """`_pack` lists all that is stored, and `restore_state` builds the rest again.

    A pickle holds the same, so that it is as small as a file from `save`.
    """

    # The attributes that `_pack` leaves out.
    _derived: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool: ...

    @abstractmethod
    def _pack(self) -> dict[str, Any]: ...

    def export_state(self) -> dict[str, Any]:
        return self._pack() if self.__sklearn_is_fitted__() else {}

    def __getstate__(self) -> dict[str, Any]:
        learned = self.export_state()
        replaced = {*learned, *self._derived}
        others = {name: value for name, value in vars(self).items() if name not in replaced}
        return {"attributes": others, "learned": learned}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state["attributes"])
        if state["learned"]:
            self.restore_state(state["learned"])


def check_array(array: Any, dtype: DTypeLike, shape: tuple[int | None, ...], what: str) -> Any:
    """A loaded array of finite numbers, as a kernel takes it. None stands for any length."""
    check_state(isinstance(array, np.ndarray) and array.dtype == dtype, what)
    check_state(array.ndim == len(shape) and np.isfinite(array).all(), what)
    check_state(all(n in (None, found) for n, found in zip(shape, array.shape, strict=True)), what)
    return np.ascontiguousarray(array)


def pack_table(table: NDArray[Any]) -> dict[str, Any]:
    """A 2-D array as one bit for each cell, and the values that are not zero."""
    is_set = table != 0
    values = table.take(np.flatnonzero(is_set))
    return {"shape": list(table.shape), "bits": np.packbits(is_set), "values": values}


def unpack_table(packed: dict[str, Any], dtype: DTypeLike, what: str) -> NDArray[Any]:
    """What `pack_table` took, which must have had some cells."""
    n_rows, n_columns = packed["shape"]
    check_state(n_rows > 0 and n_columns > 0, what)
    bits = check_array(packed["bits"], np.uint8, ((n_rows * n_columns + 7) // 8,), what)
    cells = np.flatnonzero(np.unpackbits(bits, count=n_rows * n_columns).view(bool))
    table = np.zeros(n_rows * n_columns, dtype)
    table[cells] = check_array(packed["values"], dtype, cells.shape, what)
    return table.reshape(n_rows, n_columns)
