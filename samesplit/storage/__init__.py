"""Save a model to one file, and load it without running code from that file."""

from typing import Any

from sklearn.base import BaseEstimator

from samesplit import __version__
from samesplit.files import PathLike
from samesplit.storage import container
from samesplit.storage.decoding import decode
from samesplit.storage.encoding import Encoder

__all__ = ["load", "save"]


def save(model: Any, path: PathLike) -> None:
    """Write a model, or a `Pipeline` of models, to one file.

    The file takes the place of an older one only once it is complete.

    Raises
    ------
    ValueError
        If the model holds something that `load` could not build again, such as a lambda.
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"save takes a model and then a path, not a {type(model).__name__}.")
    encoder = Encoder()
    manifest = {
        "written_by": __version__,
        "model": encoder.encode(model, "the model"),
        "label_names": getattr(model, "label_names_", None),
    }
    container.write(path, manifest, encoder.arrays)


def load(path: PathLike) -> Any:
    """Read a model that `save` wrote.

    Raises
    ------
    ValueError
        If the file is cut short, altered, or of a newer format.
    """
    try:
        manifest, arrays = container.read(path)
    except (KeyError, RecursionError) as error:
        raise ValueError(f"{path} has no readable manifest.") from error
    try:
        model = decode(manifest["model"], arrays)
        if manifest["label_names"] is not None:
            model.label_names_ = [str(name) for name in manifest["label_names"]]
    except (ImportError, OSError):  # these already say what to install or where to look
        raise
    except Exception as error:
        raise ValueError(f"{path} does not hold a usable model: {error}") from error
    return model
