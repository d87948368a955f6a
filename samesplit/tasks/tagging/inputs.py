"""Sentences and their tags: the checks, and the flat form that array code works on."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.tasks.inputs import as_rows, is_missing, offsets_of

# Sentence i is `flat[offsets[i]:offsets[i + 1]]`.
Offsets = NDArray[np.int64]


def flatten(sentences: Iterable[Iterable[Any]]) -> list[Any]:
    return list(chain.from_iterable(sentences))


def unflatten(flat: Any, offsets: Offsets) -> list[Any]:
    """A list or an array cut back into sentences."""
    return [flat[start:stop] for start, stop in pairwise(offsets.tolist())]


def has_feature_dicts(sentences: Iterable[Iterable[Any]]) -> bool:
    """Whether checked sentences hold feature dicts in place of words."""
    return not isinstance(next(chain.from_iterable(sentences), ""), str)


def check_plain_words(sentences: Iterable[Iterable[Any]], model: object) -> None:
    if has_feature_dicts(sentences):
        raise ValueError(
            f"{type(model).__name__} reads words, but X holds feature dicts. "
            "Pass the words, or use CRFTagger."
        )


def words_of(sentence: Sequence[Any]) -> list[str]:
    """The words of a checked sentence. A feature dict shows as its first string value."""
    if not has_feature_dicts([sentence]):
        return list(sentence)
    return [next((v for v in token.values() if isinstance(v, str)), "?") for token in sentence]


def _as_lists(data: Any, name: str, unit: str, advice: str) -> list[list[Any]]:
    if isinstance(data, str):
        raise ValueError(f"{name} is a single string, not a list of lists of {unit}. {advice}")
    rows = as_rows(data, name, n_columns=None)
    if isinstance(data, np.ndarray) and data.ndim == 2 and _holds_one_column_of_lists(rows):
        rows = [row[0] for row in rows]
    if set(map(type, rows)) <= {list}:
        return rows
    for row, items in enumerate(rows):
        if is_missing(items):
            raise ValueError(
                f"{name} has a missing value ({items!r}) in row {row}. "
                "Drop that row, or fill it with an empty list."
            )
        if not isinstance(items, Sequence | np.ndarray) or isinstance(items, str | bytes):
            raise ValueError(
                f"Row {row} of {name} is {items!r:.60}, not a list of {unit}. {advice}"
            )
    return [items.tolist() if isinstance(items, np.ndarray) else list(items) for items in rows]


def _holds_one_column_of_lists(rows: list[list[Any]]) -> bool:
    return bool(rows) and len(rows[0]) == 1 and isinstance(rows[0][0], list | np.ndarray)


def as_sentences(X: Any) -> list[list[Any]]:
    """X as lists of words, or as lists of feature dicts."""
    advice = (
        "Split each sentence first, as in [['Ida', 'lives', 'here']] or "
        "[text.split() for text in texts]; a fitted tagger's tag(text) takes raw text."
    )
    sentences = _as_lists(X, "X", "words", advice)
    types = set(map(type, chain.from_iterable(sentences)))
    if types <= {str} or types == {dict}:
        return sentences
    sentences = [[_as_token(token, row) for token in s] for row, s in enumerate(sentences)]
    if len(set(map(type, chain.from_iterable(sentences)))) > 1:
        raise ValueError("X mixes words and feature dicts. Give every word in the same form.")
    return sentences


def _as_token(token: Any, row: int) -> str | dict[str, Any]:
    if isinstance(token, str):
        return str(token)
    if isinstance(token, Mapping):
        return dict(token)
    if isinstance(token, list) and all(isinstance(name, str) for name in token):
        return dict.fromkeys(token, 1.0)  # CRFsuite's other form: the names of the features
    if is_missing(token):
        raise ValueError(
            f"X has a missing word ({token!r}) in row {row}. If pandas read the file, "
            "keep_default_na=False keeps words such as 'NA' and 'null'."
        )
    raise ValueError(
        f"A word is a string or a dict of features, but row {row} of X holds {token!r:.60}. "
        "Keep the words in X and the tags in y."
    )


def as_tag_lists(y: Any) -> list[list[Any]]:
    """y as lists of tags that are all strings, all integers or all bools."""
    advice = "Give one list per sentence, as in [['B-PER', 'O', 'O']]."
    rows = _as_lists(y, "y", "tags", advice)
    if set(map(type, chain.from_iterable(rows))) in ({str}, {int}, {bool}, set()):
        return rows
    rows = [[tag.item() if isinstance(tag, np.generic) else tag for tag in tags] for tags in rows]
    first = next(chain.from_iterable(rows))
    for row, tags in enumerate(rows):
        for tag in tags:
            if is_missing(tag):
                raise ValueError(
                    f"y has a missing tag in row {row}. Tag that word or drop the row."
                )
            if not isinstance(tag, str | int):
                raise ValueError(
                    f"A tag is a string or an integer, but row {row} of y holds {tag!r:.60}."
                )
            if isinstance(tag, str) != isinstance(first, str):
                raise ValueError(
                    f"y mixes strings and numbers: it starts with {first!r}, and row {row} holds "
                    f"{tag!r}. Convert the tags to one type."
                )
    return rows


def check_same_words(first: Sequence[Sized], second: Sequence[Sized], names: str) -> None:
    """Refuse two equally long lists of sentences whose sentences differ in length."""
    differing = np.flatnonzero(offsets_of(first) != offsets_of(second))
    if len(differing):
        row = differing[0] - 1
        raise ValueError(
            f"{names} differ in length in row {row}: {len(first[row])} and {len(second[row])} "
            "items. Every word needs exactly one tag."
        )
