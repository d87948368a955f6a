"""Downloads, and the folder that keeps them."""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from samesplit.datasets.named.catalog import CATALOG
from samesplit.extras import unknown_name

SAMPLES = Path(__file__).parent.parent / "samples"
_ARCHIVES = (".zip", ".tar.gz")
_UNPACKED = "unpacked"


def cache_folder(name: str) -> Path:
    """Where a corpus is kept: under SAMESPLIT_CACHE, or else in the user's cache."""
    if folder := os.environ.get("SAMESPLIT_CACHE"):
        return Path(folder).expanduser() / name
    import pooch

    return Path(pooch.os_cache("samesplit")) / name


def _download(name: str, url: str, checksum: str) -> Path:
    """The file, checked on every use. pooch gives it its name only once it is whole and right."""
    import pooch

    folder, file_name = cache_folder(name), PurePosixPath(url).name
    advice = f"Try again, or fetch the corpus yourself and use load({name!r}, root=FOLDER)."
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(
            f"The cache {folder} cannot be made ({error.strerror}). Set SAMESPLIT_CACHE to a "
            "folder that you can write to."
        ) from None
    try:
        shows_progress = sys.stderr is not None and sys.stderr.isatty()
        pooch.retrieve(url, f"sha256:{checksum}", file_name, folder, progressbar=shows_progress)
    except OSError as error:
        raise OSError(
            f"{url} could not be downloaded ({type(error).__name__}). {advice}"
        ) from error
    except ValueError:
        raise OSError(f"{url} gave a file with the wrong checksum. {advice}") from None
    return folder / file_name


def _unpack(archive: Path) -> Path:
    """Unpack beside the archive and then rename, so that half a folder is never taken for all."""
    target = archive.parent / _UNPACKED
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
            folder = Path(scratch) / _UNPACKED
            folder.mkdir()
            # Both keep every member inside the folder: zip by itself, and tar with this filter.
            options: Any = {} if archive.suffix == ".zip" else {"filter": "data"}
            try:
                shutil.unpack_archive(archive, folder, **options)
            except tarfile.TarError as error:
                raise OSError(f"{archive} cannot be unpacked: {error}.") from None
            try:
                folder.rename(target)
            except OSError:
                if not target.exists():  # otherwise another process was quicker
                    raise
    return target


def prefetch(name: str) -> Path:
    """Download a named corpus unless it is cached, and return its folder.

    Examples
    --------
    >>> prefetch("sample").name
    'samples'
    """
    if name not in CATALOG:
        raise ValueError(unknown_name("corpus", name, CATALOG))
    corpus = CATALOG[name]
    if corpus.is_bundled:
        return SAMPLES
    if not corpus.checksums:
        raise ValueError(
            f"{name} has no public download ({corpus.terms}). Pass the folder of your own copy "
            f"with root=; it holds {', '.join(corpus.files.values())}."
        )
    files = [_download(name, corpus.url + path, sha) for path, sha in corpus.checksums.items()]
    return _unpack(files[0]) if files[0].name.endswith(_ARCHIVES) else files[0].parent


def _is_cached(name: str) -> bool:
    corpus = CATALOG[name]
    files = [cache_folder(name) / PurePosixPath(path).name for path in corpus.checksums]
    return corpus.is_bundled or (bool(files) and all(file.exists() for file in files))


def available() -> list[dict[str, Any]]:
    """The corpora that `load` knows by name.

    Returns
    -------
    list of dict
        Each has `name`, `task`, `description`, `credit`, `terms` and `cached`.

    Examples
    --------
    >>> [record["name"] for record in available() if record["task"] == "qa"]
    ['sample-qa', 'squad', 'squad_v2']
    """
    shown = ("task", "description", "credit", "terms")
    return [
        {"name": name, **{key: getattr(corpus, key) for key in shown}, "cached": _is_cached(name)}
        for name, corpus in CATALOG.items()
    ]
