"""The network of every transformer estimator: encoder, head, LSTM, norm and output layer."""

from array import array

import torch
from torch import nn

from samesplit.neural.devices import Batch
from samesplit.neural.dropout import Dropout
from samesplit.neural.encoders import Encoder
from samesplit.neural.heads import PaddedLSTM
from samesplit.neural.packing import unpack
from samesplit.neural.windows import Window


def mean_pool(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """The mean state of each sequence, without its padding."""
    return (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(
        min=1
    )


def span_means(states: torch.Tensor, spans: torch.Tensor) -> torch.Tensor:
    """The mean state over each (start, stop) of `spans`, which is `[windows, spans, 2]`."""
    steps = torch.arange(states.shape[1], device=states.device)
    starts, stops = spans[..., :1], spans[..., 1:]
    inside = (starts <= steps) & (steps < stops)
    return (inside.to(states.dtype) @ states) / (stops - starts).clamp(min=1)


class FrozenStates:
    """Remembers a frozen encoder's states for each window, up to `max_bytes` of them."""

    def __init__(self, max_bytes: float, dtype: torch.dtype) -> None:
        self.bytes_left, self.dtype = max_bytes, dtype
        self.states: dict[bytes, torch.Tensor] = {}

    @staticmethod
    def _key(window: Window) -> bytes:
        return array("i", window.ids + window.type_ids).tobytes()

    def get(self, encoder: Encoder, rows: Batch) -> torch.Tensor:
        keys = list(map(self._key, rows["windows"]))
        if all(key in self.states for key in keys):
            states = rows["ids"].new_zeros((*rows["ids"].shape, encoder.width), dtype=self.dtype)
            for key, (row, column) in zip(keys, rows["places"], strict=True):
                states[row, column : column + len(self.states[key])] = self.states[key]
            return states.float()
        states = encoder(rows).to(self.dtype)
        for key, window, (row, column) in zip(keys, rows["windows"], rows["places"], strict=True):
            own = states[row, column : column + len(window.ids)]
            if key not in self.states and own.nbytes <= self.bytes_left:
                self.states[key] = own.clone()
                self.bytes_left -= own.nbytes
        return states.float()


class TransformerNetwork(nn.Module):
    """Gives logits for each piece, for each span of pieces, or for each whole window."""

    def __init__(
        self,
        encoder: Encoder,
        head: nn.Module | None,
        lstm: PaddedLSTM | None,
        n_outputs: int,
        dropout: float,
        norm: bool,
    ) -> None:
        super().__init__()
        width = encoder.width if lstm is None else lstm.n_outputs
        self.encoder, self.head = encoder, head
        self.dropout, self.lstm = Dropout(dropout), lstm
        self.norm = nn.LayerNorm(width) if norm else nn.Identity()
        self.output = nn.Linear(width, n_outputs)
        # Small logits at first: every class starts out about equally likely.
        nn.init.normal_(self.output.weight, std=0.2 / width**0.5)
        nn.init.zeros_(self.output.bias)
        self.frozen_states: FrozenStates | None = None

    def forward(
        self, rows: Batch, spans: torch.Tensor | None = None, pool: bool = False
    ) -> torch.Tensor:
        """Logits of shape `[windows, longest or spans, outputs]`; pooled, `[windows, outputs]`."""
        remembered = self.frozen_states
        states = self.encoder(rows) if remembered is None else remembered.get(self.encoder, rows)
        if self.head is not None:
            states = self.head(states, rows)
        states, mask = unpack(self.dropout(states), rows), rows["mask"]
        if spans is not None:
            states, mask = span_means(states, spans), spans[..., 0] < spans[..., 1]
        if self.lstm is not None:
            states = self.lstm(states, mask)
        if pool:
            states = mean_pool(states, mask)
        # 16-bit logits would have ties.
        with torch.autocast(states.device.type, enabled=False):
            return self.output(self.norm(states.float()))
