"""A small bidirectional LSTM that tags each unit of a text as B, I, E or S."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted
from torch.nn import functional

from samesplit.baselines.segmentation.base import Segmenter
from samesplit.baselines.segmentation.characters import Classes
from samesplit.baselines.segmentation.rules import CUT, OPEN, check_rules, customary_rules
from samesplit.baselines.segmentation.stream import Flags, Stream
from samesplit.datasets.corpus import Split
from samesplit.extras import unknown_name
from samesplit.files import PathLike
from samesplit.neural.batching import pad
from samesplit.neural.devices import Batch
from samesplit.neural.estimator import NeuralEstimator
from samesplit.neural.segmentation import icu, units
from samesplit.neural.segmentation.network import BIESNetwork
from samesplit.neural.segmentation.tags import word_starts
from samesplit.neural.segmentation.windows import Units, Window
from samesplit.parameters import check_count
from samesplit.tasks.estimator import SearchSpace
from samesplit.tasks.segmentation import boundary_mask


class Size(NamedTuple):
    vocabulary_size: int
    embedding_width: int
    hidden_width: int


SIZES = {"small": Size(350, 8, 12), "medium": Size(350, 16, 23), "large": Size(500, 29, 47)}
# A preset's vocabulary grows until it covers this share of the text, as Chinese needs it to.
MIN_COVERAGE = 0.97
_EXPORTED_PARAMETERS = ("keep_whole", "keep_clusters", "use_rules", "repair_tags")


@dataclass(eq=False, repr=False)
class LSTMSegmenter(NeuralEstimator, Segmenter):
    """The network of ICU's LSTM word segmenters: embedding, bidirectional LSTM and BIES tags.

    Parameters
    ----------
    size : {"small", "medium", "large"}
        The next three parameters' values where they are None: (350, 8, 12), (350, 16, 23) or
        (500, 29, 47). The vocabulary grows beyond that if it would cover under 97% of the text.
    vocabulary_size : int, optional
        The rows for clusters or code points: the most frequent, and one for all others.
    embedding_width, hidden_width : int, optional
    embedding : {"clusters", "codepoints", "12", "123", "12d0", "125", "1235"}
        A vector for each grapheme cluster, or for each code point, or generalised vectors: a
        cluster is the mean of its code points. There the script's letters (1) and marks (2), and
        its digits (3), zeros (d0) or punctuation (5), have vectors of their own.
    dropout : float
    window : int
        The most units in a training sequence. Longer texts are cut between words.
    max_characters : int, optional
        Train on randomly chosen texts that make up this many characters.
    keep_whole, keep_clusters, use_rules
        As in `LinearSegmenter`.
    repair_tags : bool
        Mend tags that contradict each other, as Unicode did for its published scores. ICU does
        not: it cuts before every B and S.
    epochs, batch_size, learning_rate, patience : optional
        None chooses by the amount of text.
    validation_fraction, device, random_state, verbose
        As in the other neural estimators.

    Attributes
    ----------
    vocabulary_ : list of str
        The units, or for generalised vectors the code points, in the order of their rows.

    Examples
    --------
    >>> gold = [["แมว", "กิน", "ปลา"], ["หมา", "กิน", "ข้าว"], ["ปลา", "กิน", "ข้าว"]] * 10
    >>> model = LSTMSegmenter().fit(["".join(words) for words in gold], gold)
    >>> model.predict(["หมากินข้าว"])[0]
    ['หมา', 'กิน', 'ข้าว']
    """

    size: str = "large"
    _: KW_ONLY
    vocabulary_size: int | None = None
    embedding_width: int | None = None
    hidden_width: int | None = None
    embedding: str = "clusters"
    dropout: float = 0.0
    window: int = 64
    max_characters: int | None = None
    keep_whole: Sequence[str] | None = None
    keep_clusters: bool = True
    use_rules: bool = True
    repair_tags: bool = False
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    patience: int | None = None
    validation_fraction: float | None = 0.05
    device: str = "auto"
    random_state: Any = 0
    verbose: bool | None = None

    search_space: ClassVar[SearchSpace] = {"embedding_width": (4, 64), "hidden_width": (4, 64)}
    _batch_characters: ClassVar[int] = 1 << 20

    @classmethod
    def from_icu(cls, path: PathLike, dic: Mapping[str, int] | None = None, **params: Any) -> Self:
        """A fitted segmenter from a `weights.json`.

        `dic`, from unit to row, replaces the file's. `params` are those that act when predicting:
        `keep_whole`, `keep_clusters`, `use_rules`, `repair_tags` and `device`. A file that
        `to_icu` did not write gets the rules only if it reads code points, since ICU's models of
        that kind have never seen a space or a digit.
        """
        file = icu.read_weights(path, dic)
        (n_rows, width), hidden = file.matrices[0].shape, len(file.matrices[2])
        saved = {
            name: file.settings[name] for name in _EXPORTED_PARAMETERS if name in file.settings
        }
        model = cls(
            embedding=file.embedding,
            vocabulary_size=n_rows,
            embedding_width=width,
            hidden_width=hidden,
            **{"use_rules": file.embedding == "codepoints", **saved, **params},
        )
        model.rules_ = check_rules(file.settings.get("rules", customary_rules()))
        model.vocabulary_ = file.vocabulary
        with model._fitting():
            model._start_network()
        for weights, matrix in zip(icu.matrices_of(model.network_), file.matrices, strict=True):
            weights.copy_(torch.from_numpy(matrix))
        return model

    def to_icu(self, path: PathLike, name: str | None = None) -> None:
        """Write a `weights.json`. Its `name` must say what the units are, as the default does."""
        check_is_fitted(self)
        matrices = [matrix.cpu().numpy() for matrix in icu.matrices_of(self.network_)]
        switches = (self.keep_clusters, self.use_rules, self.repair_tags)
        values = (self._words_to_keep() or None, *map(bool, switches))
        settings = dict(zip(_EXPORTED_PARAMETERS, values, strict=True), rules=self.rules_.tolist())
        file = icu.WeightsFile(self.embedding, self.vocabulary_, matrices, settings)
        icu.write_weights(path, file, name)

    # Training

    def _size(self) -> Size:
        if self.size not in SIZES:
            raise ValueError(unknown_name("size", self.size, SIZES))
        given = {name: getattr(self, name) for name in Size._fields}
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in given.items():
            check_count(name, value)
        return SIZES[self.size]._replace(**{name: int(value) for name, value in given.items()})

    def _hold_out(
        self, data: Split, X_val: Any, y_val: Any, needed: bool
    ) -> tuple[NDArray[np.intp], Split | None]:
        rows, validation = super()._hold_out(data, X_val, y_val, needed)
        if self.max_characters is not None:
            check_count("max_characters", self.max_characters)
            rows = np.random.default_rng(self._seed()).permutation(rows)
            totals = np.cumsum([len(data.X[row]) for row in rows])
            rows = np.sort(rows[: np.searchsorted(totals, self.max_characters) + 1])
        return rows, validation

    def _learn(self, X: Any, y: Any) -> None:
        if self.embedding not in units.EMBEDDINGS:
            raise ValueError(unknown_name("embedding", self.embedding, units.EMBEDDINGS))
        check_count("window", self.window)
        stream = Stream(X)
        self._learn_rules(stream, boundary_mask(y))
        if self.embedding in units.VARIANTS:
            self.vocabulary_ = units.script_rows(stream, self.embedding)
            return
        counts = units.frequent_units(stream, self.embedding)
        n_known = self._size().vocabulary_size - 1
        if self.vocabulary_size is None:
            covered = np.cumsum([0, *(count for _, count in counts)])
            n_known = max(n_known, int(np.searchsorted(covered, MIN_COVERAGE * covered[-1])))
        self.vocabulary_ = [unit for unit, _ in counts[:n_known]]

    def _build_network(self) -> BIESNetwork:
        n_rows, size = units.count_rows(self.vocabulary_, self.embedding), self._size()
        return BIESNetwork(n_rows, size.embedding_width, size.hidden_width, self.dropout)

    def _start_network(self) -> None:
        super()._start_network()
        self.n_parameters_ = self.n_trainable_parameters_  # not the second biases, which stay zero

    def _default_schedule(self, n_items: int) -> dict[str, Any]:
        batch_size = self.batch_size or min(64, max(8, n_items // 100))
        epochs = min(30, max(8, math.ceil(1000 * batch_size / n_items)))
        return {"epochs": epochs, "batch_size": batch_size, "learning_rate": 0.03}

    def _encode(self, X: Any, y: Any) -> list[Window]:
        return Units(Stream(X), self.embedding, self.vocabulary_).for_training(
            boundary_mask(y), self.window
        )

    def _length(self, item: Window) -> int:
        return len(item.sizes)

    def _n_targets(self, item: Window) -> int:
        return len(item.sizes)

    def _collate(self, items: Sequence[Window]) -> Batch:
        rows, sizes, tags = zip(*items, strict=True)
        batch = {"rows": torch.from_numpy(np.concatenate(rows)), "sizes": pad(sizes)}
        return batch if tags[0] is None else {**batch, "tags": pad(tags, -1)}

    def _loss(self, batch: Batch) -> torch.Tensor:
        scores = self.network_(batch["rows"], batch["sizes"])
        return functional.cross_entropy(scores.transpose(1, 2), batch["tags"], ignore_index=-1)

    # Predicting

    def _best_tags(self, batch: Batch) -> NDArray[np.int64]:
        return self.network_(batch["rows"], batch["sizes"]).argmax(dim=-1).cpu().numpy()

    def _cuts(self, stream: Stream, gaps: Classes) -> Flags:
        text = Units(stream, self.embedding, self.vocabulary_)
        spans = list(text.prediction_spans())
        outputs = self._run([text.window(first, stop) for first, _, stop in spans], self._best_tags)
        tags = np.empty(len(text.gaps) - 1, dtype=np.int64)
        for (first, used, stop), output in zip(spans, outputs, strict=True):
            tags[used:stop] = output[used - first : stop - first]
        cuts = np.zeros(len(gaps), dtype=bool)
        cuts[stream.edges] = True
        cuts[text.gaps[:-1]] = word_starts(tags, cuts[text.gaps[:-1]], bool(self.repair_tags))
        return np.where(gaps == OPEN, cuts, gaps == CUT)
