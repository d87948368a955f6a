import pandas as pd
import pytest

import samesplit as ss
from samesplit.baselines import NaiveBayesClassifier
from samesplit.experiments.applying import Predictor

TEXTS = ["red apple pie", "green apple tart", "fast red car", "slow blue car"]


def score(model, content, folder, **loading):
    (folder / "data.csv").write_text(content)
    return Predictor(model).score(str(folder / "data.csv"), loading, {})["scores"]


@pytest.fixture(scope="module")
def multilabel():
    y = pd.DataFrame({"red": [1, 0, 1, 0], "food": [1, 1, 0, 0], "car": [0, 0, 1, 1]})
    model = NaiveBayesClassifier().fit(TEXTS, y)
    assert (model.predict(TEXTS) == y).all(axis=None)
    return model


@pytest.mark.parametrize(
    ("content", "loading", "recall"),
    [
        ("text,labels\nred apple pie,food|red\nslow blue car,car\n", {}, 1),
        ("text,labels\nred apple pie,0|1\nslow blue car,2\n", {}, 1),
        ("text,labels\nred apple pie,0|2\n", {"label_names": ["food", "car", "red"]}, 1),
        ("text,car,food,red\nred apple pie,0,1,1\nslow blue car,1,0,0\n", {}, 1),
        ("text,labels\nslow blue car,car\n", {}, 1),
        ("text,labels\nred apple pie,food|red\nslow blue car,car|blue\n", {}, 0.75),
    ],
)
def test_a_files_labels_meet_the_models_by_name(multilabel, content, loading, recall, tmp_path):
    scores = score(multilabel, content, tmp_path, **loading)
    assert (scores["precision"], scores["recall"]) == (1, recall)


def test_a_file_with_none_of_the_models_labels_is_refused(multilabel, tmp_path):
    with pytest.raises(ValueError, match="Is it the right model"):
        score(multilabel, "text,labels\nred apple pie,a|b\nslow blue car,c\n", tmp_path)


def test_the_positive_class_is_the_one_of_the_comparison(tmp_path):
    gold = [0, 1, 1, 1]
    corpus = ss.datasets.from_arrays(
        TEXTS, [0, 0, 1, 1], TEXTS, gold, X_val=TEXTS, y_val=gold, label_names=["food", "car"]
    )
    result = ss.compare(corpus, ["svm"], progress=False)
    content = pd.DataFrame({"text": TEXTS, "label": gold}).to_csv(index=False)
    assert score(result.models["svm"], content, tmp_path) == result.scores().loc["svm"].to_dict()
