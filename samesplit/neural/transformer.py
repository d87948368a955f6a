"""What the transformer estimators share: their arguments, their network and their defaults."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import torch
from torch import nn

from samesplit.extras import unknown_name
from samesplit.neural.devices import Batch
from samesplit.neural.encoder_model import DEFAULT_ENCODER, EncoderModel
from samesplit.neural.encoders import CopiedLayers, Encoder
from samesplit.neural.estimator import NeuralEstimator
from samesplit.neural.heads import AttentionLayers, PaddedLSTM
from samesplit.neural.network import FrozenStates, TransformerNetwork
from samesplit.neural.windows import Window
from samesplit.parameters import check_count, check_share
from samesplit.tasks.estimator import SearchSpace

CHOICES = {
    "finetune": ("all", "lora", "none"),
    "head": ("linear", "attention", "transformer", "lstm"),
    "head_init": ("copy", "random"),
}

# The weights in BERT-base's layers. Defaults are set for this size, and scaled for others.
BASE_SIZE = 12 * 12 * 768**2
# By default, epochs are added to reach this many steps for `BASE_SIZE`, within these limits.
BASE_STEPS, MAX_STEPS, MAX_EPOCHS = 200, 3000, 30
# On a CPU, a narrower encoder spends on converting to bfloat16 what its products gain.
MIN_WIDTH_FOR_BFLOAT16 = 128


@dataclass(eq=False, repr=False)
class TransformerEstimator(EncoderModel, NeuralEstimator):
    """A pretrained encoder, a head on it, and a linear output layer.

    Subclasses are dataclasses too, which gives them a constructor with these parameters and their
    own. `NeuralEstimator` lists the attributes.

    Parameters
    ----------
    encoder : str, path or MaskedLM
        A Hugging Face Hub name, a folder in that format, or a fitted `MaskedLM`.
    finetune : {"all", "lora", "none"}
        What the encoder learns: every weight, a low-rank change to each linear layer, or nothing.
        Models that freeze the same weights share one copy of them.
    head : {"linear", "attention", "transformer", "lstm"}, optional
        What comes between the encoder and the output layer: nothing, self-attention without the
        feed-forward block, whole transformer layers, or an LSTM. The default is the task's choice.
    head_layers : int, optional
        By default one, and for a copied head half of the encoder's.
    head_init : {"copy", "random"}
        With "copy", a transformer head on a frozen encoder starts as the encoder's layers above
        `read_layer`, if there are enough of them. Other heads always start at random.
    read_layer : int, optional
        The encoder layer whose output the head reads; 0 is the embeddings. By default the last,
        and for a copied head the one `head_layers` below it.
    lstm_layers : int
        LSTM layers after the head.
    lstm_width, lstm_bidirectional, lstm_dropout
        The width of each direction, whether there are two, and the dropout after each layer.
    dropout : float
        Dropout within the head and before the LSTM.
    max_length : int, optional
        Pieces in a window: by default the encoder's limit, up to 512. Longer input takes several.
    epochs, batch_size, learning_rate, head_learning_rate : optional
        By default they follow the sizes of the encoder and the data; `schedule_` has the values.
        `learning_rate` is for pretrained weights, or for the head if only that is trained.
    max_steps : int, optional
        The most updates to make.
    patience : int or None
        Stop after this many epochs below the best validation score.
    validation_fraction : float or None
        The share to hold out if `fit` gets no validation data.
    precision : {"auto", "float32", "bfloat16", "float16"}
        "auto" trains in 16 bits where that is faster, and on a CPU predicts in float32.
    pack : bool
        Put several windows in a row, if the encoder allows it. This changes only the speed.
    cuda_graphs : bool
        On a CUDA device, replay packed training steps as graphs. This has not been run on a GPU.
    cache_megabytes : float
        A frozen encoder's states are computed once for all epochs if they fit in this.
    store_encoder : bool
        False leaves frozen weights out of saved files and pickles, which then need `encoder`.
    device : str
        "auto", "cpu", "cuda", "cuda:1", "mps"...
    random_state : int or None
    verbose : bool or None
        Progress on stderr. None draws a bar only in a terminal or a notebook.
    """

    encoder: Any = DEFAULT_ENCODER
    _: KW_ONLY
    finetune: str = "all"
    head: str | None = None
    head_layers: int | None = None
    head_init: str = "copy"
    read_layer: int | None = None
    lstm_layers: int = 0
    lstm_width: int = 256
    lstm_bidirectional: bool = True
    lstm_dropout: float = 0.1
    dropout: float = 0.1
    max_length: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    head_learning_rate: float | None = None
    max_steps: int | None = None
    patience: int | None = 5
    validation_fraction: float | None = 0.1
    precision: str = "auto"
    pack: bool = True
    cuda_graphs: bool = False
    cache_megabytes: float = 2048
    store_encoder: bool = True
    device: str = "auto"
    random_state: Any = 0
    verbose: bool | None = None

    # The default epochs for an encoder of `BASE_SIZE`, given enough data.
    _base_epochs: ClassVar[int] = 3
    _output_norm: ClassVar[bool] = True

    @property
    def search_space(self) -> SearchSpace:  # type: ignore[override]
        """The LSTM's shape is searched only where there is an LSTM."""
        lstm = {"lstm_width": [128, 256, 512], "lstm_layers": [1, 2]} if self.lstm_layers else {}
        rates = {"learning_rate": (1e-5, 1e-3, "log"), "dropout": (0.0, 0.3)}
        return {**rates, "batch_size": [16, 32], **lstm}

    def _n_outputs(self) -> int:
        raise NotImplementedError

    def _default_head(self) -> str:
        return "linear"

    # Building

    def _start_encoder(self) -> None:
        """Check the parameters, and load the encoder. `_learn` calls this."""
        self.head_ = self._default_head() if self.head is None else self.head
        chosen = {"finetune": self.finetune, "head": self.head_, "head_init": self.head_init}
        for name, choice in chosen.items():
            if choice not in CHOICES[name]:
                raise ValueError(unknown_name(name, choice, CHOICES[name]))
        check_count("lstm_layers", self.lstm_layers, least=0)
        check_count("lstm_width", self.lstm_width)
        check_share("dropout", self.dropout)
        check_share("lstm_dropout", self.lstm_dropout)
        if self.head_layers is not None:
            check_count("head_layers", self.head_layers)
        self._check_storing()
        self._load_encoder()

    def _build_network(self) -> TransformerNetwork:
        encoder = Encoder(self._take_model(), self.pack)
        self.read_layer_, head = self._build_head(encoder)
        encoder.stop_at(self.read_layer_)
        if self.finetune == "none":
            encoder.freeze()
        elif self.finetune == "lora":
            encoder.add_lora()
        n_lstm_layers = self.lstm_layers or (self.head_layers or 1) * (self.head_ == "lstm")
        lstm = None
        if n_lstm_layers:
            shape = (self.lstm_width, n_lstm_layers, self.lstm_bidirectional)
            lstm = PaddedLSTM(encoder.width, *shape, self.lstm_dropout)
        return TransformerNetwork(
            encoder, head, lstm, self._n_outputs(), self.dropout, self._output_norm
        )

    def _build_head(self, encoder: Encoder) -> tuple[int, nn.Module | None]:
        """The encoder layer to read, and the layers that read it."""
        depth, read = encoder.n_layers, encoder.check_layer(self.read_layer)
        copies = (self.finetune, self.head_, self.head_init) == ("none", "transformer", "copy")
        if copies and encoder.is_known:
            n_layers = self.head_layers or depth - read or max(1, depth // 2)
            start = depth - n_layers if self.read_layer is None else read
            if 0 <= start < start + n_layers <= depth:
                return start, CopiedLayers(encoder, start, start + n_layers)
        head = None
        if self.head_ in ("attention", "transformer"):
            shape = (self.head_layers or 1, encoder.width, encoder.config.num_attention_heads)
            head = AttentionLayers(*shape, self.dropout, feed_forward=self.head_ == "transformer")
        return read, head

    # Training

    def _groups_by_length(self) -> bool:
        return not self.network_.encoder.packs

    def _allows_graphs(self) -> bool:
        return self.cuda_graphs and self.network_.encoder.packs

    def _collate_windows(self, windows: Sequence[Window]) -> Batch:
        """The keywords of `network_`."""
        return {"rows": self.network_.encoder.collate(windows, self._needs_few_shapes())}

    def _pretrained_parameters(self) -> list[nn.Parameter]:
        network = self.network_
        source = network.head if isinstance(network.head, CopiedLayers) else network.encoder
        trained = [p for p in source.parameters() if p.requires_grad]
        # With a new head alone to train, `learning_rate` is the rate that the user means.
        return trained or ([] if self.head_learning_rate else list(network.parameters()))

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        """A small encoder needs a higher rate and more steps, and little data needs more epochs."""
        network, config = self.network_, self.network_.encoder.config
        smallness = BASE_SIZE / (12 * config.num_hidden_layers * config.hidden_size**2)
        rate, epochs = 5e-5 * smallness**0.56, self._base_epochs
        steps = min(BASE_STEPS * math.sqrt(smallness), MAX_STEPS)
        head_rate = 1e-3
        if isinstance(network.head, AttentionLayers):
            head_rate /= len(network.head.layers)
        if self.finetune == "lora":
            rate = min(8 * rate, 3e-3)
        elif self.finetune == "all" or isinstance(network.head, CopiedLayers):
            rate = min(rate if self.finetune == "all" else 2 * rate, 1e-3)
        elif network.head is None and network.lstm is None:
            rate, epochs, steps = 3e-3, max(epochs, 10), MAX_STEPS
        else:
            rate, epochs = head_rate, max(epochs, 5)
        batch_size = self.batch_size or (16 if n_items < 2000 else 32)
        check_count("batch_size", batch_size)
        return {
            "epochs": max(epochs, min(round(steps * batch_size / n_items), MAX_EPOCHS)),
            "batch_size": batch_size,
            "learning_rate": float(f"{rate:.2g}"),
            "head_learning_rate": head_rate,
            # A host that runs out of memory gives no error to recover from.
            "max_tokens": 4096 if self.device_ == "cpu" else None,
        }

    def _training_dtype(self) -> torch.dtype:
        is_narrow = self.network_.encoder.width < MIN_WIDTH_FOR_BFLOAT16
        if self.precision == "auto" and self.device_ == "cpu" and is_narrow:
            return torch.float32
        return super()._training_dtype()

    def _train_on(self, items: Sequence[Any], *args: Any, **kwargs: Any) -> None:
        dtype, budget = self._training_dtype(), self.cache_megabytes * 2**20
        n_bytes = sum(map(self._length, items)) * self.network_.encoder.width * dtype.itemsize
        is_read_again = self._schedule(len(items) or 1).epochs > 1
        is_worth_keeping = self.finetune == "none" and is_read_again and n_bytes <= budget
        if is_worth_keeping and not self._uses_graphs():  # a graph cannot look windows up
            self.network_.frozen_states = FrozenStates(budget, dtype)
        super()._train_on(items, *args, **kwargs)
        self.network_.frozen_states = None

    # Storing

    def _check_storing(self) -> None:
        if not self.store_encoder and self.finetune == "all":
            raise ValueError(
                "store_encoder=False would lose the encoder that finetune='all' trains. "
                "Store it, or choose finetune='none' or 'lora'."
            )

    def _export_weights(self) -> dict[str, Any]:
        self._check_storing()
        return super()._export_weights()
