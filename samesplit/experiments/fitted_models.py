"""A comparison's fitted models, by name."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from samesplit import storage
from samesplit.experiments.output_folder import OutputFolder
from samesplit.experiments.study import Study


class FittedModels(Mapping[str, Any]):
    """Name to fitted model, of the first seed and fold. Stored ones are read on first use."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"{name!r} is not among the fitted models: {', '.join(self)}.")
        return self._study.runner.model_of(*self._study.contestants[name].first_run)

    def __iter__(self) -> Iterator[str]:
        return (name for name, c in self._study.contestants.items() if not c.error)

    def __len__(self) -> int:
        return len(self._study.ranked())

    def __contains__(self, name: object) -> bool:
        return name in list(self)

    def __repr__(self) -> str:
        return f"FittedModels({list(self)})"


def model_files(study: Study) -> dict[str, str]:
    """A safe file name for each model, distinct even where case does not count."""
    stems: dict[str, str] = {}
    for name in FittedModels(study):
        stem = re.sub(r"[^\w+-]+", "_", name)[:60] or "model"
        while stem.casefold() in map(str.casefold, stems.values()):
            stem += "_"
        stems[name] = stem
    return {name: f"models/{stem}.samesplit" for name, stem in stems.items()}


def save_models(study: Study, folder: OutputFolder) -> None:
    """Write each model that can be stored, and remove those of earlier comparisons."""
    runner, files, saved = study.runner, model_files(study), []
    with folder.writing(files.values()) as path:
        for name, file in files.items():
            model = runner.kept_model(*study.contestants[name].first_run)
            try:
                if model is not None:
                    storage.save(model, path / file)
                    saved.append(file)
            except (ValueError, TypeError) as error:
                runner.say(f"{name}: not saved. {error}")
    for file in folder.remove_outdated("models/*.samesplit", saved):
        runner.say(f"{file}: removed, as it was of an earlier comparison")
