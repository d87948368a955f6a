"""One metric under one set of rules, applied alike to every model of an experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

from samesplit.datasets.corpus import Corpus, Split
from samesplit.tasks import get_task
from samesplit.tasks.counts import Counts


class Scorer:
    """`metric=None` is the task's default for the training gold; `rules` go to `Task.count`."""

    def __init__(self, corpus: Corpus, metric: str | None, rules: Mapping[str, Any]) -> None:
        self.task, self.label_names = get_task(corpus.task), corpus.label_names
        self.rules, self._train = dict(rules), corpus.train
        self.metric = metric or self.task.default_metric(corpus.train.y, corpus.label_names)
        # A mistyped metric or rule should fail now, not after the models are fitted.
        if metric or rules:
            sample = corpus.train if corpus.val is None else corpus.val
            try:
                self.count(sample, [sample.y])[0].metric(self.metric)
            except TypeError as error:
                names = ", ".join(rule for rule in rules if repr(rule) in str(error))
                if not names:
                    raise
                raise TypeError(
                    f"{names} is not a known option, nor a scoring rule of {corpus.task}."
                ) from error

    def count(
        self, split: Split, predictions: Sequence[Any], train: Split | None = None
    ) -> list[Counts]:
        """Counts for several models' predictions on one split, with the same columns for all."""
        train = self._train if train is None else train
        options = self.task.scoring_options(train.X, train.y, split.X, self.label_names)
        options |= self.rules
        classes: set[Any] = set().union(
            *(self.task.classes(y, **options) for y in (split.y, *predictions))
        )
        return [self.task.count(split.y, y, sorted(classes), **options) for y in predictions]

    def is_default_for(self, split: Split) -> bool:
        """Whether this is how a model scores `split` by itself, as it does after each epoch."""
        default = self.task.default_metric(split.y, self.label_names)
        return self.metric == default and not any(self.rules.values())

    def scores(self, split: Split, predictions: Sequence[Any]) -> list[float]:
        return [counts.score(self.metric) for counts in self.count(split, predictions)]
