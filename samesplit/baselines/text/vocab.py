"""Tokens to integers and back, with the methods of torchtext's class of the same name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import index as as_integer
from typing import Any, Self

from sklearn.exceptions import NotFittedError

from samesplit.parameters import check_count
from samesplit.storable import Storable, check_state


class Vocab(Storable):
    """Numbers tokens from the most frequent to the least. Ties go alphabetically.

    Parameters
    ----------
    min_freq : int
        Keep tokens that occur at least this often.
    max_tokens : int or None
        Keep the most frequent tokens, up to this many with the specials.
    specials : sequence of str
        Tokens such as ``"<unk>"`` and ``"<pad>"`` that are always there, in this order.
    special_first : bool
        Whether the specials come before the other tokens or after them.
    default_index : int, str or None
        The index that an unknown token gets, or the token whose index it gets. With None, an
        unknown token is a KeyError.

    Examples
    --------
    >>> vocab = Vocab(specials=["<unk>"], default_index="<unk>")
    >>> vocab.fit([["green", "tea"], ["black", "tea"]]).get_itos()
    ['<unk>', 'tea', 'black', 'green']
    >>> vocab.encode(["mint", "tea"])
    [0, 1]
    >>> vocab.decode([0, 1])
    ['<unk>', 'tea']
    """

    def __init__(
        self,
        *,
        min_freq: int = 1,
        max_tokens: int | None = None,
        specials: Sequence[str] | None = None,
        special_first: bool = True,
        default_index: int | str | None = None,
    ) -> None:
        self.min_freq = min_freq
        self.max_tokens = max_tokens
        self.specials = specials
        self.special_first = special_first
        self.default_index = default_index

    def fit(self, X: Iterable[Iterable[str]] | Mapping[str, int], y: Any = None) -> Self:
        """Learn from lists of tokens, which are read once, or from a mapping to their counts."""
        specials = list(dict.fromkeys(_tokens(self.specials or [], "specials")))
        check_count("min_freq", self.min_freq, least=0)
        if self.max_tokens is not None:
            check_count("max_tokens", self.max_tokens, least=len(specials) + 1)
        counts = Counter(X if isinstance(X, Mapping) else ())
        for row, tokens in enumerate(() if isinstance(X, Mapping) else X):
            counts.update(_tokens(tokens, f"Row {row} of X"))
        for special in specials:
            del counts[special]

        tokens = sorted(token for token, count in counts.items() if count >= self.min_freq)
        tokens.sort(key=counts.__getitem__, reverse=True)
        if self.max_tokens is not None:
            del tokens[self.max_tokens - len(specials) :]
        self._set_tokens(specials + tokens if self.special_first else tokens + specials)
        self.set_default_index(self.default_index)
        return self

    def transform(self, X: Iterable[Iterable[str]]) -> list[list[int]]:
        """`encode` for many lists of tokens."""
        return [self.encode(tokens) for tokens in X]

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """The index of each token."""
        indices, tokens = self._fitted_indices(), _tokens(tokens, "The argument")
        if self.default_index_ is not None:
            return list(map(indices.get, tokens, repeat(self.default_index_)))
        try:
            return list(map(indices.__getitem__, tokens))
        except KeyError as error:
            raise KeyError(
                f"{error} is not in the vocabulary, which has no default index. Give it one, as "
                'in Vocab(specials=["<unk>"], default_index="<unk>").'
            ) from None

    def decode(self, indices: Iterable[int]) -> list[str]:
        """The token at each index."""
        return [self.lookup_token(index) for index in indices]

    __call__ = forward = lookup_indices = encode
    lookup_tokens = decode

    def lookup_token(self, index: int) -> str:
        """The token at one index."""
        if not 0 <= as_integer(index) < len(self):
            raise IndexError(f"No token has index {index}: they go from 0 to {len(self) - 1}.")
        return self.tokens_[index]

    def get_stoi(self) -> dict[str, int]:
        """A new dict from token to index."""
        return dict(self._fitted_indices())

    def get_itos(self) -> list[str]:
        """A new list of the tokens, by index."""
        return list(self._fitted_indices())

    def get_default_index(self) -> int | None:
        """What an unknown token gets, or None if it is an error."""
        self._fitted_indices()
        return self.default_index_

    def set_default_index(self, index: int | str | None) -> None:
        """Set what an unknown token gets, in any form that `default_index` takes."""
        if isinstance(index, str):
            if index not in self:
                raise ValueError(f"The default {index!r} is not a token. Add it to specials.")
            index = self._indices[index]
        self.default_index_ = None if index is None else as_integer(index)

    def insert_token(self, token: str, index: int) -> None:
        """Add a token at `index`. Later tokens move up by one, and a default among them too."""
        if not 0 <= index <= len(self):
            raise IndexError(f"Cannot insert at {index}: use an index from 0 to {len(self)}.")
        self._check_new(token)
        if self.default_index_ is not None and index <= self.default_index_ < len(self):
            self.default_index_ += 1
        self._set_tokens([*self.tokens_[:index], token, *self.tokens_[index:]])

    def append_token(self, token: str) -> None:
        """Add a token after all the others."""
        self._check_new(token)
        self._indices[token] = len(self.tokens_)
        self.tokens_.append(token)

    def __len__(self) -> int:
        return len(self._fitted_indices())

    def __iter__(self) -> Iterator[str]:
        return iter(self._fitted_indices())

    def __contains__(self, token: object) -> bool:
        return token in self._fitted_indices()

    def __getitem__(self, token: str) -> int:
        index = self._fitted_indices().get(token, self.default_index_)
        return self.encode([token])[0] if index is None else index

    def _check_new(self, token: str) -> None:
        if token in self:
            raise ValueError(f"{token!r} is in the vocabulary already, at index {self[token]}.")

    def _set_tokens(self, tokens: list[str]) -> None:
        self.tokens_ = tokens
        self._indices = dict(zip(tokens, range(len(tokens)), strict=True))

    def _fitted_indices(self) -> dict[str, int]:
        if not hasattr(self, "_indices"):
            raise NotFittedError("This Vocab has no tokens yet. Call fit with lists of tokens.")
        return self._indices

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        check_state(type(self.tokens_) is list, "vocabulary")
        check_state(type(self.default_index_) in (int, type(None)), "default index")
        self._set_tokens(self.tokens_)
        check_state(len(self._indices) == len(self.tokens_), "vocabulary: a token is repeated")


def _tokens(tokens: Iterable[str], what: str) -> Iterable[str]:
    if isinstance(tokens, str):
        raise ValueError(
            f"{what} is the string {tokens!r:.40}, but should be a list of tokens. Tokenize it, "
            "or to use its characters, pass list(text)."
        )
    return tokens


def build_vocab_from_iterator(
    iterator: Iterable[Iterable[str]],
    min_freq: int = 1,
    specials: Sequence[str] | None = None,
    special_first: bool = True,
    max_tokens: int | None = None,
) -> Vocab:
    """A fitted `Vocab`, by the call that torchtext users know.

    Examples
    --------
    >>> build_vocab_from_iterator([["b", "a", "b"]], specials=["<pad>"]).get_stoi()
    {'<pad>': 0, 'b': 1, 'a': 2}
    """
    return Vocab(
        min_freq=min_freq, max_tokens=max_tokens, specials=specials, special_first=special_first
    ).fit(iterator)
