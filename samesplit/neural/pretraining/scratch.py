"""A new tokenizer and a new DistilBERT-style encoder, for training from scratch."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

SPECIAL_TOKENS = {
    f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")
}
HEAD_WIDTH = 32


def wrap_tokenizer(tokenizer: str, special_tokens: dict[str, str], **options: Any) -> Any:
    """A Hugging Face tokenizer from the JSON of a `tokenizers.Tokenizer`."""
    from transformers import PreTrainedTokenizerFast

    backend = Tokenizer.from_str(tokenizer)
    return PreTrainedTokenizerFast(tokenizer_object=backend, **special_tokens, **options)


def train_tokenizer(texts: Iterable[str], vocab_size: int, lowercase: bool) -> Any:
    """Byte-level BPE: no character is ever unknown, and unlike WordPiece it trains repeatably."""
    tokenizer = Tokenizer(models.BPE())
    steps = [normalizers.NFKC(), *([normalizers.Lowercase()] if lowercase else [])]
    tokenizer.normalizer = normalizers.Sequence(steps)
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.BertPreTokenizer(), to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=2,
        special_tokens=list(SPECIAL_TOKENS.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    ends = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", ends
    )
    return wrap_tokenizer(tokenizer.to_str(), SPECIAL_TOKENS)


def load_tokenizer(source: Any) -> Any:
    """The tokenizer of a Hub name or a folder; a Hugging Face tokenizer is itself."""
    from transformers import AutoTokenizer

    if hasattr(source, "backend_tokenizer"):
        return source
    try:
        return AutoTokenizer.from_pretrained(
            os.path.expanduser(source), add_prefix_space=True, trust_remote_code=False
        )
    except (OSError, TypeError, ValueError) as error:
        raise ValueError(
            f"Cannot load the tokenizer {source!r:.60}. Give a Hub name, a folder or a fast "
            "Hugging Face tokenizer."
        ) from error


def new_model(tokenizer: Any, n_layers: int, width: int, max_length: int, dropout: float) -> Any:
    from transformers import DistilBertConfig, DistilBertForMaskedLM

    config = DistilBertConfig(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        max_position_embeddings=max_length,
        n_layers=n_layers,
        dim=width,
        hidden_dim=4 * width,
        n_heads=width // HEAD_WIDTH,
        dropout=dropout,
        attention_dropout=0.0,  # which lets attention use the fused kernels on a CPU too
    )
    model = DistilBertForMaskedLM(config)
    _attend_to_neighbours(model.distilbert)
    return model


@torch.no_grad()
def _attend_to_neighbours(encoder: Any) -> None:
    """Start with attention that looks one or two pieces to the left or right.

    From random weights, a masked model predicts piece frequencies for thousands of steps before it
    finds out what position means. So the first `HEAD_WIDTH` dimensions start as waves of the
    position p, and each head's query turns them by its shift d:

        query(p) · key(q) ∝ Σ_ω cos(ω (p + d − q)), which peaks at q = p + d
    """
    half, positions = HEAD_WIDTH // 2, encoder.embeddings.position_embeddings.weight
    frequencies = torch.linspace(0.05, 3.0, half) * torch.linspace(0.5, 1, half)
    angles = torch.arange(len(positions))[:, None] * frequencies
    positions[:, :HEAD_WIDTH] = 0.04 * torch.cat([angles.cos(), angles.sin()], dim=1)
    positions[:, HEAD_WIDTH:] = 0
    encoder.embeddings.word_embeddings.weight[:, :HEAD_WIDTH] *= 0.25
    for layer in encoder.transformer.layer:
        queries, keys = layer.attention.q_lin.weight, layer.attention.k_lin.weight
        for head, shift in zip(range(len(keys) // HEAD_WIDTH), (-1, 1, -2, 2), strict=False):
            cos, sin = (shift * frequencies).cos().diag(), (shift * frequencies).sin().diag()
            rows = slice(head * HEAD_WIDTH, (head + 1) * HEAD_WIDTH)
            queries[rows, :HEAD_WIDTH] = 0.8 * torch.vstack(
                [torch.hstack([cos, -sin]), torch.hstack([sin, cos])]
            )
            keys[rows, :HEAD_WIDTH] = 0.8 * torch.eye(HEAD_WIDTH)


@torch.no_grad()
def start_at_unigram(model: Any, counts: NDArray[np.int64]) -> None:
    """Set the output bias to the pieces' log frequencies, which training would learn first."""
    bias = model.get_output_embeddings().bias
    bias.copy_(torch.from_numpy(np.log((counts + 1) / (counts + 1).mean())))
