"""scikit-learn's own estimators, stored through skops."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from samesplit.storable import check_csr

# skops trusts scikit-learn's public estimators. These are the helpers that common text pipelines
# hold besides; nothing else is ever built from a file. Tree and KDTree must stay out: compiled code
# follows their node numbers without checking them.
TRUSTED = [
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
]


def dumps(estimator: Any) -> bytes:
    import skops.io

    data = skops.io.dumps(estimator)
    refused = [name for name in skops.io.get_untrusted_types(data=data) if name not in TRUSTED]
    if refused:
        raise ValueError(_refusal(estimator, refused))
    return data


def _refusal(estimator: Any, refused: list[str]) -> str:
    if type(estimator).__name__.endswith("SearchCV"):
        return "a model file does not hold a search. Save its best_estimator_ instead"
    if any(name.startswith("samesplit.") for name in refused):
        return (
            "a model file holds samesplit's objects inside a Pipeline, a FeatureUnion or a "
            "ColumnTransformer, but no other wrapper. Use pickle for this model"
        )
    return (
        f"it holds {', '.join(refused)}, which `load` will not build from a file, since it "
        "cannot check them. Use pickle for this model, or cloudpickle if it holds a lambda"
    )


def loads(data: bytes) -> Any:
    import skops.io

    estimator = skops.io.loads(data, trusted=TRUSTED)
    for matrix in _sparse_matrices(estimator):  # skops does not look inside them
        check_csr(matrix)
    return estimator


def _sparse_matrices(value: Any) -> Iterator[Any]:
    if sparse.issparse(value):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _sparse_matrices(item)
    elif isinstance(value, dict):
        yield from _sparse_matrices(list(value.values()))
    elif isinstance(value, np.ndarray) and value.dtype == object:
        yield from _sparse_matrices(value.tolist())
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        yield from _sparse_matrices(vars(value))
