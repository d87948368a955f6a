"""What the classifiers over bags of features share: sparse rows in, batches of bags out."""

import itertools
import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import clone
from torch import Tensor, nn

from samesplit.baselines.classification.examples import to_csr
from samesplit.baselines.classification.labels import MAX_CELLS
from samesplit.baselines.text.word_char import WordCharVectorizer
from samesplit.neural.classification.base import NeuralClassifier
from samesplit.neural.devices import Batch
from samesplit.parameters import check_count, check_share

# Small data gets more epochs, so that it has about this many updates, up to the limit.
MIN_STEPS, MAX_DEFAULT_EPOCHS = 200, 30


class Bag(NamedTuple):
    """The non-zero entries of one text's row."""

    columns: NDArray[np.integer]
    values: NDArray[np.float32]


class BagNetwork(nn.Module):
    """The weighted sum of a table's rows for each bag, and then an output layer."""

    def __init__(self, table: nn.EmbeddingBag, output: nn.Module) -> None:
        super().__init__()
        self.table, self.output = table, output

    def forward(self, columns: Tensor, offsets: Tensor, values: Tensor) -> Tensor:
        """Bag `i` has the columns and values from `offsets[i]` up to the next offset."""
        return self.output(self.table(columns, offsets, values))


@dataclass(eq=False, repr=False)
class BagClassifier(NeuralClassifier):
    """A network that adds up one row of a table for each feature of a text.

    No matrix of texts by features is ever dense, and on a CPU a step touches only the rows of
    its batch.

    Parameters
    ----------
    vectorizer : transformer, optional
        Turns texts into a sparse matrix, as `CountVectorizer` and `TfidfVectorizer` do. It is
        cloned and fitted. By default, TF-IDF of word and character n-grams.
    dropout : float
        The share of a text's features that each training step leaves out.
    class_weight : dict, "balanced" or None
        As in scikit-learn.
    epochs, batch_size, learning_rate : optional
        By default they follow the data; `schedule_` has the values.
    max_steps : int, optional
        The most updates to make.
    patience : int or None
        Stop after this many epochs below the best validation score.
    validation_fraction : float or None
        The share to hold out if `fit` gets no validation data.
    device : str
        "auto", "cpu", "cuda", "cuda:1", "mps"...
    random_state : int or None
    verbose : bool or None
        Progress on stderr. None draws a bar only in a terminal or a notebook.

    Attributes
    ----------
    vectorizer_ : transformer
    n_features_ : int
    mean_total_ : float
        The mean sum of a training text's feature values. A step moves the scores in proportion
        to it, so the default learning rate is divided by it.
    """

    vectorizer: Any = None
    _: KW_ONLY
    dropout: float = 0.3
    class_weight: Any = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    max_steps: int | None = None
    patience: int | None = None
    validation_fraction: float | None = 0.1
    device: str = "auto"
    random_state: Any = 0
    verbose: bool | None = None

    _prediction_tokens: ClassVar[int] = 2**18
    _base_epochs: ClassVar[int] = 5
    _base_rate: ClassVar[float]
    _head_rate = 0.01

    def _default_vectorizer(self) -> Any:
        return WordCharVectorizer()

    def _learn_features(self, X: list[str]) -> None:
        check_share("dropout", self.dropout)
        vectorizer = self._default_vectorizer() if self.vectorizer is None else self.vectorizer
        if not hasattr(vectorizer, "fit_transform"):
            raise ValueError(
                f"vectorizer is {vectorizer!r:.60}. "
                "Use None or a transformer such as TfidfVectorizer()."
            )
        self.vectorizer_ = clone(vectorizer)
        matrix = self._checked(self.vectorizer_.fit_transform(X))
        self.n_features_ = matrix.shape[1]
        self.mean_total_ = float(np.abs(matrix.data).sum(dtype=np.float64)) / len(X) or 1.0

    def _checked(self, matrix: Any) -> Any:
        return matrix if type(self.vectorizer_) is WordCharVectorizer else to_csr(matrix)

    def _new_table(self, width: int) -> nn.EmbeddingBag:
        """A row of zeros for each feature, so that one seen seldom or never adds no noise."""
        if self.n_features_ * width > MAX_CELLS:
            raise ValueError(
                f"{self.n_features_:,} features with {width:,} weights each are more than the "
                f"limit of {MAX_CELLS:,}. Check the label column, or keep fewer features, as with "
                "vectorizer=WordCharVectorizer(min_df=3)."
            )
        zeros = torch.zeros(self.n_features_, width)
        return nn.EmbeddingBag.from_pretrained(zeros, freeze=False, mode="sum", sparse=True)

    def _features(self, X: list[str]) -> list[Bag]:
        matrix = self._checked(self.vectorizer_.transform(X))
        columns, values = matrix.indices, matrix.data
        rows = itertools.pairwise(matrix.indptr.tolist())
        return [Bag(columns[start:end], values[start:end]) for start, end in rows]

    def _feature_length(self, features: Bag) -> int:
        return len(features.columns)

    def _collate_features(self, features: list[Bag]) -> Batch:
        columns, values = map(np.concatenate, zip(*features, strict=True))
        offsets = np.cumsum([0, *(len(bag.columns) for bag in features[:-1])])
        if self.network_.training:  # Features that are left out here cost the step no time.
            kept = np.flatnonzero(torch.rand(len(columns)).numpy() >= self.dropout)
            columns, offsets = columns[kept], np.searchsorted(kept, offsets)
            values = values[kept] / np.float32(1 - self.dropout)
        return {
            "columns": torch.from_numpy(columns).long(),
            "offsets": torch.from_numpy(offsets).long(),
            "values": torch.from_numpy(values),
        }

    def _pretrained_parameters(self) -> list[nn.Parameter]:
        """The table takes `learning_rate`; what follows it does not depend on the features."""
        return [self.network_.table.weight]

    def _groups_by_length(self) -> bool:
        return False

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        batch_size = self.batch_size or int(np.clip(n_items // 100, 16, 128))
        check_count("batch_size", batch_size)
        epochs = math.ceil(MIN_STEPS / math.ceil(n_items / batch_size))
        return {
            "epochs": int(np.clip(epochs, self._base_epochs, MAX_DEFAULT_EPOCHS)),
            "batch_size": batch_size,
            "learning_rate": self._base_rate / self.mean_total_,
            "head_learning_rate": self._head_rate,
            "max_grad_norm": None,
        }
