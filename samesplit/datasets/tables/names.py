"""What people call their columns. Within a role, an earlier set of names wins over a later one."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

Tiers = tuple[frozenset[str], ...]


def _tiers(*lines: str) -> Tiers:
    return tuple(frozenset(line.split()) for line in lines)


TEXT = _tiers(
    "text texts",
    "sentence review review_text message content body tweet comment comment_text utterance "
    "document description query sms post abstract article phrase input",
)
WORDS = _tiers("tokens words")
WORD = _tiers("token word form")
SENTENCE_ID = _tiers("sentence_id sent_id sentence_# sentence_no sentence_number", "sentence")
LABEL = _tiers(
    "label labels",
    "class classes category categories target sentiment intent topic topics tag tags emotion "
    "polarity y",
)
TAGS = _tiers("tags tag labels label", "ner_tags ner_tag ner", "upos pos_tags pos")
PIECES = _tiers("pieces segments tokens words")
QUESTION = _tiers("question questions")
CONTEXT = _tiers("context contexts", "passage paragraph")
ANSWER = _tiers("answers answer", "answer_text")
ANSWER_START = _tiers("answer_start answer_starts", "start")
TITLE = _tiers("title")

PLURAL_LABELS = frozenset(["labels", "classes", "categories", "topics", "tags"])
IDS = frozenset(["", "id", "idx", "index", "row", "no", "unnamed:_0"])
TAG_NAMES = frozenset().union(*TAGS)
X_NAMES = frozenset().union(*TEXT, *WORDS, *WORD, *QUESTION)
# "pos" and "y" are labels as often as they are names, so they are no sign of a header.
Y_NAMES = frozenset().union(*LABEL, *TAGS, *CONTEXT, *ANSWER) - {"pos", "y"}


@functools.lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """``" Answer Start"`` as ``answer_start``."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def name_both_roles(cells: Iterable[Any], inputs: frozenset[str] = X_NAMES) -> bool:
    """Whether one of the cells is among the names in `inputs`, and one names gold."""
    plain = {plain_name(cell) for cell in cells if isinstance(cell, str)}
    return bool(plain & inputs and plain & (Y_NAMES | TAG_NAMES))
