"""Unicode's published LSTM segmenters, and ICU's expected outputs for them."""

import json
from pathlib import Path
from typing import Any

from benchmarks.common import data_folder


def published_model(name: str, for_accuracy: bool = True, **params: Any) -> Any:
    """The model in the folder `name`. Three files ship a `dic` that does not match their weights:
    ICU's expected outputs need that one, and accuracy needs the one they were trained with."""
    from samesplit.neural import LSTMSegmenter

    folder = data_folder("icu_lstm")
    mended = folder / "training_time_dic" / f"{name}.dic.json"
    dic = json.loads(mended.read_bytes()) if for_accuracy and mended.exists() else None
    return LSTMSegmenter.from_icu(folder / "Models" / name / "weights.json", dic, **params)


def published_names(language: str) -> list[str]:
    return sorted(path.name for path in (data_folder("icu_lstm") / "Models").glob(f"{language}_*"))


def expected_outputs(path: Path) -> tuple[str, list[list[str]]]:
    """The name of a test file's model, and the pieces of each case."""
    fields = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    name = next(field[1] for field in fields if field[0] == "Model:")
    return name, [field[1].strip("|").split("|") for field in fields if field[0] == "Output:"]
