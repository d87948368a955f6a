"""Files that earlier code wrote still open and predict the same, and changed ones do no harm."""

import json
import random
from pathlib import Path

import pytest
from numba.core.errors import NumbaError

import samesplit as ss
from samesplit import registry
from samesplit.storage import container
from tests.storage import damage, specimens

FILES = sorted(Path(__file__).resolve().parent.glob("format*/*.samesplit"))
every_file = pytest.mark.parametrize("file", FILES, ids=lambda f: f"{f.parent.name}/{f.stem}")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def recorded(file, monkeypatch):
    monkeypatch.chdir(file.parent)  # where a file that leaves its encoder out finds it
    return json.loads(file.with_suffix(".json").read_text())


def nearly(value):
    """Scores differ in their last digits from one processor to another."""
    if isinstance(value, dict):
        return {name: nearly(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(nearly, value))
    return pytest.approx(value, rel=1e-4, abs=2e-5) if isinstance(value, float) else value


def test_every_model_has_a_file():
    names = {file.stem for file in FILES if file.parent == specimens.FOLDER}
    registered = {e.id.replace("/", ".") for e in registry.BUILT_IN if e.family != "parts"}
    assert names == registered | specimens.recipes().keys(), "python -m tests.storage.specimens"


@every_file
def test_it_predicts_what_it_did_when_it_was_written(file, recorded, tmp_path):
    ss.save(ss.load(file), tmp_path / "again")
    for path in (file, tmp_path / "again"):
        found = specimens.outputs(ss.load(path), recorded["inputs"])
        assert {name: found[name] for name in recorded["outputs"]} == nearly(recorded["outputs"])


@every_file
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
def test_a_faulty_writers_file_never_misleads_a_kernel(file, recorded, tmp_path):
    """An index out of bounds ends the process, or with NUMBA_BOUNDSCHECK=1 is an IndexError."""
    manifest, arrays = container.read(file)
    changes = [change for change in damage.changes(manifest) if "params" not in change[0][:2]]
    random.Random(0).shuffle(changes)
    changes.sort(key=lambda change: change[0][-1] != "name")  # arrays first
    for change in changes[: 3 if "device" in manifest["model"]["params"] else 30]:
        container.write(tmp_path / "changed", *damage.apply(manifest, arrays, *change))
        try:
            model = ss.load(tmp_path / "changed")
        except ValueError as error:
            assert "changed does not hold a usable model" in str(error)
            continue
        try:
            specimens.outputs(model, recorded["inputs"])
        except Exception as error:
            assert not isinstance(error, NumbaError), change
            assert str(error) != "index is out of bounds", change


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("tagging.lstm", "lstm_layers"),
        ("tagging.transformer-lstm", "lstm_layers"),
        ("qa.transformer.frozen", "head_layers"),
        ("classification.transformer", "num_hidden_layers"),
        ("pretraining.masked-lm", "n_layers"),
    ],
)
def test_a_huge_layer_count_is_refused_before_the_layers_are_built(name, setting, tmp_path):
    manifest, arrays = container.read(specimens.FOLDER / f"{name}.samesplit")
    params, state = manifest["model"]["params"], manifest["model"]["state"]
    if setting in (architecture := json.loads(state.get("architecture_", "{}"))):
        state["architecture_"] = json.dumps(architecture | {setting: 1000})
    else:
        params[setting] = 1000
    container.write(tmp_path / "deep", manifest, arrays)
    with pytest.raises(ValueError, match=f"{setting}=1000 is more layers"):
        ss.load(tmp_path / "deep")
