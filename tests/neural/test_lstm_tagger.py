import gzip
import math
import pickle

import numpy as np
import pytest

import samesplit as ss
from samesplit.neural import LSTMTagger
from samesplit.neural.tagging.vectors import read_vectors
from samesplit.tasks.tagging import convert_tags

SMALL = {"embedding_width": 8, "character_width": 8, "lstm_width": 16}
X = [["Ida", "Moen", "lives", "in", "Oslo"], ["Rain", "fell"], []] * 10
Y = [["B-PER", "I-PER", "O", "O", "B-LOC"], ["O", "O"], []] * 10


@pytest.fixture(scope="module")
def corpus():
    return ss.datasets.load("sample-tagging")


@pytest.fixture(scope="module")
def fitted(corpus):
    return LSTMTagger().fit(corpus.train.X, corpus.train.y)


def test_defaults_learn_the_sample(fitted, corpus):
    assert fitted.score(corpus.test.X, corpus.test.y) > 0.55
    assert not fitted.underfitted_


def test_padding_and_other_sentences_change_no_score(fitted, corpus):
    sentences = [["Oslo"], *corpus.test.X[:8], ["x" * 90, "a"] * 40]
    alone = np.vstack([fitted._word_scores([words]) for words in sentences])
    np.testing.assert_allclose(fitted._word_scores(sentences), alone, atol=1e-4)


def test_every_word_gets_one_tag(fitted):
    sentences = [[], ["go", "\u200b", "home"], [""], ["<unknown>", " ", "น้ำ"], ["a" * 10**5]]
    sentences.append(["and"] * 700 + ["Oslo"])
    assert list(map(len, fitted.predict(sentences))) == list(map(len, sentences))
    assert fitted.predict([[""]])[0] == fitted.predict(sentences)[2]
    assert len(fitted.predict([])) == 0


def test_composed_and_decomposed_words_are_alike(fitted):
    assert (fitted._word_scores([["Caf\xe9"]]) == fitted._word_scores([["Cafe\u0301"]])).all()


def test_raw_text_is_tagged_with_offsets(fitted):
    text = "The mayor, Edith Calloway, lives in Eastmere."
    found = [(text[span.start : span.end], span.label) for span in fitted.entities(text)]
    assert found == [("Edith Calloway", "PER"), ("Eastmere", "LOC")]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("crf", [False, True])
def test_untrained_loss_is_near_log_k(crf):
    train = ss.datasets.load("sample-pos").train
    model = LSTMTagger(crf=crf, epochs=1, learning_rate=1e-12).fit(train.X, train.y)
    assert model.history_[0]["train_loss"] == pytest.approx(math.log(model.n_tags_), rel=0.05)


@pytest.mark.parametrize(
    ("scheme", "params"),
    [("IOB1", {}), ("BILOU", {"lstm_layers": 2}), ("IOB2", {"crf": False, "character_width": 0})],
)
def test_tags_come_back_in_their_scheme(scheme, params):
    y = list(convert_tags(Y, scheme))
    model = LSTMTagger(**SMALL | params, learning_rate=0.03).fit(X, y)
    assert model.predict(X).tolist() == y


def test_empty_words_can_be_trained_on():
    model = LSTMTagger(**SMALL, learning_rate=0.05, batch_size=1)
    words, tags = [[""], ["", "tea"], ["tea", ""]], [["X"], ["X", "N"], ["N", "X"]]
    assert model.fit(words, tags).predict(words).tolist() == tags


def test_vectors_tag_words_that_training_lacks_and_are_stored(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 7)) for _ in range(120)]
    tags = [["animal" if i % 2 else "plant"] for i in range(120)]
    path = tmp_path / "vectors.txt"
    path.write_text("".join(w + f" {i % 2 * 2 - 1}" * 16 + "\n" for i, w in enumerate(words)))
    model = LSTMTagger(path, **SMALL, epochs=8, learning_rate=0.02)
    model.fit([[word] for word in words[:80]], tags[:80])
    assert model.n_parameters_ - model.n_trainable_parameters_ == 16 * 121

    ss.save(model, tmp_path / "model")
    path.unlink()
    unseen = [[word] for word in words[80:]]
    for copy in (model, ss.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(unseen).tolist() == tags[80:]


def test_vectors_are_found_as_written_and_then_in_lower_case():
    vectors = {"the": [0, 1], "spare": [1, 1], "oslo": [1, 0], "Rain": [2, 0], "rain": [3, 0]}
    model = LSTMTagger(vectors, max_vectors=1, **SMALL, epochs=0).fit(X, Y)
    ids = [model._look_up(word).vector for word in ("The", "Oslo", "Rain", "spare")]
    assert model.vector_words_.decode(ids) == ["the", "oslo", "Rain", "<unknown>"]


@pytest.mark.parametrize(
    "text",
    [
        "tea 1 2\n. . . -3e-1 4\n\xa0 5 6\n",
        "3 2\ntea 1 2 \n. . . -0.3 4 \n\xa0 5 6 \n",
        "\ufefftea\t1\t2\r\n. . .\t-.3\t4\r\n\xa0\t5\t6\r\ntea\t7\t8\r\n\r\n",
    ],
    ids=["glove", "word2vec", "tabs and a repeat"],
)
def test_vector_files_are_read(text, tmp_path):
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(text.encode()))
    vectors = read_vectors(tmp_path / "v.txt.gz", 10)
    assert list(vectors) == ["tea", ". . .", "\xa0"]
    np.testing.assert_allclose(list(vectors.values()), [[1, 2], [-0.3, 4], [5, 6]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "v.txt:2: expected 2 numbers"),
        (b"a 1 2\nb 1 2 3\n", "v.txt:2: expected 2 numbers"),
        (b"a 1 2\nb 1 x\n", "v.txt:2: the vector of 'b' is not a list of numbers"),
        (b"a 1 nan\n", "v.txt:1: the vector of 'a' should be one row of finite numbers"),
        (b"a 1 2\ncaf\xe9 1 2\n", "v.txt:2: the text is not in the encoding"),
        (b"\n", "holds no vector"),
    ],
)
def test_a_bad_vector_file_is_refused_with_its_line(content, message, tmp_path):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_vectors(tmp_path / "v.txt", 10)


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"word_dropout": 1.5}, ValueError, "word_dropout must be"),
        ({"lstm_width": 0}, ValueError, "lstm_width must be"),
        ({"vectors": {"a": [1], "b": [1, 2]}}, ValueError, "'b' has 2 numbers"),
        ({"vectors": {1: [1]}}, ValueError, "keys of vectors are words"),
        ({"vectors": np.ones((2, 2))}, TypeError, "of type ndarray"),
        ({"vectors": "missing.txt"}, FileNotFoundError, "missing.txt"),
    ],
)
def test_bad_parameters_are_refused(params, error, message):
    with pytest.raises(error, match=message):
        LSTMTagger(**params).fit(X, Y)
