"""The character n-grams that touch each gap, found with one walk down a trie per position.

A feature is an n-gram and its *reach*: how many of its characters lie before the gap. So the
n-gram that starts at a position serves several gaps, each with another column of its weights' row.
"""

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.segmentation.characters import Classes, Codes
from samesplit.baselines.segmentation.rules import CONTROL, DIGIT, KIND_NAMES, N_KINDS, SPACE
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.baselines.segmentation.trie import (
    ROOT,
    SYMBOL_BITS,
    SYMBOL_MASK,
    Indices,
    Keys,
    Trie,
    build_trie,
    child,
    letter_of,
    spell,
)
from samesplit.jit import kernel

# A symbol is a code point or a kind of character. The two never clash: the code points below
# N_KINDS are control characters, which always stand for their kind.
EDGE = 0

Positions = NDArray[np.intp]


def frequent_characters(stream: Stream, min_count: int) -> Codes:
    """The code points worth weights of their own. One digit or space is as good as another."""
    distinct = ~np.isin(stream.kinds, (DIGIT, SPACE, CONTROL))
    return np.flatnonzero(np.bincount(stream.codes[distinct]) >= min_count).astype(np.uint32)


def known_table(characters: Codes) -> Indices:
    """For `symbols_of`: each of `characters` at its own index, and zeros up to one beyond."""
    known = np.zeros(int(characters.max(initial=0)) + 2, dtype=np.uint32)
    known[characters] = characters
    return known


@kernel
def symbols_of(codes: Codes, kinds: Classes, edges: Positions, known: Indices) -> Codes:
    """The texts with an EDGE around each. A code point that is not `known` becomes its kind."""
    symbols = np.full(len(codes) + len(edges), EDGE, np.uint32)
    for text in range(len(edges) - 1):
        shifted = symbols[text + 1 :]
        for i in range(np.uint64(edges[text]), np.uint64(edges[text + 1])):
            shifted[i] = max(letter_of(known, codes[i]), kinds[i])
    return symbols


def positions_of(stream: Stream, gaps: Positions) -> Positions:
    """Where in `symbols_of` the character after each of these gaps lies."""
    return gaps + np.searchsorted(stream.edges, gaps, side="right")


@kernel
def longest_ngrams(alphabet: Indices, cells: Indices, symbols: Codes, max_length: int) -> Indices:
    """For each position, the cell of the longest n-gram of the trie that starts there.

    All positions take each step together and without a branch, so that the processor can overlap
    their waits for memory.
    """
    size = len(symbols)
    letters = np.zeros(size + max_length, np.uint32)
    for i in range(size):
        letters[i] = letter_of(alphabet, symbols[i])
    longest, longer = np.full(size, ROOT, np.uint32), np.empty(size, np.uint32)
    growing = np.ones(size, np.bool_)
    for length in range(max_length):
        following = letters[length:]
        for i in range(size):
            longer[i] = child(cells, longest[i], following[i])
        for i in range(size):  # a loop of its own, which the compiler vectorises
            new, old = longer[i], longest[i]
            growing[i] &= new != ROOT
            longest[i] = new if growing[i] else old
    return longest


def longest_nodes(trie: Trie, symbols: Codes, max_length: int) -> Indices:
    return trie.node_in[longest_ngrams(trie.letters, trie.cells, symbols, max_length)]


def frequent_ngrams(
    symbols: Codes, max_length: int, min_count: int
) -> tuple[Keys, Indices, Indices]:
    """The n-grams that occur `min_count` times, numbered from short to long.

    Returns their keys, the node of the longest at each position, and for each reach the first node
    that is long enough for it.
    """
    keys, firsts = np.empty(0, dtype=np.int64), [ROOT]  # the first node of each length
    nodes = np.zeros(len(symbols), dtype=np.uint32)
    for length in range(max_length):
        following = symbols[length:]
        grows = nodes[: len(following)] >= firsts[length]
        if length > 1:  # an n-gram ends at an EDGE, or it would reach into the next text
            grows &= symbols[length - 1 : -1] != EDGE
        longer = nodes[: len(following)][grows].astype(np.int64) << SYMBOL_BITS | following[grows]
        longer, counts = np.unique(longer, return_counts=True)
        firsts.append(len(keys) + 1)
        keys = np.append(keys, longer[counts >= min_count])
        nodes = longest_nodes(build_trie(keys), symbols, length + 1)
    return keys, nodes, np.maximum(firsts, 1).astype(np.uint32)


def parents_of(keys: Keys) -> Indices:
    """For each node, its n-gram less the last character. The root is its own parent."""
    return np.append(ROOT, keys >> SYMBOL_BITS).astype(np.uint32)


@kernel
def sum_along_paths(parents: Indices, rows: NDArray[np.float32]) -> None:
    """Add to each node's row the rows of all its ancestors."""
    for node in range(1, len(rows)):
        for reach in range(rows.shape[1]):
            rows[node, reach] += rows[parents[node], reach]


def prune(keys: Keys, needed: Flags) -> tuple[Keys, Flags]:
    """The keys of the `needed` nodes and their ancestors, and which nodes those are."""
    parents, kept = parents_of(keys), needed.copy()
    kept[ROOT] = True
    while not kept[parents[kept]].all():
        kept[parents[kept]] = True
    renumbered = np.cumsum(kept, dtype=np.int64) - 1
    return (renumbered[parents[1:]] << SYMBOL_BITS | keys & SYMBOL_MASK)[kept[1:]], kept


def feature_name(keys: Keys, node: int, reach: int) -> str:
    """The n-gram with a bar at the gap."""
    names = [f"<{KIND_NAMES[s]}>" if s < N_KINDS else chr(s) for s in spell(keys, node)]
    return "".join([*names[:reach], "|", *names[reach:]])
