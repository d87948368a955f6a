"""What every model on a pretrained encoder shares: loading it, sharing it and storing it."""

from typing import Any, ClassVar

from torch import nn

from samesplit.neural import pretrained, weights
from samesplit.neural.model import NeuralModel
from samesplit.neural.windows import Pieces

DEFAULT_ENCODER = "distilbert/distilbert-base-uncased"


class EncoderModel(NeuralModel):
    """A model whose network has an `encoder`.

    `fit` calls `_load_encoder`, and `_build_network` then calls `_take_model`.

    Attributes
    ----------
    pieces_ : Pieces
        The tokenizer.
    architecture_ : str
        The encoder's configuration, as JSON.
    encoder_checksum_ : str
        The SHA-256 of the frozen weights.
    """

    encoder: Any
    max_length: int | None
    store_encoder: bool

    _prediction_tokens = 4096
    _default_max_length: ClassVar[int] = pretrained.DEFAULT_MAX_LENGTH

    def prepare(self) -> None:
        """Download the encoder, and import what it needs."""
        pretrained.load_pretrained(self.encoder)

    def _load_encoder(self) -> None:
        self.model_, tokenizer = pretrained.load_pretrained(self.encoder)
        self.pieces_ = pretrained.pieces_for(
            self.model_, tokenizer, self.max_length, self._default_max_length
        )
        self.architecture_ = pretrained.describe(self.model_)

    def _take_model(self) -> Any:
        """The Hugging Face model, which from now on only the network holds."""
        return self.__dict__.pop("model_")

    def _start_network(self) -> None:
        super()._start_network()
        self.encoder_checksum_ = pretrained.share_frozen(self.network_.encoder)

    def export_state(self) -> dict[str, Any]:
        state = super().export_state()
        return state | {"pieces_": self.pieces_.export_state()} if state else state

    def _export_weights(self) -> dict[str, Any]:
        left_out = {} if self.store_encoder else self._frozen_weights()
        return {name: a for name, a in super()._export_weights().items() if name not in left_out}

    def _frozen_weights(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.network_.named_parameters() if not p.requires_grad}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state | {"pieces_": Pieces(**state["pieces_"])})

    def _restore_network(self, stored: dict[str, Any]) -> None:
        if self.store_encoder:
            self.model_ = pretrained.build_empty(self.architecture_)
        else:
            self.model_, _ = pretrained.load_pretrained(self.encoder)
        self.network_ = self._new_network().to(self.device_).eval()
        weights.load_arrays(
            self.network_, stored, () if self.store_encoder else self._frozen_weights()
        )
        checksum = pretrained.share_frozen(self.network_.encoder)
        if not self.store_encoder and checksum != self.encoder_checksum_:
            raise ValueError(
                f"The encoder {self.encoder!r} is not the one that this model was trained on: "
                "its checksum differs. Put the original encoder back in its place."
            )
