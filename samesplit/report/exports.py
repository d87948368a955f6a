"""Tables as CSV, Markdown and LaTeX. In each, users' text stays text."""

import json
import re
from typing import TYPE_CHECKING, Any

from samesplit.files import PathLike, write_text
from samesplit.report import table
from samesplit.report.table import Summary

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def spreadsheet_cell(value: Any) -> Any:
    """Lists become JSON, and text that a spreadsheet would run gets an apostrophe in front."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def to_csv(frame: "pd.DataFrame", path: PathLike | None = None) -> str:
    """Any frame, such as `result.errors()`, as CSV that is safe to open in a spreadsheet."""
    flat = frame.reset_index(drop=frame.index.name is None, allow_duplicates=True)
    text = (
        flat.map(spreadsheet_cell)
        .rename(columns=spreadsheet_cell)
        .to_csv(index=False, lineterminator="\r\n")
    )
    if path is not None:
        write_text(path, text, "utf-8-sig")  # without the mark, Excel guesses another encoding
    return text


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def to_markdown(summary: Summary) -> str:
    columns = table.cells(summary)
    heading, *rows = (
        f"| {' | '.join(map(_markdown, row))} |"
        for row in (columns, *zip(*columns.values(), strict=True))
    )
    grid = "\n".join([heading, "|:--|" + "--:|" * (len(columns) - 1), *rows])
    notes = "\n".join(f"- {_markdown(note)}" for note in table.footnotes(summary))
    verdict = _markdown(" ".join(summary["verdict"]))
    return f"**{_markdown(table.title(summary))}**\n\n{grid}\n\n{verdict}\n\n{notes}\n"


def to_latex(summary: Summary) -> str:
    """A `tabular` for the booktabs package."""
    columns, escapes = table.cells(summary), str.maketrans(_LATEX)
    heading, *rows = (
        " & ".join(" ".join(cell.split()).translate(escapes) for cell in row) + r" \\"
        for row in (columns, *zip(*columns.values(), strict=True))
    )
    begin = rf"\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}"
    lines = [begin, r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"
