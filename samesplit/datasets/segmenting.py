"""New segmentation data from old: one script's runs only, or another segmenter's labels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, overload

import regex

from samesplit.datasets.corpus import Corpus, Split
from samesplit.extras import require
from samesplit.tasks import get_task
from samesplit.tasks.inputs import as_texts


def _runs(pieces: list[str], outside: regex.Pattern[str]) -> Iterator[list[str]]:
    run: list[str] = []
    for piece in pieces:
        first, *others = outside.split(piece)
        run.append(first)
        for part in others:
            yield run
            run = [part]
    yield run


def _exclusive_split(split: Split, outside: regex.Pattern[str]) -> Split:
    rows, y = [], []
    for row, pieces in enumerate(get_task("segmentation").check(split.X, split.y)[1]):
        for run in _runs(pieces, outside):
            if words := list(filter(None, run)):
                rows.append(row)
                y.append(words)
    return replace(split.take(rows), X=list(map("".join, y)), y=y)


@overload
def exclusive(data: Corpus, script: str) -> Corpus: ...
@overload
def exclusive(data: Split, script: str) -> Split: ...
def exclusive(data: Corpus | Split, script: str) -> Corpus | Split:
    """Cut every text at the characters outside a script, and keep each run as an example.

    Parameters
    ----------
    data : Corpus or Split
        Segmentation data. Runs keep their text's group and source.
    script : str
        A Unicode script, such as "Thai", "Myanmar", "Khmer" or "Han", or several with ``+``
        between them. Only its letters and marks count, not its digits and punctuation.

    Examples
    --------
    >>> exclusive(Split(["แมวดำ 12 ตัว"], [["แมว", "ดำ", " ", "12", " ", "ตัว"]]), "Thai").y
    [['แมว', 'ดำ'], ['ตัว']]
    """
    scripts = "".join(rf"\p{{Script_Extensions={name}}}" for name in script.split("+"))
    try:
        # Line_Break=SA adds the few symbols that scripts without spaces write inside words.
        inside = rf"[{scripts}]&&[\p{{L}}\p{{M}}\p{{Line_Break=SA}}]"
        outside = regex.compile(rf"[^{inside}]+", regex.VERSION1)
    except regex.error:
        raise ValueError(
            f"{script!r} is not a Unicode script. Examples are Thai, Myanmar, Khmer, Lao and Han."
        ) from None
    if isinstance(data, Split):
        return _exclusive_split(data, outside)
    splits: dict[str, Any] = {k: _exclusive_split(s, outside) for k, s in data.splits().items()}
    if not any(map(len, splits.values())):
        raise ValueError(f"{data.name} has no letters of the script {script}.")
    return replace(data, **splits, notes=[*data.notes, f"Only the runs of {script} are kept."])


def _icu_segmenter() -> Callable[[str], list[str]]:
    icu = require("icu", "icu")
    breaker = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())

    def segment(text: str) -> list[str]:
        breaker.setText(text)
        # ICU counts UTF-16 units, of which an emoji has two.
        units = text.encode("utf-16-le", "surrogatepass")
        pieces = (units[2 * start : 2 * end] for start, end in pairwise([0, *breaker]))
        return [piece.decode("utf-16-le", "surrogatepass") for piece in pieces]

    return segment


def _with_spaces(text: str, words: list[str]) -> list[str]:
    """Many segmenters leave whitespace out, so it is put back as pieces of its own."""
    if "".join(words) == text:
        return words
    pieces, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return words
        pieces += [text[position:start], word]
        position = start + len(word)
    return words if text[position:].strip() else [*pieces, text[position:]]


def pseudo_label(texts: Any, segmenter: Any = "icu") -> Split:
    """Label raw texts with a segmenter's output, to train another on it.

    A score on such labels measures agreement with that segmenter, not accuracy.

    Parameters
    ----------
    texts : list of str, or a Split
        A split keeps its groups and sources.
    segmenter : "icu", a fitted segmenter, or a function from a text to its words
        "icu" is ICU's dictionary, and needs PyICU.

    Examples
    --------
    >>> pseudo_label(["tea  time"], str.split).y
    [['tea', '  ', 'time']]
    """
    split = texts if isinstance(texts, Split) else Split(as_texts(texts, "texts"), None)
    segmenter = _icu_segmenter() if segmenter == "icu" else segmenter
    if hasattr(segmenter, "predict"):
        output = segmenter.predict(split.X)
    elif callable(segmenter):
        output = [list(segmenter(text)) for text in split.X]
    else:
        raise TypeError(
            f"segmenter is 'icu', a fitted segmenter or a function, not {segmenter!r:.60}."
        )
    task = get_task("segmentation")
    y = list(map(_with_spaces, split.X, task.check_y(output)))
    return replace(split, y=task.check(split.X, y)[1])
