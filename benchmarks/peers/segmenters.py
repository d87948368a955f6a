"""Dictionary segmenters. They come with their dictionaries, so they have no `fit`."""

import os
from itertools import pairwise

os.environ["PYTHAINLP_OFFLINE"] = os.environ["PYTHAINLP_READ_ONLY"] = "1"


class ICU:
    def __init__(self) -> None:
        import icu

        self.breaker = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())

    def predict(self, X: list[str]) -> list[list[str]]:
        return list(map(self._words, X))

    def _words(self, text: str) -> list[str]:
        self.breaker.setText(text)  # its offsets are Python's too, as the corpora have no emoji
        return [text[start:end] for start, end in pairwise([0, *self.breaker])]


class Newmm:
    def __init__(self) -> None:
        from pythainlp.tokenize import newmm

        self.segment = newmm.segment

    def predict(self, X: list[str]) -> list[list[str]]:
        return list(map(self.segment, X))
