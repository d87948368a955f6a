"""Folders: of splits, of classes, or of files that make one corpus together."""

import os
import re
from collections import defaultdict
from pathlib import Path

from samesplit.datasets import limits
from samesplit.datasets.examples import Examples, Parts, counted, join
from samesplit.datasets.files import DataFile, format_suffix, read_document
from samesplit.datasets.formats.detection import SUFFIXES, read_file, settle_task, sniff
from samesplit.datasets.options import Request
from samesplit.files import OUTPUT_LIST

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "devel", "development", "testa"], "val"),
    **dict.fromkeys(["test", "testing", "testb"], "test"),
}
_SYSTEM_FILE = re.compile(r"\.|~\$|__macosx$|__pycache__$|thumbs\.db$|desktop\.ini$", re.IGNORECASE)
# What lies beside a corpus's files, without being one of them.
_COMPANION = re.compile(
    r"^(?:readme|licen[cs]e|copying|changelog|citation|dataset_infos?)\b"
    r"|\.(?:py|ipynb|sh|log|samesplit|png|jpe?g|pdf|zip|tar|tgz|tar\.\w+)$",
    re.IGNORECASE,
)


def split_named(name: str) -> str | None:
    """The split that a name such as ``en_ewt-ud-dev.conllu`` or ``myTrain2`` stands for."""
    words = re.findall(r"[Tt]est[AB]\b|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    splits = {SPLIT_NAMES[word.lower()] for word in words if word.lower() in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def _entries(folder: Path) -> list[Path]:
    def is_data(entry: Path) -> bool:
        if entry.is_dir():
            return not (entry / OUTPUT_LIST).exists()  # else it holds our own results
        return not _COMPANION.search(entry.name)

    entries = [folder / name for name in sorted(os.listdir(folder)) if not _SYSTEM_FILE.match(name)]
    return list(filter(is_data, entries))


def _files_under(folder: Path) -> list[str]:
    """Paths as strings, which are many times quicker to make than `Path` objects."""
    found = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not _SYSTEM_FILE.match(entry.name):
            found += _files_under(Path(entry.path)) if entry.is_dir() else [entry.path]
    return found


def _shown(path: Path | str, root: Path) -> str:
    return str(path).removeprefix(f"{root}{os.sep}").replace(os.sep, "/")


def _note_unread(entries: list[Path], root: Path, request: Request) -> None:
    if entries:
        listed = ", ".join(_shown(entry, root) for entry in entries[:5])
        more = f" and {len(entries) - 5:,} more" if entries[5:] else ""
        request.note(f"Not read: {listed}{more}.")


def _read_classes(folders: list[Path], root: Path, request: Request) -> Examples:
    examples = Examples("classification")
    for folder in folders:
        label, paths = folder.name, _files_under(folder)
        if not paths:
            request.note(f"The folder {_shown(folder, root)} holds no texts.")
        for path in paths:
            source = _shown(path, root)
            examples.add(read_document(path, source, request), label, source)
    limits.check_text_lengths(examples.X, examples.sources)
    return settle_task(examples, f"{root.name}, with a folder per class,", request)


def _read_together(paths: list[Path], root: Path, request: Request) -> Examples:
    pieces = [read_file(DataFile(path, _shown(path, root), request), request) for path in paths]
    if len(pieces) > 1 and request.task in ("tagging", "segmentation"):
        for path, piece in zip(paths, pieces, strict=True):
            piece.groups = piece.groups or [_shown(path, root)] * len(piece.X)
    return join(pieces)


def _hold_documents(folders: list[Path], request: Request) -> bool:
    """Whether the files in these folders are one text each, rather than many examples each."""
    if request.option("format") or request.task not in (None, "classification"):
        return False
    firsts = (Path(paths[0]) for paths in map(_files_under, folders[:5]) if paths)
    files = (DataFile(path, f"{path.parent.name}/{path.name}", request) for path in firsts)
    return not all(f.suffix in SUFFIXES or (not request.task and sniff(f, request)) for f in files)


def read_examples(path: Path, root: Path, request: Request) -> Examples:
    """The examples in a file, or in a folder without splits. Sources are relative to `root`."""
    if not path.is_dir():
        return _read_together([path], root, request)
    entries = _entries(path)
    folders = [entry for entry in entries if entry.is_dir()]
    files = [entry for entry in entries if not entry.is_dir()]
    known = [file for file in files if format_suffix(file.name) in SUFFIXES]
    if len(folders) > 1 and not known and _hold_documents(folders, request):
        _note_unread(files, root, request)
        return _read_classes(folders, root, request)
    if len(folders) > 1 and known and _hold_documents(folders, request):
        raise ValueError(
            f"{path} holds both the file {known[0].name} and folders that could be classes. "
            "Load the file itself, or move it out of the folder."
        )
    paths = known or (files if len(folders) < 2 else [])
    _note_unread(
        [entry for entry in entries if entry not in paths] if paths else files, root, request
    )
    paths = paths or [Path(file) for folder in folders for file in _files_under(folder)]
    if not paths:
        raise ValueError(f"The folder {path} holds no data files.")
    if len({format_suffix(file.name) for file in paths} & SUFFIXES.keys()) > 1:
        raise ValueError(
            f"{path} holds files of several kinds ({', '.join(file.name for file in paths):.80}), "
            "which may be copies of each other. Load the one you mean."
        )
    if len(paths) > 1:
        request.note(f"{counted(len(paths), 'file')} in {path.name} are read as one set.")
    return _read_together(paths, root, request)


def _are_shards(paths: list[Path]) -> bool:
    """Whether the names differ in one number only, as ``train-00001-of-00004`` do."""
    names = [re.split(r"(\d+)", re.sub(r"-[0-9a-f]{16}\b", "", path.name)) for path in paths]
    if len({tuple(parts[::2]) for parts in names}) > 1:
        return False
    return sum(len(set(numbers)) > 1 for numbers in zip(*names, strict=True)) == 1


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """The files or folders of each split, or nothing if the folder is not laid out in splits."""
    entries, found = _entries(folder), defaultdict(list)
    for entry in entries:
        if split := split_named(entry.name):
            found[split].append(entry)
    # Among folders of classes, one may well be called "train" or "development".
    other_folders = [e for e in entries if e.is_dir() and not split_named(e.name)]
    only_folders = all(path.is_dir() for paths in found.values() for path in paths)
    if "train" not in found or (only_folders and len(other_folders) >= len(found)):
        return {}
    for split, paths in found.items():
        if len(paths) > 1 and not _are_shards(paths):
            raise ValueError(
                f"In {folder}, the {split} split could be any of "
                f"{', '.join(path.name for path in paths):.100}. Load the training file itself, "
                "and name the others with test= and val=."
            )
    return {split: found[split] for split in ("train", "val", "test") if split in found}


def read_folder(folder: Path, request: Request) -> Parts:
    entries = _entries(folder)
    if len(entries) == 1 and entries[0].is_dir():
        return read_folder(entries[0], request)
    splits = find_splits(folder)
    if not splits:
        return {"train": read_examples(folder, folder, request)}
    read = [path for paths in splits.values() for path in paths]
    _note_unread([entry for entry in entries if entry not in read], folder, request)
    return {
        split: join([read_examples(path, folder, request) for path in paths])
        for split, paths in splits.items()
    }
