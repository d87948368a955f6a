"""From an answer's characters to positions in windows, and from logits back to answers."""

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


class Reading(NamedTuple):
    """One question with its context. `offsets` has each context piece's characters."""

    context: str
    question_ids: list[int]
    context_ids: list[int]
    offsets: NDArray[np.intp]
    windows: list[Window]


class Item(NamedTuple):
    """A window, and where in it the answer starts and ends."""

    window: Window
    first: int = NO_ANSWER_POSITION
    last: int = NO_ANSWER_POSITION


def read(pairs: list[Pair], pieces: Pieces, overlap: int) -> list[Reading]:
    """Cover each context with windows. A question is cut to half of a window at most."""
    contexts = list(dict.fromkeys(context for _, context in pairs))
    encoded = {
        context: (encoding.ids, np.array(encoding.offsets, dtype=np.intp).reshape(-1, 2))
        for context, encoding in zip(contexts, pieces.encode(contexts), strict=True)
    }
    readings, longest = [], max(0, pieces.room([]) // 2)
    for (_, context), question in zip(pairs, pieces.ids([q for q, _ in pairs]), strict=True):
        (ids, offsets), prefix = encoded[context], question[:longest]
        readings.append(
            Reading(context, prefix, ids, offsets, pieces.windows(ids, prefix, overlap))
        )
    return readings


def training_items(reading: Reading, span: tuple[int, int] | None, pieces: Pieces) -> list[Item]:
    """An item per window. An answer that none holds whole gets one more, which starts with it."""
    starts, ends = reading.offsets.T
    touched = np.flatnonzero((ends > span[0]) & (starts < span[1])).tolist() if span else []
    if not touched:
        return [Item(window) for window in reading.windows]
    room, windows = pieces.room(reading.question_ids), reading.windows
    first, last = touched[0], min(touched[-1], touched[0] + room - 1)
    if not any(window.start <= first and last < window.stop for window in windows):
        stop = min(first + room, len(starts))
        windows = [*windows, pieces.window(reading.context_ids, first, stop, reading.question_ids)]
    return [
        Item(w, first - w.start + w.offset, last - w.start + w.offset)
        if w.start <= first and last < w.stop
        else Item(w)
        for w in windows
    ]


def _edges(reading: Reading, side: int) -> list[bool]:
    """Where an answer may start (side 0) or end (1): not at a blank piece, nor inside a word."""
    text = reading.context
    return [
        bool(text[span[0] : span[1]].strip()) and not _INSIDE_WORD.match(text, span[side])
        for span in reading.offsets.tolist()
    ]


def rank(
    reading: Reading, logits: list[NDArray[np.float32]], max_pieces: int, top_k: int
) -> Ranking:
    """The best answers, from each window's start and end logits, `[pieces, 2]`.

    score(i, n) = max over windows of start[i] + end[i + n]
    no answer   = min over windows of start[0] + end[0], as one window with the answer is enough
    """
    scores = np.full((len(reading.offsets), max_pieces), -np.inf)
    can_start, can_end = _edges(reading, 0), _edges(reading, 1)
    for window, both in zip(reading.windows, logits, strict=True):
        here = slice(window.start, window.stop)
        starts, ends = both[window.offset : window.offset + window.stop - window.start].T
        starts, ends = (
            np.where(can_start[here], starts, -np.inf),
            np.where(can_end[here], ends, -np.inf),
        )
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
        start, end = reading.offsets[first, 0].item(), reading.offsets[first + n, 1].item()
        text = reading.context[start:end]
        start, text = end - len(text.lstrip()), text.strip()
        answer = ScoredAnswer(text, start, start + len(text), float(shares[best]))
        found.setdefault((answer.start, answer.end), answer)
        scores[best] = -np.inf
    return Ranking(list(found.values()), float(margins.max()))
