"""The classifiers' default features: word and character n-grams, side by side."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions
from sklearn.utils.validation import check_is_fitted

from samesplit.baselines.text.analyzers import CharNgramsInWords, WordNgrams
from samesplit.baselines.text.counting import Counter
from samesplit.baselines.text.counts import Counts, CsrArrays, as_matrix
from samesplit.baselines.text.learning import Learned, Limits, learn
from samesplit.baselines.text.normalization import fold, original_places
from samesplit.baselines.text.scanner import Scanner
from samesplit.baselines.text.spans import Ids, Offsets, Spans, encode
from samesplit.baselines.text.term_tables import TermTable, export_table, restore_table
from samesplit.baselines.text.weighting import check_idf, inverse_frequencies, weigh
from samesplit.storable import Storable, check_state
from samesplit.tasks.inputs import as_texts

Block = WordNgrams | CharNgramsInWords

_SCANNER = Scanner("words and symbols")
_FLOAT32 = np.dtype(np.float32)
CHAR_PREFIX = "char:"


def _prepare(texts: list[str]) -> Spans:
    return encode(texts, fold)


class WordCharVectorizer(TransformerMixin, Storable, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """TF-IDF of word n-grams and of character n-grams within words, for text in any script.

    Texts are read in lower case and in Unicode form NFKC. Every word is a token, however short,
    and so is each punctuation mark, symbol, emoji and Chinese character. The character n-grams are
    those of scikit-learn's ``char_wb``; they carry scripts that put no spaces between words.

    The result is a float32 CSR matrix: the word columns, then the character columns. Within a
    row, columns are in no particular order.

    Parameters
    ----------
    word_ngrams, char_ngrams : (int, int) or None
        The shortest and longest n-grams of each block. None leaves the block out.
    min_df : int or float
        Keep terms that are in at least this many texts, or this share of them.
    max_features : int or None
        Keep this many of the most frequent terms in each block. Ties go alphabetically.
    binary : bool
        Count a term once in a text, however often it occurs.
    sublinear_tf : bool
        Use 1 + log(count) in place of the count.
    use_idf : bool
        Multiply by 1 + log((N + 1) / (df + 1)).
    norm : {"l2", "l1"} or None
        Scale each block of each row to length 1. Unless `min_df` or `max_features` is set, a new
        text's unknown word n-grams count in that length, as a training text's rarest ones did.
    char_weight : float
        Then multiply the character block by this.
    n_jobs : int or None
        Threads to use. The result does not depend on it.

    Attributes
    ----------
    n_features_ : int
    n_word_features_ : int
        The word columns, and so the first character column.
    idf_ : ndarray of shape (n_features_,)
        Only with `use_idf`.

    Examples
    --------
    >>> vectorizer = WordCharVectorizer(char_ngrams=(4, 4))
    >>> vectorizer.fit_transform(["Plan B?", "plan C"]).shape
    (2, 12)
    >>> vectorizer.name_columns([0, 5, 6, 10])
    ['?', 'plan b', 'plan c', 'char:lan ']
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "word_ngrams": [tuple, list, None],
        "char_ngrams": [tuple, list, None],
        "min_df": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0, 1, closed="both"),
        ],
        "max_features": [Interval(Integral, 1, None, closed="left"), None],
        "binary": ["boolean"],
        "sublinear_tf": ["boolean"],
        "use_idf": ["boolean"],
        "norm": [StrOptions({"l1", "l2"}), None],
        "char_weight": [Interval(Real, 0, None, closed="left")],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        *,
        word_ngrams: tuple[int, int] | None = (1, 2),
        char_ngrams: tuple[int, int] | None = (2, 5),
        min_df: float = 1,
        max_features: int | None = None,
        binary: bool = False,
        sublinear_tf: bool = True,
        use_idf: bool = True,
        norm: str | None = "l2",
        char_weight: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.word_ngrams = word_ngrams
        self.char_ngrams = char_ngrams
        self.min_df = min_df
        self.max_features = max_features
        self.binary = binary
        self.sublinear_tf = sublinear_tf
        self.use_idf = use_idf
        self.norm = norm
        self.char_weight = char_weight
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary and its idf."""
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform`, reading the texts only once."""
        return as_matrix(self._weigh(self._learn(X).counts), self.n_features_)

    def transform(self, X: Any) -> Any:
        """One row per text."""
        self._check_fitted()
        counter = Counter(_prepare, self._analyzers, _FLOAT32, self.n_jobs)
        counts = counter.count_known(as_texts(X), self._tables)
        return as_matrix(self._weigh(counts), self.n_features_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Every column's name. Those of character n-grams start with ``char:``."""
        self._check_fitted()
        return np.array(self.name_columns(np.arange(self.n_features_)), dtype=object)

    def name_columns(self, columns: ArrayLike) -> list[str]:
        """The names of only these columns."""
        self._check_fitted()
        ids = np.array(columns, np.intp)
        if ((ids < 0) | (ids >= self.n_features_)).any():
            raise IndexError(f"Columns go from 0 to {self.n_features_ - 1}.")
        names = np.empty(len(ids), object)
        for analyzer, table in zip(self._analyzers, self._tables, strict=True):
            here = (ids >= 0) & (ids < len(table))
            prefix = CHAR_PREFIX if isinstance(analyzer, CharNgramsInWords) else ""
            names[here] = np.array([prefix + name for name in table.names(ids[here])], object)
            ids -= len(table)
        return names.tolist()

    def locate(self, text: str) -> tuple[Ids, Offsets, Offsets]:
        """The column, start and end of each occurrence of a known term in the text.

        `text[start:end]` is the occurrence as it was typed.
        """
        self._check_fitted()
        chunk, found, first_column = _prepare([text]), [], 0
        for analyzer, table in zip(self._analyzers, self._tables, strict=True):
            ids, _ = analyzer.read(chunk, table, False)  # type: ignore[arg-type]
            _, starts, ends = analyzer.places(chunk).take(ids >= 0)
            found.append((ids[ids >= 0] + first_column, starts, ends))
            first_column += len(table)
        columns, starts, ends = map(np.concatenate, zip(*found, strict=True))
        return columns, *original_places(text, Spans(chunk.data, starts, ends))

    def _make_analyzers(self) -> list[Block]:
        self._validate_params()
        analyzers: list[Block] = []
        if self.word_ngrams is not None:
            analyzers.append(WordNgrams(_SCANNER, None, *_range("word_ngrams", self.word_ngrams)))
        if self.char_ngrams is not None:
            analyzers.append(CharNgramsInWords(*_range("char_ngrams", self.char_ngrams)))
        if not analyzers:
            raise ValueError("word_ngrams and char_ngrams are both None. Give one of them a range.")
        return analyzers

    def _learn(self, X: Any) -> Learned:
        analyzers, texts = self._make_analyzers(), as_texts(X)
        if not texts:
            raise ValueError("X is empty, so there is nothing to learn a vocabulary from.")
        limits = Limits(self.min_df, 1.0, self.max_features, self.binary, allow_no_terms=True)
        learned = learn(Counter(_prepare, analyzers, _FLOAT32, self.n_jobs), texts, limits)
        self._set_blocks(analyzers, learned.tables)
        self.__dict__.pop("idf_", None)
        if self.use_idf:
            self.idf_ = inverse_frequencies(learned.document_frequencies, len(texts), np.float32)
        # Without this, the few known words of a text in a script without spaces would be blown up.
        keeps_all = self.min_df == 1 and isinstance(self.min_df, Integral) and not self.max_features
        unseen = inverse_frequencies(np.zeros(1, np.int32), len(texts), np.float64)[0]
        self._unknown_weight = keeps_all * (float(unseen) if self.use_idf else 1.0)
        return learned

    def _set_blocks(self, analyzers: list[Block], tables: list[TermTable]) -> None:
        self._analyzers, self._tables = analyzers, tables
        self.n_features_ = sum(map(len, tables))
        self.n_word_features_ = 0 if self.word_ngrams is None else len(tables[0])

    def _weigh(self, counts: Counts) -> CsrArrays:
        are_words = [isinstance(analyzer, WordNgrams) for analyzer in self._analyzers]
        weigh(
            counts,
            binary=self.binary,
            sublinear=self.sublinear_tf,
            idf=self.idf_ if self.use_idf else None,
            norm=self.norm,
            block_weights=[1.0 if is_words else self.char_weight for is_words in are_words],
            unknown_weights=[self._unknown_weight if is_words else 0.0 for is_words in are_words],
            n_jobs=self.n_jobs,
        )
        return counts.to_arrays()

    def _check_fitted(self) -> None:
        if "n_features_" not in vars(self):  # scikit-learn's check is slow beside one short text
            check_is_fitted(self)

    def export_state(self) -> dict[str, Any]:
        if "n_features_" not in vars(self):
            return {}
        return {
            "tables": list(map(export_table, self._tables)),
            "idf": vars(self).get("idf_"),
            "unknown_weight": self._unknown_weight,
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        analyzers, tables = self._make_analyzers(), list(map(restore_table, state["tables"]))
        expected = [analyzer.table_type for analyzer in analyzers]
        check_state(list(map(type, tables)) == expected, "blocks of features")
        self._set_blocks(analyzers, tables)
        self._unknown_weight = float(state["unknown_weight"])
        check_state(0 <= self._unknown_weight < np.inf, "weight of unknown words")
        if self.use_idf:
            check_idf(state["idf"], self.n_features_)
            self.idf_ = state["idf"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


def _range(name: str, ngrams: Any) -> tuple[int, int]:
    whole = len(ngrams) == 2 and all(isinstance(n, Integral) for n in ngrams)
    if not (whole and 1 <= ngrams[0] <= ngrams[1]):
        raise ValueError(f"{name}={ngrams!r} is not a range of lengths. Give one such as (1, 2).")
    return int(ngrams[0]), int(ngrams[1])
