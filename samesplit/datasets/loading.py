"""`load` and `from_arrays`: from any source to a corpus."""

import contextlib
import difflib
import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samesplit.datasets.corpus import Corpus, Split
from samesplit.datasets.examples import Examples, Parts, counted
from samesplit.datasets.files import DataFile
from samesplit.datasets.folders import read_folder
from samesplit.datasets.formats.detection import read_file
from samesplit.datasets.in_memory import read_arrays, read_object
from samesplit.datasets.labels import unify_labels
from samesplit.datasets.named.catalog import CATALOG
from samesplit.datasets.named.reading import read_named
from samesplit.datasets.options import Request, checked_options
from samesplit.tasks import get_task
from samesplit.tasks.inputs import as_rows


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes a list per row and no cycles; searching them for cycles doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _is_name(source: Any) -> bool:
    return isinstance(source, str) and source in CATALOG


def _name_of(source: Any, default: str) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(os.path.abspath(source)).name
    return source.name if isinstance(source, Corpus) else default


def _nearest(path: Path) -> str | None:
    """The named corpus, or the file beside `path`, whose name is most like it."""
    paths = {other.name: str(other) for other in path.parent.glob("*")}
    paths |= {name: name for name in CATALOG}
    return next(map(paths.get, difflib.get_close_matches(path.name, paths, n=1)), None)


def _read_source(source: Any, name: str, root: Any, request: Request) -> Parts:
    if _is_name(source):
        return read_named(source, root, request)
    if not isinstance(source, str | os.PathLike):
        return read_object(source, name, request)
    path = Path(source).expanduser()
    if path.is_dir():
        return read_folder(path.absolute(), request)
    if not path.exists():
        nearest = _nearest(path)
        advice = f"Did you mean {nearest!r}?" if nearest else "`samesplit datasets` lists those."
        raise FileNotFoundError(f"{str(source)!r} is no file, folder or named corpus. {advice}")
    return {"train": read_file(DataFile(path, name, request), request)}


def _read_extra(source: Any, split: str, taken_names: list[str], request: Request) -> Examples:
    """What `test=` or `val=` names: all of it, or that split if it has splits."""
    name = _name_of(source, split)
    # Sources and groups are named after their file, so two files must not share a name.
    name = str(source) if name in taken_names and isinstance(source, str | os.PathLike) else name
    taken_names.append(name)
    parts = _read_source(source, name, None, request)
    if len(parts) > 1 and split not in parts and "val" not in parts:
        raise ValueError(f"{name} has no {split} split. Give {split}= one of its files.")
    return parts.get(split) or parts.get("val") or next(iter(parts.values()))


def _assemble(
    parts: Parts, name: str, request: Request, fraction: float, naive: bool, random_state: Any
) -> Corpus:
    if not 0 <= fraction < 1:
        raise ValueError(f"test_fraction is a share from 0 up to 1, such as 0.2, not {fraction}.")
    gold, label_names = unify_labels(parts, request)
    request.check_all_used(name)
    splits = {key: Split(p.X, gold[key], p.groups, p.sources) for key, p in parts.items()}
    task, train, test = parts["train"].task, splits["train"], splits.get("test")
    if test is not None and naive:
        raise ValueError(f"naive_split= does not apply to {name}, which comes with a test split.")
    if test is None and fraction:
        if len(train) < 3:
            raise ValueError(
                f"{name} has {counted(len(train), 'example')}, too few to hold some out for "
                "testing. Add more, or give the test data with test=."
            )
        from samesplit.datasets.splitting import holdout  # SciPy's graphs are slow to import

        train, test, note = holdout(get_task(task), train, fraction, random_state, naive)
        if note:
            request.note(note)
    test = train.take([]) if test is None else test
    return Corpus(task, train, test, splits.get("val"), label_names, name, request.notes)


