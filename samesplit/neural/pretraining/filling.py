"""Words for a blank in a text."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.neural.pretraining.masking import Ids, Masked, Masker
from samesplit.neural.windows import Pieces

BLANK = "[MASK]"


class Filling(NamedTuple):
    """A word, and the probability that it stands in the blank."""

    word: str
    score: float


def _likeliest_first(scores: NDArray[np.float32]) -> Iterator[int]:
    """Few are ever wanted, so this does not sort the whole vocabulary."""
    left = scores.copy()
    for _ in range(len(left)):
        yield (best := int(left.argmax()))
        left[best] = -np.inf


class Filler(NamedTuple):
    """`log_probabilities` gives every piece's, for the first hidden position of each item."""

    pieces: Pieces
    masker: Masker
    log_probabilities: Callable[[list[Masked]], list[NDArray[np.float32]]]

    def _place(self, before: str, word: str, after: str) -> tuple[list[int], Ids]:
        """A window of the text round the word, and the positions of the word's pieces in it."""
        [encoding] = self.pieces.encode([before + word + after])
        start, end, room = len(before), len(before) + len(word), self.pieces.room()
        own = np.flatnonzero([a < end and b > start for a, b in encoding.offsets])
        if not 0 < len(own) <= room:
            raise ValueError(f"The candidate {word!r:.60} has {len(own)} pieces, not 1 to {room}.")
        first = max(0, min(own[0] - (room - len(own)) // 2, len(encoding.ids) - room))
        return encoding.ids[first : first + room], own - first

    def _whole_words(self, log_probabilities: NDArray[np.float32]) -> Iterator[Filling]:
        for id in _likeliest_first(log_probabilities[: len(self.masker.is_ordinary)]):
            word = self.pieces.tokenizer.decode([id]).strip()
            if word and self.pieces.ids([word]) == [[id]]:
                yield Filling(word, float(np.exp(log_probabilities[id])))

    def best_words(self, before: str, after: str) -> Iterator[Filling]:
        """The words of one piece, from the likeliest down."""
        ids, own = self._place(before, "a", after)  # any word will do, as one mask takes its place
        item = self.masker.hide(np.delete(ids, own[1:]), own[:1])
        return self._whole_words(self.log_probabilities([item])[0])

    def score_words(self, before: str, words: Sequence[str], after: str) -> list[Filling]:
        """p(word) = Π p(piece i | the text, and the pieces before i), from the likeliest down."""
        fillings = []
        for word in dict.fromkeys(words):
            ids, own = self._place(before, word, after)
            steps = [self.masker.hide(ids, own[i:]) for i in range(len(own))]
            if not self.masker.is_ordinary[steps[0].targets].all():
                raise ValueError(
                    f"The tokenizer cannot spell the candidate {word!r}. Leave it out."
                )
            found = zip(steps, self.log_probabilities(steps), strict=True)
            fillings.append(
                Filling(word, float(np.exp(sum(float(p[s.targets[0]]) for s, p in found))))
            )
        return sorted(fillings, key=lambda filling: -filling.score)
