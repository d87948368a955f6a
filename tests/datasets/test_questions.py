import gzip
import json

import pandas as pd
import pytest

from samesplit.datasets import load
from samesplit.tasks import Answer

CONTEXT = "  Ida bakes cafe\u0301\r\nbread"


def squad(start=2):
    qas = [
        {"id": "q1", "question": "Who?", "answers": [{"text": "Ida", "answer_start": start}]},
        {"id": "q2", "question": "Why?", "answers": [], "is_impossible": True},
    ]
    return {"data": [{"title": t, "paragraphs": [{"context": CONTEXT, "qas": qas}]} for t in "AB"]}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [json.dumps(squad()), "\ufeff" + json.dumps(squad(), indent=1).replace("\n", "\r\n") + "\n\n"],
)
def test_squad(read, content):
    train = read("a.JSON", content).train
    assert train.X[:2] == [("Who?", CONTEXT), ("Why?", CONTEXT)]
    assert train.y[:2] == [[Answer("Ida", 2)], []]
    assert (train.groups, train.sources[0]) == (list("AABB"), "a.JSON#q1")


def test_a_wrong_offset_names_the_question(read):
    with pytest.raises(ValueError, match=r"a\.json#q1: the answer 'Ida' is not at 0; it is at 2"):
        read("a.json", json.dumps(squad(start=0)))


@pytest.mark.parametrize(
    ("key", "message"), [("context", "has no 'context'"), ("answers", "has no answers")]
)
def test_a_missing_key_is_named(read, key, message):
    with pytest.raises(ValueError, match=message):
        read("a.json", json.dumps(squad()).replace(f'"{key}"', '"other"'))


def test_mrqa_spans_include_their_end(read):
    found = [{"text": "ida", "char_spans": [[2, 4]]}]
    entry = {"qid": "q", "question": "Who?", "detected_answers": found, "answers": ["Ida", "I. N."]}
    content = lines({"header": {"dataset": "x"}}, {"context": CONTEXT, "qas": [entry]})
    corpus = read("a.jsonl.gz", gzip.compress(content.encode()))
    assert corpus.train.y == [[Answer("Ida", 2), Answer("I. N.")]]
    with pytest.raises(ValueError, match=r"a\.jsonl#q: the span \[2, 99\]"):
        read("a.jsonl", content.replace("[2, 4]", "[2, 99]"))


def test_hotpotqa_answers_come_from_supporting_sentences(read):
    context = [["Oslo", ["Oslo is cold."]], ["Ida", ["Ida bakes.", " She is in Oslo."]]]
    common = {"question": "?", "context": context, "supporting_facts": [["Ida", 1]]}
    corpus = read("a.json", json.dumps([{**common, "answer": a} for a in ("Oslo", "no", "Rome")]))
    ((_, text),), ((answer,),) = corpus.train.X, corpus.train.y
    assert answer == Answer("Oslo", text.rindex("Oslo"))
    assert corpus.notes == [
        "Left out 1 question whose answer is yes or no, first a.json[1].",
        "Left out 1 question whose answer is not in the context, first a.json[2].",
    ]


def test_natural_questions(read):
    def record(spans=(), long_start=0, yes_no="NONE"):
        short = [{"start_token": start, "end_token": end} for start, end in spans]
        long = {"start_token": long_start}
        annotation = {"short_answers": short, "long_answer": long, "yes_no_answer": yes_no}
        text = "<P> Ida\xa0N. bakes rye bread </P>"
        return {"document_text": text, "question_text": "?", "annotations": [annotation]}

    left_out = record(), record(yes_no="YES"), record([(1, 2), (3, 4)])
    corpus = read("a.jsonl", lines(record([(3, 5)]), record(long_start=-1), *left_out))
    assert corpus.train.y == [[Answer("rye bread", 17)], []]
    assert len(corpus.notes) == 3


def test_a_plain_table(read):
    rows = [
        ("Who?", " Ida ", 2),
        ("What?", "bread ", ""),
        ("Why?", "", ""),
        ("Does she?", "no", ""),
    ]
    frame = pd.DataFrame(rows, columns=["Question", "Answer", "answer start"]).assign(
        Context=CONTEXT
    )
    corpus = read("a.csv", frame.to_csv(index=False))
    assert corpus.train.X[0] == ("Who?", CONTEXT)
    assert corpus.train.y == [[Answer("Ida", 2)], [Answer("bread")], []]
    assert "1 question with an empty answer" in corpus.notes[0] and "yes or no" in corpus.notes[1]


def test_answers_as_pairs_of_text_and_start(read):
    record = {"question": "Who?", "context": "2 Ida"}
    assert read("a.jsonl", lines({**record, "answers": [["Ida", 2]]})).train.y == [[("Ida", 2)]]
    with pytest.raises(ValueError, match=r"a\.jsonl:1: an answer is a text"):
        read("a.jsonl", lines({**record, "answers": [[["Ida"]]]}))


def test_columns_by_option_and_hugging_face_answers():
    columns = {"q": ["Who?"], "c": [CONTEXT], "a": [{"text": ["Ida"], "answer_start": [2]}]}
    corpus = load(pd.DataFrame(columns), question="q", context="c", label="a", test_fraction=0)
    assert corpus.train.y == [[Answer("Ida", 2)]]
    with pytest.raises(ValueError, match="context="):
        load({"question": ["Who?"], "answer": ["Ida"]})
