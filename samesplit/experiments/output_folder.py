"""A folder for results, in which only files that samesplit wrote are replaced or removed."""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from samesplit.files import OUTPUT_LIST, PathLike, read_output_list, write_text

# Stands for a file's checksum while it is written, so that a rerun after a kill may replace it.
UNFINISHED = ""


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class OutputFolder:
    """It lists each of our files with its checksum, so one that a person has edited is theirs."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().resolve()
        if self.path.is_file():
            raise FileExistsError(f"{path} is a file, but results need a folder. Choose another.")
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / OUTPUT_LIST).exists():  # it tells readers that jobs/ is not data
            self._write_list({})

    def check(self, names: Collection[str]) -> None:
        """Refuse if writing these files would replace somebody else's."""
        listed = read_output_list(self.path)
        for name in names:
            file, ours = self.path / name, listed.get(name)
            if file.exists() and ours != UNFINISHED and (not ours or ours != _checksum(file)):
                reason = "it has been edited" if ours else "samesplit did not write it"
                raise FileExistsError(
                    f"{file} would be replaced, and {reason}. "
                    "Choose another output folder, or move that file."
                )

    @contextmanager
    def writing(self, names: Collection[str]) -> Iterator[Path]:
        """Yield the folder, for these files to be written in it."""
        self.check(names)
        listed = read_output_list(self.path)
        self._write_list(listed | dict.fromkeys(names, UNFINISHED))
        try:
            for name in names:
                (self.path / name).parent.mkdir(exist_ok=True)
            yield self.path
        finally:
            written = (name for name in names if (self.path / name).is_file())
            others = {name: listed[name] for name in listed if name not in names}
            self._write_list(others | {name: _checksum(self.path / name) for name in written})

    def remove_outdated(self, pattern: str, current: Collection[str]) -> list[str]:
        """Remove our files that match `pattern` and are not `current`, and return their names."""
        listed, removed = read_output_list(self.path), []
        for file in sorted(self.path.glob(pattern)):
            name = file.relative_to(self.path).as_posix()
            if name in listed and name not in current and listed[name] == _checksum(file):
                file.unlink()
                removed.append(name)
        if removed:
            self._write_list({name: listed[name] for name in listed if name not in removed})
        return removed

    def _write_list(self, listed: dict[str, str]) -> None:
        write_text(self.path / OUTPUT_LIST, json.dumps(listed, indent=2, sort_keys=True))
