"""Tag schemes: how entities are read from tags, and written as tags.

A chunk tag is a prefix, which places the word within its entity, and the entity's type.

======  =========  ===========  ================================
scheme  one word   three words  note
======  =========  ===========  ================================
IOB1    I          I I I        B only straight after the same type
IOB2    B          B I I
BIOES   S          B I E
BILOU   U          B I L
BMES    S          B M E
======  =========  ===========  ================================
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.extras import unknown_name
from samesplit.tasks.base import LabelNames
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.inputs import Offsets, as_tag_lists, flatten, unflatten

Indices = NDArray[np.intp]

MAX_TAGS = 2000
OUTSIDE = "O"
# The prefix for an entity's only word, and for its first, inner and last words.
SCHEMES = {"IOB1": "IIII", "IOB2": "BBII", "BIOES": "SBIE", "BILOU": "UBIL", "BMES": "SBME"}
ONLY, FIRST, INNER, LAST = range(4)

_PREFIXES = "BIESLUM"
_CHUNK_TAG = re.compile(rf"[{_PREFIXES}]([-_].+)?", re.DOTALL)


def has_prefix(name: str) -> bool:
    return _CHUNK_TAG.fullmatch(name) is not None


def split_tag(name: str) -> tuple[str, str]:
    """``B-start-date`` as ``("B", "-start-date")``. A tag with no prefix reads as ``I-`` and it."""
    return (name[0], name[1:]) if name == OUTSIDE or has_prefix(name) else ("I", f"-{name}")


def type_name(suffix: str) -> str:
    """The entity type in a tag's suffix. Bare B and I tags mark chunks of no type."""
    return suffix[1:] or "chunk"


def are_chunk_tags(names: Iterable[str]) -> bool:
    """Whether these tags mark entities. A few strays, such as a mistyped O, change nothing."""
    marked = set(names) - {OUTSIDE}
    n_typed = sum(len(name) > 1 and has_prefix(name) for name in marked)
    if n_typed:
        return 2 * n_typed >= len(marked)
    return all(map(has_prefix, marked)) and not marked.isdisjoint("BI")


def check_scheme(scheme: str) -> str:
    scheme = {"BIO": "IOB2", "IOBES": "BIOES"}.get(str(scheme).upper(), str(scheme).upper())
    if scheme not in SCHEMES:
        raise ValueError(unknown_name("tag scheme", scheme, SCHEMES))
    return scheme


def tag_name(tag: Any, label_names: LabelNames) -> str:
    """A tag as text: an integer's entry in `label_names`, if there are any."""
    if label_names is None or isinstance(tag, str):
        return str(tag)
    if not 0 <= tag < len(label_names):
        raise ValueError(
            f"The tag {tag} has no name among the {len(label_names)} label_names. "
            "Give a name for every tag, and leave padding such as -100 out of y."
        )
    return str(label_names[tag])


class Entities(NamedTuple):
    """Entities in order, each as its words `start:stop` among all words, and its tags' suffix."""

    starts: Indices
    stops: Indices
    suffixes: NDArray[np.object_]

    @property
    def types(self) -> list[str]:
        return [type_name(suffix) for suffix in self.suffixes]


