import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval import scheme as seqeval_schemes

import samesplit as ss
from samesplit.tasks import get_task, infer_task
from samesplit.tasks.tagging import entity_confusion_matrix

task = get_task("tagging")
PREFIXES = {"IOB1": "BI", "IOB2": "BI", "IOBES": "BIES", "BILOU": "BILU"}


def evaluate(gold, predicted, **options):
    return ss.evaluate(gold, predicted, task="tagging", **options)


def gold_and_predicted(scheme):
    tag = st.sampled_from(["O", *(f"{p}-{kind}" for p in PREFIXES[scheme] for kind in "XY")])
    sentences = st.lists(st.lists(st.tuples(tag, tag), max_size=8), min_size=1, max_size=4)
    return sentences.map(lambda rows: [[[pair[i] for pair in row] for row in rows] for i in (0, 1)])


@pytest.mark.parametrize(
    ("scheme", "strict"), [*((s, True) for s in PREFIXES), ("IOB2", False), ("IOBES", False)]
)
@pytest.mark.filterwarnings("ignore")
@given(data=st.data())
def test_scores_equal_seqevals(scheme, strict, data):
    gold, predicted = data.draw(gold_and_predicted(scheme))
    ours = evaluate(gold, predicted, **({"strict": True, "scheme": scheme} if strict else {}))
    options = {"mode": "strict", "scheme": getattr(seqeval_schemes, scheme)} if strict else {}
    for name in ("precision", "recall", "f1"):
        theirs = getattr(seqeval, f"{name}_score")(gold, predicted, **options)
        assert ours[name] == pytest.approx(theirs)
    macro = seqeval.f1_score(gold, predicted, average="macro", **options)
    assert ours["macro_f1"] == pytest.approx(np.nan_to_num(macro))


def test_scores_equal_conllevals_on_its_sample(real_data):
    blocks = (real_data("conll2000") / "output.txt").read_text().strip().split("\n\n")
    lines = [[line.split() for line in block.splitlines()] for block in blocks]
    counts = task.count(*([[line[i] for line in block] for block in lines] for i in (-2, -1)))
    totals = [counts.total(block).sum() for block in ("gold", "predicted", "correct")]
    assert totals == [459, 539, 371]
    assert round(100 * counts.score("accuracy"), 2) == 84.08
    per_type = {row["class"]: round(100 * row["f1"], 2) for row in counts.per_class()}
    assert per_type == {
        "ADJP": 0,
        "ADVP": 52.63,
        "NP": 71.16,
        "PP": 90.36,
        "SBAR": 44.44,
        "VP": 73.8,
    }


def test_parts_of_speech_keep_their_names_and_get_accuracy():
    counts = task.count([["NN", "VBZ"]], [["NN", "NBZ"]])
    assert counts.score("accuracy") == 0.5
    assert counts.classes == ["NBZ", "NN", "VBZ"]
    assert "f1" not in counts.metrics
    assert task.default_metric([["NN", "S", "B", "I", "IN-TL"]]) == "accuracy"


def test_an_entity_that_starts_with_i_counts_only_leniently():
    gold, predicted = [["O", "B-LOC", "I-LOC"]], [["O", "I-LOC", "I-LOC"]]
    assert evaluate(gold, predicted)["f1"] == 1
    assert evaluate(gold, predicted, strict=True)["f1"] == 0
    assert evaluate(predicted, predicted, strict=True)["f1"] == 1  # that gold is IOB1
    assert task.count(gold, predicted, strict=True).rule == "strict IOB2 entities"


def test_bmes_tags_are_read_as_whole_entities():
    gold, predicted = [["B-X", "M-X", "E-X", "S-X"]], [["B-X", "E-X", "O", "S-X"]]
    assert task.classes(gold) == {"X"}
    assert evaluate(gold, predicted)["f1"] == evaluate(gold, predicted, strict=True)["f1"] == 0.5
    assert evaluate([[*"BMES"]], [[*"BESS"]])["recall"] == 0.5


def test_strict_mode_refuses_gold_in_a_scheme_that_it_does_not_know():
    gold, predicted = [["I-X", "E-X", "E-X"]], [["I-X", "E-X", "O"]]
    assert evaluate(gold, predicted)["recall"] == 0.5
    with pytest.raises(ValueError, match="such as IOE"):
        evaluate(gold, predicted, strict=True)


def test_types_may_hold_hyphens_and_start_with_o():
    assert task.classes([["B-start-date", "B-end-date"]]) == {"start-date", "end-date"}
    assert evaluate([["OBJECT", "O"]], [["O", "O"]])["accuracy"] == 0.5
    assert evaluate([["B-X", "OBJECT", "O"]], [["B-X", "O", "O"]])["recall"] == 0.5


def test_entities_end_with_their_sentence():
    assert task.count([["I-X"], [], ["I-X"]], [["I-X"], [], ["O"]]).score("recall") == 0.5


