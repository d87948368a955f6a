"""The commands for one model: `train`, `predict` and `score`, and the `app` that tries them."""

import contextlib
import json
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import samesplit as ss
from samesplit.cli import options
from samesplit.cli.messages import say
from samesplit.cli.options import CORPUS, READING, RULES, SPLITS, gather

if TYPE_CHECKING:
    from samesplit.tasks.base import Task


@gather(loading={"val": SPLITS["val"], **CORPUS})
def train(
    data: options.Data,
    *,
    out: Annotated[Path, Option(help="The model file to write.")],
    model: options.ModelName = None,
    encoder: options.Encoder = None,
    settings: options.Settings = None,
    loading: dict[str, Any],
) -> None:
    """Fit one model on a corpus's training data, or on all of a single file, and save it."""
    from samesplit.experiments.estimators import fit_takes
    from samesplit.experiments.jobs import fit_on
    from samesplit.files import check_writable
    from samesplit.storage.container import is_model_file

    check_writable(out)
    if out.is_file() and out.stat().st_size and not is_model_file(out):
        raise FileExistsError(
            f"{out} exists and is not a model, so it stays. Choose another --out."
        )
    corpus = ss.datasets.load(data, test_fraction=0, **loading)
    estimator = options.chosen_model(model, corpus.task, settings, encoder)
    for note in corpus.notes:
        say("note", note)
    if "val" in loading and not fit_takes(estimator, "X_val"):
        say("note", f"{type(estimator).__name__} takes no validation data, so --val is not used.")
    print(f"{type(estimator).__name__}: fitting {len(corpus.train):,} examples", file=sys.stderr)
    ss.save(fit_on(estimator, corpus, corpus.train, corpus.val), out)
    print(out)


def _is_also_stdout(source: str) -> bool:
    with contextlib.suppress(OSError):  # a missing file is for the reader to report
        read = os.stat(sys.stdin.fileno() if source == "-" else source)
        return stat.S_ISREG(read.st_mode) and os.path.samestat(read, os.stat(sys.stdout.fileno()))
    return False


def _batches(source: str, task: "Task", reading: dict[str, Any]) -> Iterator[list[Any]]:
    if source == "-" and sys.stdin.isatty() and not reading and len(task.input_fields) == 1:
        return ([line.rstrip("\n")] for line in sys.stdin)  # each is answered as it is typed
    return ss.datasets.read_inputs(source, task.name, **reading)


@gather(reading=READING)
def predict(
    model: options.ModelFile,
    data: Annotated[str, Argument(help="A file of examples; - is a text a line on stdin.")] = "-",
    *,
    output: Annotated[str | None, Option(help="text (the default), jsonl, csv or conll.")] = None,
    as_json: Annotated[bool, Option("--json", help="The same as --output jsonl.")] = False,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    reading: dict[str, Any],
) -> None:
    """Print a prediction for each example, in order, as the input streams in."""
    from samesplit.experiments.applying import Predictor
    from samesplit.report.predictions import PredictionWriter

    if as_json and output not in (None, "jsonl"):
        raise ValueError(f"--json is --output jsonl, not --output {output}. Drop one flag.")
    if _is_also_stdout(data):  # it would read its own predictions until the disk is full
        raise ValueError("The output goes to the input file. Redirect it to another file.")
    predictor = Predictor(ss.load(model))
    output = "jsonl" if as_json else output or "text"
    writer = PredictionWriter(sys.stdout, output, predictor.task, predictor.label_names)
    for batch in _batches(data, predictor.task, reading):
        X, y = predictor.task.apply(predictor.model, batch)
        writer.write(X, y, predictor.probabilities(X) if proba else None)


@gather(loading={name: flag for name, flag in CORPUS.items() if name != "task"}, rules=RULES)
def score(
    model: options.ModelFile,
    data: options.Data,
    *,
    as_json: options.AsJson = False,
    loading: dict[str, Any],
    rules: dict[str, Any],
) -> None:
    """Score a saved model on a corpus's test split, or on all of a single file."""
    from samesplit.experiments.applying import Predictor
    from samesplit.report import terminal, wording

    predictor = Predictor(ss.load(model))
    task = predictor.task.name
    try:
        result = predictor.score(data, loading, rules)
    except ValueError as error:  # the usual cause is data for another task
        raise ValueError(f"{error} ({model} is a {task} model.)") from error
    if as_json:
        print(json.dumps(result, indent=2))
        return
    scores = result["scores"]
    rule = f"; {result['rule']}" if result["rule"] else ""
    print(f"{result['examples']:,} examples, {result['split']}{rule}")
    columns = {"metric": list(scores), "score": [wording.points(s) for s in scores.values()]}
    print(terminal.render(terminal.grid(columns)))


def app(
    sources: Annotated[
        list[Path] | None,
        Argument(help="Model files or result folders. By default, models of the bundled samples."),
    ] = None,
    port: Annotated[int, Option(min=1, max=65535, help="The port to serve on.")] = 8501,
    host: Annotated[str, Option(help="The address to serve on.")] = "127.0.0.1",
) -> None:
    """Try models side by side in a browser."""
    from samesplit.app import serve

    serve(tuple(sources or ()), host, port)