@dataclass(frozen=True)
class FlatTags:
    """The tags of many sentences end to end: word i has the tag `tags[codes[i]]`."""

    tags: list[Any]
    names: list[str]
    codes: Indices
    offsets: Offsets

    @classmethod
    def read(cls, y: Sequence[Sequence[Any]], label_names: LabelNames = None) -> "FlatTags":
        flat = flatten(y)
        tags = sorted(set(flat))
        index = {tag: code for code, tag in enumerate(tags)}
        codes = np.fromiter(map(index.__getitem__, flat), np.intp, len(flat))
        return cls(tags, [tag_name(tag, label_names) for tag in tags], codes, offsets_of(y))

    def sentence_of(self, words: Indices) -> Indices:
        return np.searchsorted(self.offsets, words, side="right") - 1

    def has_prefix_in(self, letters: str) -> NDArray[np.bool_]:
        """For each word, whether its prefix is one of `letters`."""
        return np.array([split_tag(name)[0] in letters for name in self.names], bool)[self.codes]

    @cached_property
    def _follows_same_type(self) -> NDArray[np.bool_]:
        """For each word, whether it and the word before it are in entities of one type."""
        keys = [name if name == OUTSIDE else split_tag(name)[1] for name in self.names]
        types = np.unique(keys, return_inverse=True)[1][self.codes]
        same = np.concatenate([[False], types[1:] == types[:-1], [False]])
        same[self.offsets] = False
        return same[: len(types)] & ~self.has_prefix_in(OUTSIDE)

    def _entities(self, inside: NDArray[np.bool_], joined: NDArray[np.bool_]) -> Entities:
        starts = np.flatnonzero(inside & ~joined)
        stops = np.flatnonzero(inside & ~np.roll(joined, -1)) + 1
        suffixes = np.array([split_tag(name)[1] for name in self.names], dtype=object)
        return Entities(starts, stops, suffixes[self.codes[starts]])

    def entities(self) -> Entities:
        """By conlleval's lenient rule: any tag but O is in an entity, however that begins."""
        after_last = np.roll(self.has_prefix_in("ESLU"), 1)
        joined = self._follows_same_type & self.has_prefix_in("IMEL") & ~after_last
        return self._entities(~self.has_prefix_in(OUTSIDE), joined)

    def strict_entities(self, scheme: str) -> Entities:
        """Only the entities that are written as `scheme` demands."""
        if scheme == "IOB1":
            return self._strict_iob1_entities()
        found, prefixes = self.entities(), SCHEMES[scheme]
        valid = np.where(
            found.stops - found.starts == 1,
            self.has_prefix_in(prefixes[ONLY])[found.starts],
            self.has_prefix_in(prefixes[FIRST])[found.starts]
            & self.has_prefix_in(prefixes[LAST])[found.stops - 1],
        )
        return Entities(found.starts[valid], found.stops[valid], found.suffixes[valid])

    def _strict_iob1_entities(self) -> Entities:
        """As seqeval has it: a needless B is void, and so is a B straight before one."""
        is_b = self.has_prefix_in("B")
        needless = is_b & ~self._follows_same_type
        before_needless = np.append(needless[1:], False)
        before_needless[self.offsets[self.offsets > 0] - 1] = False
        inside = self.has_prefix_in("BI") & ~needless & ~(is_b & before_needless)
        return self._entities(inside, inside & ~is_b & self._follows_same_type & np.roll(inside, 1))

    def scheme(self) -> str:
        """The scheme that these chunk tags are written in."""
        prefixes = {split_tag(name)[0] for name in self.names}
        if not prefixes.isdisjoint("LU"):
            return "BILOU"
        if "M" in prefixes:
            return "BMES"
        if not prefixes.isdisjoint("ES"):
            return "BIOES"
        starts = self.entities().starts
        starts_with_b = self.has_prefix_in("B")[starts[~self._follows_same_type[starts]]]
        return "IOB1" if starts_with_b.sum() < 0.1 * len(starts_with_b) else "IOB2"

    def rewritten(self, scheme: str) -> "FlatTags":
        """The same entities, written in `scheme`."""
        starts, stops, entity_suffixes = self.entities()
        suffixes, types = np.unique(entity_suffixes.astype(str), return_inverse=True)
        letter_at = [_PREFIXES.index(prefix) for prefix in SCHEMES[scheme]]
        prefixes = np.full(len(self.codes), letter_at[INNER])
        prefixes[stops - 1] = letter_at[LAST]
        prefixes[starts] = np.where(stops - starts == 1, letter_at[ONLY], letter_at[FIRST])
        if scheme == "IOB1":
            prefixes[starts[self._follows_same_type[starts]]] = _PREFIXES.index("B")
        candidates = [OUTSIDE, *(letter + suffix for suffix in suffixes for letter in _PREFIXES)]
        inside, codes = ~self.has_prefix_in(OUTSIDE), np.zeros_like(self.codes)
        codes[inside] = 1 + len(_PREFIXES) * np.repeat(types, stops - starts) + prefixes[inside]
        is_used = np.bincount(codes) > 0
        names = [str(candidates[code]) for code in np.flatnonzero(is_used)]
        return FlatTags(names, names, (np.cumsum(is_used) - 1)[codes], self.offsets)


def convert_tags(y: Any, scheme: str, label_names: LabelNames = None) -> list[list[str]]:
    """Write chunk tags in another scheme, mending invalid sequences as conlleval reads them.

    Parameters
    ----------
    y : list of lists of tags
    scheme : {"IOB1", "IOB2", "BIOES", "BILOU", "BMES"}
    label_names : list of str, optional
        The names of integer tags.

    Examples
    --------
    >>> convert_tags([["I-PER", "I-PER", "O", "I-LOC"]], "BIOES")
    [['B-PER', 'E-PER', 'O', 'S-LOC']]
    """
    tags = FlatTags.read(as_tag_lists(y), label_names)
    if set(tags.names) - {OUTSIDE} and not are_chunk_tags(tags.names):
        raise ValueError(
            f"Tags such as {tags.names[:3]} are not chunk tags like B-PER, so they have no scheme. "
            "Integer tags need label_names=."
        )
    tags = tags.rewritten(check_scheme(scheme))
    return unflatten(np.array(tags.names, dtype=object)[tags.codes].tolist(), tags.offsets)
