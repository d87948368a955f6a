"""Writing a file so that a kill or a full disk leaves the old one whole."""

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

# In an output folder, this file lists what samesplit wrote there.
OUTPUT_LIST = ".samesplit-output"
# Finished jobs are kept in this folder beside it, and are not listed.
JOBS_FOLDER = "jobs"


def read_output_list(folder: PathLike) -> dict[str, str]:
    """The checksum of each file that samesplit wrote in the folder, by its relative path."""
    listing = Path(folder, OUTPUT_LIST)
    return json.loads(listing.read_bytes()) if listing.exists() else {}


def _is_stream(path: Path) -> bool:
    """Whether it is a device or a pipe, such as /dev/stdout, which must never be replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def check_writable(path: PathLike) -> Path:
    """The file that writing to `path` would change, or an error if there can be none."""
    target = Path(path).expanduser()
    if _is_stream(target):
        return target
    target = target.resolve()  # write through a link, not over it
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    if any(place.exists() and not os.access(place, os.W_OK) for place in (target, target.parent)):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write, which takes the place of `path` if all goes well."""
    target = check_writable(path)
    is_stream = _is_stream(target)
    beside = Path(tempfile.gettempdir()) if is_stream else target.parent
    # A folder, because some writers put a temporary file of their own next to the one they get.
    folder = beside / f".{target.name[:40]}.{secrets.token_hex(4)}.part"
    temporary = folder / "unfinished"
    folder.mkdir()
    try:
        temporary.touch()
        if target.is_file():
            shutil.copymode(target, temporary)
        mode = temporary.stat().st_mode
        yield temporary
        with temporary.open("rb+") as written:
            if is_stream:
                with target.open("wb") as stream:
                    shutil.copyfileobj(written, stream)
                return
            os.fsync(written.fileno())
        temporary.chmod(mode)  # those writers also choose their own permissions
        temporary.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_text(path: PathLike, text: str, encoding: str = "utf-8") -> None:
    """Replace `path` with `text`. A lone surrogate, which UTF-8 cannot hold, is spelled out."""
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode(encoding, "backslashreplace"))
