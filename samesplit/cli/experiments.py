"""The commands that fit many models: `compare` and `tune`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import samesplit as ss
from samesplit.cli import options
from samesplit.cli.messages import in_flag_terms
from samesplit.cli.options import CORPUS, RULES, SPLITS, chosen_models, gather


def _typed_rules(rules: dict[str, Any], corpus: Any) -> dict[str, Any]:
    """A flag is text, but the label that --positive names may be a number."""
    from samesplit.tasks.classification import label_name

    if "positive" in rules and corpus.task == "classification":
        for label in set(corpus.train.y):
            if rules["positive"] in (str(label), str(label_name(label, corpus.label_names))):
                return rules | {"positive": label}
    return rules


@gather(loading=SPLITS | CORPUS, rules=RULES)
def compare(
    data: options.Data = "sample",
    *,
    models: Annotated[
        str | None,
        Option(help="Names from `samesplit models`, with commas; `default` is the line-up."),
    ] = None,
    encoder: options.Encoder = None,
    settings: options.Settings = None,
    metric: options.Metric = None,
    reference: Annotated[str | None, Option(help="The model to test the others against.")] = None,
    seeds: Annotated[int, Option(help="How many times to fit each model.")] = 1,
    cv: Annotated[int | None, Option(help="Cross-validate on this many folds instead.")] = None,
    tune: Annotated[int, Option(help="Tuning trials for each model.")] = 0,
    out: Annotated[
        Path | None, Option(help="A folder for the report, tables and models; a rerun resumes.")
    ] = None,
    as_json: options.AsJson = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    backend: options.Backend = "local",
    quiet: options.Quiet = False,
    loading: dict[str, Any],
    rules: dict[str, Any],
) -> None:
    """Fit several models on one split, and print the table and a verdict."""
    from samesplit.report import terminal

    if cv is not None:
        if "test" in loading:
            raise ValueError("--cv folds the training data and reads no test file. Drop one flag.")
        loading.setdefault("test_fraction", 0)
    corpus = ss.datasets.load(data, random_state=seed, **loading)
    names = options.split_names(models) if models else None
    result = ss.compare(
        corpus,
        chosen_models(names, corpus.task, settings, encoder),
        metric=metric,
        reference=reference,
        seeds=seeds,
        cv=cv,
        tune=tune,
        random_state=seed,
        n_jobs=jobs,
        backend=backend,
        out=out,
        progress=not quiet,
        **_typed_rules(rules, corpus),
    )
    if as_json:
        print(result.to_json().rstrip())
        return
    summary = result.to_dict()
    summary["notes"] = list(map(in_flag_terms, summary["notes"]))
    print(terminal.to_text(summary, styled=sys.stdout.isatty()))


def _parse_space(text: str) -> list[Any] | tuple[Any, ...]:
    if isinstance(literals := options.parse_value(f"[{text}]"), list):  # such as (1,1),(1,2)
        return literals
    if ":" in text:
        return tuple(map(options.parse_value, text.split(":")))
    return [options.parse_value(choice) for choice in options.split_names(text)]


@gather(loading=SPLITS | CORPUS, rules=RULES)
def tune(
    data: options.Data = "sample",
    *,
    model: options.ModelName = None,
    encoder: options.Encoder = None,
    settings: options.Settings = None,
    space: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=A,B|LOW:HIGH[:log]", help="What to search. By default the model's own."
        ),
    ] = None,
    trials: Annotated[int, Option(help="How many sets of parameters to try.")] = 20,
    size_penalty: Annotated[float, Option(help="What the largest model loses in score.")] = 0,
    prune: Annotated[bool, Option(help="Stop trials that fall behind.")] = True,
    metric: options.Metric = None,
    out: Annotated[
        Path | None, Option(help="A folder for best.samesplit and trials.csv; a rerun resumes.")
    ] = None,
    as_json: options.AsJson = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    backend: options.Backend = "local",
    quiet: options.Quiet = False,
    loading: dict[str, Any],
    rules: dict[str, Any],
) -> None:
    """Search for a model's best parameters on validation data."""
    corpus = ss.datasets.load(data, random_state=seed, **loading)
    result = ss.tune(
        options.chosen_model(model, corpus.task, settings, encoder),
        corpus,
        {name: _parse_space(text) for name, text in options.parse_pairs(space, "--space").items()},
        trials,
        size_penalty,
        seed,
        metric=metric,
        prune=prune,
        n_jobs=jobs,
        backend=backend,
        out=out,
        progress=not quiet,
        **_typed_rules(rules, corpus),
    )
    print(result.to_json() if as_json else result)
