import contextlib
import csv
import io
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest

import samesplit as ss
from samesplit import registry
from samesplit.app.loading import stored_models
from samesplit.cli import main
from samesplit.cli.experiments import _parse_space
from samesplit.cli.messages import in_flag_terms
from samesplit.tasks import TASKS


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in an empty folder: (exit code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run(line, stdin=""):
        monkeypatch.setattr(sys, "argv", ["samesplit", *line.split()])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_compare_prints_results_on_stdout_and_progress_on_stderr(run, tmp_path):
    code, out, err = run("compare --models majority,svm --set svm.C=2 --json --out results")
    printed = json.loads(out)
    assert (code, printed["best"], printed["models"][1]["params"]["C"]) == (0, "svm", 2)
    assert "svm: fitted" in err
    written = {path.name for path in (tmp_path / "results").iterdir()}
    assert {"report.html", "results.csv", "results.tex", "predictions.csv", "models"} <= written
    code, out, err = run("compare --models majority,svm --quiet")
    assert "majority is worse than svm" in out
    assert not err


@pytest.mark.parametrize("task", TASKS)
def test_train_then_score_gives_what_python_gives(task, run, tmp_path):
    corpus = ss.datasets.load(f"sample-{task}", test_fraction=0)
    assert run(f"train sample-{task} --out m.samesplit")[:2] == (0, "m.samesplit\n")
    scored = json.loads(run(f"score m.samesplit sample-{task} --json")[1])
    predicted = ss.load("m.samesplit").predict(corpus.train.X)
    assert scored["scores"] == pytest.approx(ss.evaluate(corpus.train.y, predicted, task=task))


def test_predict_keeps_every_line_and_text_stays_text(run):
    texts = ["red fox", "green tea"] * 5
    ss.save(ss.baselines.SVMClassifier().fit(texts, ["=1+1", "[bold]x"] * 5), "m")
    assert run("predict m", "fox\n\ntea\n")[1].splitlines()[::2] == ["=1+1", "[bold]x"]
    rows = list(csv.reader(io.StringIO(run("predict m --output csv", "@fox\n")[1])))
    assert rows == [["text", "prediction"], ["'@fox", "'=1+1"]]
    record = json.loads(run("predict m --json --proba", "tea\n")[1])
    assert record["probabilities"]["[bold]x"] > 0.5


@pytest.mark.parametrize(
    ("labels", "names", "typed"),
    [
        ([1, 2], None, "1 2"),
        ([0, 1], ["beast", "drink"], "0 1"),
        ([0, 1], ["beast", "drink"], "beast drink"),
        ([False, True], None, "FALSE TRUE"),
        ([0.0, 1.0], None, "0 1"),
    ],
)
def test_score_matches_labels_however_the_file_spells_them(labels, names, typed, run, tmp_path):
    model = ss.baselines.SVMClassifier().fit(["red fox", "green tea"] * 5, labels * 5)
    model.label_names_ = names
    ss.save(model, "m")
    rows = "text,label\nfox,{0}\ntea,{1}\nfox,{1}\ntea,{1}\n"
    (tmp_path / "gold.csv").write_text(rows.format(*typed.split()))
    assert json.loads(run("score m gold.csv --json")[1])["scores"]["accuracy"] == 0.75
    (tmp_path / "gold.csv").write_text(rows.format("up", "down"))
    assert "the right model" in run("score m gold.csv")[2]


def test_score_warns_of_gold_that_shares_only_a_little_with_the_model(run, tmp_path):
    (tmp_path / "theirs.conll").write_text("fox NN\nruns VBZ\n$ SYM\n\n" * 3)
    (tmp_path / "ours.conll").write_text("fox NOUN\nruns VERB\n$ SYM\n\n" * 3)
    run("train ours.conll --model most-frequent --out m")
    assert not run("score m ours.conll")[2]
    code, _, err = run("score m theirs.conll")
    assert (code, "['NN', 'VBZ']" in err) == (0, True)


def test_a_model_of_columns_is_not_given_texts(run):
    ss.save(ss.baselines.SVMClassifier(vectorizer="passthrough").fit([[0], [1]], [0, 1]), "m")
    assert "Use it from Python" in run("predict m", "fox\n")[2]


def test_a_frames_columns_name_the_labels(run):
    y = pd.DataFrame({"drink": [0, 1] * 9, "beast": [1, 0] * 9})
    ss.save(ss.baselines.SVMClassifier().fit(["red fox", "green tea"] * 9, y), "m")
    assert run("predict m", "red fox\n")[1] == "beast\n"


def test_train_replaces_only_a_model(run, tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    assert run("train sample --out notes.csv")[0] == 1
    assert (tmp_path / "notes.csv").read_text() == "mine"
    assert [run("train sample --model majority --out m")[0] for _ in range(2)] == [0, 0]


def test_a_tagger_takes_raw_lines_and_writes_conll(run):
    run("train sample-tagging --model most-frequent --out m")
    out = run("predict m --output conll", "We left, at last.\n")[1]
    assert [line.split()[0] for line in out.strip().splitlines()] == [
        *("We", "left", ",", "at", "last", ".")
    ]


def test_tune_and_the_listings(run, tmp_path):
    code, out, _ = run("tune --space C=0.1:10:log --trials 3 --json --out tuned")
    assert (code, len(json.loads(out)["trials"])) == (0, 3)
    assert type(ss.load(tmp_path / "tuned/best.samesplit")).__name__ == "SVMClassifier"
    assert "banking77" in run("datasets")[1]
    assert "classification" in run("datasets sample")[1]
    assert "transformer-lstm" in run("models")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare missing.csv", "missing.csv"),
        ("compare --models smv", "Did you mean 'svm'"),
        ("compare --set svm.c=1", "Unknown parameter of svm"),
        ("compare --set C", "NAME=VALUE"),
        ("train sample --out nowhere/m", "folder does not exist"),
        ("predict missing.samesplit", "no model file"),
        ("predict . --json --output csv", "Drop one flag"),
        ("predict .", "It is a folder"),
        ("train sample --out m --encoder bert", "Choose the model `transformer`"),
        ("datasets --sep x", "--sep applies only"),
        ("app missing", "neither a model file"),
    ],
)
def test_a_mistake_is_one_line(line, message, run):
    code, out, err = run(line)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_messages_name_flags():
    assert in_flag_terms("Pass text=, sep=';' or header=False.") == (
        "Pass --text, --sep ';' or --no-header."
    )
    theirs = "The file's row 'a label=3' of data/group=1/x.csv"
    assert in_flag_terms(f"{theirs} needs skip_rows=2.") == f"{theirs} needs --skip-rows 2."


