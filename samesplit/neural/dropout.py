"""Dropout that is cheap on a CPU, where PyTorch's own takes a tenth of a training step."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

ATTENTION_NAME = "samesplit"


def drop(x: torch.Tensor, p: float) -> torch.Tensor:
    """Dropout that decides four values from each 64-bit random number."""
    if not x.is_cpu or not 0 < p < 1:
        return functional.dropout(x, p)
    bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
    # 1 from the threshold up and 0 below it. Arithmetic is vectorised where comparing is not.
    threshold = min(max(round(p * 2**16), 1), 2**16 - 1) - 2**15
    kept = draws.clamp_(threshold - 1, threshold).sub_(threshold - 1)
    return (x * kept.to(x.dtype)).mul_(1 / (1 - p))


class Dropout(nn.Dropout):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return drop(x, self.p) if self.training and self.p else x


def _attention(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor,
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """softmax(scaling * Q K^T + mask) V. With dropout, PyTorch's would be in float32 on a CPU."""
    if dropout and query.is_cpu:
        scores = (query * (scaling or query.shape[-1] ** -0.5)) @ key.mT
        attended = drop((scores + attention_mask.to(scores.dtype)).softmax(dim=-1), dropout) @ value
    else:
        attended = functional.scaled_dot_product_attention(
            query, key, value, attention_mask, dropout, scale=scaling
        )
    return attended.transpose(1, 2).contiguous(), None


def use_cheap_dropout(model: Any) -> None:
    """Change a Hugging Face encoder, which from now on needs a mask for each pair of pieces."""
    from transformers import AttentionInterface

    AttentionInterface.register(ATTENTION_NAME, _attention)
    model.set_attn_implementation(ATTENTION_NAME)
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p))
