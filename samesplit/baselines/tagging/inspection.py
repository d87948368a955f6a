"""A linear tagger's weights, shown by feature name and on the sentence itself."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.tagging.features import UNKNOWN_FEATURE
from samesplit.extras import unknown_name
from samesplit.parameters import check_count
from samesplit.tasks.explanation import Explanation
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.codec import TagCodec
from samesplit.tasks.tagging.inputs import flatten, words_of
from samesplit.tasks.tagging.raw_text import split_text, words_at
from samesplit.tasks.tagging.schemes import tag_name

if TYPE_CHECKING:
    import pandas as pd

    from samesplit.baselines.tagging.linear import LinearTagger

START, END = "<START>", "<END>"


def top_features(model: "LinearTagger", n: int) -> "pd.DataFrame":
    import pandas as pd

    check_is_fitted(model)
    check_count("n", n)
    rows = []
    for state, column in zip(model.codec_.states_, model.weights_.T, strict=True):
        weights = column.copy()
        least = np.partition(weights, -n)[-n] if n < len(weights) else 0
        large = np.flatnonzero((weights >= least) & (weights > 0))
        best = large[np.argsort(-weights[large], kind="stable")][:n].tolist()
        rows += [(state, model.features_.describe(f)[0], float(weights[f])) for f in best]
    return pd.DataFrame(rows, columns=["tag", "feature", "weight"])


def top_transitions(model: "LinearTagger", n: int | None) -> "pd.DataFrame":
    import pandas as pd

    check_is_fitted(model)
    if n is not None:
        check_count("n", n)
    sources, targets = [*model.codec_.states_, START], [*model.codec_.states_, END]
    steps = np.argwhere(model.codec_.allowed_)[:-1]  # the last is the empty sentence
    best = steps[np.argsort(-model.transitions_[tuple(steps.T)], kind="stable")][:n]
    rows = [(sources[i], targets[j], float(model.transitions_[i, j])) for i, j in best]
    return pd.DataFrame(rows, columns=["from", "to", "weight"])


def _states_written_as(tag: Any, previous: int, codec: TagCodec) -> list[int]:
    """The states behind one of the user's tags, or else the state of that name."""
    name, names = tag_name(tag, codec.label_names), codec.class_names
    for written in (codec.written_[previous], *codec.written_):
        if states := [state for state, place in enumerate(written) if names[place] == name]:
            return states
    if name not in codec.states_:
        raise ValueError(unknown_name("tag", name, names))
    return [codec.states_.index(name)]


def explain(model: "LinearTagger", words: Any, position: int, tag: Any) -> Explanation:
    if isinstance(words, str):
        words = flatten(words_at(words, split_text(words)))
    X = model._check_sentences([words])
    n_words, codec = len(X[0]), model.codec_
    if not (isinstance(position, Integral) and -n_words <= position < n_words):
        raise ValueError(f"position is {position!r}, not the index of one of the {n_words} words.")
    position %= n_words

    scores = model._scores(X)
    path = [codec.n_states, *model._best_paths(scores, offsets_of(X)), codec.n_states]
    previous, state, following = path[position : position + 3]
    steps_in, steps_out = model.transitions_[previous], model.transitions_[:, following]
    if tag is not None:
        totals = scores[position, : len(steps_in)] + steps_in + steps_out
        fits = codec.allowed_[previous].astype(int) + codec.allowed_[:, following]
        state = max(_states_written_as(tag, previous, codec), key=lambda s: (fits[s], totals[s]))

    # Each part is a name, the offsets of the words that it comes from, and what it adds.
    parts = [
        (f"previous tag={[*codec.states_, START][previous]}", [-1], float(steps_in[state])),
        (f"next tag={[*codec.states_, END][following]}", [1], float(steps_out[state])),
    ]
    rows = model.features_.rows(X, model.extra_features)
    ids, values, bounds = rows.ids, rows.all_values(), rows.bounds
    for at in range(bounds[position], bounds[position + 1]):
        if ids[at] != UNKNOWN_FEATURE:
            added = float(values[at]) * float(model.weights_[ids[at], state])
            parts.append((*model.features_.describe(ids[at]), added))
    shares = np.zeros(n_words)
    for _, offsets, added in parts:
        np.add.at(shares, np.clip(np.add(offsets, position), 0, n_words - 1), added / len(offsets))
    pieces = flatten(
        [(" ", 0.0), piece] for piece in zip(words_of(X[0]), shares.tolist(), strict=True)
    )
    return Explanation(
        label=codec.classes_[codec.written_[previous, state]] if tag is None else tag,
        decision=sum(added for _, _, added in parts),
        bias=0.0,
        contributions=sorted(
            ((n, added) for n, _, added in parts if added), key=lambda p: -abs(p[1])
        ),
        pieces=pieces[1:],
    )
