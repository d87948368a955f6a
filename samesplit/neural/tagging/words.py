"""Words as the LSTM tagger reads them: their form, shapes, affixes and characters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from samesplit.baselines.tagging.spelling import forms_of
from samesplit.baselines.text.vocab import Vocab
from samesplit.neural.batching import length_mask, pad
from samesplit.neural.devices import Batch

# Every vocabulary starts with this token, so that id 0 is what it does not know.
UNKNOWN = "<unknown>"
# The character that stands before and after each word.
EDGE = " "
AFFIX_LENGTHS = (1, 2, 3, 4)
# Of a word's attributes, the first is its form and the next two are its shapes.
SHAPES = slice(1, 3)
# Of a very long word, this many characters are read at each end.
END_CHARACTERS = 20


@dataclass(eq=False, slots=True)
class Word:
    """The ids of one distinct word. Its occurrences share this object."""

    attributes: list[int]
    characters: list[int]
    vector: int


def attributes_of(word: str) -> list[str]:
    """The same number of strings for any word.

    >>> attributes_of("Oslo")[:5]
    ['form=oslo', 'shape=Xxxx', 'kind=Xx', 'prefix1=o', 'prefix2=os']
    """
    _, lower, shape, kind = forms_of(word)
    prefixes = [f"prefix{n}={lower[:n]}" for n in AFFIX_LENGTHS]
    suffixes = [f"suffix{n}={lower[-n:]}" for n in AFFIX_LENGTHS]
    return [f"form={lower}", f"shape={shape}", f"kind={kind}", *prefixes, *suffixes]


def characters_of(word: str) -> list[str]:
    characters = list(forms_of(word)[0])
    del characters[END_CHARACTERS:-END_CHARACTERS]
    return characters


def count_attributes(word_counts: Mapping[str, int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, count in word_counts.items():
        for attribute in attributes_of(word):
            counts[attribute] += count
    return counts


def new_vocab(*specials: str, min_freq: int = 1) -> Vocab:
    return Vocab(min_freq=min_freq, specials=[UNKNOWN, *specials], default_index=0)


def collate_words(sentences: Sequence[Sequence[Word]], edge: int) -> Batch:
    """The batch's distinct words, and in `rows` which of them stands at each position.

    The words' character trigrams lie end to end, and each word's begin at its offset.
    """
    distinct: dict[Word, int] = {}
    rows = pad([[distinct.setdefault(w, len(distinct)) for w in words] for words in sentences])
    lengths = np.array([len(word.characters) for word in distinct])
    text = [edge]
    for word in distinct:
        text += [*word.characters, edge]
    # The text has an edge for each word up to and including a character's own.
    centres = np.arange(lengths.sum()) + np.repeat(np.arange(1, len(distinct) + 1), lengths)
    return {
        "attributes": torch.from_numpy(np.array([word.attributes for word in distinct])),
        "vectors": torch.from_numpy(np.array([word.vector for word in distinct])),
        "trigrams": torch.from_numpy(np.array(text)[centres[:, None] + [-1, 0, 1]]),
        "offsets": torch.from_numpy(lengths.cumsum() - lengths),
        "rows": rows,
        "mask": length_mask(list(map(len, sentences))),
    }
