"""Start-up: whole new processes that do next to no work."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import TINY_BERT, counts_processor_time
from benchmarks.speed import OURS, Record


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class StartupRow:
    """`arguments` are Python's. `peer` is the import that a peer needs before it does anything.

    A row that `compiles` first runs with no kernel in the cache. `setup` runs untimed.
    """

    id: str
    arguments: str
    peer: str | None = None
    compiles: bool = False
    setup: str | None = None

    def measure(self) -> Record:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "line.txt").write_text("Where is my parcel?\n")
            cache = {"NUMBA_CACHE_DIR": folder} if self.compiles else {}

            def seconds(arguments: Sequence[str]) -> float:
                clock = _children_seconds if counts_processor_time() else time.perf_counter
                started, command = clock(), [sys.executable, *arguments]
                process = subprocess.run(
                    command, cwd=folder, env=os.environ | cache, capture_output=True, text=True
                )
                if process.returncode:
                    raise RuntimeError(process.stderr.strip().rpartition("\n")[2])
                return clock() - started

            if self.setup:
                seconds(self.setup.split())
            first, later = (seconds(self.arguments.split()) for _ in range(2))
            ours = {"first run": first, "start-up": later} if self.compiles else {}
            sides = {OURS: ours or {"start-up": min(first, later)}}
            if self.peer:
                sides[self.peer] = {"start-up": min(seconds(["-c", self.peer]) for _ in range(2))}
        return {"command": self.arguments.removeprefix("-m "), "sides": sides}


def _train(sample: str, model: str) -> str:
    return f"-m samesplit train {sample} --model {model} --out m.samesplit"


_PREDICT = "-m samesplit predict m.samesplit line.txt"
_SKLEARN = "import sklearn.feature_extraction.text, sklearn.svm"
_TINY_BERT = f"transformer --encoder {TINY_BERT} --set max_steps=1"

ROWS = [
    StartupRow("startup/help", "-m samesplit --help"),
    StartupRow("startup/read", "-m samesplit datasets sample", "import pandas"),
    StartupRow("startup/compare", "-m samesplit compare sample", _SKLEARN, compiles=True),
    StartupRow("startup/predict-svm", _PREDICT, _SKLEARN, setup=_train("sample", "svm")),
    StartupRow(
        "startup/train-crf",
        _train("sample-tagging", "crf"),
        "import sklearn_crfsuite",
        compiles=True,
    ),
    StartupRow(
        "startup/train-segmenter",
        _train("sample-segmentation", "linear"),
        "import icu",
        compiles=True,
    ),
    StartupRow("startup/train-qa", _train("sample-qa", "logistic"), compiles=True),
    StartupRow(
        "startup/predict-transformer",
        _PREDICT,
        "from transformers import AutoTokenizer, BertForSequenceClassification",
        setup=_train("sample", _TINY_BERT),
    ),
]
