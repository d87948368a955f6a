"""Finished jobs on disk, so that an interrupted experiment carries on."""

import contextlib
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from samesplit import storage
from samesplit.datasets.corpus import Corpus
from samesplit.datasets.splitting import codes_of
from samesplit.experiments.identity import key_of
from samesplit.experiments.jobs import Job, Outcome
from samesplit.experiments.output_folder import OutputFolder
from samesplit.files import JOBS_FOLDER, PathLike
from samesplit.storage import container
from samesplit.storage.decoding import decode
from samesplit.storage.encoding import Encoder
from samesplit.tasks import get_task


def _plain(y: Any) -> Any:
    """Predictions with their records as dicts, which `Task.check_y` turns back."""
    if isinstance(y, list):
        return [_plain(item) for item in y]
    return y._asdict() if hasattr(y, "_asdict") else y


class JobStore:
    """The `jobs` folder of an output folder. It is a cache: deleting it loses only time."""

    def __init__(self, out: PathLike, corpus: Corpus) -> None:
        self.out = OutputFolder(out)
        self.folder = self.out.path / JOBS_FOLDER
        self.folder.mkdir(exist_ok=True)
        self._task = get_task(corpus.task)
        groups = [
            None if s.groups is None else codes_of(s.groups) for s in corpus.splits().values()
        ]
        self._corpus_key = key_of(corpus.fingerprint(), corpus.label_names, groups)

    def key(self, *values: Any) -> str:
        return key_of(self._corpus_key, *values)

    def job_key(self, job: Job) -> str:
        return self.key(job.estimator, job.rows, job.predict_on)

    def checkpoint(self, key: str) -> Path:
        return self.folder / f"{key}.checkpoint"

    def write(self, key: str, value: Any) -> None:
        encoder = Encoder()
        manifest = {"value": encoder.encode(value, "a job's result")}
        container.write(self.folder / f"{key}.job", manifest, encoder.arrays)

    def read(self, key: str) -> Any:
        """What was written under `key`, or None if it is missing or damaged."""
        try:
            manifest, arrays = container.read(self.folder / f"{key}.job")
        except (FileNotFoundError, ValueError):
            return None
        return decode(manifest["value"], arrays)

    def put(self, key: str, outcome: Outcome) -> None:
        if outcome.model is not None:
            # A model that cannot be saved is fitted again if somebody asks for it.
            with contextlib.suppress(ValueError, TypeError):
                storage.save(outcome.model, self.folder / f"{key}.samesplit")
        predictions = {name: _plain(y) for name, y in outcome.predictions.items()}
        self.write(key, vars(replace(outcome, predictions=predictions, model=None, on_epoch=None)))
        self.drop_checkpoint(key)

    def get(self, key: str) -> Outcome | None:
        if (fields := self.read(key)) is None:
            return None
        predictions = {name: self._task.check_y(y) for name, y in fields["predictions"].items()}
        return Outcome(**{**fields, "predictions": predictions})

    def get_model(self, key: str) -> Any:
        try:
            return storage.load(self.folder / f"{key}.samesplit")
        except (FileNotFoundError, ValueError):
            return None

    def drop_checkpoint(self, key: str) -> None:
        shutil.rmtree(self.checkpoint(key), ignore_errors=True)
