"""A trie of sequences of code points, in flat arrays that kernels can walk.

It is stored as *keys*. Node 0 is the root. Every other node comes after its parent, and has the key
`parent << 21 | symbol` at `keys[node - 1]`.

It is walked as a *double array* (Aoe, 1989), in which a step needs no search: each node has a cell,
and its child by the letter `x` is in the cell `base + x`, if that cell names it as the parent.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.compact import check_array
from samesplit.baselines.segmentation.characters import N_CODES
from samesplit.jit import kernel
from samesplit.storable import check_state

SYMBOL_BITS = 21
SYMBOL_MASK = (1 << SYMBOL_BITS) - 1
ROOT = 0  # both the node and its cell
BASE, PARENT = 0, 1
FREE = 2**32 - 1  # the parent of a cell that is not in use
PATIENCE = 256  # failed tries after which the cells that were tried are given up

Keys = NDArray[np.int64]
Indices = NDArray[np.uint32]  # unsigned, so that kernels need not test for negative indices


class Trie(NamedTuple):
    letters: Indices  # the trie's symbols, numbered from 1; the last entry is 0, for any other
    cells: Indices  # rows of BASE and PARENT
    node_in: Indices  # the node in each cell


@kernel(inline="always")
def letter_of(letters: Indices, symbol: int) -> int:
    return letters[min(np.uint64(symbol), np.uint64(len(letters) - 1))]


@kernel(inline="always")
def child(cells: Indices, cell: np.uint32, letter: int) -> np.uint32:
    """The cell that `letter` leads to, or ROOT if there is none."""
    target = np.uint32(cells[cell, BASE] + letter)
    return np.uint32(target * (cells[target, PARENT] == cell))


@kernel
def _choose_bases(firsts: NDArray[np.intp], letters: Indices, n_letters: int) -> Indices:
    """For each family `letters[firsts[i]:firsts[i + 1]]`, a base at which all find free cells."""
    bases = np.zeros(len(firsts) - 1, np.uint32)
    taken = np.zeros(len(letters) + 2 * n_letters, np.bool_)
    lowest = n_letters  # cells below this are not worth another try
    for family in range(len(bases)):
        first, stop = firsts[family], firsts[family + 1]
        base, i = lowest - letters[first], first
        while i < stop:
            if base + n_letters >= len(taken):
                taken = np.concatenate((taken, np.zeros(len(taken), np.bool_)))
            base, i = (base + 1, first) if taken[base + letters[i]] else (base, i + 1)
        for i in range(first, stop):
            taken[base + letters[i]] = True
        bases[family] = base
        lowest = max(lowest, base + letters[first] - PATIENCE)
        while taken[lowest]:
            lowest += 1
    return bases


def build_trie(keys: Keys) -> Trie:
    order = np.argsort(keys, kind="stable")
    parents, symbols = keys[order] >> SYMBOL_BITS, keys[order] & SYMBOL_MASK
    alphabet = np.flatnonzero(np.bincount(symbols))
    letters = np.zeros(symbols.max(initial=0) + 2, dtype=np.uint32)
    letters[alphabet] = np.arange(1, len(alphabet) + 1)
    firsts = np.flatnonzero(np.diff(parents, prepend=-1, append=-1))
    bases = np.zeros(len(keys) + 1, dtype=np.uint32)
    if len(keys):
        bases[parents[firsts[:-1]]] = _choose_bases(firsts, letters[symbols], len(alphabet) + 1)
    cell_of = np.zeros(len(keys) + 1, dtype=np.uint32)
    cell_of[order + 1] = bases[parents] + letters[symbols]
    cells = np.zeros((int(bases.max()) + len(alphabet) + 1, 2), dtype=np.uint32)
    cells[:, PARENT] = FREE
    cells[cell_of, BASE], cells[cell_of[order + 1], PARENT] = bases, cell_of[parents]
    node_in = np.zeros(len(cells), dtype=np.uint32)
    node_in[cell_of] = np.arange(len(cell_of))
    return Trie(letters, cells, node_in)


def check_keys(loaded: Any) -> Keys:
    """Loaded keys, if they form a trie."""
    keys = check_array(loaded, np.int64, (None,), "trie")
    check_state(np.all((keys >= 0) & (keys >> SYMBOL_BITS <= np.arange(len(keys)))), "trie")
    check_state(np.all(keys & SYMBOL_MASK < N_CODES) and np.diff(np.sort(keys)).all(), "trie")
    return keys


def spell(keys: Keys, node: int) -> list[int]:
    """The symbols on the way from the root to `node`."""
    symbols = []
    while node != ROOT:
        node, symbol = divmod(int(keys[node - 1]), 1 << SYMBOL_BITS)
        symbols.append(symbol)
    return symbols[::-1]


def word_trie(words: Iterable[str]) -> tuple[Trie, NDArray[np.intp]]:
    """A trie of `words`, and for each cell the index of the word that ends there, or -1."""
    nodes: dict[int, int] = {}
    ends = []
    for word in words:
        node = ROOT
        for character in word:
            node = nodes.setdefault(node << SYMBOL_BITS | ord(character), len(nodes) + 1)
        ends.append(node)
    word_at = np.full(len(nodes) + 1, -1, dtype=np.intp)
    word_at[ends] = np.arange(len(ends))
    trie = build_trie(np.fromiter(nodes, np.int64, len(nodes)))
    return trie, word_at[trie.node_in]
