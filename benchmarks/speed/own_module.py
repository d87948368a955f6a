"""A network such as a user would give `ModuleClassifier`."""

import torch
from torch import nn

from samesplit.neural import ModuleClassifier


class MaxOfWords(nn.Module):
    def __init__(self, n_words: int, n_classes: int) -> None:
        super().__init__()
        self.embed, self.output = nn.Embedding(n_words, 64), nn.Linear(64, n_classes)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.output((self.embed(ids).relu() * mask[..., None]).amax(dim=1))


def classifier() -> ModuleClassifier:
    return ModuleClassifier(MaxOfWords)
