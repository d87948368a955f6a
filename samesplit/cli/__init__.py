"""The `samesplit` command. Commands import what they need when they run, so `--help` is quick."""

import atexit
import gc
import os
import sys
import warnings
from typing import Annotated, Any

import typer

from samesplit import __version__
from samesplit.cli import experiments, listings, models
from samesplit.cli.messages import describe, say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(experiments.compare, models.train, models.predict, models.score, experiments.tune),
    *(listings.datasets, listings.models, models.app),
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"samesplit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Compare classical and neural NLP models on the same split."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say("warning", message)


def main() -> None:
    """Run the command. A mistake is one line on stderr; SAMESPLIT_DEBUG=1 shows the traceback."""
    # Searching the libraries' objects for cycles, while they load and again at the exit, would take
    # a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    warnings.showwarning = _show_warning
    if hasattr(sys.stdout, "reconfigure"):  # redirected output is UTF-8 on every platform
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="samesplit")
    except Exception as error:
        if os.environ.get("SAMESPLIT_DEBUG"):
            raise
        say("error", describe(error))
        sys.exit(1)
