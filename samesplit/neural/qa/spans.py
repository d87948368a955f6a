"""From an answer's characters to positions in windows, and from logits back to answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from samesplit.baselines.qa.base import Ranking
from samesplit.neural.windows import Pieces, Window
from samesplit.tasks.qa import Pair, ScoredAnswer

# A window that lacks the answer points at its first piece, such as [CLS].
NO_ANSWER_POSITION = 0

# Scripts without case are left alone: many are written without spaces between words.
_INSIDE_WORD = regex.compile(r"(?<=[\p{Cased}\d])[\p{Cased}\d]|\p{M}")


@dataclass
class Context:
    """A text that several questions may share. `offsets` has each piece's characters."""

    text: str
    ids: list[int]
    offsets: NDArray[np.intp]

    @cached_property
    def edges(self) -> NDArray[np.bool_]:
        """Where an answer may start (row 0) and end: not at a blank piece, nor inside a word."""
        text = self.text
        is_filled = [bool(text[start:end].strip()) for start, end in self.offsets.tolist()]
        is_free = [not _INSIDE_WORD.match(text, at) for at in self.offsets.T.ravel().tolist()]
        return np.array(is_free, dtype=bool).reshape(2, -1) & np.array(is_filled, dtype=bool)


class Reading(NamedTuple):
    """One question with its context."""

    context: Context
    question_ids: list[int]
    windows: list[Window]


class Item(NamedTuple):
    """A window, and where in it the answer starts and ends."""

    window: Window
    first: int = NO_ANSWER_POSITION
    last: int = NO_ANSWER_POSITION


def read(pairs: list[Pair], pieces: Pieces, overlap: int) -> list[Reading]:
    """Cover each context with windows. A question is cut to half of a window at most."""
    texts = list(dict.fromkeys(text for _, text in pairs))
    contexts = {
        text: Context(text, encoding.ids, np.array(encoding.offsets, dtype=np.intp).reshape(-1, 2))
        for text, encoding in zip(texts, pieces.encode(texts), strict=True)
    }
    readings, longest = [], max(0, pieces.room([]) // 2)
    for (_, text), question in zip(pairs, pieces.ids([q for q, _ in pairs]), strict=True):
        context, prefix = contexts[text], question[:longest]
        readings.append(Reading(context, prefix, pieces.windows(context.ids, prefix, overlap)))
    return readings


def training_items(reading: Reading, span: tuple[int, int] | None, pieces: Pieces) -> list[Item]:
    """An item per window. An answer that none holds whole gets one more, which starts with it."""
    starts, ends = reading.context.offsets.T
    touched = np.flatnonzero((ends > span[0]) & (starts < span[1])).tolist() if span else []
    if not touched:
        return [Item(window) for window in reading.windows]
    room, windows = pieces.room(reading.question_ids), reading.windows
    first, last = touched[0], min(touched[-1], touched[0] + room - 1)
    if not any(window.start <= first and last < window.stop for window in windows):
        stop = min(first + room, len(starts))
        windows = [*windows, pieces.window(reading.context.ids, first, stop, reading.question_ids)]
    return [
        Item(w, first - w.start + w.offset, last - w.start + w.offset)
        if w.start <= first and last < w.stop
        else Item(w)
        for w in windows
    ]


def rank(
    reading: Reading, logits: list[NDArray[np.float32]], max_pieces: int, top_k: int
) -> Ranking:
    """The best answers, from each window's start and end logits, `[pieces, 2]`.

    score(i, n) = max over windows of start[i] + end[i + n]
    no answer   = min over windows of start[0] + end[0], as one window with the answer is enough
    """
    context = reading.context
    scores = np.full((len(context.ids), max_pieces), -np.inf)
    for window, both in zip(reading.windows, logits, strict=True):
        here = slice(window.start, window.stop)
        own = both[window.offset : window.offset + window.stop - window.start]
        starts, ends = np.where(context.edges[:, here], own.T, -np.inf)
        ends = np.concatenate([ends, np.full(max_pieces, -np.inf)])
        following = np.lib.stride_tricks.sliding_window_view(ends, max_pieces)[:-1]
        np.maximum(scores[here], starts[:, None] + following, out=scores[here])
    possible = np.flatnonzero(scores > -np.inf)
    if not len(possible):
        return Ranking([], -np.inf)

    scores, no_answer = scores.ravel()[possible], min(b[NO_ANSWER_POSITION].sum() for b in logits)
    margins = scores - no_answer
    shares = np.exp(margins - max(margins.max(), 0))
    shares /= shares.sum() + np.exp(-max(margins.max(), 0))
    found: dict[tuple[int, int], ScoredAnswer] = {}  # pieces that split a character give repeats
    while len(found) < top_k and scores[best := scores.argmax()] > -np.inf:
        first, n = divmod(possible[best], max_pieces)
        start, end = context.offsets[first, 0].item(), context.offsets[first + n, 1].item()
        text = context.text[start:end]
        start, text = end - len(text.lstrip()), text.strip()
        answer = ScoredAnswer(text, start, start + len(text), float(shares[best]))
        found.setdefault((answer.start, answer.end), answer)
        scores[best] = -np.inf
    return Ranking(list(found.values()), float(margins.max()))
