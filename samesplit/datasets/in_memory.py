"""Sources that are Python objects: frames, Hugging Face data sets, tagged sentences and arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from samesplit.datasets.corpus import Corpus, Split
from samesplit.datasets.examples import Examples, Parts, checked
from samesplit.datasets.folders import split_named
from samesplit.datasets.formats.detection import settle_task
from samesplit.datasets.labels import labels_of
from samesplit.datasets.options import Request
from samesplit.datasets.places import Places
from samesplit.datasets.tables.frames import table_in_memory
from samesplit.datasets.tables.labelled import read_table
from samesplit.tasks import get_task, infer_task
from samesplit.tasks.inputs import as_rows, as_texts, check_same_length


def _holds_label_names(y: Any) -> bool:
    """Whether multi-label y lists each example's labels, rather than being a matrix."""
    if not isinstance(y, list) and getattr(y, "ndim", 0) != 1:
        return False
    rows = as_rows(y, "y")
    if not all(isinstance(row, list | tuple | set | np.ndarray) for row in rows):
        return False
    return all(isinstance(label, str) for row in rows for label in row) and any(map(len, rows))


def read_arrays(X: Any, y: Any, groups: Any, suffix: str, request: Request) -> Examples:
    """`suffix` is how the arguments' names end, such as ``_test``."""
    X = list(X) if isinstance(X, Iterable) and not hasattr(X, "__len__") else X
    y = list(y) if isinstance(y, Iterable) and not hasattr(y, "__len__") else y
    names = None
    if request.task == "multilabel" and _holds_label_names(y):
        X, y = as_texts(X), [list(map(str, row)) for row in y]
        check_same_length(X, y)
    else:
        task = get_task(request.task) if request.task else infer_task(X, y)
        columns, request.task = getattr(y, "columns", None), task.name
        X, y = task.check(X, y)
        if task.name == "multilabel":
            names = list(map(str, range(y.shape[1]) if columns is None else columns))
            given = request.peek("label_names", names)
            check_same_length(given, names, "label_names and the columns of y")
            y = [np.flatnonzero(row).tolist() for row in y]
    if groups is not None:
        groups = as_rows(groups, f"groups{suffix}")
        check_same_length(X, groups, f"X{suffix} and groups{suffix}")
    return Examples(request.task, X, y, Places(f"X{suffix}", range(len(X))), groups, names)


def _read_split(split: Split, name: str, request: Request) -> Examples:
    examples = read_arrays(split.X, split.y, split.groups, f"_{name}", request)
    examples.sources = split.sources or examples.sources
    return examples


def _read_corpus(corpus: Corpus, request: Request) -> Parts:
    settle_task(Examples(corpus.task), corpus.name, request)
    filled = {key: split for key, split in corpus.splits().items() if len(split) or key == "train"}
    parts = {key: _read_split(split, key, request) for key, split in filled.items()}
    for part in parts.values():
        if corpus.label_names and corpus.task == "multilabel":
            # By name, since another source may order its columns differently.
            part.y = [[corpus.label_names[i] for i in row] for row in part.y]
            part.label_names = None
        elif not isinstance(next(iter(labels_of(part)), ""), str):
            part.label_names = corpus.label_names
    return parts


def _read_tagged_sentences(sentences: Iterable[Any], name: str) -> Examples:
    """Sentences of (word, tag) pairs, as NLTK gives them. Of longer tuples the last is the tag."""
    examples = Examples("tagging")
    for row, sentence in enumerate(sentences):
        is_list = isinstance(sentence, Sequence) and not isinstance(sentence, str)
        if not is_list or not all(isinstance(t, tuple | list) and len(t) > 1 for t in sentence):
            raise ValueError(
                f"{name}[{row}] is {sentence!r:.60}, not a sentence of (word, tag) pairs. For "
                "separate inputs and labels, use from_arrays(X, y)."
            )
        examples.add([t[0] for t in sentence], [t[-1] for t in sentence], f"{name}[{row}]")
    return checked(examples) if examples.X else examples


def _read_one(data: Any, name: str, request: Request) -> Examples:
    if isinstance(data, Split):
        return _read_split(data, name, request)
    if hasattr(data, "tagged_sents"):  # one of NLTK's corpus readers
        data = data.tagged_sents()
    if (table := table_in_memory(name, data)) is not None:
        examples = read_table(table, request)
    elif isinstance(data, Iterable) and not isinstance(data, bytes) and not hasattr(data, "read"):
        examples = _read_tagged_sentences(data, name)
    else:
        raise TypeError(
            "A source is a corpus name, a path, a frame, a Hugging Face data set or tagged "
            f"sentences, not {type(data).__name__}."
        )
    if not examples.X:
        raise ValueError(f"The {name} data holds no examples.")
    return settle_task(examples, f"The {name} data", request)


def _is_unlabelled(examples: Examples) -> bool:
    """Hugging Face gives the label -1 where the gold is secret."""
    return examples.label_names is not None and all(gold == -1 for gold in examples.y)


def _read_splits(data: Mapping[Any, Any], request: Request) -> Parts:
    parts = {}
    for split in ("train", "val", "test"):
        keys = [key for key in data if split_named(str(key)) == split]
        if len(keys) > 1:
            raise ValueError(
                f"The {split} split could be any of {', '.join(keys)}. Pass the splits one by "
                "one: load(data['train'], val=..., test=...)."
            )
        for key in keys:
            examples = _read_one(data[key], key, request)
            if split != "train" and _is_unlabelled(examples):
                request.note(f"The split {key!r} has no gold labels, and is not used.")
            else:
                parts[split] = examples
    if others := [repr(key) for key in data if not split_named(str(key))]:
        request.note(f"Not read: {', '.join(others)}.")
    return parts


def read_object(data: Any, name: str, request: Request) -> Parts:
    if isinstance(data, Corpus):
        return _read_corpus(data, request)
    if isinstance(data, Mapping) and any(split_named(str(key)) == "train" for key in data):
        return _read_splits(data, request)
    if isinstance(data, Mapping) and any(hasattr(part, "num_rows") for part in data.values()):
        raise ValueError(
            f"None of the splits {', '.join(map(str, data))} is for training. Pass the one to use."
        )
    return {"train": _read_one(data, name, request)}
