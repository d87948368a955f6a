"""What `compare` returns."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from samesplit.datasets.corpus import Corpus, Split, concatenate
from samesplit.experiments import details
from samesplit.experiments.audit import Leakage, find_leaks
from samesplit.experiments.curves import DEFAULT_SIZES, LearningCurve, learning_curve
from samesplit.experiments.estimators import Models
from samesplit.experiments.examples import differing_rows, example_frame, wrong_rows
from samesplit.experiments.fitted_models import FittedModels, model_files, save_models
from samesplit.experiments.output_folder import OutputFolder
from samesplit.experiments.standings import COLUMNS, Difference, Standings
from samesplit.experiments.study import Study
from samesplit.experiments.summary import summarise
from samesplit.extras import unknown_name
from samesplit.files import PathLike, write_text
from samesplit.report import exports, terminal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

RESULT_FILES = [
    *(f"results.{kind}" for kind in ("json", "csv", "md", "tex")),
    *("predictions.csv", "report.html"),
]


class Comparison:
    """Several models' results on one split: a table in a terminal, a page in a notebook.

    Attributes
    ----------
    corpus : Corpus
        The splits as the models saw them, with the validation split that was carved.
    task, metric : str
        The corpus's task, and the metric that the table and the choices go by.
    models : mapping
        Name to fitted model.
    """

    def __init__(self, study: Study) -> None:
        store = study.runner.store
        self._study, self._out = study, store.out if store else None
        self._curve: LearningCurve | None = None
        self.corpus: Corpus = study.plan.corpus
        self.task, self.metric = self.corpus.task, study.scorer.metric
        self.models: Mapping[str, Any] = FittedModels(study)

    def add(self, models: Models) -> "Comparison":
        """Fit more models on the same rows. The reference stays; p-values are corrected anew."""
        if self._out is not None:
            self._out.check(RESULT_FILES)  # a clash should show before the fitting
        self._study.add(models)
        for outdated in ("_standings", "_summary"):
            vars(self).pop(outdated, None)
        if self._out is not None:
            self.save(self._out.path)
        return self

    # Findings

    @property
    def best(self) -> str:
        """The name of the best model on validation data."""
        return self._study.ranked()[0].name

    @property
    def reference(self) -> str:
        """The name of the model that the others are tested against."""
        return self._standings.reference

    @property
    def verdict(self) -> str:
        """The main findings, in words."""
        return " ".join(self._standings.verdict())

    @property
    def fingerprint(self) -> str:
        """A hash of the splits. Results with the same one are comparable."""
        return self._summary["fingerprint"]

    def difference(self, a: str, b: str | None = None) -> Difference:
        """How much better `a` is than `b` (by default the reference), and how surely."""
        return self._standings.difference(self._name(a), self._name(b or self.reference))

    @functools.cached_property
    def leakage(self) -> Leakage | None:
        """Which test texts repeat training or validation texts. None under cross-validation."""
        if self._study.plan.is_cross_validation:
            return None
        return find_leaks(self._study.plan.task, self._seen.X, self.corpus.test.X)

    def learning_curve(self, sizes: Sequence[int | float] = DEFAULT_SIZES) -> LearningCurve:
        """These models' scores against training size. The report shows the curve from then on."""
        study, runner = self._study, self._study.runner
        if study.plan.is_cross_validation:
            raise ValueError("A learning curve needs a test split. Compare without cv for one.")
        self._curve = learning_curve(
            self.corpus,
            {name: study.contestants[name].estimator for name in self.models},
            sizes=sizes,
            seeds=study.n_seeds,
            metric=self.metric,
            random_state=study.random_state,
            n_jobs=runner.n_jobs,
            backend=runner.backend,
            out=self._out.path if self._out else None,
            progress=runner.progress,
            **study.scorer.rules,
        )
        if self._out is not None:
            with self._out.writing(["report.html"]) as path:
                self.to_html(path / "report.html")
        return self._curve

    def plot(self, kind: str = "differences") -> "Figure":
        """One of the report's plots.

        `kind` is "differences", "fit_seconds", "predict_seconds", "size_bytes", "training" or
        "learning_curve".
        """
        from samesplit.report.plots import plots_of

        plots = plots_of(self._summary, self._curves())
        if kind not in plots:
            raise ValueError(unknown_name("plot of this result", kind, plots))
        return plots[kind]()

    # Frames

    def to_frame(self) -> "pd.DataFrame":
        """A row per model: its score and interval, its difference from the reference, its cost."""
        frame = _frame(self._summary["models"], ["name", *COLUMNS, "score_without_leaks"])
        numbers = frame.columns.difference(["name", "device", "error", "significant"])
        return frame.astype(dict.fromkeys(numbers, float)).set_index("name")

    def scores(self) -> "pd.DataFrame":
        """Every metric of the task, for every model."""
        rows = [{"name": row["name"], **row["metrics"]} for row in self._summary["models"]]
        return _frame(rows).set_index("name")

    def per_class(self, name: str | None = None) -> "pd.DataFrame":
        """A model's precision, recall, F1 and support for each class or entity type."""
        rows = details.per_class(self._standings, self._name(name))
        return _frame(rows, ["class", "precision", "recall", "f1", "support"]).set_index("class")

    def confusions(self, name: str | None = None) -> "pd.DataFrame":
        """What a model mistakes for what, the most frequent first."""
        rows = details.confusions(self._standings, self._name(name))
        return _frame(rows, ["gold", "predicted", "count"])

    def errors(self, name: str | None = None) -> "pd.DataFrame":
        """The examples that a model (by default the best) does not get wholly right."""
        name = self._name(name)
        rows = wrong_rows(self._standings, name)
        return example_frame(self._standings, rows, {"predicted": name})

    def disagreements(self, a: str, b: str | None = None) -> "pd.DataFrame":
        """The examples on which `a` and `b` (by default the reference) predict differently."""
        a, b = self._name(a), self._name(b or self.reference)
        return example_frame(self._standings, differing_rows(self._standings, a, b), {a: a, b: b})

    def predictions(self, name: str | None = None) -> "pd.DataFrame":
        """Every test example, with a column for each model or only for `name`."""
        names = list(self.models) if name is None else [self._name(name)]
        rows = range(len(self._study.plan.scored))
        return example_frame(self._standings, rows, {name: name for name in names})

    def leaks(self) -> "pd.DataFrame":
        """The test examples that repeat a training text, each beside that text."""
        if self.leakage is None:
            raise ValueError("The audit is of the test split, which cross-validation leaves out.")
        rows = (self.leakage.twins >= 0).nonzero()[0]
        twins, text_of = self._seen.take(self.leakage.twins[rows]), self._study.plan.task.text_of
        return example_frame(self._standings, rows, {}).assign(
            exact=self.leakage.is_exact[rows],
            similarity=self.leakage.similarity[rows],
            train_source=twins.sources,
            train_text=[text_of(x) for x in twins.X],
        )

    # Exports. Each returns its text, and writes it too if given a path.

    def to_dict(self) -> dict[str, Any]:
        """The table, the verdict and what is needed to reproduce them, as plain data."""
        return json.loads(self.to_json())

    def to_text(self, styled: bool = False) -> str:
        """The table and the verdict for a terminal; `styled` adds bold and dim."""
        return terminal.to_text(self._summary, styled)

    def to_json(self, path: PathLike | None = None) -> str:
        """`to_dict` as JSON."""
        return _written(json.dumps(self._summary, indent=2, allow_nan=False) + "\n", path)

    def to_csv(self, path: PathLike | None = None) -> str:
        """`to_frame` as CSV that is safe to open in a spreadsheet."""
        return exports.to_csv(self.to_frame(), path)

    def to_markdown(self, path: PathLike | None = None) -> str:
        """The table, the verdict and the notes as Markdown."""
        return _written(exports.to_markdown(self._summary), path)

    def to_latex(self, path: PathLike | None = None) -> str:
        """The table as a `tabular` for the booktabs package."""
        return _written(exports.to_latex(self._summary), path)

    def to_html(self, path: PathLike | None = None) -> str:
        """The full report, as one page that needs no network."""
        from samesplit.report.page import render_page

        return _written(render_page(self._summary, self._details()), path)

    def save(self, folder: PathLike) -> None:
        """Write the report, the tables, all predictions and each model that can be stored.

        They take the place of an earlier comparison's. No other file is changed.
        """
        out = OutputFolder(folder)
        out.check(model_files(self._study).values())
        with out.writing(RESULT_FILES) as path:
            self.to_json(path / "results.json")
            self.to_csv(path / "results.csv")
            self.to_markdown(path / "results.md")
            self.to_latex(path / "results.tex")
            exports.to_csv(self.predictions(), path / "predictions.csv")
            self.to_html(path / "report.html")
        save_models(self._study, out)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from samesplit.report.page import embed

        return embed(self.to_html())

    def _name(self, name: str | None) -> str:
        return self._study.working(self.best if name is None else name).name

    def _details(self) -> dict[str, Any]:
        return details.describe(self._standings, self.leakage, self._seen) | self._curves()

    def _curves(self) -> dict[str, Any]:
        histories = {c.name: c.outcomes[0][0].history for c in self._study.ranked()}
        return {
            "history": {name: history for name, history in histories.items() if history},
            "learning_curve": self._curve.points if self._curve else [],
        }

    def __getstate__(self) -> dict[str, Any]:
        """The statistics hold functions and large draws, and are quick to compute again."""
        return {name: value for name, value in vars(self).items() if name != "_standings"}

    @functools.cached_property
    def _standings(self) -> Standings:
        return Standings(self._study)

    @functools.cached_property
    def _seen(self) -> Split:
        return concatenate([s for s in (self.corpus.train, self.corpus.val) if s is not None])

    @functools.cached_property
    def _summary(self) -> dict[str, Any]:
        return summarise(self._standings, self.leakage)


def _frame(rows: list[dict[str, Any]], columns: list[str] | None = None) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=columns)


def _written(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_text(path, text)
    return text
