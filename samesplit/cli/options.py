"""Flags that several commands share."""

import ast
import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[str, Argument(help="A file, a folder, or a name from `samesplit datasets`.")]
ModelFile = Annotated[Path, Argument(help="A .samesplit file.")]
ModelName = Annotated[
    str | None, Option(help="A name from `samesplit models`. By default the main classical one.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="[MODEL.]NAME=VALUE", help="Set a parameter, such as svm.C=3."),
]
Encoder = Annotated[str | None, Option(help="The Hub name or folder of the transformers' encoder.")]
Metric = Annotated[str | None, Option(help="Such as accuracy or macro_f1. By default the task's.")]
Seed = Annotated[int, Option(min=0, help="Seeds the splits, the resampling and the search.")]
Jobs = Annotated[int | None, Option(help="How many fits to run at once; -1 is one per core.")]
Backend = Annotated[str, Option(help="local, or ray for the cluster that RAY_ADDRESS names.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print no progress.")]

# A group of flags: for each, its type and its help.
Flags = dict[str, tuple[Any, str]]

READING: Flags = {
    "format": (str, "csv, tsv, json, jsonl, excel, parquet, fasttext, conll, conllu, word/tag..."),
    "text": (list[str], "The text column: a name, or a number from 0. Repeat to join several."),
    "label": (list[str], "The label column. Repeat for a 0/1 column per label."),
    "label_sep": (str, "What separates several labels in one cell."),
    "label_names": (str, "The names of numbered labels or tags, in order, with commas."),
    "group": (str, "The column whose equal values must stay on one side of a split."),
    "question": (str, "The question column."),
    "context": (str, "The context column."),
    "word_column": (int, "The word column of a CoNLL file, from 0."),
    "tag_column": (str, "The tag column of a CoNLL file, from 0; or upos or xpos."),
    "header": (bool, "Whether the first row names the columns."),
    "skip_rows": (int, "How many rows come before the table."),
    "sep": (str, r"The column separator; \t is a tab."),
    "quotes": (bool, "Whether quote marks enclose fields."),
    "sheet": (str, "The sheet of a workbook."),
    "encoding": (str, "The text encoding, if it is not UTF-8."),
}
CORPUS: Flags = {
    "task": (str, "classification, multilabel, tagging, segmentation or qa."),
    "root": (Path, "The folder of your own copy of a named corpus."),
    "protocol": (str, "A named corpus's protocol, such as reference for best."),
    **READING,
}
SPLITS: Flags = {
    "test": (str, "The test data."),
    "val": (str, "The validation data."),
    "test_fraction": (float, "The share to test on, if there is no test data. [default: 0.2]"),
    "naive_split": (bool, "Split without keeping groups and duplicates on one side."),
}
RULES: Flags = {
    "positive": (str, "Two classes: the one that f1, precision and recall are about."),
    "strict": (bool, "Tagging: count only entities whose tags are well formed."),
    "count_whitespace": (bool, "Segmentation: score spaces as words."),
}


def _as_option(name: str, value: Any) -> Any:
    """A flag's value as the library takes it."""
    if name == "label_names":
        return split_names(value)
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def gather(**groups: Flags) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command groups of flags. Each arrives as one dict of the flags that were used."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for group, flags in groups.items():
                values = {name: arguments.pop(name) for name in flags}
                arguments[group] = {
                    name: _as_option(name, v) for name, v in values.items() if v is not None
                }
            command(**arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, Option(help=help_text)],
            )
            for flags in groups.values()
            for name, (kind, help_text) in flags.items()
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return run

    return decorate


def parse_value(text: str) -> Any:
    """A Python literal, or else the text itself."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, TypeError, SyntaxError):
        return text


def parse_pairs(pairs: Sequence[str] | None, flag: str) -> dict[str, str]:
    if bad := [pair for pair in pairs or () if "=" not in pair]:
        raise ValueError(f"{flag} takes NAME=VALUE, not {bad[0]!r}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def chosen_models(
    names: list[str] | None, task_name: str, settings: list[str] | None, encoder: str | None
) -> dict[str, Any]:
    """The estimators that --models, --set and --encoder describe. `default` is the line-up."""
    from samesplit.experiments.applying import configure
    from samesplit.experiments.estimators import resolve_models
    from samesplit.tasks import get_task

    models: dict[str, Any] = {}
    for name in names or ["default"]:
        models |= resolve_models(None if name == "default" else name, get_task(task_name))
    if encoder and not any(hasattr(model, "encoder") for model in models.values()):
        raise ValueError(
            f"--encoder does not apply to {', '.join(models)}. Choose the model `transformer`."
        )
    values = {key: parse_value(text) for key, text in parse_pairs(settings, "--set").items()}
    configure(models, values | ({"encoder": encoder} if encoder else {}))
    return models


def chosen_model(
    name: str | None, task_name: str, settings: list[str] | None, encoder: str | None
) -> Any:
    from samesplit.experiments.applying import default_model
    from samesplit.tasks import get_task

    name = default_model(get_task(task_name)) if name in (None, "default") else name
    return chosen_models([str(name)], task_name, settings, encoder)[str(name)]
