"""Folders: of splits, of classes, or of files that make one corpus together."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from samesplit.datasets.examples import Examples, Parts, counted, join
from samesplit.datasets.files import DataFile, encoding_of, format_suffix, read_document
from samesplit.datasets.formats.detection import SUFFIXES, read_file, settle_task, sniff
from samesplit.datasets.options import Request
from samesplit.files import JOBS_FOLDER, OUTPUT_LIST, read_output_list

# Many times quicker to make than a `Path`, and it knows whether it is a folder.
Entry = os.DirEntry[str]
AnyPath = str | os.PathLike[str]

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "devel", "development", "testa"], "val"),
    **dict.fromkeys(["test", "testing", "testb"], "test"),
}
_NAME_PART = re.compile(r"[Tt]est[AB]\b|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SYSTEM_FILE = re.compile(r"\.|~\$|__macosx$|__pycache__$|thumbs\.db$|desktop\.ini$", re.IGNORECASE)
# What lies beside a corpus's files, without being one of them.
_COMPANION = re.compile(
    r"^(?:readme|licen[cs]e|copying|changelog|citation|dataset_infos?)\b"
    r"|\.(?:py|ipynb|sh|log|samesplit|png|jpe?g|pdf|zip|tar|tgz|tar\.\w+)$",
    re.IGNORECASE,
)


def split_named(name: str) -> str | None:
    """The split that a name such as ``en_ewt-ud-dev.conllu`` or ``myTrain2`` stands for."""
    splits = {SPLIT_NAMES.get(part.lower()) for part in _NAME_PART.findall(name)} - {None}
    return splits.pop() if len(splits) == 1 else None


def _listing(folder: AnyPath) -> list[Entry]:
    """What a folder holds, but for system files and the results that samesplit wrote there."""
    entries = sorted(os.scandir(folder), key=attrgetter("name"))
    if _has_results(folder):
        ours = {JOBS_FOLDER, *(name.partition("/")[0] for name in read_output_list(folder))}
        entries = [entry for entry in entries if entry.name not in ours]
    return [entry for entry in entries if not _SYSTEM_FILE.match(entry.name)]


def _has_results(folder: AnyPath) -> bool:
    return os.access(f"{os.fspath(folder)}{os.sep}{OUTPUT_LIST}", os.F_OK)


def _is_data(entry: Entry) -> bool:
    if entry.is_dir():
        return not _has_results(entry) or bool(data_entries(entry))
    return not _COMPANION.search(entry.name)


def data_entries(folder: AnyPath) -> list[Entry]:
    return list(filter(_is_data, _listing(folder)))


def _files_under(folder: Entry) -> list[Entry]:
    found = []
    for entry in _listing(folder):
        found += _files_under(entry) if entry.is_dir() else [entry]
    return found


def _shown(path: AnyPath, root: str) -> str:
    return os.fspath(path).removeprefix(root + os.sep).replace(os.sep, "/")


def _note_unread(entries: list[Entry], root: str, request: Request) -> None:
    if entries:
        listed = ", ".join(_shown(entry, root) for entry in entries[:5])
        more = f" and {len(entries) - 5:,} more" if entries[5:] else ""
        request.note(f"Not read: {listed}{more}.")


def _data_file(path: AnyPath, root: str, request: Request) -> DataFile:
    return DataFile(Path(path), _shown(path, root), request)


def _read_classes(contents: dict[Entry, list[Entry]], root: str, request: Request) -> Examples:
    examples, encoding = Examples("classification"), encoding_of(request)
    for folder, files in contents.items():
        if not files:
            request.note(f"The folder {_shown(folder, root)} holds no texts.")
        for file in files:
            source = _shown(file, root)
            examples.add(read_document(file.path, source, encoding, request), folder.name, source)
    return settle_task(examples, f"{os.path.basename(root)}, with a folder per class,", request)


def _read_together(paths: Sequence[AnyPath], root: str, request: Request) -> Examples:
    pieces = [read_file(_data_file(path, root, request), request) for path in paths]
    if len(pieces) > 1 and request.task in ("tagging", "segmentation"):
        for path, piece in zip(paths, pieces, strict=True):
            piece.groups = piece.groups or [_shown(path, root)] * len(piece.X)
    return join(pieces)


def _hold_documents(contents: dict[Entry, list[Entry]], root: str, request: Request) -> bool:
    """Whether the files in these folders are one text each, rather than many examples each."""
    if (
        len(contents) < 2
        or request.option("format")
        or request.task not in (None, "classification")
    ):
        return False
    firsts = [files[0] for files in contents.values() if files][:5]
    files = (_data_file(first, root, request) for first in firsts)
    return not all(f.suffix in SUFFIXES or (not request.task and sniff(f, request)) for f in files)


def _read_entries(folder: AnyPath, entries: list[Entry], root: str, request: Request) -> Examples:
    """The examples in a folder without splits."""
    files = [entry for entry in entries if not entry.is_dir()]
    known = [file for file in files if format_suffix(file.name) in SUFFIXES]
    contents = {entry: _files_under(entry) for entry in entries if entry.is_dir()}
    if _hold_documents(contents, root, request):
        if known:
            raise ValueError(
                f"{os.fspath(folder)} holds both the file {known[0].name} and folders that could "
                "be classes. Load the file itself, or move it out of the folder."
            )
        _note_unread(files, root, request)
        return _read_classes(contents, root, request)
    chosen = known or (files if len(contents) < 2 else [])
    unread = set(entries).difference(chosen or contents)
    _note_unread([entry for entry in entries if entry in unread], root, request)
    chosen = chosen or [file for inner in contents.values() for file in inner]
    if not chosen:
        raise ValueError(f"The folder {os.fspath(folder)} holds no data files.")
    if len({format_suffix(file.name) for file in chosen} & SUFFIXES.keys()) > 1:
        raise ValueError(
            f"{os.fspath(folder)} holds files of several kinds "
            f"({', '.join(file.name for file in chosen):.80}), which may be copies of each other. "
            "Load the one you mean."
        )
    if len(chosen) > 1:
        name = os.path.basename(folder)
        request.note(f"{counted(len(chosen), 'file')} in {name} are read as one set.")
    return _read_together(chosen, root, request)


def read_examples(path: AnyPath, root: AnyPath, request: Request) -> Examples:
    """The examples in a file, or in a folder without splits. Sources are relative to `root`."""
    if os.path.isdir(path):
        return _read_entries(path, data_entries(path), os.fspath(root), request)
    return _read_together([path], os.fspath(root), request)


def _are_shards(entries: list[Entry]) -> bool:
    """Whether the names differ in one number only, which counts up, as in ``train-01-of-04``."""
    names = [re.split(r"(\d+)", re.sub(r"-[0-9a-f]{16}\b", "", entry.name)) for entry in entries]
    if len({tuple(parts[::2]) for parts in names}) > 1:
        return False
    varying = [set(map(int, parts)) for parts in zip(*names, strict=True) if len(set(parts)) > 1]
    return len(varying) == 1 and max(varying[0]) - min(varying[0]) == len(entries) - 1


def find_splits(folder: Path, entries: list[Entry]) -> dict[str, list[Entry]]:
    """The files or folders of each split, or nothing if the folder is not laid out in splits."""
    found = defaultdict(list)
    for entry in entries:
        found[split_named(entry.name)].append(entry)
    # Among folders of classes, one may well be called "train" or "development".
    n_other_folders = sum(entry.is_dir() for entry in found.pop(None, []))
    only_folders = all(entry.is_dir() for named in found.values() for entry in named)
    if "train" not in found or (only_folders and n_other_folders >= len(found)):
        return {}
    for split, named in found.items():
        if len(named) > 1 and not _are_shards(named):
            raise ValueError(
                f"In {folder}, the {split} split could be any of "
                f"{', '.join(entry.name for entry in named):.100}. Load the training file itself, "
                "and name the others with test= and val=."
            )
    return {split: found[split] for split in ("train", "val", "test") if split in found}


def read_folder(folder: Path, request: Request) -> Parts:
    entries, root = data_entries(folder), str(folder)
    if len(entries) == 1 and entries[0].is_dir():
        return read_folder(Path(entries[0]), request)
    splits = find_splits(folder, entries)
    if not splits:
        return {"train": _read_entries(folder, entries, root, request)}
    read = {entry for named in splits.values() for entry in named}
    _note_unread([entry for entry in entries if entry not in read], root, request)
    return {
        split: join([read_examples(entry, root, request) for entry in named])
        for split, named in splits.items()
    }
