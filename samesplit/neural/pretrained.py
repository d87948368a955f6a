"""Loads Hugging Face encoders, and shares their frozen weights between models."""

import contextlib
import hashlib
import inspect
import json
import os
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from samesplit.neural.windows import Pieces
from samesplit.parameters import check_count
from samesplit.storable import check_layer_counts

# Attention's cost grows with the square of the length, so longer windows must be asked for.
DEFAULT_MAX_LENGTH = 512

# Stored weights cannot bound an encoder's depth: its layers may share them, or be cut off.
MAX_ENCODER_LAYERS = 500

# Settings through which a configuration could make transformers fetch or run other code.
_UNSAFE_SETTINGS = ("implementation", "auto_map", "quantization", "kernel", "transformers_weights")

_frozen_weights: weakref.WeakValueDictionary[tuple[str, str, str], nn.Parameter]
_frozen_weights = weakref.WeakValueDictionary()


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide the report of unused pre-training heads; `load_pretrained` checks what matters."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda make, args, kwargs: make(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _without_pooler(config: Any, auto_class: str) -> dict[str, bool]:
    from transformers import MODEL_MAPPING

    has_pooler = "add_pooling_layer" in inspect.signature(MODEL_MAPPING[type(config)]).parameters
    return {"add_pooling_layer": False} if has_pooler and auto_class == "AutoModel" else {}


def _load(name: str, auto_class: str, from_cache: bool) -> tuple[Any, Any, list[str]]:
    import transformers

    safely = {"trust_remote_code": False, "local_files_only": from_cache}
    config = transformers.AutoConfig.from_pretrained(name, **safely)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True, **safely)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("Its tokenizer's files are missing.")
    options = {"config": config, **safely, **_without_pooler(config, auto_class)}
    model, report = getattr(transformers, auto_class).from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **options
    )
    return model, tokenizer, sorted(report["missing_keys"])


def load_pretrained(source: Any, auto_class: str = "AutoModel") -> tuple[Any, Any]:
    """The model and tokenizer of a Hub name, a folder, or an object with `save_pretrained`."""
    if hasattr(source, "save_pretrained"):
        with tempfile.TemporaryDirectory() as folder, quietly():
            source.save_pretrained(folder)
            return load_pretrained(folder, auto_class)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"encoder is a Hub name, a folder or a fitted MaskedLM, not {source!r:.60}."
        )
    name = os.path.expanduser(source)
    try:
        with quietly():
            try:  # once an encoder is in the cache, a fit needs no connection
                model, tokenizer, missing = _load(name, auto_class, from_cache=True)
            except (OSError, ValueError):
                model, tokenizer, missing = _load(name, auto_class, from_cache=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"Cannot load the encoder {name!r}. Check the Hub name or the folder, and the "
            f"connection. ({str(error).strip().splitlines()[0]})"
        ) from error
    if missing:
        raise ValueError(
            f"The encoder {name!r} lacks {len(missing)} of its weights, such as {missing[0]}, "
            "which would stay random. Check that its files belong together."
        )
    if model.config.is_encoder_decoder or not tokenizer.is_fast:
        raise ValueError(f"{name!r} is not an encoder with a fast tokenizer. Choose another.")
    for weights in model.parameters():  # they may be mapped from a file that is later replaced
        weights.data = weights.data.clone()
    return model, tokenizer


def first_position(model: Any) -> int:
    """RoBERTa's family counts positions from one past its padding id."""
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def pieces_for(
    model: Any, tokenizer: Any, max_length: int | None, default: int = DEFAULT_MAX_LENGTH
) -> Pieces:
    """The tokenizer with its window size, which the model limits: a tokenizer's may be 1e30."""
    limit = getattr(model.config, "max_position_embeddings", -1) - first_position(model)
    if max_length is None:
        max_length = min(limit, default) if limit > 0 else default
    check_count("max_length", max_length)
    if 0 < limit < max_length:
        raise ValueError(
            f"max_length={max_length} is more than the encoder's {limit} positions. Lower it: "
            "longer texts are covered by several windows."
        )
    return Pieces(tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token_id or 0, max_length)


def _safe_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in settings.items()
        if not name.startswith("_") and not any(part in name for part in _UNSAFE_SETTINGS)
    }


def describe(model: Any) -> str:
    """The model's architecture, as JSON."""
    return json.dumps(_safe_settings(json.loads(model.config.to_json_string(use_diff=False))))


def build_empty(description: str, auto_class: str = "AutoModel") -> Any:
    """A model of the architecture that `describe` gave, whose weights are yet to be filled in."""
    import transformers
    from transformers.initialization import no_init_weights

    def checked(settings: dict[str, Any]) -> dict[str, Any]:
        check_layer_counts(settings, MAX_ENCODER_LAYERS)
        return _safe_settings(settings)

    config = transformers.AutoConfig.for_model(**json.loads(description, object_hook=checked))
    options = {"trust_remote_code": False, **_without_pooler(config, auto_class)}
    with no_init_weights():
        model = getattr(transformers, auto_class).from_config(
            config, dtype=torch.float32, **options
        )
    model.tie_weights()
    return model


def share_frozen(model: nn.Module) -> str:
    """Point each frozen weight at the one copy of it in this process, and return their checksum.

    Weights are recognised by their contents, so it does not matter where they were loaded from.
    """
    digests = []
    for name, weights in list(model.named_parameters()):
        if not weights.requires_grad:
            digest = hashlib.sha256(str(tuple(weights.shape)).encode())
            digest.update(weights.cpu().contiguous().numpy().data)
            digests.append(digest.digest())
            key = (name, digest.hexdigest(), str(weights.device))
            owner, _, attribute = name.rpartition(".")
            setattr(model.get_submodule(owner), attribute, _frozen_weights.setdefault(key, weights))
    # Stored files hold the checksum, so it leaves out what transformers may change: names, order.
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
