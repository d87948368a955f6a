"""The `samesplit` command. Commands import what they need when they run, so `--help` is quick."""

import os
import sys
import warnings
from typing import Annotated, Any

import typer

from samesplit import __version__
from samesplit.cli import experiments, listings, models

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


def _say(kind: str, message: object) -> None:
    from samesplit.cli.options import in_flag_terms
    from samesplit.report.terminal import printable

    line = printable(" ".join(part.strip() for part in str(message).split("\n")))
    print(f"samesplit: {kind}: {in_flag_terms(line)}", file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("warning", message)


def main() -> None:
    """Run the command. A mistake is one line on stderr; SAMESPLIT_DEBUG=1 shows the traceback."""
    warnings.showwarning = _show_warning
    if hasattr(sys.stdout, "reconfigure"):  # redirected output is UTF-8 on every platform
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="samesplit")
    except (ValueError, TypeError, OSError, ImportError, RuntimeError, MemoryError) as error:
        if os.environ.get("SAMESPLIT_DEBUG"):
            raise
        _say("error", str(error) or type(error).__name__)
        sys.exit(1)
