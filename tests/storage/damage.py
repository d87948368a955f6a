"""Changes to a stored model such as a faulty writer would make, under a checksum that is right."""

import copy
import functools
import operator

import numpy as np

STAND_INS = (None, -1, 0, 10**6, 0.5, "x", [], {"type": "dict", "keys": [], "values": []})


def _with(array, value):
    changed = array.copy()
    changed.flat[array.size // 2 : array.size // 2 + 1] = value
    return changed


ARRAY_CHANGES = {
    "a row fewer": lambda a: a[:-1],
    "a row more": lambda a: np.concatenate([a, a[:1]]),
    "a column fewer": lambda a: a[..., :-1],
    "empty": lambda a: a[:0],
    "an axis more": lambda a: a[None],
    "an axis fewer": lambda a: a[0] if len(a) else a,
    "transposed": lambda a: a.T,
    "reversed": lambda a: a[::-1],
    "another kind": lambda a: a.astype(np.int32 if a.dtype.kind == "f" else np.float32),
    "another width": lambda a: a.astype(np.float16 if a.dtype.kind == "f" else np.int8),
    "zeros": np.zeros_like,
    "one huge": lambda a: _with(a, np.iinfo(a.dtype).max if a.dtype.kind in "iu" else np.inf),
    "one invalid": lambda a: _with(
        a, np.nan if a.dtype.kind == "f" else np.array(-1).astype(a.dtype)
    ),
}


def _places(node, path=()):
    """The path to every value in the manifest; in a long list, to the first and the last."""
    if isinstance(node, dict):
        keys = list(node)
    elif isinstance(node, list):
        keys = range(len(node)) if len(node) < 9 else (0, len(node) - 1)
    else:
        keys = ()
    for key in keys:
        yield (*path, key)
        yield from _places(node[key], (*path, key))


def _at(manifest, path):
    return functools.reduce(operator.getitem, path, manifest)


def changes(manifest):
    """Every (path, change) that `apply` can make."""
    found = []
    for path in _places(manifest):
        if path[-1] == "name":
            found += [(path, change) for change in ARRAY_CHANGES]
        elif path[-1] != "type":
            found += [(path, change) for change in ("missing", *STAND_INS)]
    return found


def apply(manifest, arrays, path, change):
    """Changed copies of the manifest and the arrays."""
    if path[-1] == "name":
        name = _at(manifest, path)
        changed = ARRAY_CHANGES[change](np.atleast_1d(arrays[name]))
        return manifest, arrays | {name: np.asarray(changed, order="C")}
    manifest = copy.deepcopy(manifest)
    if change == "missing":
        del _at(manifest, path[:-1])[path[-1]]
    else:
        _at(manifest, path[:-1])[path[-1]] = change
    return manifest, arrays
