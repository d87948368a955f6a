"""scikit-learn's and fastText's text classifiers."""

import re
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC


def words_and_characters() -> FeatureUnion:
    """The features of our `WordCharVectorizer`."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_union(words, characters)


def svm() -> Pipeline:
    return make_pipeline(words_and_characters(), LinearSVC(random_state=0))


def svm_per_label() -> Pipeline:
    return make_pipeline(words_and_characters(), OneVsRestClassifier(LinearSVC(random_state=0)))


def naive_bayes() -> Pipeline:
    return make_pipeline(words_and_characters(), MultinomialNB(alpha=0.04))


def logistic() -> Pipeline:
    """By SGD, which is several times faster on these features than `LogisticRegression`."""
    solver = SGDClassifier("log_loss", alpha=1e-5, random_state=0)
    return make_pipeline(words_and_characters(), solver)


class FastText:
    """Word bigrams on one thread, with the best of a few rates on validation data."""

    def __init__(self, **settings: Any) -> None:
        self.settings = {"wordNgrams": 2, "thread": 1, "verbose": 0, **settings}

    def fit(self, X: list[str], y: list[str]) -> Self:
        import fasttext

        self.classes, codes = np.unique(y, return_inverse=True)
        lines = (f"__label__{code} {_words(text)}\n" for code, text in zip(codes, X, strict=True))
        lr, epochs = (1.0, 100) if len(self.classes) > 20 else (0.5, 5)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "train.txt"
            path.write_text("".join(lines), encoding="utf-8")
            self.model = fasttext.train_supervised(str(path), lr=lr, epoch=epochs, **self.settings)
        return self

    def predict(self, X: list[str]) -> Any:
        labels, _ = self.model.predict(list(map(_words, X)))
        return self.classes[[int(best.removeprefix("__label__")) for (best,) in labels]]

    def save(self, path: Path) -> None:
        self.model.save_model(str(path))

    def load(self, path: Path) -> Self:
        import fasttext

        self.model = fasttext.load_model(str(path))
        return self


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", text.lower()))
