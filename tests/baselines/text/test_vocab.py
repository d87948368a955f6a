import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import samesplit as ss
from samesplit.baselines.text.vocab import Vocab, build_vocab_from_iterator

TOKENS = [["d", "b", "c", "<unk>"], ["c", "a", "d"], [], ["d", "zq81"]]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, "d c <unk> a b zq81"),
        ({"min_freq": 2, "specials": ["<pad>", "<unk>"]}, "<pad> <unk> d c"),
        ({"max_tokens": 4, "specials": ["<unk>"], "special_first": False}, "d c a <unk>"),
    ],
)
def test_the_most_frequent_come_first_and_ties_go_alphabetically(params, expected):
    vocab = build_vocab_from_iterator(iter(TOKENS), **params)
    assert vocab.get_itos() == list(vocab) == expected.split()
    assert vocab.get_stoi() == {token: i for i, token in enumerate(expected.split())}


def test_counts_may_be_given():
    assert Vocab(min_freq=2).fit({"a": 2, "b": 5, "c": 1}).get_itos() == ["b", "a"]


def test_unknown_tokens_need_a_default():
    vocab = Vocab(specials=["<unk>"]).fit(TOKENS)
    with pytest.raises(KeyError, match="default_index"):
        vocab["new"]
    vocab.set_default_index(vocab["<unk>"])
    assert (vocab["new"], vocab.get_default_index(), "new" in vocab) == (0, 0, False)
    assert vocab(["d", "new"]) == vocab.lookup_indices(["d", "new"]) == [1, 0]
    assert vocab.transform([["c"], []]) == [[2], []]
    assert vocab.decode(np.array([1, 0])) == ["d", "<unk>"]


def test_tokens_can_be_added():
    vocab = Vocab(max_tokens=2, specials=["<unk>"], default_index="<unk>").fit(TOKENS)
    vocab.insert_token("<pad>", 0)
    vocab.append_token("<end>")
    assert vocab.lookup_tokens(vocab(["<pad>", "new", "<end>"])) == ["<pad>", "<unk>", "<end>"]
    assert len(vocab) == 4
    with pytest.raises(ValueError, match="already"):
        vocab.append_token("d")


def test_a_saved_vocab_holds_no_cut_token(tmp_path):
    ss.save(Vocab(min_freq=2, default_index=-1).fit(TOKENS), tmp_path / "vocab")
    assert ss.load(tmp_path / "vocab").encode(["c", "zq81"]) == [1, -1]
    assert b"zq81" not in (tmp_path / "vocab").read_bytes()


def test_mistakes():
    with pytest.raises(ValueError, match="Row 0 of X is the string"):
        Vocab().fit(["not tokenized"])
    with pytest.raises(ValueError, match="max_tokens"):
        Vocab(max_tokens=1, specials=["<unk>"]).fit(TOKENS)
    with pytest.raises(ValueError, match="Add it to specials"):
        Vocab(default_index="<oov>").fit(TOKENS)
    with pytest.raises(IndexError):
        Vocab().fit(TOKENS).decode([-1])
    with pytest.raises(NotFittedError):
        Vocab().encode(["a"])
