import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging import convert_tags
from samesplit.tasks.tagging.codec import MAX_TAGS, TagCodec
from samesplit.tasks.tagging.inputs import flatten
from samesplit.tasks.tagging.raw_text import split_text, words_at
from samesplit.tasks.tagging.schemes import SCHEMES

any_tags = st.lists(
    st.lists(st.sampled_from(["O", "B-X", "I-X", "E-X", "S-X", "B-a-b", "I-a-b"]), max_size=7),
    max_size=4,
)
schemes = st.sampled_from(list(SCHEMES))
IOB2 = [["B-X", "B-X", "I-X", "I-X", "O", "B-Y"]]


def test_each_scheme_is_written_by_its_rules():
    written = {scheme: " ".join(convert_tags(IOB2, scheme)[0]) for scheme in SCHEMES}
    assert written == {
        "IOB1": "I-X B-X I-X I-X O I-Y",
        "IOB2": "B-X B-X I-X I-X O B-Y",
        "BIOES": "S-X B-X I-X E-X O S-Y",
        "BILOU": "U-X B-X I-X L-X O U-Y",
        "BMES": "S-X B-X M-X E-X O S-Y",
    }
    assert all(TagCodec().fit([tags.split()]).scheme_ == name for name, tags in written.items())
    with pytest.raises(ValueError, match="not chunk tags"):
        convert_tags([["NN"]], "BIO")


@given(any_tags, schemes, schemes)
def test_conversion_loses_nothing(y, first, second):
    assert convert_tags(convert_tags(y, first), second) == convert_tags(y, second)


@given(any_tags, schemes, st.booleans())
def test_the_codec_gives_back_what_it_took(y, scheme, bioes):
    assume(flatten(y))
    y = convert_tags(y, scheme)
    codec = TagCodec(bioes=bioes).fit(y)
    ids = codec.encode(y)
    assert codec.allowed_[codec.previous_ids(ids, offsets_of(y)), ids].all()
    assert codec.decode(ids, offsets_of(y)).tolist() == y


@pytest.mark.parametrize("bioes", [False, True])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_allowed_paths_are_the_valid_sequences_of_known_tags(scheme, bioes):
    codec = TagCodec(bioes=bioes).fit(convert_tags(IOB2, scheme))
    edge = codec.n_states
    allowed = [
        codec.decode(np.array(path), np.array([0, 3]))[0]
        for path in itertools.product(range(edge), repeat=3)
        if codec.allowed_[(edge, *path), (*path, edge)].all()
    ]
    every = list(map(list, itertools.product(codec.classes_, repeat=3)))
    valid = [
        tags
        for tags, mended in zip(every, convert_tags(every, scheme), strict=True)
        if tags == mended
    ]
    assert sorted(allowed) == sorted(valid)


@pytest.mark.parametrize(
    "tags",
    [
        ["I-X", "E-X", "O", "E-X"],  # IOE2
        ["B_X", "I_X", "E_X", "B_X"],
        ["B_X", "I_X", "O"],
        ["B", "I", "O"],
        ["B-X", "I-X", "OBJECT", "O"],
        [3, 1, 3],
        [True, False],
    ],
)
def test_other_tags_come_back_unchanged(tags):
    codec = TagCodec(bioes=True).fit([tags])
    decoded = codec.decode(codec.encode([tags]), offsets_of([tags]))[0]
    assert decoded == tags
    assert type(decoded[0]) is type(tags[0])


def test_integer_tags_follow_their_names():
    codec = TagCodec(["O", "I-X", "unused", "B-X"]).fit([[3, 1, 0]])
    assert (codec.classes_, codec.states_) == ([0, 1, 3], ["O", "B-X", "I-X"])
    assert codec.continuation_ids().tolist() == [0, 2, 2]
    assert codec.encode([["B-Y", "O"]]).tolist() == [-1, 0]


def test_too_many_tags_and_none_are_refused():
    with pytest.raises(ValueError, match="words or ids"):
        TagCodec().fit([list(range(MAX_TAGS + 1))])
    with pytest.raises(ValueError, match="no tagged word"):
        TagCodec().fit([[]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Dr. Li said "no". It\'s $3.50!', ['Dr. Li said " no " .', "It 's $ 3.50 !"]),
        ("Ida’s «café»\n\nNew part", ["Ida ’s « café »", "New part"]),
        ("मेरी किताब है। हाँ", ["मेरी किताब है ।", "हाँ"]),
        (" \n ", []),
    ],
)
def test_raw_text_is_cut_as_corpora_are(text, expected):
    assert [" ".join(words) for words in words_at(text, split_text(text))] == expected


@given(
    st.text() | st.lists(st.sampled_from([*"\"'`.,( \n\xa0a-。", "can", "not", "n't"])).map("".join)
)
def test_words_cover_any_text_in_order(text):
    words = flatten(words_at(text, split_text(text)))
    assert "".join(words) == "".join(text.split())
    assert all(words)


def test_a_tokenizer_of_ones_own():
    assert split_text("ab c", list) == [[(0, 1), (1, 2), (3, 4)]]
    with pytest.raises(ValueError, match="keeps case"):
        split_text("Ab", lambda text: [text.lower()])
