"""The state of an unfinished run, on disk."""

import os
import time
from pathlib import Path
from typing import Any

import torch

from samesplit.files import replacing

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
        with replacing(self.path) as partial:
            torch.save({**state, "fingerprint": self.fingerprint}, partial)
        self.saved_at = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        if state["fingerprint"] != self.fingerprint:
            raise ValueError(
                f"{self.path} comes from a run with other parameters or data, or on another kind "
                "of device. Delete it to start afresh, or choose another checkpoint folder."
            )
        return state
