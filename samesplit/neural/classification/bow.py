"""A linear classifier over a bag of words, trained by gradient descent."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from samesplit.baselines.classification import inspection
from samesplit.baselines.classification.labels import NEVER, widen
from samesplit.neural.classification.bags import BagClassifier, BagNetwork
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.explanation import Explanation

if TYPE_CHECKING:
    import pandas as pd


class Bias(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, scores: Tensor) -> Tensor:
        return scores + self.bias


class BowClassifier(BagClassifier):
    """One linear layer over sparse counts or TF-IDF: logistic regression, trained as a network.

    `BagClassifier` describes the parameters.

    Attributes
    ----------
    weights_ : ndarray of shape (features, classes)
        `decision_function` is ``vectorizer_.transform(X) @ weights_ + intercept_``. Two classes
        share one column, which is positive for `classes_[1]`.
    intercept_ : ndarray of shape (classes,)

    Examples
    --------
    >>> from samesplit.datasets import load
    >>> corpus = load("sample")
    >>> model = BowClassifier().fit(corpus.train.X, corpus.train.y)
    >>> model.predict(["I forgot my password", "Where is my parcel?"]).tolist()
    ['account', 'delivery']
    """

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (3e-3, 0.3, "log"),
        "dropout": (0.0, 0.8),
    }
    _base_rate = 0.4

    def _build_network(self) -> BagNetwork:
        # x @ weights is the weighted sum of the rows of weights where x is not zero.
        return BagNetwork(self._new_table(self.n_logits_), Bias(self.n_logits_))

    def _as_decision(self, by_logit: Tensor, filler: float) -> NDArray[np.float32]:
        values = widen(by_logit.detach().cpu().numpy(), self.has_logit_, filler)
        return np.diff(values) if len(self.classes_) == 2 and not self.multilabel_ else values

    @property
    def weights_(self) -> NDArray[np.float32]:
        return self._as_decision(self.network_.table.weight, 0)

    @property
    def intercept_(self) -> NDArray[np.float32]:
        bias = self._as_decision(self.network_.output.bias, NEVER)
        return bias - np.float32(logit(self.threshold_)) if self.multilabel_ else bias

    def top_features(self, n: int = 10) -> "pd.DataFrame":
        """The `n` features that speak most for each class: `label`, `feature` and `weight`."""
        check_is_fitted(self)
        return inspection.top_features(self, n)

    def explain(self, text: str, label: Any = None) -> Explanation:
        """What each feature of `text` adds to the score of `label`, by default the likeliest."""
        check_is_fitted(self)
        return inspection.explain(self, text, label)
