"""The benchmark command covers everything, and reports what it measured."""

import inspect
import json
from dataclasses import dataclass

import pytest
from sklearn.base import BaseEstimator

import samesplit as ss
from benchmarks.speed import OURS, chart, models, reading, running, scale, tables
from benchmarks.speed.corpora import Data, first
from benchmarks.speed.formats import FORMATS
from benchmarks.speed.ratios import COMMAND_STEPS, MODEL_STEPS, against_the_fastest
from samesplit import registry
from samesplit.datasets import formats
from samesplit.registry import Entry


def test_every_registered_model_has_a_row():
    wanted = {entry.id for entry in registry.BUILT_IN if entry.family != "parts"}
    assert wanted - {row.ours.id for row in models.ROWS} == set()


def test_every_public_estimator_has_a_row():
    public = [getattr(part, name) for part in (ss.baselines, ss.neural) for name in part.__all__]
    classes = {cls for cls in filter(inspect.isclass, public) if issubclass(cls, BaseEstimator)}
    assert classes - {type(row.ours.create()) for row in models.ROWS} == set()


def test_every_reader_format_has_a_row():
    assert set(formats.FORMATS) - {row.format for row in reading.ROWS} == set()


def test_a_row_has_peers_or_says_why_not():
    assert [row.id for row in models.ROWS if bool(row.peers) == bool(row.no_peer)] == []


@pytest.mark.parametrize(
    ("sample", "names"),
    [
        ("sample", ["csv", "tsv", "json", "jsonl", "parquet", "excel", "fasttext"]),
        ("sample-pos", ["conll", "word/tag"]),
        ("sample-segmentation", ["bars"]),
        ("sample-qa", ["squad", "mrqa"]),
    ],
)
def test_the_files_that_are_timed_hold_the_examples(sample, names, tmp_path):
    split = first(ss.datasets.load(sample).train, 30)
    for name in names:
        path = FORMATS[name].file(tmp_path / name, split)
        read = ss.datasets.load(path, test_fraction=0, **FORMATS[name].options).train
        assert (list(read.X), list(read.y)) == (list(split.X), list(split.y)), name


def test_parts_and_rows_are_chosen_by_name():
    chosen = [row.id for row in running.choose(["qa", "readers/csv"])]
    assert chosen == ["qa/sliding-window", "qa/logistic", "qa/transformer", "readers/csv"]
    left_out = {row.id for row in running.ROWS} - {row.id for row in running.choose([])}
    assert left_out == {row.id for row in scale.ROWS}
    with pytest.raises(SystemExit, match="readers/csv"):
        running.choose(["readers/cvs"])


def test_a_model_is_timed_at_every_step_although_a_peer_fails(monkeypatch):
    def here(job, *arguments):
        try:
            return job(*arguments)
        except ImportError as error:
            return {"error": str(error)}

    monkeypatch.setattr(models, "in_new_process", here)
    monkeypatch.setattr("benchmarks.speed.measuring.REPEAT_SECONDS", 0)
    monkeypatch.setattr("benchmarks.speed.measuring.added_megabytes", lambda work: (0, work()))
    peers = [
        Entry("missing", "no_such_module:Model"),
        Entry("dummy", "sklearn.dummy:DummyClassifier"),
    ]
    data = Data("sample", lambda: ss.datasets.load("sample"), 200, 50, "csv")
    record = models.ModelRow(
        "row", registry.find("classification", "majority"), data, peers
    ).measure()
    assert set(against_the_fastest(record)) == {*MODEL_STEPS, *COMMAND_STEPS}
    assert [failure["side"] for failure in tables.failures({"row": record})] == ["missing"]


@dataclass
class Stub:
    id: str
    seconds: float

    def measure(self):
        return record(1 / self.seconds, peer=1)


def record(ours, **peers):
    sides = {name: {"fit large": seconds} for name, seconds in {OURS: ours, **peers}.items()}
    return {"no peer": "nothing like it", "sides": sides}


def test_a_run_updates_only_its_rows_and_outlives_a_failure(monkeypatch, tmp_path):
    path = tmp_path / "results.json"
    monkeypatch.setattr(running, "import_once", lambda modules: None)
    monkeypatch.setattr(running, "ROWS", [Stub("a", 1), Stub("b", 1), Stub("c", 1)])
    running.run(running.ROWS, path)
    running.run([Stub("a", 0), Stub("c", 2)], path)
    ours = {name: found["sides"][OURS] for name, found in json.loads(path.read_text()).items()}
    assert ours["a"]["error"].startswith("ZeroDivisionError")
    assert (ours["b"], ours["c"]) == ({"fit large": 1}, {"fit large": 0.5})


RESULTS = {
    "alone": record(3),
    "quick": record(0.002, slow=1, fast=0.05),
    "slow": record(2, fast=1),
}


def test_tables_put_the_worst_ratio_first(capsys):
    tables.print_tables(RESULTS)
    lines = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[5:]]
    assert [(cells[1], cells[3]) for cells in lines] == [
        ("fast", "**2.0 s, 0.50×**"),
        ("fast", "2.0 ms, 25×"),
        ("slow", "2.0 ms, 500×"),
        ("none: nothing like it", "3.0 s"),
    ]


def test_the_chart_compares_with_the_fastest_peer(tmp_path):
    assert against_the_fastest(RESULTS["quick"]) == {"fit large": 25}
    chart.draw_chart(RESULTS, tmp_path / "speed.png")
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")
