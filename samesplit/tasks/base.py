"""The questions that the rest of the library asks of a task."""

import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesplit.tasks.counts import Counts
from samesplit.tasks.inputs import as_texts, check_same_length

LabelNames = Sequence[str] | None
# A stretch of text and the label to show on it, or None to leave it plain.
Piece = tuple[str, str | None]


class Task(ABC):
    """What X and y are, how they are scored, and how they are shown.

    Apart from the `check` methods, methods take data that has been checked.
    """

    name: str

    @property
    def model_family(self) -> str:
        """The registry family whose models do this task."""
        return self.name

    # Validation

    def check_X(self, X: Any) -> list[Any]:
        """X as a list, or an error that names the bad row."""
        return as_texts(X)

    @abstractmethod
    def check_y(self, y: Any) -> Any:
        """Gold or predicted y as a list or an array, or an error that names the bad row."""

    def check(self, X: Any, y: Any) -> tuple[list[Any], Any]:
        """Both of the above. A task whose y must line up with its X extends this."""
        X, y = self.check_X(X), self.check_y(y)
        check_same_length(X, y)
        return X, y

    # Scoring

    def classes(self, y: Any, **options: Any) -> set[Hashable]:
        """The classes in `y` that get scores of their own. `options` are those of `count`."""
        return set()

    @abstractmethod
    def count(
        self, y_true: Any, y_pred: Any, classes: Sequence[Hashable] | None = None, **options: Any
    ) -> Counts:
        """Per-example counts.

        `classes` fixes the per-class columns, so that several models' counts line up; by default
        they are the sorted classes of `y_true` and `y_pred`. An unknown option is a TypeError.
        """

    @abstractmethod
    def default_metric(self, y: Any, label_names: LabelNames = None) -> str:
        """The metric that suits this gold."""

    def scoring_options(
        self, X_train: list[Any], y_train: Any, X: list[Any], label_names: LabelNames
    ) -> dict[str, Any]:
        """Options for `count` on `X` that come from the corpus, such as which words are unseen."""
        return {}

    def confusions(
        self, y_true: Any, y_pred: Any, label_names: LabelNames = None
    ) -> Counter[tuple[str, str]]:
        """How often each (gold, predicted) pair of names occurs, right ones included."""
        return Counter()

    # Splitting

    def strata(self, y: Any) -> NDArray[np.intp] | None:
        """A small integer per example, whose shares a split should keep."""
        return None

    def implied_groups(self, X: list[Any]) -> Sequence[Hashable] | None:
        """Groups that X itself shows, for data that comes without any."""
        return None

    def text_of(self, x: Any) -> str:
        """One example as running text."""
        return x

    def duplicate_keys(self, X: list[Any]) -> list[str]:
        """Equal keys mark texts that differ at most in case, spacing or Unicode form."""
        texts = map(self.text_of, X)
        return [" ".join(unicodedata.normalize("NFKC", t).casefold().split()) for t in texts]

    # Showing

    # The fields that a person fills in to make one example.
    input_fields: tuple[str, ...] = ("text",)

    def apply(self, model: Any, inputs: list[Any]) -> tuple[list[Any], Any]:
        """X and its predictions, for inputs as a person types them or as a file holds them."""
        X = self.check_X(inputs)
        return X, self.check_y(model.predict(X))

    @abstractmethod
    def to_plain(self, y_one: Any, label_names: LabelNames = None) -> Any:
        """One y as data that JSON can hold, with names in place of numbers."""

    @abstractmethod
    def to_text(self, x: Any, y_one: Any, label_names: LabelNames = None) -> str:
        """One y as a line that a person can read."""

    def as_written(self, y: Any, label_names: LabelNames = None) -> Any:
        """y as a text file would hold it, so that a file's gold can be set against any model."""
        return y

    def highlight(self, x: Any, y_one: Any, label_names: LabelNames = None) -> list[Piece]:
        """The last input field cut into pieces, for a y that marks parts of it; else empty."""
        return []

    def statistics(self, X: list[Any], y: Any, label_names: LabelNames = None) -> dict[str, Any]:
        """Numbers that describe a split. Under ``counts``, a task adds its classes' sizes."""
        lengths = [len(self.text_of(x)) for x in X] or [0]
        return {
            "examples": len(X),
            "mean_characters": float(np.mean(lengths)),
            "max_characters": max(lengths),
        }
