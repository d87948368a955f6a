"""A folder for results, in which only files that samesplit wrote are ever replaced."""

import json
from pathlib import Path

from samesplit.files import OUTPUT_LIST, PathLike, write_text


def claim_files(folder: PathLike, names: list[str]) -> Path:
    """Make the folder, and put these files on its list. Refuse if one is somebody else's."""
    folder = Path(folder).expanduser()
    listing = folder / OUTPUT_LIST
    ours = set(json.loads(listing.read_text("utf-8"))) if listing.is_file() else set()
    for name in names:
        if name not in ours and (folder / name).exists():
            raise FileExistsError(
                f"{folder / name} would be replaced, and samesplit did not write it. "
                "Choose another output folder, or move that file."
            )
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    write_text(listing, json.dumps(sorted(ours.union(names))))
    return folder
