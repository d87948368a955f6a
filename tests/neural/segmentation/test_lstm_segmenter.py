import json

import numpy as np
import pytest

import samesplit as ss
from benchmarks.segmentation_icu import expected_outputs, published_model
from samesplit.baselines.segmentation.stream import Stream
from samesplit.neural import LSTMSegmenter
from samesplit.neural.segmentation import units
from samesplit.neural.segmentation.tags import word_starts
from samesplit.neural.segmentation.windows import Units
from samesplit.tasks.segmentation import boundary_mask

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def corpus():
    return ss.datasets.load("sample-segmentation")


def fitted(corpus, **params):
    return LSTMSegmenter("small", epochs=2, **params).fit(corpus.train.X, corpus.train.y)


@pytest.fixture(scope="module")
def exported(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("icu") / "weights.json"
    fitted(corpus).to_icu(path)
    return json.loads(path.read_text())


def han_gold(n_characters):
    gold = [[chr(0x4E00 + i), chr(0x4E00 + i)] for i in range(n_characters)]
    return list(map("".join, gold)), gold


@pytest.mark.parametrize(("size", "n"), [("small", 4916), ("medium", 13148), ("large", 43832)])
def test_presets_have_the_sizes_of_the_published_models(size, n):
    n_characters = 500 if size == "large" else 350
    model = LSTMSegmenter(size, epochs=0, validation_fraction=None).fit(*han_gold(n_characters))
    assert model.n_parameters_ == n


def test_a_preset_vocabulary_grows_for_a_large_alphabet():
    model = LSTMSegmenter("small", epochs=0, validation_fraction=None)
    assert len(model.fit(*han_gold(1000)).vocabulary_) == 970
    assert len(model.set_params(vocabulary_size=100).fit(*han_gold(1000)).vocabulary_) == 99


@pytest.mark.parametrize(
    ("variant", "rows"),
    {
        "12": [77, 136],
        "123": [87, 156],
        "12d0": [78, 138],
        "125": [80, 142],
        "1235": [90, 162],
    }.items(),
)
def test_rows_of_generalised_vectors(variant, rows):
    vocabularies = [units.own_rows(block, variant) for block in units.BLOCKS.values()]
    assert [units.count_rows(vocabulary, variant) for vocabulary in vocabularies] == rows


def test_a_generalised_vector_takes_a_row_for_each_code_point():
    window = Units(Stream(["ก่a?7 "]), "12", ["ก", "่"]).window(0, 5)
    assert (window.rows.tolist(), window.sizes.tolist()) == ([0, 1, 2, 3, 4, 5], [2, 1, 1, 1, 1])


def test_training_windows_end_with_words_and_lose_nothing():
    gold = [["ab", "c", "de", "fghijk"], [], ["l"]]
    text = Units(Stream(list(map("".join, gold))), "codepoints", [])
    windows = text.for_training(boundary_mask(gold), 4)
    tags = ["".join("BIES"[tag] for tag in window.tags) for window in windows]
    assert tags == ["BES", "BE", "BIII", "IE", "S"]


@pytest.mark.parametrize(
    ("tags", "as_icu", "repaired"),
    [
        ("BESBIE", "101100", "101100"),
        ("BBE", "110", "100"),
        ("BEIE", "1000", "1010"),
        ("IISE", "1010", "1011"),
    ],
)
def test_contradictory_tags(tags, as_icu, repaired):
    ids, starts_text = np.array(list(map("BIES".index, tags))), np.arange(len(tags)) == 0
    for repair, expected in ((False, as_icu), (True, repaired)):
        assert word_starts(ids, starts_text, repair).tolist() == [c == "1" for c in expected]


def test_max_characters_limits_the_training_text():
    model = LSTMSegmenter(epochs=0, max_characters=20).fit(*han_gold(100))
    assert len(model.vocabulary_) == 10


@pytest.mark.parametrize("embedding", units.EMBEDDINGS)
def test_export_then_import_gives_the_same_output(corpus, tmp_path, embedding):
    model = fitted(corpus, embedding=embedding, keep_whole=["แมวดำ"])
    model.to_icu(tmp_path / "weights.json")
    again = LSTMSegmenter.from_icu(tmp_path / "weights.json")
    ss.save(again, tmp_path / "model.samesplit")
    X = [*corpus.test.X, "แมวดำ[ดำ] 12 cats"]
    for other in (again, ss.load(tmp_path / "model.samesplit")):
        assert list(other.predict(X)) == list(model.predict(X))
        assert other.n_parameters_ == model.n_parameters_


def test_the_file_means_what_the_format_says(corpus, exported, tmp_path):
    """Run the network from the file's matrices alone, as another reader of the format would."""
    stored = (exported[f"mat{number}"] for number in range(1, 10))
    table, *m, output, output_bias = (np.reshape(m["data"], m["dim"]) for m in stored)

    def states(inputs, w, u, b):
        h = c = np.zeros(len(u))
        for x in inputs:
            i, f, g, o = np.split(x @ w + h @ u + b, 4)
            c = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
            h = np.tanh(c) / (1 + np.exp(-o))
            yield h

    text = "เขาไปตลาดและขายปลาฬ"  # every character is a cluster
    inputs = table[[exported["dic"].get(unit, -1) for unit in text]]
    both = np.hstack([[*states(inputs, *m[:3])], [*states(inputs[::-1], *m[3:])][::-1]])
    starts = {0, *np.flatnonzero(np.isin((both @ output + output_bias).argmax(1), (0, 3)))}
    (tmp_path / "weights.json").write_text(json.dumps(exported))
    offsets = LSTMSegmenter.from_icu(tmp_path / "weights.json").predict_offsets([text])[0]
    assert {start for start, _ in offsets} == starts and len(starts) > 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "Thai"}, "model name"),
        ({"dic": {"ก": 0}}, "units do not fit"),
        ({"dic": {"ก": 5}}, "does not number"),
        ({"mat9": {"dim": [3], "data": [0, 0, 0]}}, "mat9 has the shape"),
        ({"mat9": {"dim": [4], "data": [0, 0, 0, None]}}, "finite"),
        ({"mat2": {}}, "lacks the key"),
        ({"samesplit": {"rules": [[9]]}}, "rules"),
    ],
)
def test_a_broken_file_is_refused(exported, tmp_path, change, message):
    (tmp_path / "weights.json").write_text(json.dumps(exported | change))
    with pytest.raises(ValueError, match=message):
        LSTMSegmenter.from_icu(tmp_path / "weights.json")


def test_what_the_format_cannot_hold_is_not_written(tmp_path):
    model = LSTMSegmenter(embedding="12", epochs=0).fit(*han_gold(5))
    with pytest.raises(ValueError, match="Thai and Myanmar"):
        model.to_icu(tmp_path / "weights.json")
    with pytest.raises(ValueError, match="_genvec12"):
        model.to_icu(tmp_path / "weights.json", name="Han_genvec123_model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("params", [{"size": "huge"}, {"embedding": "words"}, {"window": 0}])
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        LSTMSegmenter(**params).fit(*han_gold(5))


def test_all_of_icus_cases(real_data):
    n_cases = 0
    for path in (real_data("icu_lstm") / "icu4c_testdata").iterdir():
        name, y = expected_outputs(path)
        assert list(published_model(name, for_accuracy=False).predict(list(map("".join, y)))) == y
        n_cases += len(y)
    assert n_cases == 94
