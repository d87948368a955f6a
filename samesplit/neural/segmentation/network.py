"""Embedding, one bidirectional LSTM, and a score for each of the tags B, I, E and S."""

import torch
from torch import nn

from samesplit.neural.heads import PaddedLSTM


class BIESNetwork(nn.Module):
    def __init__(self, n_rows: int, embedding_width: int, hidden_width: int, dropout: float):
        super().__init__()
        self.embedding = nn.EmbeddingBag(n_rows, embedding_width, mode="mean")
        self.dropout = nn.Dropout(dropout)
        self.lstm = PaddedLSTM(embedding_width, hidden_width, 1, True, dropout)
        self.output = nn.Linear(2 * hidden_width, 4)
        # PyTorch gives each direction two biases, which only ever act as their sum.
        for direction in self.directions():
            nn.init.zeros_(direction.get_parameter("bias_hh_l0")).requires_grad_(False)

    def directions(self) -> list[nn.Module]:
        """The forward and the backward LSTM."""
        return [module for module in self.lstm.modules() if isinstance(module, nn.LSTM)]

    def forward(self, rows: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
        """Scores `[windows, longest, 4]`. Each unit takes the next `sizes` of the flat `rows`."""
        offsets = sizes.flatten().cumsum(0) - sizes.flatten()
        inputs = self.embedding(rows, offsets).unflatten(0, sizes.shape)
        return self.output(self.lstm(self.dropout(inputs), sizes > 0))
