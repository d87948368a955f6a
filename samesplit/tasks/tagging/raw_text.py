"""Cuts raw text into sentences of words, the way treebanks and CoNLL corpora are cut."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import regex

# A word, as the characters `start:end` of the text.
Extent = tuple[int, int]
WordSplitter = Callable[[str], Iterable[str]]

# A full stop after these ends no sentence. NLTK's trained list would need a download.
_ABBREVIATIONS = "capt co col corp dr e.g gen gov i.e inc jr lt ltd mr mrs ms mt prof rep rev sen \
sgt sr st u.k u.n u.s vs"
_PARAGRAPH = regex.compile(r"\S(?:(?!\n\s*\n)[^。！？।؟။])*[。！？।؟။]*", regex.DOTALL)
# NLTK rewrites straight double quotes, and knows little punctuation beyond ASCII.
_UNKNOWN_PUNCTUATION = regex.compile(r'[\p{P}--\p{ASCII}]|"', regex.VERSION1)
_VISIBLE = regex.compile(r"[^\s\x1c-\x1f]")


@functools.cache
def _nltk_splitters() -> tuple[Any, Any]:
    from nltk.tokenize import NLTKWordTokenizer
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters), NLTKWordTokenizer()


def _treebank_words(sentence: str) -> list[str]:
    """NLTK's words, from a stand-in of the same length so that they can be cut from the text."""
    stand_in = _UNKNOWN_PUNCTUATION.sub("”", sentence.replace("’", "'"))
    words, end = [], 0
    for word in _nltk_splitters()[1].tokenize(stand_in):
        start = next(_VISIBLE.finditer(sentence, end)).start()
        end = start + len(word)
        words.append(sentence[start:end])
    return words


def _locate(words: Iterable[str], text: str, start: int, stop: int) -> list[Extent]:
    extents = []
    for word in filter(None, map(str.strip, words)):
        start = text.find(word, start, stop)
        if start < 0:
            raise ValueError(
                f"The tokenizer gave {word!r}, which is not next in the text, so it has no offset. "
                "Use one that keeps case and spelling."
            )
        extents.append((start, start + len(word)))
        start += len(word)
    return extents


def split_text(text: str, tokenizer: WordSplitter | None = None) -> list[list[Extent]]:
    """The extents of each sentence's words.

    >>> split_text("Hi, Dr. Li. Bye!")
    [[(0, 2), (2, 3), (4, 7), (8, 10), (10, 11)], [(12, 15), (15, 16)]]
    """
    if not isinstance(text, str):
        raise TypeError(
            f"This takes one string, not {type(text).__name__}. For lists of words, use predict."
        )
    sentences = []
    for paragraph in _PARAGRAPH.finditer(text):
        for first, last in _nltk_splitters()[0].span_tokenize(paragraph[0]):
            start, stop = paragraph.start() + first, paragraph.start() + last
            words = (tokenizer or _treebank_words)(text[start:stop])
            sentences.append(_locate(words, text, start, stop))
    return sentences


def words_at(text: str, sentences: list[list[Extent]]) -> list[list[str]]:
    return [[text[start:end] for start, end in extents] for extents in sentences]
