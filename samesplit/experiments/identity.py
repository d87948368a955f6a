"""Keys for finished work, which change whenever the result could."""

import functools
import hashlib
import inspect
import os
import pickle
import secrets
import types
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib

from samesplit import __version__

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "nltk", "torch", "transformers")


@functools.cache
def package_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None


def versions() -> dict[str, str]:
    """The versions of samesplit and of the installed libraries that results depend on."""
    installed = {name: version for name in LIBRARIES if (version := package_version(name))}
    return {"samesplit": __version__, **installed}


def key_of(*values: Any) -> str:
    described = [_describe(value, ()) for value in (versions(), *values)]
    return hashlib.sha256(ascii(described).encode()).hexdigest()[:24]


def _describe(value: Any, parents: tuple[int, ...]) -> Any:
    """Plain data that is the same in every process for the same value, code included."""
    if id(value) in parents:
        return "itself"

    def each(*items: Any) -> list[Any]:
        return [_describe(item, (*parents, id(value))) for item in items]

    if isinstance(value, str | os.PathLike):
        return str(value), _file_stamps(value)
    if value is None or isinstance(value, int | float | bytes):
        return value
    if isinstance(value, list | tuple):
        return type(value).__name__, each(*value)
    if isinstance(value, set | frozenset):
        return sorted(each(*value), key=ascii)
    if isinstance(value, dict):
        return each(list(value), list(value.values()))
    if isinstance(value, types.CodeType):
        return each(value.co_code, value.co_consts, value.co_names)
    if isinstance(value, types.FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return each(value.__code__, value.__defaults__, cells, _own_globals(value))
    if isinstance(value, functools.partial):
        return each(value.func, value.args, value.keywords)
    if isinstance(value, types.ModuleType):
        return value.__name__
    if isinstance(value, type):
        # A user's class has no version, so its methods stand in for one.
        version = _library_version(value)
        methods = [] if version else [m for m in vars(value).values() if inspect.isfunction(m)]
        return value.__qualname__, version, each(methods, value.__bases__)
    if hasattr(value, "get_params") and not any(name.endswith("_") for name in vars(value)):
        return each(type(value), value.get_params(deep=False))
    try:
        return each(type(value)), joblib.hash(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return secrets.token_hex()  # what cannot be recognised is never taken for finished


def _library_version(value: Any) -> str | None:
    package = (value.__module__ or "").partition(".")[0]
    if package in ("builtins", "abc", "typing", "samesplit"):
        return __version__
    return package_version("scikit-learn" if package == "sklearn" else package)


def _own_globals(function: types.FunctionType) -> dict[str, Any]:
    """The global values that a user's function reads, such as a list of stop words."""
    if _library_version(function):
        return {}
    codes, names = [function.__code__], set[str]()
    for code in codes:
        names.update(code.co_names)
        codes.extend(inner for inner in code.co_consts if isinstance(inner, types.CodeType))
    return {
        name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())
    }


def _file_stamps(name: str | os.PathLike[str]) -> list[tuple[str, int, int]]:
    """Sizes and times of what a parameter names on disk: word vectors, or an encoder's folder."""
    path = Path(os.path.expanduser(name))
    is_encoder = os.path.isfile(path / "config.json")
    files = sorted(path.iterdir()) if is_encoder else [path]
    return [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files if os.path.isfile(f)]
