"""A drop-in for scikit-learn's `CountVectorizer`.

It inherits the parameter checks and the `build_*` methods, and replaces the counting.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.feature_extraction import text as sklearn_text
from sklearn.utils import check_array

from samesplit.baselines.text.counting import Counter
from samesplit.baselines.text.counts import Counts, CsrArrays, as_matrix
from samesplit.baselines.text.learning import Learned, Limits, learn
from samesplit.baselines.text.reading import DEFAULT_PATTERN, ScannerTokens, plan_reading
from samesplit.baselines.text.term_tables import (
    ObjectTable,
    TermTable,
    export_table,
    restore_table,
)
from samesplit.storable import Storable


@dataclass(eq=False, repr=False, kw_only=True)
class CountVectorizer(ScannerTokens, sklearn_text.CountVectorizer, Storable):
    """Counts of words or n-grams, as `sklearn.feature_extraction.text.CountVectorizer` gives.

    The parameters, attributes and methods are scikit-learn's, with two differences in the result.
    The default `token_pattern` keeps combining marks inside words, so that Hindi and Thai words
    stay whole, and where `max_features` cuts through equal counts, ties go alphabetically.

    Parameters
    ----------
    n_jobs : int or None
        Threads to use. The result does not depend on it.

    Examples
    --------
    >>> vectorizer = CountVectorizer(ngram_range=(1, 2))
    >>> vectorizer.fit_transform(["Green tea", "tea, tea"]).toarray().tolist()
    [[1, 1, 1, 0], [0, 0, 2, 1]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['green', 'green tea', 'tea', 'tea tea']
    """

    input: str = "content"
    encoding: str = "utf-8"
    decode_error: str = "strict"
    strip_accents: str | Callable[[str], str] | None = None
    lowercase: bool = True
    preprocessor: Callable[[Any], Any] | None = None
    tokenizer: Callable[[Any], Iterable[Any]] | None = None
    stop_words: str | list[str] | None = None
    token_pattern: str | None = DEFAULT_PATTERN
    ngram_range: tuple[int, int] = (1, 1)
    analyzer: str | Callable[[Any], Iterable[Any]] = "word"
    max_df: float = 1.0
    min_df: float = 1
    max_features: int | None = None
    vocabulary: Mapping[Any, int] | Iterable[Any] | None = None
    binary: bool = False
    dtype: Any = np.int64
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **sklearn_text.CountVectorizer._parameter_constraints,
        "n_jobs": [Integral, None],
    }

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        """Learn the vocabulary and return one row per document."""
        counts = self._learn(raw_documents).counts
        return as_matrix(self._finish(counts), counts.n_columns)

    def transform(self, raw_documents: Any) -> Any:
        """One row per document."""
        self._check_vocabulary()
        counts = self._count_known(*self._plan(raw_documents))
        return as_matrix(self._finish(counts), counts.n_columns)

    def inverse_transform(self, X: Any) -> list[NDArray[Any]]:
        """For each row, the terms whose entries are not zero, in the order of their columns."""
        terms = np.array(self.get_feature_names_out().tolist())
        rows = sparse.csr_array(check_array(X, accept_sparse="csr")).sorted_indices()
        rows.eliminate_zeros()
        return [terms[rows.indices[start:end]] for start, end in pairwise(rows.indptr)]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Every column's term."""
        self._check_vocabulary()
        return np.asarray(self._table.names(), dtype=object)

    def name_columns(self, columns: ArrayLike) -> list[Any]:
        """The terms of only these columns."""
        self._check_vocabulary()
        return self._table.names(np.asarray(columns, np.intp))

    @property
    def vocabulary_(self) -> dict[Any, int]:
        """Each term's column. Built when first asked for; to change it, assign a new one."""
        if "_table" not in vars(self):
            raise AttributeError(
                f"This {type(self).__name__} has no vocabulary_ until it is fitted."
            )
        if "_columns" not in vars(self):
            self._columns = dict(zip(self._table.names(), range(len(self._table)), strict=True))
        return self._columns

    @vocabulary_.setter
    def vocabulary_(self, columns: Mapping[Any, int]) -> None:
        if sorted(columns.values()) != list(range(len(columns))):
            raise ValueError(f"vocabulary_ must use each column from 0 to {len(columns) - 1} once.")
        self._set_table(ObjectTable(sorted(columns, key=columns.__getitem__)))

    def _set_table(self, table: TermTable) -> None:
        self._table = table
        self.__dict__.pop("_columns", None)

    def _check_vocabulary(self) -> None:
        if "_table" not in vars(self) or not len(self._table):
            super()._check_vocabulary()

    def _plan(self, raw_documents: Any) -> tuple[Counter, list[Any]]:
        documents, prepare, analyzer = plan_reading(self, raw_documents)
        return Counter(prepare, [analyzer], self._counting_dtype(), self.n_jobs), documents

    def _counting_dtype(self) -> np.dtype[Any]:
        # The core makes items of four or eight bytes. Others are converted afterwards.
        dtype = np.dtype(self.dtype)
        return dtype if dtype.itemsize in (4, 8) else np.dtype(np.int64)

    def _learn(self, raw_documents: Any) -> Learned:
        self._validate_params()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if self.stop_words is not None:
            self.build_analyzer()  # warns of stop words that the tokenizer would split
        counter, documents = self._plan(raw_documents)
        if not self.fixed_vocabulary_:
            limits = Limits(self.min_df, self.max_df, self.max_features, self.binary)
            learned = learn(counter, documents, limits)
            self._set_table(learned.tables[0])
            return learned
        terms = (term for term in self._table.names() if isinstance(term, str))
        if self.lowercase and any(map(str.isupper, "".join(terms))):
            warnings.warn(
                "Upper case characters found in vocabulary while 'lowercase' is True, so those "
                "terms match nothing. Lower-case them, or set lowercase=False.",
                stacklevel=3,
            )
        counts = self._count_known(counter, documents)
        return Learned(counts, [self._table], counts.document_frequencies())

    def _count_known(self, counter: Counter, documents: list[Any]) -> Counts:
        table_type = counter.analyzers[0].table_type
        if type(self._table) is not table_type:  # given by the user, or learned by another analyzer
            self._table = table_type.from_terms(self._table.names())
        return counter.count_known(documents, [self._table])

    def _finish(self, counts: Counts) -> CsrArrays:
        if self.binary:
            counts.data.fill(1)
        counts.data = counts.data.astype(self.dtype, copy=False)
        return counts.to_arrays()

    def export_state(self) -> dict[str, Any]:
        return {"table": export_table(self._table)} if "_table" in vars(self) else {}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._validate_params()
        self._validate_ngram_range()
        self._set_table(restore_table(state["table"]))
        self.fixed_vocabulary_ = self.vocabulary is not None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_columns"}

    def __sklearn_is_fitted__(self) -> bool:
        return "_table" in vars(self)
