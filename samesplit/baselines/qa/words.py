"""What can be told about a word from its spelling and a few closed lists, without a tagger."""

import enum
import functools
import struct
import unicodedata
from zlib import crc32

import numpy as np
import regex


class Kind(enum.IntEnum):
    """A rough part of speech. The kinds before `FUNCTION` carry the content of a sentence."""

    WORD = 0
    PARTICIPLE = enum.auto()
    GERUND = enum.auto()
    ADVERB = enum.auto()
    ADJECTIVE = enum.auto()
    ABSTRACT_NOUN = enum.auto()
    PLURAL = enum.auto()
    NAME = enum.auto()
    CAPITALS = enum.auto()
    MONTH = enum.auto()
    YEAR = enum.auto()
    NUMBER = enum.auto()
    NUMBER_WORD = enum.auto()
    WITH_DIGITS = enum.auto()
    FUNCTION = enum.auto()
    DETERMINER = enum.auto()
    PREPOSITION = enum.auto()
    OF = enum.auto()
    TO = enum.auto()
    AND = enum.auto()
    BE = enum.auto()
    AUXILIARY = enum.auto()
    PRONOUN = enum.auto()
    ASKING = enum.auto()
    POSSESSIVE = enum.auto()
    SYMBOL = enum.auto()
    DASH = enum.auto()
    QUOTE = enum.auto()
    OPENING = enum.auto()  # this and the kinds after it end a clause
    CLOSING = enum.auto()
    COMMA = enum.auto()
    STOP = enum.auto()


_CLOSED_LISTS = {
    Kind.FUNCTION: "also although because but however if no not so than that then there though "
    "whereas while",
    Kind.DETERMINER: "a an another any both each every her his its our some the their these this "
    "those",
    Kind.PREPOSITION: "about above across after against along among around as at before behind "
    "below between by despite during for from in into near on over per since through throughout "
    "toward towards under until upon via with within without",
    Kind.OF: "of",
    Kind.TO: "to",
    Kind.AND: "and nor or &",
    Kind.BE: "are be been being is was were",
    Kind.AUXILIARY: "can could did do does had has have may might must shall should will would",
    Kind.PRONOUN: "he him i it me she them they we you",
    Kind.ASKING: "how what when where which who whom whose why",
    Kind.POSSESSIVE: "'s ’s",
    Kind.NUMBER_WORD: "one two three four five six seven eight nine ten eleven twelve thirteen "
    "fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy "
    "eighty ninety hundred thousand million billion trillion dozen half twice",
    Kind.DASH: "- – — /",
    Kind.QUOTE: "\" ' “ ” ‘ ’ « »",
    Kind.OPENING: "( [",
    Kind.CLOSING: ") ]",
    Kind.COMMA: ", ; : 、 ،",
    Kind.STOP: ". ! ? 。 । ။ ؟",
}
_CLOSED = {word: kind for kind, words in _CLOSED_LISTS.items() for word in words.split()}
_MONTH = regex.compile(
    "January|February|March|April|May|June|July|August|September|October|November|December"
)
_SHAPES = regex.compile(
    r"""(?P<YEAR>(?:1\d|20)\d\ds?) | (?P<NUMBER>\d[\d.,:]*) | (?P<WITH_DIGITS>.*\d.*)
    | (?P<CAPITALS>\p{Lu}+) | (?P<NAME>\p{Lu}.*) | (?P<SYMBOL>\W.*)
    | (?P<PARTICIPLE>...+ed) | (?P<GERUND>...+ing) | (?P<ADVERB>...+ly)
    | (?P<ADJECTIVE>...+(?:al|ic|ive|ous|ful|[ai]ble|est))
    | (?P<ABSTRACT_NOUN>...+(?:ion|ment|ity|[ae]nce|ism|ness)) | (?P<PLURAL>..+[^su]s)
    | (?P<WORD>.+)""",
    regex.VERBOSE | regex.DOTALL,
)
_INFLECTION = regex.compile(r"(?<=...)(?:ing|ied|ies|ed|es|ly|[esy])$")
_STEM_LETTERS = 5

# `word`, `stem` and `ending` are hashes. The last four fields depend on where the word stands.
TOKEN = np.dtype(
    [(name, "<i4") for name in ("word", "stem", "ending", "kind", "start", "end", "sentence")]
    + [("idf", "<f4")]
)


def hash_of(text: str) -> int:
    return crc32(text.encode("utf-8", "surrogatepass")) >> 1


def _kind(word: str, folded: str) -> Kind:
    if _MONTH.fullmatch(word):
        return Kind.MONTH
    if folded in _CLOSED and not (len(word) > 1 and word.isupper()):  # WHO and IT are names
        return _CLOSED[folded]
    return Kind[_SHAPES.fullmatch(word).lastgroup]


@functools.lru_cache(maxsize=1 << 17)
def describe(word: str) -> bytes:
    """The `TOKEN` record of a word, as bytes, which join into an array at little cost."""
    word = unicodedata.normalize("NFKC", word)
    folded = word.casefold()
    stem = _INFLECTION.sub("", folded)[:_STEM_LETTERS] if folded.isalpha() else folded
    hashes = map(hash_of, (folded, stem, folded[-3:]))
    return struct.pack("<4i16x", *hashes, _kind(word, folded))
