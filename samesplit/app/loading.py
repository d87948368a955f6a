"""The models that the app shows."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import samesplit as ss
from samesplit.experiments.applying import Predictor

N_EXAMPLES = 8


def _model_files(sources: Sequence[Path]) -> dict[str, Path]:
    """A distinct name for each model file among these files and result folders."""
    files: list[Path] = []
    for source in sources:
        found = [*source.glob("*.samesplit"), *source.glob("models/*.samesplit")]
        if not (source.is_file() or found):
            raise FileNotFoundError(f"{source} is neither a model file nor a folder that has one.")
        files += sorted(found) or [source]
    stems = [file.stem for file in files]
    return {file.stem if stems.count(file.stem) == 1 else str(file): file for file in files}


@functools.cache
def stored_models(sources: tuple[Path, ...]) -> dict[str, dict[str, Predictor]]:
    """The models in these files and folders, by task and name."""
    by_task: dict[str, dict[str, Predictor]] = {}
    for name, file in _model_files(sources).items():
        predictor = Predictor(ss.load(file))
        try:
            by_task.setdefault(predictor.task.name, {})[name] = predictor
        except ValueError as error:  # such as a vectorizer, which has no task
            raise ValueError(f"{file}: {error}") from error
    return by_task


def sample_models(task: str) -> dict[str, Predictor]:
    """The task's line-up fitted on its bundled sample, the best on validation first."""
    result = ss.compare(f"sample-{task}", progress=False)
    ranked = result.to_frame().sort_values("val_score", ascending=False).index
    return {name: Predictor(result.models[name]) for name in ranked if name in result.models}


def ready_examples(task: str) -> list[tuple[str, ...]]:
    """A few held-out inputs from the task's bundled sample, each with a text per input field."""
    described, X = ss.tasks.get_task(task), ss.datasets.load(f"sample-{task}").test.X

    def fields(x: Any) -> tuple[str, ...]:
        return tuple(x) if len(described.input_fields) > 1 else (described.text_of(x),)

    return [fields(x) for x in X[:: max(1, len(X) // N_EXAMPLES)][:N_EXAMPLES]]
