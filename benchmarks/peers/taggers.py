"""CRFsuite's and NLTK's taggers."""

import functools
from collections import Counter
from itertools import chain
from typing import Any, Self

from samesplit.baselines.tagging.spelling import forms_of

Sentences = list[list[str]]

cached_forms = functools.cache(forms_of)


def usual_dicts(words: list[str]) -> list[dict[str, Any]]:
    """The features that a CRFsuite user writes. They are fewer than ours, which saves it time."""
    edge = [("", "<edge>", "", "<edge>")] * 2
    forms = [*edge, *map(cached_forms, words), *edge]
    dicts = []
    for i in range(2, len(forms) - 2):
        word, lower, shape, kind = forms[i]
        (_, left, _, left_kind), (_, right, _, right_kind) = forms[i - 1], forms[i + 1]
        dicts.append({
            "bias": 1.0, "word": word, "lower": lower, "shape": shape, "kind": kind,
            "p1": lower[:1], "p2": lower[:2], "p3": lower[:3], "p4": lower[:4],
            "s1": lower[-1:], "s2": lower[-2:], "s3": lower[-3:], "s4": lower[-4:],
            "-2": forms[i - 2][1], "-1": left, "+1": right, "+2": forms[i + 2][1],
            "-2kind": forms[i - 2][3], "-1kind": left_kind,
            "+1kind": right_kind, "+2kind": forms[i + 2][3],
            "-1,0": f"{left} {lower}", "0,+1": f"{lower} {right}",
            "-1,0kind": f"{left_kind} {kind}", "0,+1kind": f"{kind} {right_kind}",
        })  # fmt: skip
    return dicts


class CRFsuite:
    """CRFsuite from words to tags."""

    def __init__(self, **settings: Any) -> None:
        from sklearn_crfsuite import CRF

        self.crf = CRF(**settings, all_possible_transitions=True)

    def fit(self, X: Sentences, y: Sentences) -> Self:
        self.crf.fit(map(usual_dicts, X), y)
        return self

    def predict(self, X: Sentences) -> Sentences:
        return [self.crf.predict_single(usual_dicts(words)) for words in X]


class _NLTKTagger:
    tagger: Any

    def predict(self, X: Sentences) -> Sentences:
        return [[tag for _, tag in self.tagger.tag(words)] for words in X]


class Unigram(_NLTKTagger):
    def fit(self, X: Sentences, y: Sentences) -> Self:
        from nltk.tag import DefaultTagger, UnigramTagger

        ((commonest, _),) = Counter(chain.from_iterable(y)).most_common(1)
        self.tagger = UnigramTagger(_pairs(X, y), backoff=DefaultTagger(commonest))
        return self


class TnT(_NLTKTagger):
    """The faster of NLTK's two hidden Markov models, and the one that guesses unknown words."""

    def fit(self, X: Sentences, y: Sentences) -> Self:
        from nltk.tag import tnt

        self.tagger = tnt.TnT()
        self.tagger.train(_pairs(X, y))
        return self


def _pairs(X: Sentences, y: Sentences) -> list[list[tuple[str, str]]]:
    return [list(zip(words, tags, strict=True)) for words, tags in zip(X, y, strict=True)]
