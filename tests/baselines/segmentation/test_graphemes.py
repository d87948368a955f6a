import numpy as np
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from samesplit.baselines.segmentation.stream import Stream

# One or two of each class that the rules name.
CHARACTERS = (
    "a \r\n\0\u200d\u200c\u0301\u094d\u0915\u0903\u0600🇹🇭👩🏽\ufe0fᄀ\u1161\u11a8가각กำ\ud800"
)


def clusters(texts):
    stream = Stream(texts)
    return stream.pieces(np.append(stream.starts, True))


@settings(max_examples=400)
@given(st.lists(st.lists(st.sampled_from(CHARACTERS), max_size=8).map("".join), max_size=6))
def test_clusters_hold_those_of_the_regex_package(texts):
    # Unicode versions differ on whether a virama that follows no consonant joins the next one.
    texts = [text.replace("\u094d", "\u0915\u094d") for text in texts]
    assert clusters(texts) == [regex.findall(r"\X", text) for text in texts]


def test_a_cluster_never_spans_two_texts():
    assert clusters(["🇹", "🇹🇭", "e", "\u0301"]) == [["🇹"], ["🇹🇭"], ["e"], ["\u0301"]]
