"""scikit-learn's own estimators, stored through skops."""

from typing import Any

# skops trusts scikit-learn's public estimators. These are the helpers that common text pipelines
# hold besides; nothing else is ever built from a file.
TRUSTED = [
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
]


def dumps(estimator: Any) -> bytes:
    import skops.io

    data = skops.io.dumps(estimator)
    refused = [name for name in skops.io.get_untrusted_types(data=data) if name not in TRUSTED]
    if refused:
        raise ValueError(
            f"it holds {', '.join(refused)}, which `load` will not build from a file, since it "
            "cannot check them. Of a search, save its best_estimator_; for anything else use pickle"
        )
    return data


def loads(data: bytes) -> Any:
    import skops.io

    return skops.io.loads(data, trusted=TRUSTED)
