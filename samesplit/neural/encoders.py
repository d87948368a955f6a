"""A Hugging Face encoder as a plain module: whole, frozen, or frozen with LoRA."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from samesplit.neural.devices import Batch
from samesplit.neural.dropout import use_cheap_dropout
from samesplit.neural.packing import block_mask, collate_windows
from samesplit.neural.pretrained import first_position
from samesplit.neural.windows import Window

# These take a mask per pair of pieces and explicit positions, and their layers can be called alone.
KNOWN_FAMILIES = {
    "bert",
    "camembert",
    "distilbert",
    "electra",
    "modernbert",
    "roberta",
    "xlm-roberta",
}

LORA_RANK = 16


class LoraLinear(nn.Module):
    """A frozen linear layer plus a low-rank change: y = W x + b + 2 U D x, with U zero at first."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = frozen.weight, frozen.bias
        self.lora_down = nn.Linear(frozen.in_features, LORA_RANK, bias=False)
        self.lora_up = nn.Linear(LORA_RANK, frozen.out_features, bias=False)
        nn.init.zeros_(self.lora_up.weight)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.linear(x, self.weight, self.bias) + self.lora_up(2 * self.lora_down(x))


def _attention_mask(config: Any, segments: torch.Tensor) -> Any:
    if config.model_type != "modernbert":
        return block_mask(segments)
    local = block_mask(segments, reach=config.local_attention // 2)
    return {"full_attention": block_mask(segments), "sliding_attention": local}


class Encoder(nn.Module):
    """From rows of pieces to a state for each piece, `[rows, width, hidden]`."""

    def __init__(self, model: Any, pack: bool = True) -> None:
        super().__init__()
        self.model, self.config = model, model.config
        self.width, self.n_layers = self.config.hidden_size, self.config.num_hidden_layers
        self.is_known = self.config.model_type in KNOWN_FAMILIES and not getattr(
            self.config, "is_decoder", False
        )
        self.packs = pack and self.is_known
        if self.packs:
            use_cheap_dropout(model)
        self.pad_id = getattr(self.config, "pad_token_id", None) or 0
        self.first_position = first_position(model)
        self.takes_types = "token_type_ids" in inspect.signature(model.forward).parameters
        self.takes_types &= getattr(self.config, "type_vocab_size", 0) > 1
        self.is_frozen = False
        self.output_layer: int | None = None
        # A batch touches few of the vocabulary's rows, and only those need an update.
        model.get_input_embeddings().sparse = self.is_known

    def layers(self) -> nn.ModuleList:
        return next(m for m in self.model.modules() if isinstance(m, nn.ModuleList))

    def check_layer(self, layer: int | None) -> int:
        """The number of the layer to read, which by default is the last."""
        if layer is not None and layer not in range(self.n_layers + 1):
            raise ValueError(f"read_layer={layer!r}, but the encoder has 0 to {self.n_layers}.")
        return self.n_layers if layer is None else layer

    def stop_at(self, layer: int) -> None:
        """Give the output of this layer (0 for the embeddings) in place of the last one's."""
        if layer == self.n_layers:
            return
        if not self.is_known:
            self.output_layer = layer
            return
        del self.layers()[layer:]
        if hasattr(self.model, "final_norm"):
            self.model.final_norm = nn.Identity()

    def freeze(self) -> None:
        self.is_frozen = True
        self.requires_grad_(False)

    def add_lora(self) -> None:
        """Freeze the weights, and let every linear layer learn a low-rank change."""
        self.requires_grad_(False)
        for module in list(self.model.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Linear:
                    setattr(module, name, LoraLinear(child))

    def train(self, mode: bool = True) -> "Encoder":
        return super().train(mode and not self.is_frozen)  # frozen states have no dropout

    def collate(self, windows: Sequence[Window], few_shapes: bool = False) -> Batch:
        """The input of `forward`. A GPU's attention kernels like aligned rows."""
        on_gpu = not self.model.get_input_embeddings().weight.is_cpu
        multiple = 16 if self.packs and on_gpu else 1
        return collate_windows(windows, self.packs, self.pad_id, multiple, few_shapes)

    def forward(self, rows: Batch) -> torch.Tensor:
        inputs: dict[str, Any] = {"input_ids": rows["ids"]}
        if self.takes_types:
            inputs["token_type_ids"] = rows["type_ids"]
        if self.packs:
            inputs["position_ids"] = rows["positions"] + self.first_position
            inputs["attention_mask"] = _attention_mask(self.config, rows["segments"])
        else:
            inputs["attention_mask"] = (rows["segments"] > 0).long()
        if self.output_layer is None:
            return self.model(**inputs, return_dict=True).last_hidden_state
        outputs = self.model(**inputs, return_dict=True, output_hidden_states=True)
        return outputs.hidden_states[self.output_layer]


class CopiedLayers(nn.Module):
    """A head that starts as a copy of a known encoder's layers `start:stop`."""

    def __init__(self, encoder: Encoder, start: int, stop: int) -> None:
        super().__init__()
        self.config = encoder.config
        self.layers = copy.deepcopy(encoder.layers()[start:stop])
        # ModernBERT rotates by position in every layer, and normalises after the last.
        self.rotary = copy.deepcopy(getattr(encoder.model, "rotary_emb", None))
        self.norm = copy.deepcopy(getattr(encoder.model, "final_norm", nn.Identity()))

    def forward(self, states: torch.Tensor, rows: Batch) -> torch.Tensor:
        mask = _attention_mask(self.config, rows["segments"])
        for layer in self.layers:
            if self.rotary is None:
                states = layer(states, mask)
            else:
                kind = layer.attention_type
                states = layer(states, mask[kind], self.rotary(states, rows["positions"], kind))
        return self.norm(states)
