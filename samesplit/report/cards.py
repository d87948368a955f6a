"""One model's output for one input, as a piece of HTML."""

from collections.abc import Sequence

from markupsafe import Markup

from samesplit.report.page import highlighted
from samesplit.tasks.base import Piece

_BAR = Markup(
    '<div style="display:flex;justify-content:space-between;gap:1em;padding:1px 6px;margin:2px 0;'
    "font-size:.9em;background:linear-gradient(to right,rgba(0,114,178,.22) {share:.0%},"
    'transparent 0)"><span>{name}</span><span>{share:.2f}</span></div>'
)


def prediction_card(
    name: str,
    tints: dict[str, str],
    answer: str,
    pieces: Sequence[Piece],
    candidates: Sequence[tuple[str, float]],
    reasons: str | None,
) -> str:
    """`candidates` are scored alternatives, and `reasons` is HTML that shades the input."""
    parts = [Markup('<div style="opacity:.65;font-size:.9em">{}</div>').format(name)]
    if candidates or not pieces:
        parts.append(Markup('<p style="font-size:1.2em"><b>{}</b></p>').format(answer or "(none)"))
    parts += [_BAR.format(name=candidate, share=share) for candidate, share in candidates]
    if text := highlighted(pieces, tints) or Markup(reasons or ""):
        parts.append(
            Markup('<p dir="auto" style="line-height:1.9;margin:.6em 0 0">{}</p>').format(text)
        )
    return str(Markup("").join(parts))
