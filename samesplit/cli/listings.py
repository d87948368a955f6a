"""The commands that list what there is: `datasets` and `models`."""

import json
from typing import Annotated, Any

from typer import Argument, Option

import samesplit as ss
from samesplit import registry
from samesplit.cli import options
from samesplit.cli.messages import say


def _print(rows: list[dict[str, Any]], columns: list[str], as_json: bool) -> None:
    from samesplit.report import terminal

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else ""
        return f"{value:.1f}" if isinstance(value, float) else str(value)

    cells = {name.replace("_", " "): [cell(row.get(name, "")) for row in rows] for name in columns}
    print(json.dumps(rows, indent=2) if as_json else terminal.render(terminal.grid(cells, "left")))


@options.gather(loading=options.CORPUS)
def datasets(
    data: Annotated[str | None, Argument(help="A name, a file or a folder to describe.")] = None,
    *,
    prefetch: Annotated[bool, Option("--prefetch", help="Only download it to the cache.")] = False,
    as_json: options.AsJson = False,
    loading: dict[str, Any],
) -> None:
    """List the named corpora, or describe one corpus."""
    if loading and (data is None or prefetch):
        raise ValueError(f"{next(iter(loading))}= applies only to a corpus that is described.")
    if data is None:
        if prefetch:
            raise ValueError("--prefetch needs the name of a corpus.")
        _print(ss.datasets.available(), ["name", "task", "description", "terms", "cached"], as_json)
    elif prefetch:
        print(ss.datasets.prefetch(data))
    else:
        corpus = ss.datasets.load(data, test_fraction=0, **loading)
        for note in corpus.notes:
            say("note", note)
        rows = [
            {"split": name, "task": corpus.task, **numbers}
            for name, numbers in corpus.statistics().items()
            if numbers["examples"]
        ]
        _print(rows, [name for name, v in rows[0].items() if not isinstance(v, dict)], as_json)


def models(as_json: options.AsJson = False) -> None:
    """List the names that --models and --model take."""
    from samesplit.tasks import TASKS

    rows = [
        {"task": e.family, "name": e.name, "class": e.target.partition(":")[2], "default": e.lineup}
        for e in registry.entries()
        if e.family in TASKS
    ]
    _print(rows, list(rows[0]), as_json)
