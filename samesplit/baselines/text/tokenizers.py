"""Tokenizers that can be saved with a model, under the names that torchtext gave them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from samesplit.baselines.text.normalization import fold
from samesplit.baselines.text.scanner import Scanner
from samesplit.extras import unknown_name
from samesplit.storable import Storable

Tokenize = Callable[[str], list[str]]

_SNOWBALL_LANGUAGES = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
_STEMMERS = ("snowball", "porter", "lancaster")
_SCANNER = Scanner("words and symbols")


def _basic_english(text: str) -> list[str]:
    text = text.lower().replace('"', "").replace("<br />", " ").replace(";", " ").replace(":", " ")
    for mark in "'.,()!?":
        text = text.replace(mark, f" {mark} ")
    return text.split()


def _unicode(text: str) -> list[str]:
    return _SCANNER.find_all(fold(text))


@functools.cache
def _nltk_tokenizers() -> tuple[Any, Any]:
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    return PunktSentenceTokenizer(), NLTKWordTokenizer()


def _nltk(text: str) -> list[str]:
    # NLTK's word tokenizer splits off only a text's last full stop, so it is given sentences.
    sentences, words = _nltk_tokenizers()
    return [word for sentence in sentences.tokenize(text) for word in words.tokenize(sentence)]


_TOKENIZERS: dict[str, Tokenize] = {
    "basic_english": _basic_english,
    "unicode": _unicode,
    "nltk": _nltk,
    "split": str.split,
}


@functools.cache
def _stemmer(name: str, language: str) -> Callable[[str], str]:
    if name not in _STEMMERS:
        raise ValueError(unknown_name("stemmer", name, _STEMMERS))
    known = _SNOWBALL_LANGUAGES.values() if name == "snowball" else ["english"]
    if language not in known:
        raise ValueError(unknown_name(f"language for the {name} stemmer", language, known))
    from nltk import stem

    if name == "snowball":
        stemmer = stem.SnowballStemmer(language)
    else:
        stemmer = stem.PorterStemmer() if name == "porter" else stem.LancasterStemmer()
    # Stemming a word is slow, and most words come again.
    return functools.lru_cache(maxsize=1 << 17)(stemmer.stem)


class Tokenizer(Storable):
    """A function from a text to its tokens that `samesplit.save` can store.

    Parameters
    ----------
    kind : {"basic_english", "unicode", "nltk", "split"} or callable
        - "basic_english": torchtext's rules, in lower case.
        - "unicode": the default classifiers' tokens, in lower case and form NFKC. Words of any
          script stay whole; each punctuation mark, emoji and Chinese character is a token.
        - "nltk": NLTK's word tokenizer, which needs no data download.
        - "split": at white space.
    language : str
        A two-letter code or an English name, for the stemmer.
    stem : bool or {"snowball", "porter", "lancaster"}
        Apply one of NLTK's stemmers to each token. True is "snowball".

    Examples
    --------
    >>> Tokenizer("unicode", stem=True)("Cats, running!")
    ['cat', ',', 'run', '!']
    """

    def __init__(
        self, kind: str | Tokenize = "unicode", language: str = "en", stem: bool | str = False
    ) -> None:
        self.kind = kind
        self.language = language
        self.stem = stem

    def __call__(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise TypeError(f"A tokenizer takes one string at a time, not {text!r:.60}.")
        language = _SNOWBALL_LANGUAGES.get(self.language, self.language)
        tokens = self._function(language)(text)
        if not self.stem:
            return tokens
        return list(map(_stemmer("snowball" if self.stem is True else self.stem, language), tokens))

    def _function(self, language: str) -> Tokenize:
        if callable(self.kind):
            return self.kind
        if self.kind not in _TOKENIZERS:
            raise ValueError(
                f"{unknown_name('tokenizer', self.kind, _TOKENIZERS)} Or pass a function."
            )
        if self.kind == "basic_english" and language != "english":
            raise ValueError(f'"basic_english" is for English, not {language!r}. Use "unicode".')
        return _TOKENIZERS[self.kind]


def get_tokenizer(
    tokenizer: str | Tokenize | None = "unicode", language: str = "en", *, stem: bool | str = False
) -> Tokenize:
    """A `Tokenizer`, checked at once. None splits at white space.

    A function that needs no stemming comes back as it is.

    Examples
    --------
    >>> get_tokenizer("basic_english")("Don't stop!")
    ['don', "'", 't', 'stop', '!']
    """
    if callable(tokenizer) and not stem:
        return tokenizer
    checked = Tokenizer("split" if tokenizer is None else tokenizer, language, stem)
    checked("")
    return checked


def ngrams_iterator(token_list: Sequence[str], ngrams: int) -> Iterator[str]:
    """The tokens, then their 2-grams, and so on up to `ngrams`, each joined by spaces.

    Examples
    --------
    >>> list(ngrams_iterator(["hot", "green", "tea"], 2))
    ['hot', 'green', 'tea', 'hot green', 'green tea']
    """
    yield from token_list
    for n in range(2, min(ngrams, len(token_list)) + 1):
        yield from map(" ".join, zip(*(token_list[k:] for k in range(n)), strict=False))
