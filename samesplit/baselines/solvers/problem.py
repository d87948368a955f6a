"""What the solvers are given, and what they return."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.solvers.lanes import LANES
from samesplit.baselines.solvers.matrix import Matrix
from samesplit.baselines.solvers.rows import Floats, new_table


@dataclass(frozen=True)
class Problem:
    """Minimise  sum_i costs[i] loss(x_i W + b, targets[i])  +  sum_jk W[j, k]^2 / (2 scales[j, k]).

    The intercepts b carry no penalty.

    Attributes
    ----------
    X : Matrix of shape (rows, features)
    targets : array of 0 and 1, of shape (rows, outputs)
        One column for a binary problem. For `SOFTMAX`, each row holds a single 1.
    costs : array of shape (rows,)
        scikit-learn's C times the row's weight. A row of cost 0 is left out.
    loss : {SQUARED_HINGE, SIGMOID, SOFTMAX}
        From `losses`. The first two treat each output on its own.
    scales : array of shape (features, outputs), optional
        The same as multiplying feature j by `sqrt(scales[j, k])` for output k. Ones by default.
    """

    X: Matrix
    targets: NDArray[Any]
    costs: NDArray[np.float64]
    loss: int
    scales: Floats | None = None


@dataclass
class Solution:
    """The scores are `X @ weights + intercepts`."""

    table: Floats  # the weights, as the kernels in `rows` take them
    intercepts: NDArray[np.float64]
    duals: Floats
    n_iterations: int = 0
    converged: bool = False
    is_primal: bool = False  # the primal solver has moved the weights away from the duals

    @classmethod
    def zeros(cls, n_rows: int, n_features: int, width: int) -> "Solution":
        table, _ = new_table(n_features, width)
        return cls(table, np.zeros(width), np.zeros((n_rows, width), dtype=np.float32))

    @property
    def weights(self) -> Floats:
        """Of shape (features, outputs)."""
        return self.table[:-LANES].reshape(-1, len(self.intercepts))
