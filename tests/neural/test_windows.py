from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesplit.neural.packing import arrange
from samesplit.neural.pretrained import load_pretrained, pieces_for
from samesplit.neural.tagging.transformer import word_windows
from samesplit.neural.windows import cover
from tests.neural.tiny_encoders import KINDS


@given(st.integers(0, 300), st.integers(1, 40), st.integers(0, 40))
def test_ranges_cover_everything_and_overlap(length, size, overlap):
    ranges = cover(length, size, overlap)
    assert ranges[0][0] == 0 and ranges[-1][1] == length
    assert all(stop - start <= size for start, stop in ranges)
    assert all(a[1] - b[0] == min(overlap, size // 2) for a, b in pairwise(ranges))


@given(st.data(), st.integers(2, 30))
def test_every_word_is_predicted_by_exactly_one_window(data, room):
    lengths = data.draw(st.lists(st.integers(1, room // 2), min_size=1, max_size=80))
    edges = [0, *accumulate(lengths)]
    windows = list(word_windows(edges, room))
    assert [word for _, kept in windows for word in kept] == list(range(len(lengths)))
    for words, kept in windows:
        assert edges[words.stop] - edges[words.start] <= room
        assert words.start <= kept.start <= kept.stop <= words.stop


@given(st.lists(st.integers(1, 60), min_size=1, max_size=40))
def test_packed_windows_never_share_a_slot(lengths):
    places, n_rows, width = arrange(lengths, pack=True)
    slots = [
        (row, column + i)
        for (row, column), n in zip(places, lengths, strict=True)
        for i in range(n)
    ]
    assert len(set(slots)) == sum(lengths)
    assert all(row < n_rows and column < width for row, column in slots)
    assert n_rows * width <= len(lengths) * max(lengths)


def test_packing_removes_most_padding():
    lengths = [3 + i * i % 47 for i in range(32)]
    _, n_rows, width = arrange(lengths, pack=True)
    assert n_rows * width < 1.05 * sum(lengths)


def test_unicode_variants_give_the_same_pieces(encoder_of):
    pieces = pieces_for(*load_pretrained(encoder_of("roberta")), None)
    composed, decomposed, broken = pieces.ids(["café b", "cafe\u0301\xa0b", "caf\ud800"])
    assert composed == decomposed and broken[:3] == composed[:3]


@pytest.mark.parametrize("kind", KINDS)
def test_windows_equal_the_tokenizers_own_input(encoder_of, kind):
    model, tokenizer = load_pretrained(encoder_of(kind))
    pieces = pieces_for(model, tokenizer, None)
    assert pieces.max_length == 128
    question, text = pieces.ids(["who?", "the tea is good"])
    assert pieces.windows(text)[0].ids == tokenizer("the tea is good")["input_ids"]
    (window,) = pieces.windows(text, prefix=question)
    expected = tokenizer("who?", "the tea is good", return_token_type_ids=True)
    assert (window.ids, window.type_ids) == (expected["input_ids"], expected["token_type_ids"])
    assert window.ids[window.offset :][: len(text)] == text
    with pytest.raises(ValueError, match="leaves no room"):
        pieces.windows(text, prefix=[5] * 128)
    with pytest.raises(ValueError, match="128 positions"):
        pieces_for(model, tokenizer, 129)
