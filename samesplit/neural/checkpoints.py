"""The state of an unfinished run, on disk."""

import os
import time
from pathlib import Path
from typing import Any

import torch

SECONDS_BETWEEN_SAVES = 600


class Checkpoint:
    """One file in `folder`, which belongs to the run that `fingerprint` identifies."""

    def __init__(self, folder: str | os.PathLike[str], fingerprint: str) -> None:
        self.path, self.fingerprint = Path(folder) / "checkpoint.pt", fingerprint
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.saved_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self.saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, state: dict[str, Any]) -> None:
        """Replace the file in one move, so that a kill leaves the last one whole."""
        partial = self.path.with_suffix(".partial")
        with partial.open("wb") as file:
            torch.save({**state, "fingerprint": self.fingerprint}, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)
        self.saved_at = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        if state["fingerprint"] != self.fingerprint:
            raise ValueError(
                f"{self.path} comes from a run with other parameters or data. "
                "Delete it to start afresh, or choose another checkpoint folder."
            )
        return state
