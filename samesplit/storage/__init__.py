"""Save a model to one file, and load it without running code from that file."""

from typing import Any

from sklearn.base import BaseEstimator

from samesplit import __version__
from samesplit.files import PathLike
from samesplit.storable import check_state
from samesplit.storage import container
from samesplit.storage.decoding import decode
from samesplit.storage.encoding import Encoder

__all__ = ["load", "save"]


def save(model: Any, path: PathLike) -> None:
    """Write a model, or a `Pipeline` of models, to one file.

    The file takes the place of an older one only once it is complete.

    Parameters
    ----------
    model : estimator
    path : str or path
        By convention it ends in ``.samesplit``.

    Raises
    ------
    ValueError
        If the model holds something that `load` could not build again, such as a lambda.
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"save takes a model and then a path, not a {type(model).__name__}.")
    encoder, names = Encoder(), getattr(model, "label_names_", None)
    manifest = {
        "written_by": __version__,
        "model": encoder.encode(model, "the model"),
        "label_names": None if names is None else list(map(str, names)),
    }
    container.write(path, manifest, encoder.arrays)


def load(path: PathLike) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        If the file is cut short, altered, or of a newer format.
    """
    manifest, arrays = container.read(path)
    try:
        model = decode(manifest["model"], arrays)
        check_state(isinstance(model, BaseEstimator), "manifest")
        if manifest["label_names"] is not None:
            model.label_names_ = list(map(str, manifest["label_names"]))
    except (ImportError, OSError, MemoryError):  # no fault of the file's
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        message = f"{path} does not hold a usable model: {cause}."
        if (writer := manifest.get("written_by")) != __version__:
            message += f" It is from samesplit {writer}, and this is {__version__}. Try upgrading."
        raise ValueError(message) from error
    return model
