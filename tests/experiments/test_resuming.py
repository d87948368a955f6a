import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import samesplit as ss
from samesplit.experiments import identity
from samesplit.experiments.result import Comparison
from samesplit.tasks import TASKS
from tests.stubs import Reader, numbered_corpus

SCRIPT = """
import sys
import samesplit as ss
from tests.stubs import Reader, numbered_corpus
out, log, gate = sys.argv[1:]
models = {"svm": "svm", "quick": Reader(0.1, log=log), "slow": Reader(0.2, log=log, gate=gate)}
print(ss.compare(numbered_corpus(), models, out=out).to_json())
"""


def test_after_a_kill_the_same_call_carries_on(tmp_path):
    (log := tmp_path / "log").mkdir()
    command = [sys.executable, "-c", SCRIPT, tmp_path / "out", log, tmp_path / "gate"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root) as first:
        while not list(log.glob("0.2 *")):
            assert first.poll() is None
            time.sleep(0.05)
        first.kill()
    (tmp_path / "gate").touch()
    second = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
    assert "svm: kept" in second.stderr
    assert len(list(log.glob("0.1 *"))) == 1
    models = {"svm": "svm", "quick": Reader(0.1), "slow": Reader(0.2)}
    unbroken = ss.compare(numbered_corpus(), models, progress=False).to_dict()
    for ours, theirs in zip(json.loads(second.stdout)["models"], unbroken["models"], strict=True):
        assert all(ours[key] == theirs[key] for key in ("score", "low", "diff_high", "p_value"))
    assert ss.load(tmp_path / "out/models/svm.samesplit").predict(["a yes"]).tolist() == ["yes"]


@pytest.mark.parametrize("change", ["nothing", "data", "parameter", "version", "damage"])
def test_only_an_unchanged_job_is_reused(change, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Comparison, "save", lambda *_: None)
    corpus, model = numbered_corpus(), Reader(0.1)
    ss.compare(corpus, [model], out=tmp_path, progress=False)
    if change == "data":
        corpus.train.X[0] = "train 0 no"
    elif change == "parameter":
        model.errors = 0.2
    elif change == "version":
        monkeypatch.setattr(identity, "__version__", "99")
    elif change == "damage":
        next(tmp_path.glob("jobs/*.job")).write_bytes(b"half")
    result = ss.compare(corpus, [model], out=tmp_path)
    assert ("kept" in capsys.readouterr().err) == (change == "nothing")
    assert result.models["Reader"].seen_ == result.corpus.train.X


def test_keys_follow_code_and_files(tmp_path):
    def key(source):
        namespace = {"__name__": "__main__"}
        exec(source, namespace)
        return identity.key_of(namespace["value"])

    assert key("value = lambda t: t.split()") == key("value = lambda t: t.split()")
    assert key("value = lambda t: t.split()") != key("value = lambda t: t.split(',')")
    assert key("n = 1\nvalue = lambda t: t[n]") != key("n = 2\nvalue = lambda t: t[n]")
    assert key("class value:\n def f(s): return 1") != key("class value:\n def f(s): return 2")
    for template in (
        "class value:\n A = {}",
        "class value:\n f = staticmethod(lambda: {})",
        "class value:\n f = property(lambda s: {})",
        "def value(*, n={}): return value",
        "import types\nm = types.ModuleType('mine')\nm.f = lambda: {}\nvalue = lambda: m.f()",
    ):
        assert key(template.format(1)) == key(template.format(1)) != key(template.format(2))
    (vectors := tmp_path / "vectors.txt").write_text("tea 1")
    before = identity.key_of(str(vectors))
    vectors.write_text("tea 1 2")
    assert identity.key_of(str(vectors)) != before


def test_worker_processes_give_the_same_table():
    def table(n_jobs):
        result = ss.compare("sample", ["naive-bayes", "svm"], n_jobs=n_jobs, progress=False)
        return result.to_frame()[["score", "low", "p_value"]]

    assert table(2).equals(table(1))


@pytest.mark.parametrize("task", TASKS)
def test_every_task_resumes(task, tmp_path, capsys):
    first, second = (ss.compare(f"sample-{task}", out=tmp_path) for _ in range(2))
    assert capsys.readouterr().err.count("kept") == len(first.models)
    assert second.to_frame().equals(first.to_frame())


def test_an_output_folder_inside_the_data_is_not_read_as_a_class(tmp_path):
    train = numbered_corpus().train
    for i, (text, label) in enumerate(zip(train.X, train.y, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{i}.txt").write_text(text)
    first, second = (ss.compare(tmp_path, ["majority"], out=tmp_path / "out") for _ in range(2))
    assert first.fingerprint == second.fingerprint
