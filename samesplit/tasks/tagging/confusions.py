"""Sets predictions against the gold, and tells how entities go wrong."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from samesplit.tasks.base import LabelNames
from samesplit.tasks.inputs import check_same_length
from samesplit.tasks.tagging.inputs import as_tag_lists, check_same_words
from samesplit.tasks.tagging.schemes import OUTSIDE, FlatTags, are_chunk_tags

if TYPE_CHECKING:
    import pandas as pd

WRONG_BOUNDARY = "wrong boundary"
WRONG_BOTH = "wrong boundary and type"


def read_gold_and_predicted(
    y_true: Any, y_pred: Any, label_names: LabelNames
) -> tuple[FlatTags, FlatTags, bool]:
    """Both sides' checked tags in flat form, and whether they mark entities."""
    check_same_length(y_true, y_pred, "The gold and the predictions")
    check_same_words(y_true, y_pred, "The gold and the predictions")
    gold, predicted = FlatTags.read(y_true, label_names), FlatTags.read(y_pred, label_names)
    if label_names is None and gold.tags:
        first, other = gold.tags[0], predicted.tags[0]
        if isinstance(first, str) != isinstance(other, str):
            raise ValueError(
                f"The gold has tags like {first!r}, but the predictions have tags like {other!r}. "
                "Convert them to one type, or pass label_names=."
            )
    marked = set(gold.names) - {OUTSIDE} or set(predicted.names) - {OUTSIDE}
    return gold, predicted, not marked or are_chunk_tags(marked)


def count_entity_confusions(gold: FlatTags, predicted: FlatTags) -> Counter[tuple[str, str]]:
    """What became of each gold entity, and each predicted one that overlaps none."""
    guesses, truths = predicted.entities(), gold.entities()
    guessed_types = guesses.types
    # Entities are in order and never overlap, so those that meet a gold one form a range.
    firsts = np.searchsorted(guesses.stops, truths.starts, side="right").tolist()
    lasts = np.searchsorted(guesses.starts, truths.stops).tolist()
    pairs: Counter[tuple[str, str]] = Counter()
    is_spurious = np.ones(len(guessed_types), dtype=bool)
    for i, (truth, first, last) in enumerate(zip(truths.types, firsts, lasts, strict=True)):
        is_spurious[first:last] = False
        if first == last:
            outcome = OUTSIDE
        elif (guesses.starts[first], guesses.stops[first]) == (truths.starts[i], truths.stops[i]):
            outcome = guessed_types[first]
        else:
            outcome = WRONG_BOUNDARY if truth in guessed_types[first:last] else WRONG_BOTH
        pairs[truth, outcome] += 1
    pairs.update((OUTSIDE, guessed_types[i]) for i in np.flatnonzero(is_spurious))
    return pairs


def entity_confusion_matrix(
    y_true: Any, y_pred: Any, label_names: LabelNames = None
) -> "pd.DataFrame":
    """A table of gold entity types (rows) against what was predicted for them (columns).

    A column named after a type counts entities whose boundaries are right, so a count off the
    diagonal is purely an error of type. Column ``O`` counts missed entities, and row ``O``
    predicted ones that overlap no gold entity. Every other row sums to its type's support.

    Examples
    --------
    >>> gold, predicted = [["B-PER", "I-PER", "O", "B-LOC"]], [["B-PER", "O", "O", "B-PER"]]
    >>> entity_confusion_matrix(gold, predicted)  # doctest: +NORMALIZE_WHITESPACE
    predicted  LOC  PER  O  wrong boundary  wrong boundary and type
    gold
    LOC          0    1  0               0                        0
    PER          0    0  0               1                        0
    O            0    0  0               0                        0
    """
    import pandas as pd

    y_true, y_pred = as_tag_lists(y_true), as_tag_lists(y_pred)
    gold, predicted, chunked = read_gold_and_predicted(y_true, y_pred, label_names)
    if not chunked:
        raise ValueError(
            f"Tags such as {gold.names[:3]} mark no entities. Integer tags need label_names=; "
            "for plain tags, use sklearn.metrics.confusion_matrix on the flattened lists."
        )
    pairs = count_entity_confusions(gold, predicted)
    rows = [*sorted({*gold.entities().types, *predicted.entities().types}), OUTSIDE]
    columns = [*rows, WRONG_BOUNDARY, WRONG_BOTH]
    return pd.DataFrame(
        [[pairs[row, column] for column in columns] for row in rows],
        index=pd.Index(rows, name="gold"),
        columns=pd.Index(columns, name="predicted"),
    )
