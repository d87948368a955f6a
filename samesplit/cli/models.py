"""The commands for one model: `train`, `predict` and `score`, and the `app` that tries them."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import samesplit as ss
from samesplit.cli import options
from samesplit.cli.options import CORPUS, READING, RULES, SPLITS, gather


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
        print(note, file=sys.stderr)
    print(f"{type(estimator).__name__}: fitting {len(corpus.train):,} examples", file=sys.stderr)
    ss.save(fit_on(estimator, corpus, corpus.train, corpus.val), out)
    print(out)


@gather(reading=READING)
def predict(
    model: options.ModelFile,
    data: Annotated[str, Argument(help="A file of examples; - is a text a line on stdin.")] = "-",
    *,
    output: Annotated[str, Option(help="text, jsonl, csv or conll.")] = "text",
    as_json: Annotated[bool, Option("--json", help="The same as --output jsonl.")] = False,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    reading: dict[str, Any],
) -> None:
    """Print a prediction for each example, in order, as the input streams in."""
    from samesplit.experiments.applying import Predictor
    from samesplit.report.predictions import PredictionWriter

    predictor = Predictor(ss.load(model))
    output = "jsonl" if as_json else output
    writer = PredictionWriter(sys.stdout, output, predictor.task, predictor.label_names)
    for batch in ss.datasets.read_inputs(data, predictor.task.name, **reading):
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

    result = Predictor(ss.load(model)).score(data, loading, rules)
    if as_json:
        print(json.dumps(result, indent=2))
        return
    scores = result["scores"]
    print(
        "; ".join(
            filter(None, [f"{result['examples']:,} examples, {result['split']}", result["rule"]])
        )
    )
    columns = {"metric": list(scores), "score": [wording.points(s) for s in scores.values()]}
    print(terminal.render(terminal.grid(columns)))


def app(
    sources: Annotated[
        list[Path] | None,
        Argument(help="Model files or result folders. By default, models of the bundled samples."),
    ] = None,
    port: Annotated[int, Option(help="The port to serve on.")] = 8501,
    host: Annotated[str, Option(help="The address to serve on.")] = "127.0.0.1",
) -> None:
    """Try models side by side in a browser."""
    from samesplit.app import serve

    serve(sources or [], host, port)
