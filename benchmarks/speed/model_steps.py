"""What is timed of a model, ours or a peer's: fit, predict, save, load and the commands."""

import copy
import functools
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import samesplit as ss
from benchmarks.speed import SMALL, Figures
from benchmarks.speed.corpora import first
from benchmarks.speed.measuring import measure, run_command
from samesplit import registry
from samesplit.datasets import Corpus, Split
from samesplit.registry import Entry
from samesplit.storable import Storable
from samesplit.tasks import TASKS, get_task

# The single examples differ, so that no cache holds the answer.
N_SINGLES = 20

Files = Mapping[str, Path]


def fit(entry: Entry, split: Split) -> Any:
    model = entry.create()
    for method in ("fit_transform", "fit"):
        if hasattr(model, method):
            getattr(model, method)(split.X, split.y)
            break
    return model


def apply(model: Any, X: list[Any]) -> Any:
    for method in ("fill_mask", "predict", "transform"):
        if hasattr(model, method):
            return getattr(model, method)(X)
    return list(map(getattr(model, "tokenize", model), X))


def time_model(entry: Entry, corpus: Corpus, path: Path) -> Figures:
    """The model of the large training input is the one that predicts, and is stored at `path`."""
    small, test, figures = first(corpus.train, SMALL), corpus.test, {}
    model = fit(entry, small)
    apply(model, test.X[:2])
    if hasattr(model, "fit"):
        figures["fit small"] = measure(lambda: fit(entry, small)).seconds
        figures["fit large"], figures["memory"], model = measure(lambda: fit(entry, corpus.train))
    singles = measure(lambda: [apply(model, [x]) for x in test.X[:N_SINGLES]])
    figures["predict one"] = singles.seconds / N_SINGLES
    figures["predict small"] = measure(lambda: apply(model, test.X[:SMALL])).seconds
    figures["predict large"], _, predicted = measure(lambda: apply(model, test.X))
    if corpus.task in TASKS:
        metric = get_task(corpus.task).default_metric(test.y)
        figures["score"] = 100 * ss.evaluate(test.y, predicted, corpus.task)[metric]
    if hasattr(model, "fit") or isinstance(model, Storable):
        save, load = _storage(model, path)
        figures["save"] = measure(save).seconds
        # With a first prediction, because some libraries put work off until then.
        figures["load"] = measure(lambda: apply(load(), test.X[:1])).seconds
    return figures


def _storage(model: Any, path: Path) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """How the model's own library saves and loads it. Most leave that to pickle."""
    if registry.entry_of(type(model)):
        return lambda: ss.save(model, path), lambda: ss.load(path)
    if hasattr(model, "save"):
        return lambda: model.save(path), lambda: copy.copy(model).load(path)

    def save() -> None:
        with path.open("wb") as file:
            pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)

    def load() -> Any:
        with path.open("rb") as file:
            return pickle.load(file)

    return save, load


def time_commands(entry: Entry, files: Files, flags: list[str], path: Path) -> Figures:
    """`train` on the files named "train SIZE", then `predict` on those named "predict SIZE"."""
    settings = [f"--set={name}={value}" for name, value in entry.params.items()]
    figures = {}
    for step, file in files.items():
        if step.startswith("train"):
            arguments = ["train", file, "--model", entry.name, "--out", path, *settings]
        else:
            arguments = ["predict", path, file]
        figures[f"CLI {step}"] = measure(functools.partial(run_command, *arguments, *flags)).seconds
    return figures


def script_times(figures: Figures, reading: Figures) -> Figures:
    """A peer's script for each command, as the sum of its steps. It prints nothing."""
    sums = {}
    for size in ("small", "large"):
        # Only the large model's file is timed, so the small one is written for free.
        saving = figures["save"] if size == "large" else 0
        sums[f"train {size}"] = figures[f"fit {size}"] + saving
    for size in ("one", "small", "large"):
        sums[f"predict {size}"] = figures["load"] + figures[f"predict {size}"]
    sums["predict one"] = figures["load"]
    return {f"CLI {step}": reading.get(f"read {step}", 0) + sums[step] for step in sums}
