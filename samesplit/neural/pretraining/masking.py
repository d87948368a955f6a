"""Hiding pieces of a window, and the network that predicts them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from samesplit.neural.batching import length_mask, pad
from samesplit.neural.devices import Batch
from samesplit.neural.windows import Pieces

Ids = NDArray[np.int64]
NO_TARGET = -100  # which `cross_entropy` ignores

# The modules from an encoder's states to logits, for the families that are known to be a chain.
_HEADS = {
    "bert": ["cls"],
    "distilbert": ["vocab_transform", "activation", "vocab_layer_norm", "vocab_projector"],
    "modernbert": ["head", "decoder"],
    **{family: ["lm_head"] for family in ("camembert", "roberta", "xlm-roberta")},
}


class Masked(NamedTuple):
    """An encoder's input, the positions to predict, and the pieces that were there."""

    ids: Ids
    positions: Ids
    targets: Ids


class Masker:
    """Puts pieces between the encoder's special pieces, and hides some of them."""

    def __init__(self, pieces: Pieces, mask_token: str, probability: float) -> None:
        tokenizer, self.probability = pieces.tokenizer, probability
        self.mask_id = cast(int, tokenizer.token_to_id(mask_token))
        frame = pieces.window([], 0, 0)
        self.opening, self.closing = frame.ids[: frame.offset], frame.ids[frame.offset :]
        self.is_ordinary = np.ones(tokenizer.get_vocab_size(), dtype=bool)
        added = tokenizer.get_added_tokens_decoder()
        self.is_ordinary[[id for id, token in added.items() if token.special]] = False
        self.ordinary_ids = np.flatnonzero(self.is_ordinary)

    def hide(self, ids: Any, positions: Ids) -> Masked:
        """Replace the pieces at `positions` by the mask."""
        framed = np.concatenate([self.opening, ids, self.closing]).astype(np.int64)
        positions = positions + len(self.opening)
        targets, framed[positions] = framed[positions], self.mask_id
        return Masked(framed, positions, targets)

    def draw(self, ids: Ids, rng: np.random.Generator, training: bool) -> Masked:
        """Hide a random share of the ordinary pieces, and at least one.

        In training, as for BERT, a tenth of them show a random piece and a tenth stay as they are,
        because later tasks have no masks. Evaluation would be flattered by the ones that stay.
        """
        ordinary = np.flatnonzero(self.is_ordinary[ids])
        n_hidden = max(1, round(self.probability * len(ordinary)))
        masked = self.hide(ids, rng.permutation(ordinary)[:n_hidden])
        if training:
            chance = rng.random(len(masked.targets))
            shown = np.where(
                chance < 0.1, rng.choice(self.ordinary_ids, len(chance)), masked.targets
            )
            masked.ids[masked.positions] = np.where(chance < 0.2, shown, self.mask_id)
        return masked


def collate(items: Sequence[Masked], pad_id: int, few_shapes: bool = False) -> Batch:
    """`slots` are the hidden positions in the flattened `ids`, item after item."""
    ids, lengths = pad([item.ids for item in items], pad_id), [len(item.ids) for item in items]
    slots = [row * ids.shape[1] + item.positions for row, item in enumerate(items)]
    return {
        "ids": ids,
        "attention_mask": length_mask(lengths).long() if min(lengths) < max(lengths) else None,
        "slots": pad([np.concatenate(slots)], 0, few_shapes)[0],
        "targets": pad([np.concatenate([item.targets for item in items])], NO_TARGET, few_shapes)[
            0
        ],
        "sizes": [len(item.targets) for item in items],
    }


class MaskedNetwork(nn.Module):
    """A Hugging Face masked LM that gives logits for the hidden positions only.

    The product with the vocabulary is most of a small model's work, and 85% of it would be unused.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> torch.Tensor:
        inputs = {"input_ids": batch["ids"], "attention_mask": batch["attention_mask"]}
        head = _HEADS.get(self.model.config.model_type, [])
        values = (self.model.base_model if head else self.model)(**inputs)[0]
        values = values.flatten(0, 1).index_select(0, batch["slots"])
        for name in head:
            values = getattr(self.model, name)(values)
        return values.float()
