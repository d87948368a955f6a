"""The BEST corpus of Thai, and the protocol of the published figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from samesplit.datasets.examples import Parts, counted, join
from samesplit.datasets.files import DataFile
from samesplit.datasets.formats.detection import settle_task
from samesplit.datasets.formats.segmented import collect_pieces, split_bars
from samesplit.datasets.options import Request
from samesplit.extras import unknown_name

PROTOCOLS = ("reference", "extended")
N_FILES = 506
_FILE_NAME = re.compile(r"(?:article|encyclopedia|news|novel)_(\d+)\.txt")
_SPAN = re.compile(r"<(NE|AB|POEM|NER)>.*?</\1>")


def _split_of(number: int, protocol: str | None) -> str | None:
    if 10 <= number <= 19:
        return "val"
    if 40 <= number <= 59:
        return "test"
    return "train" if number <= 9 or protocol != "reference" else None


def _cleaned(lines: Iterable[tuple[int, str]], dropped: Counter[str]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        if "http" in line:
            dropped["http"] += 1
            continue
        line, n_spans = _SPAN.subn("", line.strip())
        dropped["spans"] += n_spans
        if line.isascii():
            dropped["ascii"] += 1
        else:
            yield number, line


def read_best(folder: Path, request: Request) -> Parts:
    protocol = request.option("protocol")
    if protocol not in (None, *PROTOCOLS):
        raise ValueError(unknown_name("protocol", protocol, PROTOCOLS))
    found = {path.name: path for path in folder.rglob("*.txt")}
    pieces, n_files = defaultdict(list), 0
    dropped: Counter[str] = Counter()
    for name, path in sorted(found.items()):
        if match := _FILE_NAME.fullmatch(name):
            n_files += 1
            if split := _split_of(int(match[1]), protocol):
                lines = DataFile(path, name, request).filled_lines()
                lines = _cleaned(lines, dropped) if protocol else lines
                piece = collect_pieces(name, lines, split_bars)
                piece.groups = [path.stem] * len(piece.X)
                pieces[split].append(settle_task(piece, "best", request))
    if "train" not in pieces:
        raise FileNotFoundError(f"{folder} holds no files of best, such as news_00001.txt.")
    if n_files != N_FILES:
        request.note(
            f"This copy of best has {counted(n_files, 'file')}, not the official {N_FILES}."
        )
    if protocol:
        request.note(
            f"The protocol leaves out {counted(dropped['http'], 'line')} with 'http', "
            f"{counted(dropped['spans'], 'marked span')}, and {counted(dropped['ascii'], 'line')} "
            "that are then all ASCII."
        )
    return {split: join(pieces[split]) for split in ("train", "val", "test") if split in pieces}
