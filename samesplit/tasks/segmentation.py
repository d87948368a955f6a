"""Cutting a text into pieces that join back to it."""

from collections.abc import Container, Hashable, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.tasks.base import LabelNames, Piece, Task
from samesplit.tasks.counts import (
    EXACT,
    MICRO_METRICS,
    Counts,
    column,
    exact_blocks,
    micro_f1,
    ratio,
)
from samesplit.tasks.inputs import as_rows, check_same_length, offsets_of

Pieces = list[list[str]]

_METRICS = {
    **MICRO_METRICS,
    "boundary_f1": micro_f1("correct_cuts", "predicted_cuts", "gold_cuts"),
    "bies_accuracy": ratio("correct_characters", "characters"),
    "exact_match": EXACT,
}


def boundary_mask(y: Pieces) -> NDArray[np.bool_]:
    """With all texts laid end to end: for each gap, whether a piece starts or ends there."""
    edges = offsets_of(list(chain.from_iterable(y)))
    mask = np.zeros(edges[-1] + 1, dtype=bool)
    mask[edges] = True
    return mask


def _without_whitespace(y: Pieces) -> Pieces:
    return [[word for piece in row if (word := "".join(piece.split()))] for row in y]


def _check_joins(texts: list[str], y: Pieces, whose: str) -> None:
    for row, (text, joined) in enumerate(zip(texts, map("".join, y), strict=True)):
        if text != joined:
            at = next(i for i, (a, b) in enumerate(zip_longest(text, joined)) if a != b)
            raise ValueError(
                f"The pieces in row {row} do not join back to {whose}: from character {at} they "
                f"read {joined[at : at + 20]!r}, not {text[at : at + 20]!r}. "
                "Keep every character, spaces included, in some piece."
            )


class Segmentation(Task):
    name = "segmentation"

    def check_y(self, y: Any) -> Pieces:
        """Lists of strings. Empty strings, which `str.split` leaves behind, are dropped."""
        rows = as_rows(y, "y", n_columns=None)
        if set(map(type, rows)) <= {list} and set(map(type, chain.from_iterable(rows))) <= {str}:
            return [row if all(row) else list(filter(None, row)) for row in rows]
        for row, pieces in enumerate(rows):
            is_list = isinstance(pieces, list | tuple | np.ndarray)
            if not (is_list and all(isinstance(piece, str) for piece in pieces)):
                raise ValueError(
                    f"A segmented text is a list of strings, but row {row} of y is {pieces!r:.60}."
                )
        return [[str(piece) for piece in pieces if piece] for pieces in rows]

    def check(self, X: Any, y: Any) -> tuple[list[str], Pieces]:
        X, y = super().check(X, y)
        _check_joins(X, y, "its text")
        return X, y

    def count(  # type: ignore[override]
        self,
        y_true: Pieces,
        y_pred: Pieces,
        classes: Sequence[Hashable] | None = None,
        count_whitespace: bool = False,
        known_words: Container[str] | None = None,
    ) -> Counts:
        """A word is right if it starts and ends where a gold word does.

        Unless `count_whitespace`, both sides lose their whitespace first. `known_words`, the
        training vocabulary, adds the metric ``unseen_recall`` if the gold has other words.
        """
        check_same_length(y_true, y_pred, "The gold and the predictions")
        if not count_whitespace:
            y_true, y_pred = _without_whitespace(y_true), _without_whitespace(y_pred)
        texts = list(map("".join, y_true))
        _check_joins(texts, y_pred, "the gold's text")
        text_edges = offsets_of(texts)

        def per_text(positions: NDArray[np.intp]) -> NDArray[np.intp]:
            return np.diff(np.searchsorted(positions, text_edges))

        gold, predicted = boundary_mask(y_true), boundary_mask(y_pred)
        edges = np.flatnonzero(gold)
        starts, ends = edges[:-1], edges[1:]
        disagreements = np.cumsum(gold != predicted)
        found = predicted[starts] & (disagreements[starts] == disagreements[ends])
        # A character's B, I, E or S tag says whether there is a cut before it and one after it.
        same_tag = (gold == predicted)[:-1] & (gold == predicted)[1:]
        lengths = np.diff(text_edges)
        totals = {
            "correct": per_text(starts[found]),
            "predicted": per_text(np.flatnonzero(predicted)),
            "gold": per_text(starts),
            "correct_characters": per_text(np.flatnonzero(same_tag)),
            "characters": lengths,
        }
        # The start of a text is a boundary that nobody can get wrong, so it is not a cut.
        totals["correct_cuts"] = per_text(starts[predicted[starts]]) - (lengths > 0)
        totals["predicted_cuts"] = totals["predicted"] - (lengths > 0)
        totals["gold_cuts"] = totals["gold"] - (lengths > 0)
        metrics = dict(_METRICS)
        if known_words is not None:
            words = chain.from_iterable(y_true)
            unseen = np.fromiter((word not in known_words for word in words), bool, len(starts))
            if unseen.any():
                totals["correct_unseen"] = per_text(starts[found & unseen])
                totals["unseen"] = per_text(starts[unseen])
                metrics["unseen_recall"] = ratio("correct_unseen", "unseen")
        blocks = {name: column(values) for name, values in totals.items()}
        blocks |= exact_blocks(totals["correct_characters"] == lengths)
        rule = "whitespace counts as words" if count_whitespace else "whitespace is not scored"
        return Counts(blocks, metrics, rule=rule)

    def default_metric(self, y: Any, label_names: LabelNames = None) -> str:
        return "f1"

    def scoring_options(
        self, X_train: list[Any], y_train: Any, X: list[Any], label_names: LabelNames
    ) -> dict[str, Any]:
        words = set(chain.from_iterable(y_train))
        # With and without their whitespace, so that they serve under either rule.
        return {"known_words": words.union(*_without_whitespace([list(words)]))} if words else {}

    def to_plain(self, y_one: Any, label_names: LabelNames = None) -> list[str]:
        return list(y_one)

    def to_text(self, x: Any, y_one: Any, label_names: LabelNames = None) -> str:
        return "|".join(y_one)

    def highlight(self, x: Any, y_one: Any, label_names: LabelNames = None) -> list[Piece]:
        """Each word is marked, with an empty label."""
        return [(piece, None if piece.isspace() else "") for piece in y_one]

    def statistics(self, X: list[Any], y: Any, label_names: LabelNames = None) -> dict[str, Any]:
        words = [piece for piece in chain.from_iterable(y) if not piece.isspace()]
        return {
            **super().statistics(X, y),
            "words": len(words),
            "distinct_words": len(set(words)),
            "mean_word_characters": sum(map(len, words)) / max(len(words), 1),
        }
