import csv
import html
import io
from dataclasses import replace

import pandas as pd
import pytest

import samesplit as ss
from samesplit.report import to_csv
from samesplit.report.front import on_front
from samesplit.report.predictions import PredictionWriter
from tests.stubs import Reader, numbered_corpus


@pytest.fixture(scope="module")
def result():
    models = {"=1+1": Reader(0.1), "[bold]a|b_c&\x1b[2J": Reader(0.3)}
    return ss.compare(numbered_corpus(), models, progress=False)


def test_names_stay_text_in_every_format(result):
    assert "[bold]a|b_c&\\x1b[2J" in repr(result)
    assert [row[0] for row in csv.reader(io.StringIO(result.to_csv()))][1] == "'=1+1"
    assert r"| \[bold\]a\|b\_c\&" in result.to_markdown()
    assert r"{[}bold]a\textbar{}b\_c\&" in result.to_latex()


def test_csv_guards_formulas_but_not_numbers(tmp_path):
    frame = pd.DataFrame({"=a": ["-1", "-1+A1", " @x", "น้ำ"], "b": [-0.5, 1, 2, 3]})
    to_csv(frame, tmp_path / "f.csv")
    read = pd.read_csv(tmp_path / "f.csv")
    assert read.to_dict("list") == {"'=a": ["-1", "'-1+A1", "' @x", "น้ำ"], "b": [-0.5, 1, 2, 3]}


def test_model_names_cannot_leave_the_output_folder(tmp_path):
    models = {"../a": "majority", "__a": "majority", "_A": "majority"}
    ss.compare(numbered_corpus(), models, out=tmp_path, progress=False)
    assert len(list((tmp_path / "models").iterdir())) == 3


def test_each_plot_is_a_figure(result):
    assert result.plot("size_bytes").axes[0].get_xlabel() == "Size"
    with pytest.raises(ValueError, match="differences"):
        result.plot("training")


def test_the_front_holds_what_nothing_beats_in_both():
    assert on_front([1, 2, 3, 2], [0.5, 0.9, 0.8, 0.7]) == [True, True, False, False]


def test_a_question_and_its_context_get_a_column_each():
    stream = io.StringIO()
    writer = PredictionWriter(stream, "csv", ss.tasks.get_task("qa"), None)
    writer.write([("Who?", "=Ida bakes")], [[]])
    assert stream.getvalue().splitlines() == ["question,context,prediction", "Who?,'=Ida bakes,[]"]


@pytest.mark.parametrize("text", ["<script>x</script>", "=1+1", "[bold]x"])
def test_texts_and_labels_stay_text_in_the_page_the_sheet_and_the_terminal(text):
    corpus = numbered_corpus(labels=(text, "plain"))
    test = replace(corpus.test, X=[f"{text} 1 plain", "b 2 plain"], y=[text, "plain"], sources=None)
    result = ss.compare(replace(corpus, test=test), {text: Reader()}, progress=False)
    assert f'dir="auto">{html.escape(text)} 1 plain</p>' in result.to_html()
    _, row = csv.reader(io.StringIO(to_csv(result.errors())))
    assert row[2:4] == ["'" * text.startswith("=") + cell for cell in (f"{text} 1 plain", text)]
    assert f"{text}'s accuracy" in repr(result)


def test_a_prediction_is_one_line_of_text_with_its_probabilities():
    stream = io.StringIO()
    writer = PredictionWriter(stream, "text", ss.tasks.get_task("classification"), ["a\tb", "c"])
    writer.write(["x", "y"], [1, 0])
    writer.write(["z"], [1], [{"a\tb": 0.25, "c": 0.75}])
    assert stream.getvalue() == "c\na\\tb\nc\ta\\tb=0.2500\tc=0.7500\n"
