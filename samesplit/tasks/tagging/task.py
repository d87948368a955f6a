"""One tag per word: named entities, chunks and parts of speech."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.tasks.base import LabelNames, Piece, Task
from samesplit.tasks.counts import (
    EXACT,
    MACRO_METRICS,
    MICRO_METRICS,
    Counts,
    column,
    exact_blocks,
    ratio,
    tally,
)
from samesplit.tasks.inputs import offsets_of
from samesplit.tasks.tagging.confusions import count_entity_confusions, read_gold_and_predicted
from samesplit.tasks.tagging.inputs import (
    as_sentences,
    as_tag_lists,
    check_same_words,
    flatten,
    has_feature_dicts,
    unflatten,
    words_of,
)
from samesplit.tasks.tagging.raw_text import split_text, words_at
from samesplit.tasks.tagging.schemes import (
    OUTSIDE,
    FlatTags,
    Indices,
    are_chunk_tags,
    check_scheme,
    split_tag,
    tag_name,
    type_name,
)
from samesplit.tasks.tagging.spans import find_spans

# What is scored: the first word of each entity (or each word), and the code of its class.
Items = tuple[Indices, Indices]


def _names_in(y: Any, label_names: LabelNames) -> set[str]:
    return {tag_name(tag, label_names) for tag in set(chain.from_iterable(y))}


def _classes_of(names: Any, chunked: bool) -> set[Hashable]:
    if not chunked:
        return set(names)
    return {type_name(split_tag(name)[1]) for name in names if name != OUTSIDE}


def _codes(names: Sequence[str], index: dict[Any, int]) -> Indices:
    return np.fromiter(map(index.__getitem__, names), np.intp, len(names))


def _strict_scheme(gold: FlatTags) -> str:
    scheme = gold.scheme()
    if len(gold.entities().starts) and not len(gold.strict_entities(scheme).starts):
        raise ValueError(
            f"strict=True finds no valid {scheme} entity in gold with tags like {gold.names[:4]}. "
            "For another scheme, such as IOE, leave strict out or use convert_tags on both sides."
        )
    return scheme


def _match_entities(
    gold: FlatTags, predicted: FlatTags, strict_scheme: str | None, index: dict[Any, int]
) -> dict[str, Items]:
    truths, guesses = (
        tags.strict_entities(strict_scheme) if strict_scheme else tags.entities()
        for tags in (gold, predicted)
    )
    true_types, guessed_types = _codes(truths.types, index), _codes(guesses.types, index)
    starts, i, j = np.intersect1d(truths.starts, guesses.starts, True, return_indices=True)
    right = (truths.stops[i] == guesses.stops[j]) & (true_types[i] == guessed_types[j])
    return {
        "correct": (starts[right], true_types[i][right]),
        "predicted": (guesses.starts, guessed_types),
        "gold": (truths.starts, true_types),
    }


def _match_words(gold: FlatTags, predicted: FlatTags, index: dict[Any, int]) -> dict[str, Items]:
    truths, guesses = (_codes(tags.names, index)[tags.codes] for tags in (gold, predicted))
    words, right = np.arange(len(truths)), truths == guesses
    return {
        "correct": (words[right], truths[right]),
        "predicted": (words, guesses),
        "gold": (words, truths),
    }


class Tagging(Task):
    """The classes are entity types for chunk tags, and otherwise the tags themselves."""

    name = "tagging"

    def check_X(self, X: Any) -> list[Any]:
        return as_sentences(X)

    def check_y(self, y: Any) -> list[list[Any]]:
        return as_tag_lists(y)

    def check(self, X: Any, y: Any) -> tuple[list[Any], Any]:
        X, y = super().check(X, y)
        check_same_words(X, y, "X and y")
        return X, y

    def classes(self, y: Any, **options: Any) -> set[Hashable]:
        names = _names_in(y, options.get("label_names"))
        return _classes_of(names, names == {OUTSIDE} or are_chunk_tags(names))

    def count(  # type: ignore[override]
        self,
        y_true: Any,
        y_pred: Any,
        classes: Sequence[Hashable] | None = None,
        *,
        strict: bool = False,
        scheme: str | None = None,
        label_names: LabelNames = None,
        unseen: NDArray[np.bool_] | None = None,
    ) -> Counts:
        """Per-sentence counts.

        `strict` counts only entities that are valid in `scheme`, which by default is the gold's.
        `unseen` has a flag for every word, end to end: whether training lacked it.
        """
        if scheme is not None and not strict:
            raise ValueError(f"scheme={scheme!r} only matters in strict mode. Add strict=True.")
        gold, predicted, chunked = read_gold_and_predicted(y_true, y_pred, label_names)
        found = _classes_of([*gold.names, *predicted.names], chunked)
        classes = [*(classes or ()), *sorted(found.difference(classes or ()), key=str)]
        index = {name: i for i, name in enumerate(classes)}

        def per_sentence(is_counted: NDArray[np.bool_]) -> Indices:
            return np.diff(np.concatenate([[0], np.cumsum(is_counted)])[gold.offsets])

        names = {name: i for i, name in enumerate({*gold.names, *predicted.names})}
        right = np.equal(*(_codes(tags.names, names)[tags.codes] for tags in (gold, predicted)))
        blocks = {
            **exact_blocks(per_sentence(~right) == 0),
            "right_words": column(per_sentence(right)),
            "words": column(np.diff(gold.offsets)),
        }
        metrics = {"accuracy": ratio("right_words", "words"), "sentence_accuracy": EXACT}
        if unseen is not None and unseen.any():
            blocks["right_unseen_words"] = column(per_sentence(right & unseen))
            blocks["unseen_words"] = column(per_sentence(unseen))
            metrics["unseen_accuracy"] = ratio("right_unseen_words", "unseen_words")

        if chunked:
            scheme = check_scheme(scheme or _strict_scheme(gold)) if strict else None
            items = _match_entities(gold, predicted, scheme, index)
            metrics = {**MICRO_METRICS, **metrics}
            rule = f"strict {scheme} entities" if strict else "entities as conlleval reads them"
        else:
            items, rule = _match_words(gold, predicted, index), ""
        for block, (words, codes) in items.items():
            blocks[block] = tally(gold.sentence_of(words), codes, (len(y_true), len(classes)))
        return Counts(blocks, {**metrics, **MACRO_METRICS}, classes, rule)

    def default_metric(self, y: Any, label_names: LabelNames = None) -> str:
        return "f1" if are_chunk_tags(_names_in(y, label_names)) else "accuracy"

    def scoring_options(
        self, X_train: list[Any], y_train: Any, X: list[Any], label_names: LabelNames
    ) -> dict[str, Any]:
        options: dict[str, Any] = {"label_names": label_names}
        if X_train and not has_feature_dicts(X_train):
            seen = set(chain.from_iterable(X_train))
            options["unseen"] = ~np.fromiter(map(seen.__contains__, chain.from_iterable(X)), bool)
        return options

    def confusions(
        self, y_true: Any, y_pred: Any, label_names: LabelNames = None
    ) -> Counter[tuple[str, str]]:
        gold, predicted, chunked = read_gold_and_predicted(y_true, y_pred, label_names)
        if chunked:
            return count_entity_confusions(gold, predicted)
        pairs = Counter(zip(gold.codes.tolist(), predicted.codes.tolist(), strict=True))
        return Counter({(gold.names[i], predicted.names[j]): n for (i, j), n in pairs.items()})

    def strata(self, y: Any) -> NDArray[np.intp]:
        """Each sentence's rarest tag, since that is the one a split is likeliest to lose."""
        tags = FlatTags.read(y)
        rarity = np.argsort(np.argsort(-np.bincount(tags.codes), kind="stable"))
        strata = np.zeros(len(y), dtype=np.intp)
        np.maximum.at(strata, tags.sentence_of(np.arange(len(tags.codes))), rarity[tags.codes])
        return strata

    def text_of(self, x: Any) -> str:
        return " ".join(words_of(x))

    def duplicate_keys(self, X: list[Any]) -> list[str]:
        return list(map(repr, X)) if has_feature_dicts(X) else super().duplicate_keys(X)

    def apply(self, model: Any, inputs: list[Any]) -> tuple[list[Any], Any]:
        """A raw string is tagged sentence by sentence, and comes back as one list of words."""
        texts = [words_at(x, split_text(x)) if isinstance(x, str) else [x] for x in inputs]
        X, y = super().apply(model, flatten(texts))
        bounds = offsets_of(texts)
        return list(map(flatten, unflatten(X, bounds))), list(map(flatten, unflatten(y, bounds)))

    def as_written(self, y: Any, label_names: LabelNames = None) -> list[list[str]]:
        return [[tag_name(tag, label_names) for tag in tags] for tags in y]

    def to_plain(self, y_one: Any, label_names: LabelNames = None) -> list[Any]:
        return list(y_one) if label_names is None else [tag_name(t, label_names) for t in y_one]

    def to_text(self, x: Any, y_one: Any, label_names: LabelNames = None) -> str:
        pairs = zip(words_of(x), y_one, strict=True)
        return " ".join(f"{word}/{tag_name(tag, label_names)}" for word, tag in pairs)

    def highlight(self, x: Any, y_one: Any, label_names: LabelNames = None) -> list[Piece]:
        tags, words = FlatTags.read([y_one], label_names), words_of(x)
        chunked = tags.names == [OUTSIDE] or are_chunk_tags(tags.names)
        pieces: list[Piece] = []
        done = 0
        for span in find_spans([words], tags, chunked)[0]:
            gap = " " * bool(done) + "".join(f"{word} " for word in words[done : span.start])
            pieces += [(gap, None), (span.text, span.label)]
            done = span.end
        pieces.append((" ".join([""] * bool(done) + words[done:]), None))
        return [piece for piece in pieces if piece != ("", None)]

    def statistics(self, X: list[Any], y: Any, label_names: LabelNames = None) -> dict[str, Any]:
        tags = FlatTags.read(y, label_names)
        lengths = np.diff(tags.offsets)
        sizes = Counter(dict(zip(tags.names, np.bincount(tags.codes).tolist(), strict=True)))
        summary: dict[str, Any] = {
            "examples": len(X),
            "words": len(tags.codes),
            "distinct_words": len(set(chain.from_iterable(map(words_of, X)))),
            "mean_words": len(tags.codes) / max(len(X), 1),
            "max_words": int(lengths.max(initial=0)),
            "tags": len(sizes),
        }
        if not are_chunk_tags(tags.names):
            return {**summary, "counts": dict(sizes.most_common())}
        types = Counter(tags.entities().types)
        return {
            **summary,
            "scheme": tags.scheme(),
            "entities": types.total(),
            "counts": dict(types.most_common()),
            "tag_counts": dict(sizes.most_common()),
        }
