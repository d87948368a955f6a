"""A frozen encoder as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import preprocessing
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import nn

from samesplit.extras import unknown_name
from samesplit.neural.batching import mean_of_parts
from samesplit.neural.devices import Batch, choose_device
from samesplit.neural.encoder_model import DEFAULT_ENCODER, EncoderModel
from samesplit.neural.encoders import Encoder
from samesplit.neural.network import mean_pool
from samesplit.neural.packing import unpack
from samesplit.neural.windows import Window
from samesplit.tasks.inputs import as_texts

POOLINGS = ("mean", "first")


class EncoderVectorizer(TransformerMixin, EncoderModel):
    """One dense vector per text, from a pretrained encoder that is not trained.

    A text that is longer than the encoder's window is cut into several, whose vectors are averaged.

    Parameters
    ----------
    encoder : str, path or MaskedLM
        A Hugging Face Hub name, a folder in that format, or a fitted `MaskedLM`.
    pooling : {"mean", "first"}
        The mean state of all pieces, or the state of the first, such as ``[CLS]``.
    read_layer : int, optional
        The layer to read; 0 is the embeddings. By default the last.
    normalize : bool
        Scale each vector to length 1.
    max_length, precision, store_encoder, device
        As for `TransformerClassifier`.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(EncoderVectorizer(), LogisticRegression())
    >>> model.fit(["a fine film", "a dull film"], ["good", "bad"])  # doctest: +SKIP
    """

    def __init__(
        self,
        encoder: Any = DEFAULT_ENCODER,
        *,
        pooling: str = "mean",
        read_layer: int | None = None,
        normalize: bool = False,
        max_length: int | None = None,
        precision: str = "auto",
        store_encoder: bool = True,
        device: str = "auto",
    ) -> None:
        self.encoder = encoder
        self.pooling = pooling
        self.read_layer = read_layer
        self.normalize = normalize
        self.max_length = max_length
        self.precision = precision
        self.store_encoder = store_encoder
        self.device = device

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Load the encoder. Nothing is learned from `X`."""
        self._forget()
        if self.pooling not in POOLINGS:
            raise ValueError(unknown_name("pooling", self.pooling, POOLINGS))
        self.device_ = str(choose_device(self.device))
        self._load_encoder()
        self._start_network()
        return self

    def _build_network(self) -> nn.Module:
        encoder = Encoder(self._take_model())
        encoder.stop_at(encoder.check_layer(self.read_layer))
        encoder.freeze()
        return nn.ModuleDict({"encoder": encoder})

    def _length(self, item: Window) -> int:
        return len(item.ids)

    def _collate(self, items: Sequence[Window]) -> Batch:
        return self.network_.encoder.collate(items)

    def _vectors(self, rows: Batch) -> NDArray[np.float32]:
        states = unpack(self.network_.encoder(rows), rows)
        pooled = mean_pool(states, rows["mask"]) if self.pooling == "mean" else states[:, 0]
        return pooled.float().cpu().numpy().copy()  # a view would keep all the states alive

    def transform(self, X: Any) -> NDArray[np.float32]:
        """An array of shape (texts, the encoder's width)."""
        check_is_fitted(self)
        cut = [self.pieces_.windows(ids) for ids in self.pieces_.ids(as_texts(X))]
        if not cut:
            return np.zeros((0, self.network_.encoder.width), dtype=np.float32)
        windows = [window for text in cut for window in text]
        vectors = mean_of_parts(self._run(windows, self._vectors), list(map(len, cut)))
        return preprocessing.normalize(vectors) if self.normalize else vectors

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names `encoder0`, `encoder1` and so on."""
        check_is_fitted(self)
        return np.array([f"encoder{i}" for i in range(self.network_.encoder.width)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags
