"""A transformer that points at the start and the end of the answer."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from samesplit.baselines.qa.base import QAEstimator, Ranking
from samesplit.datasets.corpus import Split
from samesplit.neural import pretrained
from samesplit.neural.devices import Batch
from samesplit.neural.encoders import CopiedLayers
from samesplit.neural.network import TransformerNetwork
from samesplit.neural.qa import spans
from samesplit.neural.qa.spans import NO_ANSWER_POSITION, Item, Reading
from samesplit.neural.transformer import TransformerEstimator
from samesplit.parameters import check_count
from samesplit.tasks.qa import Answer, Pair, character_span

USUAL_ANSWER_PIECES = 30
_PAIRS_AT_ONCE = 1024


@dataclass(eq=False, repr=False, kw_only=True)
class TransformerQA(TransformerEstimator, QAEstimator):
    """Extractive question answering with a pretrained encoder.

    It takes every parameter of `TransformerEstimator`. Here `max_length` defaults to 384, and
    `head` to "transformer" on a frozen encoder, where a linear head cannot relate the question
    to the context. An encoder that is already fine-tuned for this task starts with its own output
    layer, and with `epochs=0` it is used as it is.

    Parameters
    ----------
    overlap : int
        The pieces that neighbouring windows of a long context share, up to half of a window.
    max_answer_tokens : int, optional
        The longest candidate, in pieces. By default 30, or what covers 99% of the training answers.
    no_answer_threshold : "auto", float or None
        `predict` answers when the best span's logit exceeds that of no answer by more than this.
        "auto" takes the value with the best validation F1 if some validation questions have no
        answer, 0 if only training questions lack one, and otherwise None: always answer.

    Attributes
    ----------
    no_answer_threshold_ : float or None
    max_answer_tokens_ : int
    starts_finetuned_ : bool
        Whether the output layer came with the encoder.

    Examples
    --------
    >>> name = "distilbert/distilbert-base-cased-distilled-squad"
    >>> model = TransformerQA.from_pretrained(name)  # doctest: +SKIP
    >>> model.predict([("Where does Ida live?", "Ida lives in Oslo.")])[0]  # doctest: +SKIP
    [Answer(text='Oslo', start=13)]
    """

    overlap: int = 128
    max_answer_tokens: int | None = None
    no_answer_threshold: float | str | None = "auto"

    _base_epochs: ClassVar[int] = 2
    _default_max_length: ClassVar[int] = 384

    @classmethod
    def from_pretrained(cls, encoder: Any, **params: Any) -> Self:
        """A model that is ready to predict, from a checkpoint fine-tuned for question answering.

        With no data to choose a threshold on, it always answers unless `no_answer_threshold` is
        given; 0 suits a checkpoint trained on SQuAD 2.0.
        """
        model = cls(encoder, epochs=0, **params)
        with model._fitting():
            model._learn([], [])
            model._start_network()
        return model

    # Building

    def _n_outputs(self) -> int:
        return 2

    def _default_head(self) -> str:
        return "transformer" if self.finetune == "none" else "linear"

    def _learn(self, X: list[Pair], y: list[list[Answer]]) -> None:
        check_count("overlap", self.overlap, least=0)
        if self.max_answer_tokens is not None:
            check_count("max_answer_tokens", self.max_answer_tokens)
        self._choose_threshold([], [])
        if self._learns_threshold(y):
            self.no_answer_threshold_ = 0.0
        self._start_encoder()
        self.max_answer_tokens_ = self.max_answer_tokens or USUAL_ANSWER_PIECES

    def _build_network(self) -> TransformerNetwork:
        network, config = super()._build_network(), json.loads(self.architecture_)
        n_copied = len(network.head.layers) if isinstance(network.head, CopiedLayers) else 0
        self.starts_finetuned_ = (
            any(name.endswith("ForQuestionAnswering") for name in config["architectures"] or ())
            and (network.head is None or n_copied > 0)
            and network.lstm is None
            and self.read_layer_ + n_copied == network.encoder.n_layers
        )
        if self.starts_finetuned_:
            network.norm = nn.Identity()
        return network

    def _start_network(self) -> None:
        super()._start_network()
        if self.starts_finetuned_:
            whole, _ = pretrained.load_pretrained(self.encoder, "AutoModelForQuestionAnswering")
            self.network_.output.load_state_dict(whole.qa_outputs.state_dict())
        elif self.epochs == 0:
            raise ValueError(
                f"With epochs=0, {self.encoder!r} would answer at random. Train it, or give a "
                "checkpoint that is fine-tuned for question answering and leave its head as it is."
            )

    # Training

    def _read(self, pairs: list[Pair]) -> Iterator[list[Reading]]:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            yield spans.read(pairs[start : start + _PAIRS_AT_ONCE], self.pieces_, self.overlap)

    def _encode(self, X: list[Pair], y: list[list[Answer]]) -> list[Item]:
        used = X[:1] if self.epochs == 0 else X
        items = []
        for reading, answers in zip(
            itertools.chain.from_iterable(self._read(used)), y, strict=False
        ):
            span = character_span(answers, reading.context.text)
            items += spans.training_items(reading, span, self.pieces_)
        if self.max_answer_tokens is None and self.epochs != 0:
            lengths = [last - first + 1 for _, first, last in items if first != NO_ANSWER_POSITION]
            self.max_answer_tokens_ = max(
                USUAL_ANSWER_PIECES, int(np.quantile(lengths or [0], 0.99, method="higher"))
            )
        return items

    def _length(self, item: Item) -> int:
        return len(item.window.ids)

    def _collate(self, items: Sequence[Item]) -> Batch:
        windows = [item.window for item in items]
        return {
            "inputs": self._collate_windows(windows),
            "contexts": torch.tensor([(w.offset, w.offset + w.stop - w.start) for w in windows]),
            "targets": torch.tensor([(item.first, item.last) for item in items]),
        }

    def _loss(self, batch: Batch) -> torch.Tensor:
        """Cross-entropy of the start and of the end, over the context's pieces and no answer."""
        logits, bounds = self.network_(**batch["inputs"]), batch["contexts"]
        positions = torch.arange(logits.shape[1], device=logits.device)
        allowed = (bounds[:, :1] <= positions) & (positions < bounds[:, 1:])
        allowed |= positions == NO_ANSWER_POSITION
        return functional.cross_entropy(
            logits.masked_fill(~allowed[..., None], -torch.inf), batch["targets"]
        )

    def _can_underfit(self) -> bool:
        return not self.starts_finetuned_

    def _validation_score(self, X: list[Pair], y: list[list[Answer]]) -> float:
        rankings = self._rank(X, 1)
        if self._learns_threshold(y):
            self._choose_threshold(X, y, rankings)
        return self._task().count(y, self._decide(rankings)).score("f1")

    def _train_on(
        self,
        items: Sequence[Item],
        validation: Split | None,
        on_epoch: Any,
        checkpoint: Any,
        data: Any,
    ) -> None:
        super()._train_on(items, validation, on_epoch, checkpoint, data)
        if validation is None and self.epochs == 0:  # the training data is unseen too
            validation = Split(*data)
        if validation is not None and self._learns_threshold(validation.y):
            self._choose_threshold(validation.X, validation.y)  # with the best epoch's weights

    # Predicting

    def _rank(self, pairs: list[Pair], top_k: int) -> list[Ranking]:
        rankings, longest = [], min(self.max_answer_tokens_, self.pieces_.max_length)
        for readings in self._read(pairs):
            items = [Item(window) for reading in readings for window in reading.windows]
            logits = iter(
                self._run(items, lambda batch: self.network_(**batch["inputs"]).cpu().numpy())
            )
            for reading in readings:
                own = list(itertools.islice(logits, len(reading.windows)))
                rankings.append(spans.rank(reading, own, longest, top_k))
        return rankings
