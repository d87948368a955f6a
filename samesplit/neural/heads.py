"""Layers that start at random on top of an encoder."""

import contextlib

import torch
from torch import nn
from torch.nn import functional

from samesplit.neural.devices import Batch
from samesplit.neural.dropout import Dropout
from samesplit.neural.packing import block_mask


class AttentionLayer(nn.Module):
    """x + attention(norm(x)), and then, in a whole transformer layer, x + feed_forward(norm(x))."""

    def __init__(self, width: int, n_heads: int, dropout: float, feed_forward: bool) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        # With keys equal to queries, each piece starts out attending to pieces like itself. From
        # unrelated ones, a head takes long to find a question's words in the context.
        query, key, _ = self.query_key_value.weight.detach().split(width)
        key.copy_(query.normal_(std=0.8 / width**0.5))
        self.mix = nn.Linear(width, width)
        self.dropout = Dropout(dropout)
        self.feed_forward = None
        if feed_forward:
            self.feed_forward = nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, 4 * width),
                nn.GELU(),
                nn.Linear(4 * width, width),
            )

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        projected = self.query_key_value(self.norm(states)).unflatten(-1, (3, self.n_heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
        states = states + self.dropout(self.mix(attended.transpose(1, 2).flatten(2)))
        if self.feed_forward is not None:
            states = states + self.dropout(self.feed_forward(states))
        return states


class AttentionLayers(nn.Module):
    """Self-attention within each window of the packed rows."""

    def __init__(
        self, n_layers: int, width: int, n_heads: int, dropout: float, feed_forward: bool
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            AttentionLayer(width, n_heads, dropout, feed_forward) for _ in range(n_layers)
        )

    def forward(self, states: torch.Tensor, rows: Batch) -> torch.Tensor:
        mask = block_mask(rows["segments"])
        for layer in self.layers:
            states = layer(states, mask)
        return states


class PaddedLSTM(nn.Module):
    """A stacked LSTM over right-padded sequences, whose outputs do not depend on the padding.

    The backward direction reads each sequence reversed within its own length. Unlike a
    `PackedSequence`, this needs no lengths on the host and keeps the CPU's fused kernel.
    """

    def __init__(
        self, n_inputs: int, width: int, n_layers: int, bidirectional: bool, dropout: float
    ) -> None:
        super().__init__()
        n_directions = 2 if bidirectional else 1
        self.n_outputs = n_directions * width
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(size, width, batch_first=True) for _ in range(n_directions))
            for size in [n_inputs] + [self.n_outputs] * (n_layers - 1)
        )

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From `[sequences, longest, n_inputs]` to `[sequences, longest, n_outputs]`."""
        steps = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
        mirror = (
            mirror + len(steps) * torch.arange(len(mask), device=mask.device)[:, None]
        ).ravel()

        def reverse(x: torch.Tensor) -> torch.Tensor:
            return x.flatten(0, 1).index_select(0, mirror).view_as(x)

        # cuDNN may take float16 where bfloat16 was asked for, and then the loss is not scaled.
        with torch.autocast("cuda", enabled=False) if states.is_cuda else contextlib.nullcontext():
            for directions in self.layers:
                forwards, *backwards = directions.children()
                states = states.float()
                outputs = [forwards(states)[0]]
                outputs += [reverse(lstm(reverse(states))[0]) for lstm in backwards]
                states = self.dropout(torch.cat(outputs, dim=-1))
        return states
