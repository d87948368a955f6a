"""How much the readers accept. Every limit is far above real use."""

from collections.abc import Sequence
from pathlib import Path

MAX_TEXT = 10_000_000  # characters in a text or a line
MAX_JSON_LINE = 1_000_000_000  # a whole JSON document is often one line
MAX_UNPACKED = 256 * 2**20  # bytes that any compressed file may expand to,
MAX_EXPANSION = 100  # or this many times its own size
MAX_CELLS = 20_000_000  # in the rectangle that a sheet spans: Excel's every row, in 19 columns
MAX_CLASSES = 50_000
MAX_INDICATORS = 2_000_000_000  # examples times labels in a multi-label matrix
# From this many classes on, nearly one class per example means that the labels are ids.
FEWEST_ID_CLASSES = 200


def check_text_lengths(texts: Sequence[str], sources: Sequence[str]) -> None:
    if len(longest := max(texts, key=len, default="")) > MAX_TEXT:
        raise ValueError(
            f"{sources[texts.index(longest)]}: the text has {len(longest):,} characters, over the "
            f"limit of {MAX_TEXT:,}. Cut it into shorter examples."
        )


def unpacked_limit(path: Path) -> int:
    return max(MAX_UNPACKED, MAX_EXPANSION * path.stat().st_size)


def check_unpacked_size(path: Path, size: int) -> None:
    if size > unpacked_limit(path):
        raise ValueError(
            f"{path.name} expands to over {unpacked_limit(path):,} bytes, far more than text of "
            "its size does. If it is meant to, save its data as an uncompressed text file."
        )
