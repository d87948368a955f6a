"""Text to sub-word pieces, and pieces to windows that fit an encoder."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from tokenizers import Encoding, Tokenizer


class Window(NamedTuple):
    """One input of an encoder. The source's pieces `start:stop` sit in `ids` from `offset` on."""

    ids: list[int]
    type_ids: list[int]
    offset: int
    start: int
    stop: int


def cover(length: int, size: int, overlap: int) -> list[tuple[int, int]]:
    """The fewest ranges of at most `size` that cover `length` and overlap by `overlap`.

    They have the same size, give or take one, so that the last is not a scrap without context.
    """
    if length <= size:
        return [(0, length)]
    overlap = min(overlap, size // 2)
    n = -(-(length - overlap) // (size - overlap))
    starts = [i * (length - overlap) // n for i in range(n + 1)]
    return [(starts[i], starts[i + 1] + overlap) for i in range(n)]


class Pieces:
    """An encoder's tokenizer. It never truncates, and reads `[SEP]` in a text as plain text.

    Parameters
    ----------
    tokenizer : str
        A `tokenizers.Tokenizer` as JSON.
    unknown_id : int
        The piece that stands for a word of which the tokenizer keeps nothing.
    max_length : int
        The size of a window, special pieces included.
    """

    def __init__(self, tokenizer: str, unknown_id: int, max_length: int) -> None:
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True
        self.unknown_id, self.max_length = unknown_id, max_length
        self._single, self._pair = self._template("a"), self._template("a", "a")
        if self.room() < 2:
            raise ValueError(f"max_length={max_length} leaves no room for text. Raise it.")

    def export_state(self) -> dict[str, Any]:
        """The constructor's arguments."""
        names = {"unknown_id": self.unknown_id, "max_length": self.max_length}
        return {"tokenizer": self.tokenizer.to_str(), **names}

    def _template(self, first: str, second: str | None = None) -> list[tuple[int | None, int]]:
        """The (id, type id) of each special piece, and (None, type id) where a text goes."""
        sample = self.tokenizer.encode(first, second)
        template, last = [], None
        for id, type_id, text in zip(sample.ids, sample.type_ids, sample.sequence_ids, strict=True):
            if text is None or text != last:
                template.append((id if text is None else None, type_id))
            last = text
        return template

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """Each text's pieces, with `ids` and `offsets`, and without special pieces."""
        whole = [text.encode(errors="replace").decode() for text in texts]  # no lone surrogates
        return self.tokenizer.encode_batch(whole, add_special_tokens=False)

    def ids(self, texts: Sequence[str], chunk: int = 1024) -> list[list[int]]:
        """The `ids` of `encode`, with accents composed and no-break spaces as plain ones."""
        plain = [unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in texts]
        # Encodings are large, so only a chunk of them exists at a time.
        chunks = (plain[start : start + chunk] for start in range(0, len(plain), chunk))
        return [encoding.ids for some in chunks for encoding in self.encode(some)]

    def word_ids(self, sentences: Sequence[Sequence[str]]) -> list[list[list[int]]]:
        """The pieces of each word of each sentence: at least one, with a space before the word."""
        words = list({word: None for sentence in sentences for word in sentence})
        known = dict(zip(words, self.ids([f" {word}" for word in words]), strict=True))
        return [[known[word] or [self.unknown_id] for word in sentence] for sentence in sentences]

    def room(self, prefix: Sequence[int] | None = None) -> int:
        """How many pieces of text fit in a window."""
        if prefix is None:
            return self.max_length - (len(self._single) - 1)
        return self.max_length - (len(self._pair) - 2) - len(prefix)

    def windows(
        self, ids: list[int], prefix: list[int] | None = None, overlap: int = 0
    ) -> list[Window]:
        """Windows that cover `ids`. Each starts with `prefix`, such as a question, if one is given.

        Neighbours share `overlap` pieces, or half of the room if that is less.
        """
        room = self.room(prefix)
        if room < 1:
            raise ValueError(
                f"A question of {len(prefix or ())} pieces leaves no room in a window of "
                f"{self.max_length}. Shorten it, or raise max_length."
            )
        return [self.window(ids, *span, prefix) for span in cover(len(ids), room, overlap)]

    def window(
        self, ids: list[int], start: int, stop: int, prefix: list[int] | None = None
    ) -> Window:
        """`ids[start:stop]` between the encoder's special pieces."""
        texts = iter([ids[start:stop]] if prefix is None else [prefix, ids[start:stop]])
        window: list[int] = []
        type_ids: list[int] = []
        offset = 0
        for special, type_id in self._single if prefix is None else self._pair:
            if special is None:
                offset = len(window)
            pieces = next(texts) if special is None else [special]
            window += pieces
            type_ids += [type_id] * len(pieces)
        return Window(window, type_ids, offset, start, stop)