def test_integer_tags_are_scored_by_their_names():
    names = ["O", "B-PER"]
    assert evaluate([[1, 0]], np.array([[1, 1]]), label_names=names)["precision"] == 0.5
    assert "f1" not in evaluate([[1, 0]], [[1, 1]])
    assert task.as_written([[1, 0]], names) == [["B-PER", "O"]]
    with pytest.raises(ValueError, match="-100 has no name"):
        evaluate([[1, -100]], [[1, 0]], label_names=names)
    with pytest.raises(ValueError, match="label_names"):
        evaluate([[1, 0]], [["B-PER", "O"]])


def test_a_model_that_finds_nothing_lines_up_with_the_others():
    gold, nothing = [["B-X", "B-Y"]], [["O", "O"]]
    classes = sorted(task.classes(gold) | task.classes(nothing))
    assert task.count(gold, nothing, classes).classes == ["X", "Y"]
    assert evaluate(nothing, gold)["precision"] == 0


def test_accuracy_on_unseen_words():
    options = task.scoring_options([["a"]], [["D"]], [["a", "b"], ["c"]], None)
    scores = evaluate([["D", "N"], ["N"]], [["D", "N"], ["V"]], **options)
    assert scores["unseen_accuracy"] == scores["sentence_accuracy"] == 0.5
    assert "unseen" not in task.scoring_options([], [], [["a"]], None)


def test_confusions_tell_boundaries_from_types():
    gold = [["B-A", "I-A", "B-A", "B-A", "O", "B-B", "I-B", "O", "B-B", "O"]]
    predicted = [["B-A", "O", "B-A", "B-B", "O", "O", "B-A", "O", "O", "B-B"]]
    expected = {
        ("A", "wrong boundary"): 1,
        ("A", "A"): 1,
        ("A", "B"): 1,
        ("B", "wrong boundary and type"): 1,
        ("B", "O"): 1,
        ("O", "B"): 1,
    }
    assert task.confusions(gold, predicted) == expected
    cells = entity_confusion_matrix(gold, predicted).stack()
    assert cells[cells > 0].to_dict() == expected
    assert task.confusions([["N", "V"]], [["N", "N"]]) == {("N", "N"): 1, ("V", "N"): 1}


@given(gold_and_predicted("IOBES"))
def test_confusions_agree_with_the_scores(pair):
    pairs = task.confusions(*pair)
    for row in task.count(*pair).per_class():
        assert sum(n for (gold, _), n in pairs.items() if gold == row["class"]) == row["support"]
        assert pairs[row["class"], row["class"]] == round(row["recall"] * row["support"])


def test_highlights_join_to_the_sentence():
    words = ["Ida", "Bo", "saw", "New", "York", "."]
    assert task.highlight(words, ["B-PER", "B-PER", "O", "B-LOC", "I-LOC", "O"]) == [
        ("Ida", "PER"),
        (" ", None),
        ("Bo", "PER"),
        (" saw ", None),
        ("New York", "LOC"),
        (" .", None),
    ]
    assert task.highlight(["a", "b"], ["O", "O"]) == [("a b", None)]
    assert task.highlight(["a", "b"], ["D", "N"]) == [("a", "D"), (" ", None), ("b", "N")]
    assert task.highlight([], []) == []


def test_statistics():
    found = task.statistics([["a", "b", "a"], []], [["B-X", "I-X", "B-Y"], []])
    assert (found["words"], found["distinct_words"], found["max_words"]) == (3, 2, 3)
    assert (found["scheme"], found["counts"]) == ("IOB2", {"X": 1, "Y": 1})
    assert task.statistics([], [])["words"] == 0


@pytest.mark.parametrize(
    "container",
    [
        pd.Series,
        np.array,
        lambda rows: tuple(map(tuple, rows)),
        lambda rows: pd.DataFrame({"column": rows}),
        lambda rows: [np.array(row) for row in rows],
    ],
)
def test_containers(container):
    X, y = [["a", "b"], ["c", "d"]], [[1, 0], [0, 0]]
    assert task.check(container(X), container(y)) == (X, y)
    assert infer_task(container(X), container(y)) is task


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (["Ida lives here"], [["O"] * 3], r"Row 0 .*text\.split\(\)"),
        ("Ida", [["O"]], r"single string.*tag\(text\)"),
        ([["a"], None], [["O"], ["O"]], "missing value .* row 1"),
        ([["a"], [float("nan")]], [["O"], ["O"]], "missing word .* row 1"),
        ([[("a", "N")]], [["N"]], "tags in y"),
        ([["a", {"w": "b"}]], [["O", "O"]], "mixes words and feature dicts"),
        ([["a"], ["b", "c"]], [["O"], ["O"]], "row 1: 2 and 1"),
        ([["a"]], ["O"], "Row 0 of y"),
        ([["a", "b"]], [["O", None]], "missing tag in row 0"),
        ([["a", "b"]], [["O", 1]], "mixes strings and numbers"),
    ],
)
def test_mistakes_are_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        task.check(X, y)
