"""Between the user's tags and the ids that a model works with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.storable import Storable, check_state
from samesplit.tasks.base import LabelNames
from samesplit.tasks.inputs import ragged
from samesplit.tasks.tagging.inputs import Offsets, unflatten
from samesplit.tasks.tagging.schemes import (
    MAX_TAGS,
    OUTSIDE,
    SCHEMES,
    FlatTags,
    are_chunk_tags,
    has_prefix,
    split_tag,
    tag_name,
)

NOTHING_TO_LEARN = "There is no tagged word to learn from: X has no sentences, or only empty ones."

TagIds = NDArray[np.int32]


class TagCodec(Storable):
    """Learns the tags and their scheme, numbers them, and knows which may follow which.

    A model works with *states*. For plain tags, these are the tags. For chunk tags they are the
    tags in IOB2 or BIOES, whatever the user's scheme, and `decode` writes that scheme again.

    Parameters
    ----------
    label_names : list of str, optional
        The names of integer tags. Without them, integers are plain tags.
    bioes : bool
        Whether IOB1 and IOB2 become BIOES inside. The other schemes always do.

    Attributes
    ----------
    classes_ : list
        The tags that `decode` can give, sorted, in the user's type.
    scheme_ : {"IOB1", "IOB2", "BIOES", "BILOU", "BMES"} or None
    states_ : list of str
        The name of each id.
    allowed_ : bool array of shape (n_states + 1, n_states + 1)
        Whether the column's state may follow the row's. The last index stands for the sentence's
        edge: ``allowed_[-1, :-1]`` may start a sentence, and ``allowed_[:-1, -1]`` may end one.
    written_ : int32 array of shape (n_states + 1, n_states)
        The place in `classes_` of the column's state when it follows the row's.

    Examples
    --------
    >>> codec = TagCodec(bioes=True).fit([["I-PER", "I-PER", "O"]])
    >>> codec.scheme_, codec.states_
    ('IOB1', ['O', 'S-PER', 'B-PER', 'I-PER', 'E-PER'])
    >>> codec.encode([["O", "I-PER"]])
    array([0, 1], dtype=int32)
    >>> codec.decode(np.array([2, 4, 0]), np.array([0, 3]))[0]
    ['I-PER', 'I-PER', 'O']
    """

    def __init__(self, label_names: LabelNames = None, bioes: bool = False) -> None:
        self.label_names = label_names
        self.bioes = bioes

    @property
    def n_states(self) -> int:
        return len(self.states_)

    @property
    def class_names(self) -> list[str]:
        return [tag_name(tag, self.label_names) for tag in self.classes_]

    def fit(self, y: Sequence[Sequence[Any]]) -> "TagCodec":
        """Learn from checked tags."""
        tags = FlatTags.read(y, self.label_names)
        if not tags.tags:
            raise ValueError(NOTHING_TO_LEARN)
        if len(tags.tags) > MAX_TAGS:
            raise ValueError(
                f"y has {len(tags.tags):,} different tags, such as {tags.tags[-1]!r}, and the "
                f"limit is {MAX_TAGS:,}. Check that the tag column is not one of words or ids."
            )
        self.scheme_, self.classes_ = self._scheme_and_classes(tags)
        self._build_tables()
        return self

    def _scheme_and_classes(self, tags: FlatTags) -> tuple[str | None, list[Any]]:
        """Tags in a scheme that we could not write back, such as IOE, are left as plain tags."""
        marked = set(tags.names) - {OUTSIDE}
        if not (are_chunk_tags(marked) and all(map(has_prefix, marked))):
            return None, tags.tags
        scheme = tags.scheme()
        mended = set(tags.rewritten(scheme).names)
        prefixes = {name[0] for name in tags.names}
        if not {name[0] for name in mended} <= prefixes <= {OUTSIDE, "B", *SCHEMES[scheme]}:
            return None, tags.tags
        if self.label_names is None or isinstance(tags.tags[0], str):
            return scheme, sorted({*tags.tags, *mended})
        ids = {name: tag for tag, name in enumerate(self.label_names)}
        if not mended <= ids.keys():
            return None, tags.tags
        return scheme, sorted({*tags.tags, *(ids[name] for name in mended)})

    @property
    def _inner_scheme(self) -> str:
        return "IOB2" if self.scheme_ in ("IOB1", "IOB2") and not self.bioes else "BIOES"

    def _build_tables(self) -> None:
        places = {name: place for place, name in enumerate(self.class_names)}
        if self.scheme_ is None:
            n = len(self.classes_)
            self.states_ = self.class_names
            self.written_ = np.tile(np.arange(n, dtype=np.int32), (n + 1, 1))
            self.allowed_ = np.ones((n + 1, n + 1), dtype=bool)
            return
        user_prefix = dict(zip(SCHEMES[self._inner_scheme], SCHEMES[self.scheme_], strict=True))
        user_prefix[OUTSIDE] = OUTSIDE
        suffixes = sorted({name[1:] for name in places if name != OUTSIDE})
        states = [OUTSIDE, *(p + s for s in suffixes for p in user_prefix if p != OUTSIDE)]
        states = [state for state in states if user_prefix[state[0]] + state[1:] in places]
        if self._inner_scheme == "BIOES":  # an entity that cannot end must not begin
            states = [s for s in states if s[0] not in "BI" or f"E{s[1:]}" in states]
        self.states_ = states
        plainly = [places[user_prefix[state[0]] + state[1:]] for state in states]
        self.written_ = np.tile(np.array(plainly, dtype=np.int32), (len(states) + 1, 1))
        self.allowed_ = _allowed_pairs([*states, OUTSIDE], self._inner_scheme)
        if self.scheme_ == "IOB1":
            self._mark_touching_entities(places)
        if self._inner_scheme == "BIOES" and not any(state[0] in "OS" for state in states):
            self.allowed_[:] = True  # or a sentence of one word would have no valid tags

    def _mark_touching_entities(self, places: dict[str, int]) -> None:
        """IOB1 writes B after an entity of the same type. Without that tag, they cannot touch."""
        suffixes = np.array([state if state == OUTSIDE else state[1:] for state in self.states_])
        for column, state in enumerate(self.states_):
            if state[0] in "BS":
                rows = np.flatnonzero(suffixes == state[1:])
                if f"B{state[1:]}" in places:
                    self.written_[rows, column] = places[f"B{state[1:]}"]
                else:
                    self.allowed_[rows, column] = False

    def encode(self, y: Sequence[Sequence[Any]]) -> TagIds:
        """The ids of all words end to end, and -1 for a tag that training did not have."""
        tags = FlatTags.read(y, self.label_names)
        if self.scheme_ is not None:
            tags = tags.rewritten(self._inner_scheme)
        ids = {state: i for i, state in enumerate(self.states_)}
        return np.array([ids.get(name, -1) for name in tags.names], dtype=np.int32)[tags.codes]

    def previous_ids(self, ids: NDArray[np.integer], offsets: Offsets) -> NDArray[np.integer]:
        """The id before each word's, with `n_states` for the start of a sentence."""
        previous = np.concatenate(([0], ids))
        previous[offsets] = self.n_states
        return previous[:-1]

    def decode(self, ids: NDArray[np.integer], offsets: Offsets) -> NDArray[np.object_]:
        """What `predict` returns: a list of the user's tags for each sentence."""
        places = self.written_[self.previous_ids(ids, offsets), ids]
        return ragged(unflatten(np.array(self.classes_, dtype=object)[places].tolist(), offsets))

    def continuation_ids(self) -> TagIds:
        """For each id, the id for the later pieces of its word: B turns to I."""
        ids = {state: i for i, state in enumerate(self.states_)}
        if self.scheme_ is None:
            return np.arange(self.n_states, dtype=np.int32)
        inner = [ids.get(f"I{s[1:]}", i) if s[0] == "B" else i for s, i in ids.items()]
        return np.array(inner, dtype=np.int32)

    def export_state(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if name in ("classes_", "scheme_")}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.classes_, self.scheme_ = state["classes_"], state["scheme_"]
        check_state(isinstance(self.classes_, list), "tags")
        check_state(set(map(type, self.classes_)) in ({str}, {int}, {bool}, {int, bool}), "tags")
        check_state(len(set(self.classes_)) == len(self.classes_) <= 4 * MAX_TAGS, "number of tags")
        check_state(self.scheme_ is None or self.scheme_ in SCHEMES, "tag scheme")
        self._build_tables()
        check_state(self.states_, "tags")


def check_codec(loaded: Any) -> TagCodec:
    check_state(isinstance(loaded, TagCodec) and hasattr(loaded, "states_"), "tags")
    return loaded


def _allowed_pairs(states: list[str], scheme: str) -> NDArray[np.bool_]:
    prefixes, suffixes = map(np.array, zip(*map(split_tag, states), strict=True))
    continues = np.isin(prefixes, ["I", "E"])[None, :]
    is_open = np.isin(prefixes, ["B", "I"])[:, None]
    may_stop = ~is_open if scheme == "BIOES" else np.ones_like(is_open)
    return np.where(continues, is_open & (suffixes[:, None] == suffixes[None, :]), may_stop)
