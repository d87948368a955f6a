"""Training an encoder on plain text, by predicting hidden pieces."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch.nn import functional

from samesplit.neural import pretrained
from samesplit.neural.devices import Batch
from samesplit.neural.encoders import KNOWN_FAMILIES
from samesplit.neural.estimator import Folder, NeuralEstimator
from samesplit.neural.pretraining import masking, scratch
from samesplit.neural.pretraining.filling import BLANK, Filler
from samesplit.neural.pretraining.masking import Ids, Masked, MaskedNetwork, Masker
from samesplit.neural.pretraining.spool import Spool, id_chunks, shuffled, spooled
from samesplit.neural.pretraining.texts import read_texts, take_characters
from samesplit.neural.trainer import OnEpoch
from samesplit.neural.windows import Pieces
from samesplit.parameters import check_count, check_rate, check_share
from samesplit.tasks.inputs import as_texts

_AUTO_CLASS = "AutoModelForMaskedLM"
# A new tokenizer learns from this many characters of the text for each piece of its vocabulary.
_CHARACTERS_PER_PIECE = 500
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 8, 1024  # windows


@dataclass(eq=False, repr=False)
class MaskedLM(NeuralEstimator):
    """A masked language model: a new DistilBERT-style encoder, or a pretrained one trained further.

    Once fitted, it serves as `encoder=` of the transformer estimators.

    Parameters
    ----------
    encoder : str, path or MaskedLM, optional
        The model to continue: a Hub name, a folder or a fitted `MaskedLM`. None starts afresh,
        and only then do `tokenizer` to `dropout` apply.
    tokenizer : str, path or Hugging Face tokenizer, optional
        By default one is trained on the text, with `vocab_size` pieces at most and `lowercase`.
    vocab_size, lowercase
    n_layers, hidden_width : int
        The size of the encoder. The width is a multiple of 32.
    dropout : float
    max_length : int
        Pieces in a window. Texts are joined by the separator piece and cut to this length.
    mask_probability : float
        The share of the pieces to predict. They are drawn anew each time a window is seen.
    epochs, batch_size, learning_rate : optional
        By default they follow the sizes of the encoder and the text; `schedule_` has the values.
    max_steps : int, optional
        The most updates to make. Only the text that they need is read, so it may be endless.
    validation_fraction : float or None
        The share of the windows to hold out, if there is no `X_val`: from 8 to 1,024, or none.
    encoding : str
        Of the files that are read.
    precision, cuda_graphs, device, random_state, verbose
        As in `TransformerEstimator`.

    Attributes
    ----------
    history_ : list of dict
        `val_score` is minus the validation loss, like `score`.

    Examples
    --------
    >>> texts = ["Ida bakes bread", "Per sails old boats"] * 100
    >>> model = MaskedLM(n_layers=1, hidden_width=64, max_length=16, max_steps=100).fit(texts)
    >>> model.fill_mask("Ida [MASK] bread")[0].word
    'bakes'
    """

    task: ClassVar[str] = "pretraining"
    _prediction_tokens: ClassVar[int] = 2048

    encoder: Any = None
    _: KW_ONLY
    tokenizer: Any = None
    vocab_size: int = 8192
    lowercase: bool = True
    n_layers: int = 4
    hidden_width: int = 256
    dropout: float = 0.1
    max_length: int = 128
    mask_probability: float = 0.15
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    max_steps: int | None = None
    validation_fraction: float | None = 0.02
    encoding: str = "utf-8-sig"
    precision: str = "auto"
    cuda_graphs: bool = False
    device: str = "auto"
    random_state: Any = 0
    verbose: bool | None = None

    # Fitting

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: None = None,
        *,
        X_val: Any = None,
        on_epoch: OnEpoch | None = None,
        checkpoint: Folder | None = None,
    ) -> Self:
        """Train on a file, a folder of text shards, or any iterable of texts or of paths.

        The text is read once, and its pieces are kept in a temporary file, in `checkpoint` if that
        is given. The same call resumes from that folder.
        """
        self._forget()
        self._check_parameters()
        with self._fitting():
            texts = self._start_model(read_texts(X, self.encoding, self._seed()))
            self._start_network()
            with spooled(
                self._id_chunks(texts), self.pieces_, self._most_windows(), checkpoint
            ) as spool:
                if self.encoder is None:
                    scratch.start_at_unigram(self.network_.model, spool.counts)
                self._train_on_spool(spool, X_val, on_epoch, checkpoint)
        return self

    def _check_parameters(self) -> None:
        for name in ("vocab_size", "n_layers", "hidden_width", "max_length"):
            check_count(name, getattr(self, name))
        if self.hidden_width % scratch.HEAD_WIDTH:
            raise ValueError(f"hidden_width must be a multiple of 32, not {self.hidden_width}.")
        for name in ("dropout", "mask_probability", "validation_fraction"):
            check_share(name, getattr(self, name) or 0)
        check_rate("mask_probability", self.mask_probability)
        if self.encoder is not None and self.tokenizer is not None:
            raise ValueError("A pretrained encoder needs its own tokenizer. Leave tokenizer=None.")

    def _start_model(self, texts: Iterator[str]) -> Iterator[str]:
        """Load or make the tokenizer and the model. Returns the texts, whole again."""
        if self.encoder is not None:
            self.model_, tokenizer = pretrained.load_pretrained(self.encoder, _AUTO_CLASS)
        else:
            if self.tokenizer is None:
                sample = take_characters(texts, _CHARACTERS_PER_PIECE * self.vocab_size)
                tokenizer = scratch.train_tokenizer(sample, self.vocab_size, self.lowercase)
                texts = itertools.chain(sample, texts)
            else:
                tokenizer = scratch.load_tokenizer(self.tokenizer)
            shape = (self.n_layers, self.hidden_width, self.max_length)
            self.model_ = scratch.new_model(tokenizer, *shape, self.dropout)
        if tokenizer.mask_token is None:
            raise ValueError("The tokenizer has no mask token. Choose one made for a masked LM.")
        self.pieces_ = pretrained.pieces_for(self.model_, tokenizer, self.max_length)
        self.special_tokens_ = {
            name: str(token) for name, token in tokenizer.special_tokens_map.items()
        }
        self.architecture_ = pretrained.describe(self.model_)
        return texts

    def _build_network(self) -> MaskedNetwork:
        model = self.__dict__.pop("model_", None) or pretrained.build_empty(
            self.architecture_, _AUTO_CLASS
        )
        return MaskedNetwork(model)

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        """Little text gets more epochs. A narrow or a new encoder takes a higher rate."""
        width, is_new = self.network_.model.config.hidden_size, self.encoder is None
        batch_size = self.batch_size or (16 if n_items < 100_000 else 64)
        check_count("batch_size", batch_size)
        wanted_steps, most_epochs = (3000, 20) if is_new else (1000, 3)
        epochs = math.ceil((self.max_steps or wanted_steps) / math.ceil(n_items / batch_size))
        return {
            "epochs": epochs if self.max_steps else min(epochs, most_epochs),
            "batch_size": batch_size,
            "learning_rate": min(0.25 / width, 2e-3) if is_new else 5e-5 * 768 / width,
        }

    def _most_windows(self) -> float:
        if self.max_steps is None:
            return math.inf
        check_count("max_steps", self.max_steps)
        return self.max_steps * (self.batch_size or 64) + _MOST_HELD_OUT

    def _train_on_spool(
        self, spool: Spool, X_val: Any, on_epoch: OnEpoch | None, checkpoint: Folder | None
    ) -> None:
        n_held = min(int(len(spool) * (self.validation_fraction or 0)), _MOST_HELD_OUT)
        n_train = len(spool) - (n_held if n_held >= _FEWEST_HELD_OUT and X_val is None else 0)
        held = (
            [spool[i] for i in range(n_train, len(spool))]
            if X_val is None
            else list(self._windows(X_val))
        )
        schedule, seed, masker = self._schedule(n_train), self._seed(), self._masker()

        def batches(epoch: int) -> Iterator[list[Masked]]:
            rng = np.random.default_rng([seed, epoch])
            items = (masker.draw(spool[i], rng, training=True) for i in shuffled(n_train, rng))
            while batch := list(itertools.islice(items, schedule.batch_size)):
                yield batch

        n_steps = schedule.epochs * math.ceil(n_train / schedule.batch_size)
        validate = (lambda: -self._mean_loss(held)) if held else None
        self._train(
            batches, schedule, n_steps, validate, on_epoch, checkpoint, spool.digest.digest()
        )

    def _masker(self) -> Masker:
        return Masker(self.pieces_, self.special_tokens_["mask_token"], self.mask_probability)

    def _id_chunks(self, texts: Iterator[str]) -> Iterator[list[int]]:
        return id_chunks(texts, self.pieces_, self._masker().closing)

    def _length(self, item: Masked) -> int:
        return len(item.ids)

    def _n_targets(self, item: Masked) -> int:
        return len(item.targets)

    def _collate(self, items: Sequence[Masked]) -> Batch:
        pad_id = self.network_.model.config.pad_token_id or 0
        return masking.collate(items, pad_id, self._needs_few_shapes())

    def _allows_graphs(self) -> bool:
        return self.cuda_graphs and self.network_.model.config.model_type in KNOWN_FAMILIES

    def _loss(self, batch: Batch) -> torch.Tensor:
        total = functional.cross_entropy(self.network_(batch), batch["targets"], reduction="sum")
        return total / (batch["targets"] != masking.NO_TARGET).sum().clamp(min=1)

    def _can_underfit(self) -> bool:
        return False  # most of the loss is the text's own uncertainty

    # Using

    def _windows(self, X: Any) -> Iterator[Ids]:
        with spooled(self._id_chunks(read_texts(X, self.encoding, 0)), self.pieces_) as spool:
            yield from (spool[i] for i in range(len(spool)))

    def _mean_loss(self, windows: Iterable[Ids]) -> float:
        def forward(batch: Batch) -> list[float]:
            losses = functional.cross_entropy(
                self.network_(batch), batch["targets"], reduction="none"
            )
            own = losses[: sum(batch["sizes"])].cpu()  # a batch with no target has one slot
            return [part.sum().item() for part in own.split(batch["sizes"])]

        rng, masker, total, count = np.random.default_rng(0), self._masker(), 0.0, 0
        items = (masker.draw(ids, rng, training=False) for ids in windows)
        while some := list(itertools.islice(items, 256)):
            total, count = (
                total + sum(self._run(some, forward)),
                count + sum(map(self._n_targets, some)),
            )
        if not count:
            raise ValueError("The tokenizer knows none of this text. Choose one for its language.")
        return total / count

    def loss(self, X: Any) -> float:
        """The mean cross-entropy of the hidden pieces, in nats. The masks are seeded."""
        check_is_fitted(self)
        return self._mean_loss(self._windows(X))

    def perplexity(self, X: Any) -> float:
        """exp(`loss`). Like the loss, it compares only models with the same tokenizer."""
        return math.exp(self.loss(X))

    def score(self, X: Any, y: None = None) -> float:
        """Minus the `loss`, so that higher is better."""
        return -self.loss(X)

    def fill_mask(
        self, X: Any, top_k: int = 5, candidates: Sequence[str] | None = None
    ) -> list[Any]:
        """The likeliest words for the ``[MASK]`` in a text, as a list of `Filling(word, score)`.

        For several texts, a list for each. With `candidates`, all of those words are scored and no
        other; each is scored whole, however many pieces it has.
        """
        check_is_fitted(self)
        check_count("top_k", top_k)
        if isinstance(X, str):
            return self.fill_mask([X], top_k, candidates)[0]

        def forward(batch: Batch) -> list[Any]:
            rows = self.network_(batch).log_softmax(-1).cpu().split(batch["sizes"])
            return [row[0].numpy() for row in rows]

        filler = Filler(self.pieces_, self._masker(), lambda items: self._run(items, forward))
        words, results = None if candidates is None else as_texts(candidates, "candidates"), []
        for row, text in enumerate(as_texts(X)):
            parts = text.replace(self.special_tokens_["mask_token"], BLANK).split(BLANK)
            if len(parts) != 2:
                raise ValueError(f"Text {row} should have one {BLANK}, but has {len(parts) - 1}.")
            if words is None:
                results.append(list(itertools.islice(filler.best_words(*parts), top_k)))
            else:
                results.append(filler.score_words(parts[0], words, parts[1]))
        return results

    # Storing

    def save_pretrained(self, folder: Folder) -> None:
        """Write the model and its tokenizer in Hugging Face's format."""
        check_is_fitted(self)
        model = self.network_.model
        types = ["token_type_ids"] if getattr(model.config, "type_vocab_size", 0) > 1 else []
        tokenizer = scratch.wrap_tokenizer(
            self.pieces_.tokenizer.to_str(),
            self.special_tokens_,
            model_input_names=["input_ids", *types, "attention_mask"],
            model_max_length=model.config.max_position_embeddings
            - pretrained.first_position(model),
        )
        os.makedirs(folder, exist_ok=True)
        with pretrained.quietly():
            model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)

    def export_state(self) -> dict[str, Any]:
        state = super().export_state()
        return state | {"pieces_": self.pieces_.export_state()} if state else state

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state | {"pieces_": Pieces(**state["pieces_"])})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
