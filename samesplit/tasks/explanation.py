"""Why a linear model decided as it did."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True)
class Explanation:
    """Contributions that add up: `decision == bias + sum of the contributions`.

    Attributes
    ----------
    label
        The class or tag whose score is explained.
    decision : float
        The model's raw score for it.
    bias : float
        The part of the score that no feature gives.
    contributions : list of (str, float)
        Each feature's name and what it adds, the largest in size first.
    pieces : list of (str, float)
        The input cut into pieces that join back to it, each with its share of the contributions.
    """

    label: Any
    decision: float
    bias: float
    contributions: Sequence[tuple[str, float]]
    pieces: Sequence[tuple[str, float]]

    def __repr__(self) -> str:
        shown, rest = self.contributions[:10], self.contributions[10:]
        lines = [f"{value:+9.3f}  {name!r}" for name, value in shown]
        if rest:
            lines.append(f"{sum(value for _, value in rest):+9.3f}  ({len(rest)} more features)")
        heading = f"Score for {self.label!r}: {self.decision:+.3f}"
        return "\n".join([heading, *lines, f"{self.bias:+9.3f}  (bias)"])

    def shaded_text(self) -> str:
        """The input as HTML: blue where it speaks for the label, and orange where against."""
        largest = max((abs(value) for _, value in self.pieces), default=0) or 1

        def shaded(text: str, value: float) -> str:
            colour = "0,114,178" if value > 0 else "213,94,0"
            style = f"background:rgba({colour},{0.55 * abs(value) / largest:.2f});border-radius:3px"
            return f'<span style="{style}" title="{value:+.3f}">{escape(text)}</span>'

        return "".join(shaded(*piece) for piece in self.pieces)

    def _repr_html_(self) -> str:
        return (
            f'<div><p style="white-space:pre-wrap;line-height:1.8">{self.shaded_text()}</p>'
            f"<pre>{escape(repr(self))}</pre></div>"
        )
