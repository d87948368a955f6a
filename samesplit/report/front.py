"""The trade-off between score and cost."""

from collections.abc import Sequence


def on_front(costs: Sequence[float], scores: Sequence[float]) -> list[bool]:
    """For each candidate, whether no other is as good in both and better in one."""
    points = list(zip(costs, scores, strict=True))
    return [
        not any(c <= cost and s >= score and (c, s) != (cost, score) for c, s in points)
        for cost, score in points
    ]