def test_labels_and_file_names_are_not_taken_for_options(run, tmp_path):
    (folder := tmp_path / "seeds=3").mkdir()
    rows = "text,label\n" + "".join(f"note {i},{'ab'[i % 2]}\n" for i in range(40))
    (folder / "train.csv").write_text(rows + "odd one,label=3\n" * 2)
    (folder / "test.csv").write_text(rows)
    (folder / "group=1.csv").write_text(rows)
    out = " ".join(run("compare seeds=3 --models majority,svm")[1].split())
    assert all(text in out for text in ("(--cv 5)", "'label=3'", "Not read: group=1.csv"))
    assert "seeds=3 is a folder" in run("train sample --out seeds=3")[2]
    quoted = repr("""it's "a" label=3 too""")
    assert in_flag_terms(quoted) == quoted


def test_an_unforeseen_error_is_one_line_too(run, monkeypatch):
    monkeypatch.setattr(registry, "entries", lambda: {}["x"])
    assert run("models") == (
        1,
        "",
        "samesplit: error: KeyError: 'x' (SAMESPLIT_DEBUG=1 shows where.)\n",
    )


def test_predict_does_not_read_its_own_output(run, tmp_path):
    (texts := tmp_path / "texts.txt").write_text("fox\n")
    with texts.open("a") as appended, contextlib.redirect_stdout(appended):
        assert "goes to the input file" in run("predict m texts.txt")[2]
    assert texts.read_text() == "fox\n"


def test_predict_answers_each_line_at_a_terminal(run, monkeypatch, capsys):
    run("train sample --model majority --out m")
    printed_before = []

    class Keyboard(io.RawIOBase):
        def readable(self):
            return True

        isatty = readable

        def readinto(self, buffer):
            printed_before.append(capsys.readouterr().out.count("\n"))
            line = b"text,label\n" if len(printed_before) < 4 else b""
            buffer[: len(line)] = line
            return len(line)

    monkeypatch.setattr(sys, "argv", ["samesplit", "predict", "m"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Keyboard()), "utf-8"))
    with warnings.catch_warnings(), pytest.raises(SystemExit):
        main()
    assert printed_before[:4] == [0, 1, 1, 1]


def test_the_app_names_a_file_that_it_cannot_show(run):
    ss.save(ss.baselines.CountVectorizer(), "counts.samesplit")
    with pytest.raises(ValueError, match=r"counts\.samesplit: CountVectorizer makes no"):
        stored_models((Path(),))


def test_numbered_labels_get_names(run, tmp_path):
    (tmp_path / "data.csv").write_text("text,label\n" + "red fox,0\ngreen tea,1\n" * 5)
    run("train data.csv --label-names beast,drink --out m")
    assert run("predict m", "tea\n")[1] == "drink\n"


@pytest.mark.parametrize(
    ("text", "space"),
    [
        ("0.1:10:log", (0.1, 10, "log")),
        ("(1,1),(1,2)", [(1, 1), (1, 2)]),
        ("None, balanced", [None, "balanced"]),
    ],
)
def test_search_spaces(text, space):
    assert _parse_space(text) == space


def python(script, **env):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


def test_help_imports_nothing_heavy():
    assert python("import sys, samesplit.cli; assert 'numpy' not in sys.modules").returncode == 0


def test_the_classical_half_never_imports_torch_and_the_other_says_how_to_get_it():
    done = python(
        "import sys, samesplit as ss\n"
        "ss.compare('sample')\n"
        "assert 'torch' not in sys.modules\n"
        "sys.modules['torch'] = None\n"
        "ss.compare('sample', ['bow'])"
    )
    assert done.stderr.endswith('pip install "samesplit[neural]"\n')


def test_kernels_run_where_no_cache_folder_is_writable():
    script = """
from numba.core.caching import _CacheLocator
def refuse(self):
    raise PermissionError
_CacheLocator.ensure_cache_path = refuse
from samesplit.experiments.audit import _signatures
print(_signatures(["green tea"]).shape)
"""
    done = python(script)
    assert done.stdout == "(1, 64)\n"
    assert "compiling" in done.stderr


@pytest.mark.parametrize("labels", [("ham", "spam"), (0, 1)])
def test_positive_names_the_class_that_is_scored(labels, run, tmp_path):
    rows = [{"text": f"note {i}", "label": labels[i % 4 == 0]} for i in range(40)]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("train data.jsonl --model majority --out m")
    for label, recall in zip(labels, (1, 0), strict=True):
        scored = json.loads(run(f"score m data.jsonl --json --positive {label}")[1])
        assert scored["scores"]["recall"] == recall
        flags = f"--models majority --metric recall --positive {label} --json"
        assert json.loads(run(f"compare data.jsonl {flags}")[1])["models"][0]["score"] == recall
