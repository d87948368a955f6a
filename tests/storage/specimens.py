"""Small stored models, which every later release must open, and what each of them predicts.

    python -m tests.storage.specimens

writes those that are missing. It never replaces one: a file that no longer opens, or predicts
something else, stands for users' files, and it is the code that needs mending.
"""

import contextlib
import json
import shutil
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer as TheirTfidf
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import samesplit as ss
from samesplit import registry
from samesplit.storage.container import FORMAT_VERSION
from tests.models import sample, small_model

FOLDER = Path(__file__).resolve().with_name(f"format{FORMAT_VERSION}")

# Both learned and predicted, so that a change in how text becomes features shows in the outputs.
AWKWARD_TEXTS = [
    "Don't e-mail Ida_B at 10:30, OK?! 👍🏽",
    "Café cafe\u0301\xa0ﬁne ＡＢＣ Straße İz",
    "मेरी किताब น้ำ ที่นี่ 绿茶 Чай",
]


# For a model that has the parameter. Files must be small, and give the same on every machine.
SETTINGS = {
    **dict.fromkeys(["embedding_width", "character_width", "hidden_width"], 8),
    "max_parameters": 3000,
    "device": "cpu",
    "precision": "float32",
}


def make(model_id, encoder="./bert", **params):
    """`encoder` is a relative path, so that a file names nothing of the machine that wrote it."""
    model = small_model(model_id, encoder)
    settings = {name: value for name, value in SETTINGS.items() if name in model.get_params()}
    return model.set_params(**settings | params)


def recipes():
    """File name to the data that it learns from and an unfitted model."""
    found = {}

    def add(model_id, variant="", data=None, **params):
        family = model_id.partition("/")[0]
        data = data or (family if family in ss.tasks.TASKS else "classification")
        name = ".".join(filter(None, [*model_id.split("/"), variant]))
        found[name] = data, make(model_id, **params)

    for entry in registry.BUILT_IN:
        if entry.family != "parts":  # those are inside the others
            add(entry.id)
    tiny = {"hidden_width": 32, "n_layers": 1, "max_length": 32, "vocab_size": 300}
    add("pretraining/masked-lm", encoder=None, **tiny)
    add("segmentation/lstm", epochs=30, learning_rate=0.03)
    add("tagging/lstm", epochs=20, max_steps=60, learning_rate=0.03)

    add("features/count", "characters", analyzer="char_wb", ngram_range=(2, 3), max_features=300)
    stemmer = make("features/tokenizer", kind="basic_english", stem=True)
    add("features/tfidf", "stems", tokenizer=stemmer, ngram_range=(1, 2), max_features=300)
    for name in ("majority", "naive-bayes", "logistic", "nbsvm", "svm", "bow", "embedding-bag"):
        add(f"classification/{name}", "multilabel", "multilabel")
    add("classification/transformer", "multilabel", "multilabel", encoder="./distilbert")
    add("classification/transformer", "lora", encoder="./roberta", finetune="lora")
    add("classification/transformer", "frozen", encoder="./modernbert", finetune="none")
    add("classification/transformer", "head-only", finetune="none", store_encoder=False)
    add("tagging/crf", "pos", "pos")
    add("tagging/crf", "dicts", "dicts")
    add("tagging/transformer-lstm", "crf", encoder="./roberta", crf=True)
    add("qa/transformer", "frozen", finetune="none")
    union = make_union(make("features/tfidf"), TheirTfidf(analyzer="char"))
    steps = [union, SelectKBest(chi2, k=200), LogisticRegression()]
    found["pipeline"] = "classification", make_pipeline(*steps)
    return found


def examples(data):
    """X, y, and other inputs to try a model on."""
    if data == "dicts":
        X, y, inputs = examples("tagging")
        dicts = [[{"w": w, "shape": [len(w) / 9, w.istitle()]} for w in x] for x in X + inputs]
        return dicts[: len(X)], y, dicts[len(X) :]
    train, test = sample(data)
    X, y, inputs = list(train.X[::2]), train.y[::2], list(test.X[:4])
    if data in ("classification", "multilabel"):
        X[: len(AWKWARD_TEXTS)] = AWKWARD_TEXTS
    if data in ("tagging", "pos"):
        awkward = [text.split() for text in AWKWARD_TEXTS]
        tags = [["X" if data == "pos" else "B-LOC"] * len(words) for words in awkward]
        return X + awkward, [*y, *tags], inputs + X[:2] + awkward
    if data == "qa":
        return X, y, [*inputs, ("Who is Ida_B?", " ".join(AWKWARD_TEXTS))]
    return X, y, inputs + AWKWARD_TEXTS


def fit(model, data):
    """Fit the model, and return inputs to try it on."""
    X, y, inputs = examples(data)
    if isinstance(model, ss.baselines.Vocab):
        model.fit(words := [text.split() for text in X])
        return words[:4]
    if hasattr(model, "fit"):
        model.fit(X, None if hasattr(model, "fill_mask") else y)
    return inputs


def outputs(model, inputs):
    """Method name to what it gives, as JSON would hold it."""
    if getattr(model, "task", None) == "qa":
        inputs = list(map(tuple, inputs))
    found = {"call": list(map(model, inputs))} if callable(model) else {}
    for method in ("predict", "predict_proba", "predict_answers", "transform"):
        if hasattr(model, method):
            found[method] = getattr(model, method)(inputs)
    if hasattr(model, "fill_mask"):
        found["fill_mask"] = model.fill_mask("Where is my [MASK]?")
    return _plain(found)


def _plain(value):
    if sparse.issparse(value):
        rows = value.tocsr().sorted_indices()
        return _plain([rows.shape, rows.indptr, rows.indices, rows.data])
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return round(value, 6) if isinstance(value, float) else value


def write_missing(folder):
    from tests.neural.tiny_encoders import KINDS, build_encoder

    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for kind in KINDS:
            build_encoder(kind, kind)
        # One file leaves its encoder out, and so needs the very weights that it was trained on.
        if not (folder / "bert").exists():
            shutil.copytree("bert", folder / "bert")
        shutil.copytree(folder / "bert", "bert", dirs_exist_ok=True)
        for name, (data, model) in recipes().items():
            file = folder / f"{name}.samesplit"
            if not file.exists():
                inputs = fit(model, data)
                expected = {"inputs": inputs, "outputs": outputs(model, inputs)}
                file.with_suffix(".json").write_text(json.dumps(expected) + "\n")
                ss.save(model, file)
                print(file.name, f"{file.stat().st_size:,} bytes")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # the models are too small to learn much
    write_missing(FOLDER)
