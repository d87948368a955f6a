"""The results table as text cells, the same in every format."""

from collections.abc import Callable, Mapping
from typing import Any

from samesplit.report import wording
from samesplit.report.wording import Row

Summary = Mapping[str, Any]


def title(summary: Summary) -> str:
    sizes = ", ".join(f"{n:,} {name}" for name, n in summary["sizes"].items())
    folds = f", {summary['folds']} folds" if summary["folds"] > 1 else ""
    rule = f"; {summary['rule']}" if summary["rule"] else ""
    return f"{summary['corpus']} ({summary['task']}; {sizes}{folds}{rule})"


def cells(summary: Summary) -> dict[str, list[str]]:
    """Heading to column. Columns with nothing in them are left out."""

    def difference(row: Row) -> str:
        if row["error"]:
            return "failed"
        is_reference = row["name"] == summary["reference"]
        return "reference" if is_reference else wording.points(row["diff"], signed=True)

    columns: dict[str, Callable[[Row], str]] = {
        "model": lambda row: row["name"],
        wording.metric_name(summary["metric"]): lambda row: wording.points(row["score"]),
        "spread": lambda row: wording.points(row["spread"]),
        "95% interval": lambda row: wording.interval(row["low"], row["high"]),
        "no leaks": lambda row: wording.points(row["score_without_leaks"]),
        "difference": difference,
        "its interval": lambda row: wording.interval(row["diff_low"], row["diff_high"], True),
        "p": lambda row: wording.p_value(row["p_value"]),
        "fit": lambda row: wording.seconds(row["fit_seconds"]),
        "predict": lambda row: wording.seconds(row["predict_seconds"]),
        "size": lambda row: wording.size(row["size_bytes"]),
    }
    if any(row["device"] not in (None, "cpu") for row in summary["models"]):
        columns["device"] = lambda row: row["device"] or ""
    filled = {name: [cell(row) for row in summary["models"]] for name, cell in columns.items()}
    return {name: column for name, column in filled.items() if any(column)}


def footnotes(summary: Summary) -> list[str]:
    failures = [
        f"{row['name']} failed: {row['error']}" for row in summary["models"] if row["error"]
    ]
    return [*failures, *summary["notes"]]
