"""Reading a named corpus, from the cache or from the user's own copy."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from samesplit.datasets.examples import Examples, Parts, counted
from samesplit.datasets.folders import data_entries, find_splits, read_examples
from samesplit.datasets.named.best import read_best
from samesplit.datasets.named.cache import prefetch
from samesplit.datasets.named.catalog import CATALOG, Named
from samesplit.datasets.options import Request

_AG_NEWS_TOPICS = {"1": "World", "2": "Sports", "3": "Business", "4": "Sci/Tech"}


def _clean_ag_news(examples: Examples) -> None:
    """A backslash there escapes a dollar sign, or stands for a line break."""
    examples.X = [
        re.sub(r"\\+", " ", text.replace("\\$", "$")) if "\\" in text else text
        for text in examples.X
    ]
    examples.y = [_AG_NEWS_TOPICS.get(str(label), label) for label in examples.y]


def _own_folder(name: str, root: str | os.PathLike[str]) -> Path:
    folder = Path(root).expanduser().absolute()
    if not folder.is_dir():
        raise FileNotFoundError(f"root={str(root)!r} is not a folder. Give the folder of {name}.")
    return folder / name if (folder / name).is_dir() else folder


def _locate(name: str, corpus: Named, folder: Path) -> dict[str, Path]:
    """The splits under their official names, or else under any of the usual ones."""
    paths = {
        split: folder / file for split, file in corpus.files.items() if (folder / file).exists()
    }
    if not paths:
        usual = find_splits(folder, data_entries(folder))
        paths = {split: Path(found[0]) for split, found in usual.items() if not found[1:]}
    if not paths:
        raise FileNotFoundError(
            f"{folder} does not hold {name}, whose files are {', '.join(corpus.files.values())}."
        )
    return paths


def _has_official_bytes(path: Path, corpus: Named) -> bool:
    for download, checksum in corpus.checksums.items():
        if PurePosixPath(download).name == path.name:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest() == checksum
    return True


def _note_differences(name: str, paths: dict[str, Path], parts: Parts, request: Request) -> None:
    corpus = CATALOG[name]
    for split, size in corpus.sizes.items():
        if split not in paths:
            difference = f"{corpus.files[split]} is missing"
        elif len(parts[split].X) != size:
            difference = (
                f"{paths[split].name} has {counted(len(parts[split].X), 'example')}, not {size:,}"
            )
        elif not _has_official_bytes(paths[split], corpus):
            difference = f"{paths[split].name} has another checksum"
        else:
            continue
        request.note(
            f"This copy of {name} differs from the official one: {difference}. Scores may not be "
            "comparable with published ones."
        )


def read_named(name: str, root: str | os.PathLike[str] | None, request: Request) -> Parts:
    corpus = CATALOG[name]
    if root is None and os.path.exists(name):
        request.note(f"{name} is the named corpus. For the file or folder here, write ./{name}.")
    folder = prefetch(name) if root is None else _own_folder(name, root)
    # A copy that shares the notes, so that these defaults do not reach other sources.
    request = replace(
        request, task=request.task or corpus.task, defaults=corpus.options, settled={}
    )
    if name == "best":
        return read_best(folder, request)
    paths = _locate(name, corpus, folder)
    parts = {split: read_examples(path, folder, request) for split, path in paths.items()}
    if root is not None:
        _note_differences(name, paths, parts, request)
    if name == "ag_news":
        for examples in parts.values():
            _clean_ag_news(examples)
    return {"train": Examples(next(iter(parts.values())).task), **parts}