def load(
    source: Any,
    *,
    test: Any = None,
    val: Any = None,
    task: str | None = None,
    root: str | os.PathLike[str] | None = None,
    test_fraction: float = 0.2,
    naive_split: bool = False,
    random_state: Any = 0,
    **options: Any,
) -> Corpus:
    """Read a corpus, and split it if it has no test data.

    Parameters
    ----------
    source
        A name that `available` lists, a file, a folder, a pandas, polars or Arrow table, a Hugging
        Face ``Dataset`` or ``DatasetDict``, or sentences of ``(word, tag)`` pairs.
    test, val : optional
        Further sources, or a `Split`. They take the place of the source's own.
    task : {"classification", "multilabel", "tagging", "segmentation", "qa"}, optional
        Needed only where the data fits more than one.
    root : path, optional
        The folder with your own copy of a named corpus, which is then not downloaded.
    test_fraction : float, default=0.2
        The share to hold out if there is no test data. With 0, the test split stays empty.
    naive_split : bool, default=False
        Let groups and duplicate texts fall on both sides, to show what that leaks.
    random_state : int, default=0
    **options
        How to read the source: ``format``, ``encoding``, ``sep``, ``header``, ``skip_rows``,
        ``quotes``, ``sheet``, ``text``, ``label``, ``group``, ``question``, ``context``,
        ``label_sep``, ``label_names``, ``word_column``, ``tag_column`` and ``protocol``. A column
        is a name, or a number that counts from 0. An option that does not apply is an error.

    Returns
    -------
    Corpus
        Its `notes` say what was inferred or left out.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"Review": [f"film {i}" for i in range(10)], "Label": ["+", "-"] * 5})
    >>> corpus = load(frame)
    >>> corpus
    Corpus('data', task='classification', train=8, test=2)
    >>> corpus.label_names
    ['+', '-']
    """
    request = Request(task and get_task(task).name, checked_options(options))
    name = _name_of(source, "data")
    if root is not None and not _is_name(source):
        raise ValueError(f"root= is for a named corpus, which {name} is not. Give the whole path.")
    with _collector_paused():
        parts = _read_source(source, name, root, request)
        request.task = parts["train"].task
        if test is None and val is None and "test" not in parts and "val" in parts:
            parts["test"] = parts.pop("val")
            request.note("There is no test split, so the validation split serves as one.")
        names = [name]
        for split, extra in (("val", val), ("test", test)):
            if extra is not None:
                parts[split] = _read_extra(extra, split, names, request)
        if _is_name(source):
            request.defaults = CATALOG[source].options
        return _assemble(parts, name, request, test_fraction, naive_split, random_state)


def from_arrays(
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    task: str | None = None,
    *,
    X_val: Any = None,
    y_val: Any = None,
    groups: Any = None,
    groups_test: Any = None,
    groups_val: Any = None,
    label_names: Any = None,
    name: str = "data",
    test_fraction: float = 0.2,
    naive_split: bool = False,
    random_state: Any = 0,
) -> Corpus:
    """Build a corpus from examples in memory, and split it if there is no test data.

    Parameters
    ----------
    X, y, X_test, y_test, X_val, y_val
        Inputs and gold, in any container that the models take. With ``task="multilabel"``, y may
        also be a list of label names per example.
    task : str, optional
        Needed only where the data fits more than one.
    groups, groups_test, groups_val : optional
        The document or author of each example.
    label_names : list of str, optional
        The names of integer labels or tags, or of the indicator columns.
    name : str
    test_fraction, naive_split, random_state
        As in `load`.

    Examples
    --------
    >>> from_arrays(["good", "bad", "fine"], [1, 0, 1], ["poor"], [0], label_names=["no", "yes"])
    Corpus('data', task='classification', train=3, test=1)
    """
    names = None if label_names is None else as_rows(label_names, "label_names")
    request = Request(task and get_task(task).name, checked_options({"label_names": names}))
    given = {
        "train": ("", X, y, groups),
        "val": ("_val", X_val, y_val, groups_val),
        "test": ("_test", X_test, y_test, groups_test),
    }
    parts = {}
    for split, (suffix, inputs, gold, split_groups) in given.items():
        if suffix and inputs is None and gold is None and split_groups is None:
            continue
        if inputs is None or gold is None:
            raise ValueError(f"Give both X{suffix} and y{suffix}.")
        parts[split] = read_arrays(inputs, gold, split_groups, suffix, request)
    return _assemble(parts, name, request, test_fraction, naive_split, random_state)
