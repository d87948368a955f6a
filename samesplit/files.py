"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

# In an output folder, this file lists what samesplit wrote there.
OUTPUT_LIST = ".samesplit-output"


def check_writable(path: PathLike) -> Path:
    """The file that writing to `path` would replace, or an error if there can be none."""
    target = Path(path).expanduser().resolve()  # write through a link, not over it
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write, which takes the place of `path` if all goes well."""
    target = check_writable(path)
    if target.exists() and not target.is_file():  # a device or a pipe, such as /dev/null
        yield target
        return
    temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        mode = temporary.stat().st_mode
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.chmod(mode)  # some writers make the file anew, with permissions of their own
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode(encoding, "backslashreplace"))
