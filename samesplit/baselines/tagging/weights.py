"""A linear tagger's table of weights: how it is made ready for training, and small after it.

Training gives every feature that it touches a weight for every state, and most of those digits
are noise. So `fit` ends by dropping the tiny weights and rounding the others to 16 bits. What is
stored is then exactly what predicts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.compact import pack_table, unpack_table
from samesplit.baselines.tagging.rows import Rows
from samesplit.baselines.tagging.viterbi import Floats, padded_width
from samesplit.jit import kernel
from samesplit.storable import check_state

MAX_WEIGHTS = 500_000_000
NEGLIGIBLE = 0.01
_EXPONENT = 0x7F80  # in the upper half of a float32; all ones in an infinity or a NaN


def check_size(n_features: int, n_states: int) -> None:
    if n_features * n_states > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features for each of {n_states:,} tags are more than the limit of "
            f"{MAX_WEIGHTS:,} weights. Check that the tag column is not one of words or ids, or "
            "use coarser tags."
        )


def scale_down(rows: Rows, n_features: int) -> Floats:
    """Bring each feature's values within [-1, 1] in place, so that one step size suits all."""
    scales = np.ones(n_features, dtype=np.float32)
    if rows.values.max(initial=0) > 1 or rows.values.min(initial=0) < -1:
        np.maximum.at(scales, rows.ids, np.abs(rows.values))
        np.divide(rows.values, scales[rows.ids], out=rows.values)
    return scales


@kernel
def features_that_matter(weights: Floats) -> NDArray[np.bool_]:
    matters = np.zeros(len(weights), np.bool_)
    for feature in range(len(weights)):
        n_large = 0
        for j in range(weights.shape[1]):
            n_large += abs(weights[feature, j]) >= np.float32(NEGLIGIBLE)
        matters[feature] = n_large > 0
    return matters


@kernel
def final_weights(weights: Floats, scales: Floats, features: NDArray[np.intp]) -> Floats:
    """These features' rows, for values that are not scaled, with the lower 16 bits rounded off."""
    final = np.empty((len(features), weights.shape[1]), np.float32)
    for row in range(len(features)):
        trained, scale = weights[features[row]], scales[features[row]]
        for j in range(len(trained)):
            final[row, j] = trained[j] / scale if abs(trained[j]) >= np.float32(NEGLIGIBLE) else 0
    bits = final.reshape(-1).view(np.uint32)
    for cell in range(len(bits)):
        bits[cell] = (bits[cell] + 0x8000) & 0xFFFF0000
    return final


def pack_weights(weights: Floats) -> dict[str, Any]:
    """The upper 16 bits of each weight, which is the format known as bfloat16."""
    halves = np.empty(weights.shape, dtype=np.uint16)
    return pack_table(np.right_shift(weights.view(np.uint32), 16, out=halves, casting="unsafe"))


def unpack_weights(packed: dict[str, Any], n_features: int, n_states: int) -> Floats:
    """The padded table."""
    halves = unpack_table(packed, np.uint16, "weights")
    check_state(halves.shape == (n_features, n_states), "weights")
    check_state((halves & _EXPONENT).max() != _EXPONENT, "weights")
    bits = np.zeros((n_features, padded_width(n_states)), dtype=np.uint32)
    bits[:, :n_states] = halves
    bits <<= 16
    return bits.view(np.float32)
