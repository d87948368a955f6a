"""The form in which default models read text, and the way back to the text as it was typed."""

from unicodedata import combining, normalize

import numpy as np

from samesplit.baselines.text.spans import Offsets, Spans, encode
from samesplit.tasks.inputs import offsets_of


def fold(text: str) -> str:
    """Lower case, with one spelling for composed and decomposed, wide and narrow characters."""
    return (text if text.isascii() else _one_spelling(text)).lower()


def _one_spelling(text: str) -> str:
    # NFKC takes the vowel AM of Thai and of Lao apart, which is not how it is written.
    return (
        normalize("NFKC", text).replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    )


def original_places(text: str, folded: Spans) -> tuple[Offsets, Offsets]:
    """The starts and ends in `text`, in code points, of stretches of its folded bytes."""
    pieces = _independent_pieces(text)
    before, after = offsets_of(pieces), encode(pieces, fold)
    starts = before[after.ends.searchsorted(folded.starts, "right")]
    return starts, np.maximum(starts, before[after.starts.searchsorted(folded.ends)])


def _independent_pieces(text: str) -> list[str]:
    """The shortest pieces that fold to as many bytes by themselves as they do in the text."""
    if text.isascii():
        return list(text)
    pieces, start = [], 0
    for at in range(1, len(text)):
        if combining(normalize("NFKD", text[at])[0]):
            continue
        piece, following = text[start:at], text[at]
        # Korean letters, for one, join up although they are not marks.
        if _one_spelling(piece + following) == _one_spelling(piece) + _one_spelling(following):
            pieces.append(piece)
            start = at
    return [*pieces, text[start:]]
