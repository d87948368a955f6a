"""A linear classifier's weights, shown by feature name and on the text itself.

A `model` here has `weights_` (features by outputs), `intercept_`, `classes_`, `vectorizer_` and
`predict_proba`.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from samesplit.extras import unknown_name
from samesplit.tasks.classification import label_name
from samesplit.tasks.explanation import Explanation

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[Any]

# A word, or one cluster of anything else. Scripts written without spaces go cluster by cluster.
_UNSPACED = r"\p{Line_Break=Complex_Context}\p{Han}\p{Hiragana}\p{Katakana}"
_PIECE = regex.compile(rf"(?:(?![{_UNSPACED}])(?=\w)\X)+|\s+|\X")
# Without `locate`, features are looked for in runs of up to this many pieces: three words.
MAX_RUN = 5


def _names(model: Any, columns: Array) -> list[str]:
    vectorizer = model.vectorizer_
    if hasattr(vectorizer, "name_columns"):
        return vectorizer.name_columns(columns)
    try:
        names = (
            model.feature_names_in_ if vectorizer is None else vectorizer.get_feature_names_out()
        )
    except AttributeError:  # a bare matrix, or hashed features
        return [f"x{column}" for column in columns]
    return [str(names[column]) for column in columns]


def _labels(model: Any) -> list[Any]:
    """The classes, by name where numbers have names."""
    names = getattr(model, "label_names_", None)
    return [label_name(label, names) for label in model.classes_.tolist()]


def _output_of(model: Any, index: int) -> tuple[int, int]:
    """The column of weights that scores the class at `index`, and the sign to read it with."""
    return (0, 2 * index - 1) if len(model.intercept_) == 1 else (index, 1)


def top_features(model: Any, n: int) -> "pd.DataFrame":
    import pandas as pd

    if n < 1:
        raise ValueError(f"n is {n}. Ask for one feature or more.")
    labels, columns, values = [], [], []
    for index, label in enumerate(_labels(model)):
        output, sign = _output_of(model, index)
        weights = sign * model.weights_[:, output]
        least = np.partition(weights, -n)[-n] if n < len(weights) else 0
        best = np.flatnonzero((weights >= least) & (weights > 0))
        best = best[np.argsort(-weights[best], kind="stable")][:n]
        labels += [label] * len(best)
        columns += best.tolist()
        values += weights[best].tolist()
    names = _names(model, np.array(columns, dtype=np.intp))
    return pd.DataFrame({"label": labels, "feature": names, "weight": values})


def explain(model: Any, text: str, label: Any) -> Explanation:
    if model.vectorizer_ is None:
        raise ValueError(
            "With vectorizer='passthrough' the model never sees a text, so it cannot explain one. "
            "Give the vectorizer to the classifier: vectorizer=TfidfVectorizer()."
        )
    if not isinstance(text, str):
        raise TypeError(f"explain takes one text, not {type(text).__name__}. Pass a single string.")
    shown = _labels(model)
    index_of = {key: i for keys in (model.classes_.tolist(), shown) for i, key in enumerate(keys)}
    if label is not None and label not in index_of:
        raise ValueError(unknown_name("label", label, map(str, shown)))
    index = int(model.predict_proba([text]).argmax()) if label is None else index_of[label]
    output, sign = _output_of(model, index)
    row = sparse.csr_array(model.vectorizer_.transform([text]), dtype=np.float64)
    row.sum_duplicates()
    columns, values = row.indices, sign * row.data * model.weights_[row.indices, output]
    order = np.argsort(-np.abs(values), kind="stable")
    contributions = list(zip(_names(model, columns[order]), values[order].tolist(), strict=True))
    bias = sign * float(model.intercept_[output])
    pieces = _shade(model.vectorizer_, text, columns, values)
    return Explanation(shown[index], bias + float(values.sum()), bias, contributions, pieces)


def _shade(vectorizer: Any, text: str, columns: Array, values: Array) -> list[tuple[str, float]]:
    """Spread the value of each of the sorted `columns` evenly over the characters it came from."""
    pieces = _PIECE.findall(text)
    if not pieces:
        return []
    cuts = np.cumsum([0, *map(len, pieces)])
    if hasattr(vectorizer, "locate"):
        found, starts, ends = vectorizer.locate(text)
    else:
        found, starts, ends = _search(vectorizer, text, cuts, columns)
    usable = np.isin(found, columns) & (ends > starts)
    nowhere = np.setdiff1d(columns, found[usable])  # these belong to the text as a whole
    which = np.searchsorted(columns, np.append(found[usable], nowhere))
    starts = np.append(starts[usable], np.zeros(len(nowhere), dtype=np.intp))
    ends = np.append(ends[usable], np.full(len(nowhere), len(text)))
    each = values[which] / np.bincount(which)[which] / (ends - starts)
    changes = np.bincount(starts, each, len(text) + 1) - np.bincount(ends, each, len(text) + 1)
    shares = np.add.reduceat(np.cumsum(changes[:-1]), cuts[:-1])
    return list(zip(pieces, shares.tolist(), strict=True))


def _search(vectorizer: Any, text: str, cuts: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Columns, starts and ends: each feature is in the shortest runs of pieces that produce it."""
    places = []
    for length in range(1, min(MAX_RUN + 1, len(cuts))):
        starts, ends = cuts[:-length], cuts[length:]
        runs = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        run, found = sparse.csr_array(vectorizer.transform(runs)).nonzero()
        new = np.isin(found, columns)
        places.append([found[new], starts[run[new]], ends[run[new]]])
        columns = np.setdiff1d(columns, found)
        if len(columns) == 0:
            break
    found, starts, ends = np.hstack(places)
    return found, starts, ends
