"""Keys for finished work, which change whenever the result could."""

import functools
import hashlib
import inspect
import os
import pickle
import secrets
import sys
import types
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib

from samesplit import __version__

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "nltk", "torch", "transformers")

# Objects that hold code, and where they keep it.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.CodeType: ("co_code", "co_consts", "co_names"),
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    type(functools.cache(len)): ("__wrapped__",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
}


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
    described = _describe([versions(), *values], seen={})
    return hashlib.sha256(ascii(described).encode()).hexdigest()[:24]


def _describe(value: Any, seen: dict[int, Any]) -> Any:
    """Plain data that is the same in every process for the same value, code included."""

    def each(*items: Any) -> list[Any]:
        return [_describe(item, seen) for item in items]

    if isinstance(value, str | os.PathLike):
        return str(value), _file_stamps(value)
    if value is None or isinstance(value, int | float | bytes):
        return value
    if isinstance(value, list | tuple):
        return type(value).__name__, each(*value)
    if isinstance(value, set | frozenset):
        return each(*sorted(value, key=ascii))
    if isinstance(value, dict):
        return each(list(value), list(value.values()))
    if isinstance(value, types.FunctionType | types.ModuleType | type):
        name = getattr(value, "__qualname__", value.__name__)
        if id(value) in seen:  # code refers to itself
            return name
        seen[id(value)] = value
        return name, _library_version(value), each(*_own_code(value))
    for kind, attributes in _WRAPPERS.items():
        if isinstance(value, kind):
            return each(*(getattr(value, attribute) for attribute in attributes))
    if hasattr(value, "get_params") and not any(name.endswith("_") for name in vars(value)):
        return each(type(value), value.get_params(deep=False))
    try:
        return each(type(value)), joblib.hash(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return secrets.token_hex()  # what cannot be recognised is never taken for finished


def _library_version(code: Any) -> str | None:
    """The version of the installed library that this is from, or None if it is the user's own."""
    name = code.__name__ if isinstance(code, types.ModuleType) else code.__module__ or ""
    package = name.partition(".")[0]
    if package == "samesplit" or package in sys.stdlib_module_names:
        return __version__
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    if package == "__main__" or "-packages" not in file:
        return None
    return package_version(package) or str(os.stat(file).st_mtime_ns)


def _own_code(code: Any) -> list[Any]:
    """What decides how a function, class or module behaves, beyond its library's version."""
    is_users = _library_version(code) is None
    if isinstance(code, types.FunctionType):
        cells = [cell.cell_contents for cell in code.__closure__ or ()]
        read = _globals_read(code) if is_users else {}
        return [code.__code__, code.__defaults__, code.__kwdefaults__, cells, read]
    members = {
        name: member
        for name, member in (vars(code) if is_users else {}).items()
        if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
    }
    return [members, getattr(code, "__bases__", ())]


def _globals_read(function: types.FunctionType) -> dict[str, Any]:
    codes, names = [function.__code__], set[str]()
    for code in codes:
        names.update(code.co_names)
        codes.extend(inner for inner in code.co_consts if isinstance(inner, types.CodeType))
    return {n: function.__globals__[n] for n in sorted(names & function.__globals__.keys())}


def _file_stamps(name: str | os.PathLike[str]) -> list[tuple[str, int, int]]:
    """Sizes and times of what a parameter names on disk: word vectors, or an encoder's folder."""
    path = Path(os.path.expanduser(name))
    is_encoder = os.path.isfile(path / "config.json")
    files = sorted(path.iterdir()) if is_encoder else [path]
    return [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files if os.path.isfile(f)]
