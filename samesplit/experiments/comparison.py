"""`compare`: fit several models on one split, and say how they differ."""

from typing import Any

from samesplit.datasets.corpus import Corpus
from samesplit.experiments.estimators import Models
from samesplit.experiments.plan import (
    VALIDATION_FRACTION,
    as_corpus,
    cross_validation,
    single_split,
)
from samesplit.experiments.result import Comparison
from samesplit.experiments.runner import Runner
from samesplit.experiments.scoring import Scorer
from samesplit.experiments.study import Study
from samesplit.files import PathLike
from samesplit.parameters import check_count


def compare(
    corpus: Corpus | PathLike,
    models: Models = None,
    *,
    metric: str | None = None,
    reference: str | None = None,
    seeds: int = 1,
    cv: int | None = None,
    tune: int = 0,
    validation_fraction: float = VALIDATION_FRACTION,
    random_state: int = 0,
    n_jobs: int | None = None,
    backend: str = "local",
    out: PathLike | None = None,
    progress: bool = True,
    **rules: Any,
) -> Comparison:
    """Fit copies of several models on the same rows, and compare them on the same test set.

    Parameters
    ----------
    corpus : Corpus, or a name or path for `samesplit.datasets.load`
    models : dict or list, optional
        Estimators or registered names, such as ``{"mine": SVMClassifier(C=3), "b": "nbsvm"}``.
        By default, the task's classical line-up.
    metric : str, optional
        A key of what `samesplit.evaluate` returns. By default, the task's.
    reference : str, optional
        The model that the others are tested against. By default, the best classical model on
        validation data.
    seeds : int
        Fit each model that takes a seed this many times, and allow for the spread.
    cv : int, optional
        Cross-validate on this many folds of the training and validation data, in place of testing.
    tune : int
        Give every model that has a search space this many tuning trials first.
    validation_fraction : float
        The share of the training data to validate on, if the corpus has no validation split.
    random_state : int
        Seeds the validation split, the resampling, and models whose `random_state` is None.
    n_jobs : int, optional
        How many models to fit at once. They then share the machine, and their times show it.
    backend : {"local", "ray"}
    out : path, optional
        A folder for the report, the tables and the models. The same call carries on from the fits
        that it finds there.
    progress : bool
        Whether to report each fit on stderr.
    **rules
        The task's scoring rules, as in `samesplit.evaluate`: ``strict=True``, ``positive="spam"``.

    Examples
    --------
    >>> result = compare("sample", ["majority", "svm"], progress=False)
    >>> result.best
    'svm'
    """
    check_count("seeds", seeds)
    check_count("tune", tune, least=0)
    check_count("random_state", random_state, least=0)
    corpus = as_corpus(corpus)
    if cv is None:
        plan = single_split(corpus, validation_fraction, random_state)
    else:
        plan = cross_validation(corpus, cv, validation_fraction, random_state)
    scorer = Scorer(plan.corpus, metric, rules)
    runner = Runner(plan.corpus, backend, n_jobs, out, progress)
    study = Study(plan, scorer, runner, int(seeds), int(tune), int(random_state), reference)
    return Comparison(study).add(models)
