"""Made-up questions that a small model can learn in a moment."""

import random

from samesplit.tasks import Answer

NAMES = ["Ida", "Per", "Eva", "Olav", "Mira", "Jon", "Lena", "Tom"]
CITIES = ["Oslo", "Lima", "Rome", "Cairo", "Paris", "New Delhi"]


def make_examples(n, seed=0, unanswerable=0.0):
    """Two people live somewhere. An unanswerable question asks about a third."""
    rng, X, y = random.Random(seed), [], []
    for _ in range(n):
        names, cities = rng.sample(NAMES, 3), rng.sample(CITIES, 2)
        sentences = [f"{name} lives in {city}." for name, city in zip(names, cities, strict=False)]
        context = " ".join(sentences)
        asked = 2 if rng.random() < unanswerable else rng.randrange(2)
        X.append((f"Where does {names[asked]} live?", context))
        y.append([Answer(city, context.index(city)) for city in cities[asked : asked + 1]])
    return X, y


def assert_well_formed(X, rankings, top_k):
    """Candidates are distinct exact substrings, with scores in [0, 1] that never rise."""
    for (_, context), candidates in zip(X, rankings, strict=True):
        scores = [candidate.score for candidate in candidates]
        assert scores == sorted(scores, reverse=True)
        assert len({candidate[1:3] for candidate in candidates}) == len(candidates) <= top_k
        for text, start, end, score in candidates:
            assert text.strip() and text == context[start:end]
            assert 0 <= score <= 1 + 1e-6
