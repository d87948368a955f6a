"""A drop-in for scikit-learn's `TfidfVectorizer`, with more weightings."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as sklearn_text
from sklearn.utils._param_validation import Interval, StrOptions

from samesplit.baselines.text.count_vectorizer import CountVectorizer
from samesplit.baselines.text.counts import Counts, CsrArrays
from samesplit.baselines.text.learning import Learned
from samesplit.baselines.text.weighting import (
    WEIGHTINGS,
    Saturation,
    check_idf,
    inverse_frequencies,
    weigh,
)
from samesplit.storable import check_state


@dataclass(eq=False, repr=False, kw_only=True)
class TfidfVectorizer(CountVectorizer, sklearn_text.TfidfVectorizer):
    """TF-IDF of words or n-grams, as `sklearn.feature_extraction.text.TfidfVectorizer` gives.

    It differs from scikit-learn's as `CountVectorizer` does, and has more weightings.

    Parameters
    ----------
    weighting : {"tfidf", "textbook", "smoothed", "bm25"}
        The idf of a term that is in df of N documents:

        - "tfidf": scikit-learn's 1 + log((N + 1) / (df + 1)), or without `smooth_idf`,
          1 + log(N / df).
        - "textbook": log(N / df).
        - "smoothed": log((N + 1) / (df + 1)).
        - "bm25": log(1 + (N - df + 0.5) / (df + 0.5)), and in place of `sublinear_tf`, counts
          level off as `k1` and `b` say. For BM25 scores as search engines have them, set
          ``norm=None``.
    k1 : float
        How slowly BM25's counts level off.
    b : float
        How far, from 0 to 1, BM25 corrects for a document's length.
    n_jobs : int or None
        Threads to use. The result does not depend on it.

    Attributes
    ----------
    mean_length_ : float
        With "bm25", the mean number of vocabulary terms in a training document.

    Examples
    --------
    >>> vectorizer = TfidfVectorizer(weighting="textbook", norm=None)
    >>> vectorizer.fit_transform(["green tea", "black tea"]).toarray().round(2).tolist()
    [[0.0, 0.69, 0.0], [0.69, 0.0, 0.0]]
    """

    dtype: Any = np.float64
    norm: str | None = "l2"
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False
    weighting: str = "tfidf"
    k1: float = 1.2
    b: float = 0.75

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **CountVectorizer._parameter_constraints,
        **sklearn_text.TfidfVectorizer._parameter_constraints,
        "weighting": [StrOptions(set(WEIGHTINGS))],
        "k1": [Interval(Real, 0, None, closed="left")],
        "b": [Interval(Real, 0, 1, closed="both")],
    }

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn the vocabulary and its idf."""
        self._learn(raw_documents)
        return self

    @property
    def idf_(self) -> NDArray[Any]:
        """Each term's inverse document frequency."""
        return self._learned("idf_")

    @idf_.setter
    def idf_(self, idf: ArrayLike) -> None:
        if not self.use_idf:
            raise ValueError("`idf_` cannot be set when `use_idf=False`. Set use_idf=True first.")
        self._validate_vocabulary()
        if "_table" in vars(self) and np.size(idf) != len(self._table):
            raise ValueError(
                f"idf length = {np.size(idf)} must be equal to vocabulary size = {len(self._table)}"
            )
        self.__dict__["idf_"] = np.asarray(idf)

    def _learned(self, name: str) -> Any:
        if name not in vars(self):
            raise NotFittedError(
                f"The TF-IDF vectorizer is not fitted with settings that give it {name}. Call fit."
            )
        return vars(self)[name]

    def _counting_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self.dtype == np.float32 else np.float64)

    def _learn(self, raw_documents: Any) -> Learned:
        self._check_params()
        counts, _, frequencies = learned = super()._learn(raw_documents)
        n_documents = len(counts.bounds) - 1
        for name in ("idf_", "mean_length_"):
            self.__dict__.pop(name, None)
        if self.use_idf:
            self.__dict__["idf_"] = inverse_frequencies(
                frequencies, n_documents, counts.data.dtype, self.weighting, self.smooth_idf
            )
        if self.weighting == "bm25":
            total = len(counts.data) if self.binary else counts.data.sum(dtype=np.float64)
            self.mean_length_ = float(total / n_documents) if total else 1.0
        return learned

    def _finish(self, counts: Counts) -> CsrArrays:
        is_bm25 = self.weighting == "bm25"
        weigh(
            counts,
            binary=self.binary,
            sublinear=self.sublinear_tf,
            idf=self.idf_ if self.use_idf else None,
            norm=self.norm,
            saturation=Saturation(self.k1, self.b, self._learned("mean_length_"))
            if is_bm25
            else None,
            n_jobs=self.n_jobs,
        )
        return counts.to_arrays()

    def export_state(self) -> dict[str, Any]:
        weights = {name: vars(self).get(f"{name}_") for name in ("idf", "mean_length")}
        return (state := super().export_state()) and state | weights

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        if (idf := state["idf"]) is not None:
            check_idf(idf, len(self._table))
            self.__dict__["idf_"] = idf
        if state["mean_length"] is not None:
            self.mean_length_ = float(state["mean_length"])
            check_state(0 < self.mean_length_ < np.inf, "mean length")
