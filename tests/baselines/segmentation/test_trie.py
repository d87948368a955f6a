import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesplit.baselines.segmentation import ngrams
from samesplit.baselines.segmentation.characters import to_codes
from samesplit.baselines.segmentation.trie import check_keys, spell, word_trie

words = st.text("abcก中😀", min_size=1, max_size=5)


@given(st.lists(words, unique=True, max_size=40), words)
def test_a_walk_ends_at_the_longest_prefix(listed, probe):
    trie, word_at = word_trie(listed)
    prefixes = {word[:n] for word in listed for n in range(len(word) + 1)} | {""}
    for text in [*listed, probe]:
        longest = max(filter(text.startswith, prefixes), key=len)
        cell = ngrams.longest_ngrams(trie.letters, trie.cells, to_codes(text).copy(), len(text))[0]
        assert word_at[cell] == (listed.index(longest) if longest in listed else -1)


def test_a_large_alphabet_fills_most_cells():
    rng = np.random.default_rng(0)
    listed = {"".join(map(chr, 0x4E00 + rng.zipf(1.3, 3) % 5000)) for _ in range(20_000)}
    trie, word_at = word_trie(listed)
    assert set(word_at) == set(range(-1, len(listed)))
    assert len(trie.cells) < 10 * np.count_nonzero(trie.node_in)


def test_frequent_ngrams_stop_at_the_edge_of_a_text():
    keys, _, _ = ngrams.frequent_ngrams(to_codes("\0ab\0ab\0ac\0").copy(), 4, min_count=2)
    found = {"".join(map(chr, spell(keys, node))) for node in range(1, len(keys) + 1)}
    assert found == {"\0", "a", "b", "\0a", "ab", "b\0", "\0ab", "ab\0", "\0ab\0"}


@pytest.mark.parametrize("keys", [[-1], [1 << 21], [0x110000], [97, 97]])
def test_keys_that_form_no_trie_are_refused(keys):
    with pytest.raises(ValueError, match="trie"):
        check_keys(np.array(keys, dtype=np.int64))
