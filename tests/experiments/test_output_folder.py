import pytest

import samesplit as ss
from samesplit.experiments.output_folder import OutputFolder
from samesplit.experiments.result import Comparison
from tests.stubs import Learner, Reader, numbered_corpus


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Compares into `tmp_path`, and gives the names of the model files there."""
    monkeypatch.setattr(Comparison, "to_html", lambda _, path: path.write_text("page"))

    def compare(models):
        ss.compare(numbered_corpus(), models, out=tmp_path, progress=False)
        return sorted(file.stem for file in tmp_path.glob("models/*"))

    return compare


def test_a_users_file_is_never_replaced(run, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(FileExistsError, match=r"results\.csv.*did not write"):
        run([Reader()])
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_file_that_was_edited_is_the_users(run, tmp_path):
    run([Reader()])
    (tmp_path / "results.md").write_text("my notes")
    with pytest.raises(FileExistsError, match=r"results\.md.*edited"):
        run([Reader()])
    assert (tmp_path / "results.md").read_text() == "my notes"


def test_a_rerun_removes_our_earlier_models_and_no_others(run, tmp_path):
    ours = dict.fromkeys(["dropped", "kept", "now-a-stub", "overwritten"], "majority")
    assert run({**ours, "never-saved": Reader()}) == list(ours)
    for name in ("mine", "never-saved", "overwritten"):
        (tmp_path / f"models/{name}.samesplit").write_text("mine")
    left = run({"kept": "majority", "now-a-stub": Reader()})
    assert left == ["kept", "mine", "never-saved", "overwritten"]


def test_a_file_that_a_killed_run_wrote_may_be_replaced(tmp_path):
    unfinished = OutputFolder(tmp_path).writing(["results.csv"])
    (unfinished.__enter__() / "results.csv").write_text("ours")
    OutputFolder(tmp_path).check(["results.csv"])


def test_an_earlier_searchs_model_does_not_pass_for_this_ones(tmp_path):
    ss.tune("svm", numbered_corpus(), n_trials=1, out=tmp_path, progress=False)
    assert (tmp_path / "best.samesplit").exists()
    with pytest.warns(UserWarning, match="not saved"):
        ss.tune(Learner(), numbered_corpus(), n_trials=1, out=tmp_path, progress=False)
    assert not (tmp_path / "best.samesplit").exists()
