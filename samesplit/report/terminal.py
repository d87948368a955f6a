"""The results table for a terminal."""

import io
import shutil
from collections.abc import Mapping, Sequence
from typing import Literal

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from samesplit.report import table
from samesplit.report.table import Summary
from samesplit.report.wording import printable as printable

# What a narrow terminal does without, in this order.
SPARE_COLUMNS = ("its interval", "predict", "size", "device", "95% interval", "fit")


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)  # a Text is never read as markup


def grid(columns: Mapping[str, Sequence[str]], justify: str = "right", bold_row: int = -1) -> Table:
    """A table of plain text, whose first column is set to the left."""
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, heading in enumerate(columns):
        is_right = i and justify == "right"
        drawn.add_column(_text(heading), justify="right" if is_right else "left", overflow="fold")
    for i, row in enumerate(zip(*columns.values(), strict=True)):
        drawn.add_row(*map(_text, row), style="bold" if i == bold_row else "")
    return drawn


def terminal_width() -> int:
    return shutil.get_terminal_size(fallback=(120, 24)).columns


def render(*parts: RenderableType, styled: bool = False) -> str:
    page = io.StringIO()
    colours: Literal["standard"] | None = "standard" if styled else None
    console = Console(file=page, width=terminal_width(), color_system=colours, force_jupyter=False)
    console.print(Group(*parts))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def to_text(summary: Summary, styled: bool = False) -> str:
    columns, width = table.cells(summary), terminal_width()
    for spare in SPARE_COLUMNS:
        if sum(max(map(cell_len, [name, *cells])) + 2 for name, cells in columns.items()) > width:
            columns.pop(spare, None)
    return render(
        _text(table.title(summary), "bold"),
        "",
        grid(columns, bold_row=columns["model"].index(summary["best"])),
        "",
        *(_text(sentence) for sentence in summary["verdict"]),
        "",
        *(_text(note, "dim") for note in table.footnotes(summary)),
        styled=styled,
    )
