"""The file: a safetensors archive of named arrays, one of which holds a JSON manifest."""

import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from samesplit.files import PathLike, replacing

FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]


def _checksum(arrays: Mapping[str, NDArray[Any]], version: str) -> str:
    """A CRC: whoever alters a file on purpose could compute a slower hash again just as well."""
    crc = zlib.crc32(version.encode())
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(f"{name} {array.dtype.str} {array.shape}".encode(), crc)
        crc = zlib.crc32(array.reshape(-1).view(np.uint8).data, crc)
    return f"{crc:08x}"


def write(path: PathLike, manifest: Mapping[str, Any], arrays: Arrays) -> None:
    text = json.dumps(manifest, ensure_ascii=False, separators=(",", ":"))
    arrays = {**arrays, "manifest": np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)}
    version = str(FORMAT_VERSION)
    metadata = {"samesplit_format": version, "crc32": _checksum(arrays, version)}
    with replacing(path) as temporary:
        try:
            save_file(arrays, temporary, metadata)
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from error


def read(path: PathLike) -> tuple[dict[str, Any], Arrays]:
    file = Path(path).expanduser()
    if not file.is_file():
        hint = " It is a folder: name a .samesplit file inside it." if file.is_dir() else ""
        raise FileNotFoundError(f"There is no model file at {path}.{hint}")
    try:
        with safe_open(file, framework="numpy") as archive:
            metadata = archive.metadata() or {}
            version = metadata.get("samesplit_format", "")
            _check_version(path, version)
            arrays = {name: archive.get_tensor(name) for name in archive.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, AttributeError) as error:  # or a dtype that NumPy lacks
        raise ValueError(f"{path} is cut short, or is not a samesplit model ({error}).") from error
    if _checksum(arrays, version) != metadata.get("crc32"):
        raise ValueError(f"{path} is damaged: its checksum does not match. Copy or save it again.")
    try:
        manifest = json.loads(arrays.pop("manifest").tobytes().decode("utf-8", "surrogatepass"))
        return dict(manifest), arrays
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} has no readable manifest.") from error


def is_model_file(path: Path) -> bool:
    try:
        with safe_open(path, framework="numpy") as archive:
            return "samesplit_format" in (archive.metadata() or {})
    except SafetensorError:
        return False


def _check_version(path: PathLike, version: str) -> None:
    if not re.fullmatch("[1-9][0-9]{0,5}", version):
        raise ValueError(f"{path} is a safetensors file, but not a samesplit model.")
    if int(version) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {version}, and this samesplit reads formats up to "
            f"{FORMAT_VERSION}. Upgrade samesplit to open it."
        )
