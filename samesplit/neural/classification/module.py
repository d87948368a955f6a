"""A text classifier around the user's own network."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import nn

from samesplit.baselines.text.tokenizers import get_tokenizer
from samesplit.baselines.text.vocab import Vocab
from samesplit.neural.batching import length_mask, pad
from samesplit.neural.classification.base import NeuralClassifier
from samesplit.neural.devices import Batch
from samesplit.neural.windows import cover
from samesplit.parameters import check_count

PADDING, UNKNOWN = "<pad>", "<unk>"


@dataclass(eq=False, repr=False)
class ModuleClassifier(NeuralClassifier):
    """Trains any `torch.nn.Module` that reads word ids and gives a logit for each class.

    It pickles, but `samesplit.save` refuses it: a stored file never holds code.

    Parameters
    ----------
    module : callable
        `module(n_words, n_classes)` builds the network. Its `forward(ids, mask)` takes
        `[texts, longest]` tensors, in which id 0 is padding, and returns `[texts, n_classes]`.
    tokenizer : str or callable
        As for `get_tokenizer`.
    min_freq : int
        Rarer words share one id.
    max_length : int
        A text with more words is cut into parts, whose logits are averaged.
    class_weight, epochs, batch_size, learning_rate, max_steps, patience, validation_fraction
    precision, device, random_state, verbose
        As for `TransformerClassifier`, but with fixed defaults.

    Examples
    --------
    >>> class MaxOfWords(nn.Module):
    ...     def __init__(self, n_words, n_classes):
    ...         super().__init__()
    ...         self.embed, self.output = nn.Embedding(n_words, 32), nn.Linear(32, n_classes)
    ...
    ...     def forward(self, ids, mask):
    ...         return self.output((self.embed(ids).relu() * mask[..., None]).amax(dim=1))
    >>> model = ModuleClassifier(MaxOfWords).fit(["fine film", "dull film"] * 50, [1, 0] * 50)
    >>> model.predict(["a fine day"]).tolist()
    [1]
    """

    module: Callable[[int, int], nn.Module]
    _: KW_ONLY
    tokenizer: Any = "unicode"
    min_freq: int = 2
    max_length: int = 512
    class_weight: Any = None
    epochs: int = 10
    batch_size: int = 32
    learning_rate: float = 5e-3
    max_steps: int | None = None
    patience: int | None = 3
    validation_fraction: float | None = 0.1
    precision: str = "float32"
    device: str = "auto"
    random_state: Any = 0
    verbose: bool | None = None

    def _learn_features(self, X: list[str]) -> None:
        if isinstance(self.module, nn.Module):
            raise TypeError(
                f"module is an instance of {type(self.module).__name__}, but each fit builds a new "
                "network. Pass the class, or a function of (n_words, n_classes)."
            )
        check_count("max_length", self.max_length)
        vocab = Vocab(min_freq=self.min_freq, specials=[PADDING, UNKNOWN], default_index=UNKNOWN)
        self.vocab_ = vocab.fit(map(get_tokenizer(self.tokenizer), X))

    def _build_network(self) -> nn.Module:
        return self.module(len(self.vocab_), self.n_logits_)

    def _features(self, X: list[str]) -> list[list[int]]:
        tokenize = get_tokenizer(self.tokenizer)
        return [self.vocab_.encode(tokenize(text) or [UNKNOWN]) for text in X]

    def _parts(self, features: list[int]) -> list[list[int]]:
        return [features[start:stop] for start, stop in cover(len(features), self.max_length, 0)]

    def _collate_features(self, features: list[list[int]]) -> Batch:
        return {"ids": pad(features), "mask": length_mask(list(map(len, features)))}

    def _logits(self, batch: Batch) -> torch.Tensor:
        logits = self.network_(*batch["features"].values())
        expected = (len(batch["features"]["ids"]), self.n_logits_)
        if logits.shape != expected:
            raise ValueError(
                f"The module returned shape {tuple(logits.shape)}, but should give one logit per "
                f"text and class: {expected}."
            )
        return logits.float()
