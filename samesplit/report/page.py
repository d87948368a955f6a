"""The report: one HTML page that needs no network."""

import functools
import io
import warnings
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from samesplit.report import table, wording
from samesplit.report.table import Summary
from samesplit.tasks.base import Piece

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CLASSES = 200
_MARK_STYLE = "color:inherit;border-radius:4px;padding:1px 3px;margin:0 1px"
_TINTS = ("0,114,178", "230,159,0", "0,158,115", "204,121,167", "213,94,0", "86,180,233")


def highlighted(pieces: Sequence[Piece], tints: dict[str, str]) -> Markup:
    """Text with its labelled pieces marked. The styles are inline, so it suits any page.

    `tints` gathers each label's colour, so that one page keeps to the same ones.
    """

    def shown(text: str, label: str | None) -> str:
        if label is None:
            return escape(text)
        tint = tints.setdefault(label, _TINTS[len(tints) % len(_TINTS)])
        box = f"background:rgba({tint},.3);{_MARK_STYLE}"
        tag = (
            f'<small style="opacity:.75;font-weight:600"> {escape(label)}</small>' if label else ""
        )
        return f'<mark style="{box}">{escape(text)}{tag}</mark>'

    return Markup("".join(shown(*piece) for piece in pieces))


def _svg(figure: "Figure") -> Markup:
    """The figure with its text as text, in the page's own colour."""
    import matplotlib

    from samesplit.report.plots import INK

    drawing = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently"
        )  # the browser draws the text
        figure.savefig(drawing, format="svg", transparent=True, metadata=no_metadata)
    svg = drawing.getvalue()
    return Markup(svg[svg.index("<svg") :].replace(f": {INK}", ": currentColor"))


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("samesplit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"points": wording.points, "highlighted": highlighted}
    environment.filters["words"] = wording.metric_name
    environment.filters["number"] = lambda n: f"{n:,.1f}" if isinstance(n, float) else f"{n:,}"
    return environment.get_template("report.html")


def _class_table(per_class: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[dict[str, Any]]:
    """A row per class, the largest first, with each model's scores on it."""
    rows: dict[Any, dict[str, Any]] = {}
    for name, scores in per_class.items():
        for score in scores:
            empty = {"name": score["class"], "support": score["support"], "models": {}}
            rows.setdefault(score["class"], empty)["models"][name] = score
    return sorted(rows.values(), key=lambda row: -row["support"])


def _by_class(features: Sequence[Mapping[str, Any]]) -> list[tuple[Any, list[Any]]]:
    groups: dict[Any, list[Any]] = {}
    for feature in features:
        groups.setdefault(next(iter(feature.values())), []).append(feature)
    return list(groups.items())[:MAX_CLASSES]


def render_page(summary: Summary, details: Mapping[str, Any]) -> str:
    from samesplit.report.plots import contenders, plots_of

    return _template().render(
        summary=summary,
        details=details,
        title=table.title(summary),
        cells=table.cells(summary),
        notes=table.footnotes(summary),
        names=list(details["per_class"]),
        classes=_class_table(details["per_class"]),
        tints={},
        plotted=[row["name"] for row in contenders(summary["models"])],
        max_classes=MAX_CLASSES,
        features={name: _by_class(rows) for name, rows in details["features"].items()},
        plots={kind: _svg(draw()) for kind, draw in plots_of(summary, details).items()},
    )


def embed(page: str) -> str:
    """The page in a frame, which keeps its styles and a notebook's apart."""
    style = "width:100%;height:760px;border:1px solid #8884;border-radius:8px;resize:vertical"
    attributes = f'title="samesplit report" sandbox="allow-scripts" style="{style}"'
    return f'<div><iframe {attributes} srcdoc="{escape(page)}"></iframe></div>'
