import io

import conllu
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nltk.corpus.reader import TaggedCorpusReader

from samesplit.datasets import load, write_conll

WORDS = [["Ida", "bakes"], ["#", "1", "in", "Oslo"]]
TAGS = [["B-PER", "O"], ["O", "O", "O", "B-LOC"]]
CLEAN = "Ida B-PER\nbakes O\n\n# O\n1 O\nin O\nOslo B-LOC\n\n"
SAME = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "two files joined": CLEAN.replace("\n\n#", "\n\n\ufeff#"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(" ", "\t"),
    "tabs and spaces": CLEAN.replace(" ", "\t", 2),
    "lined up with spaces": CLEAN.replace(" ", "    "),
    "lined up with tabs": CLEAN.replace(" O", "\t\tO").replace(" ", "\t"),
    "trailing spaces": CLEAN.replace("\n", " \n"),
    "trailing tabs": CLEAN.replace(" ", "\t").replace("\n", "\t\n"),
    "many blank lines": "\n\n" + CLEAN.replace("\n\n", "\n\n \n\n"),
    "middle columns": CLEAN.replace(" ", " _ _ "),
    "comments": "# sent_id = 1\n# a few words of comment\n" + CLEAN,
    "header": "word\ttag\n" + CLEAN.replace(" ", "\t"),
    "numbered": "1\tIda\tB-PER\n2\tbakes\tO\n\n1\t#\tO\n2\t1\tO\n3\tin\tO\n4\tOslo\tB-LOC\n",
}


def conllu_line(*cells, misc="_"):
    number, form, upos = cells
    return f"{number}\t{form}\t_\t{upos}\t{upos.lower()}\t_\t_\t_\t_\t{misc}\n"


TREEBANK = (
    "# newdoc id = a\n# text = zum 20 000.\n"
    + conllu_line("1-2", "zum", "_")
    + conllu_line(1, "zu", "ADP")
    + conllu_line(2, "dem", "DET")
    + conllu_line("2.1", "x", "X")
    + conllu_line(3, "20 000", "NUM", misc="SpaceAfter=No")
    + conllu_line(4, "_", "PUNCT")
    + "\n# newdoc id = b\n"
    + conllu_line(1, "Ja", "INTJ")
)


@pytest.mark.parametrize("name", ["a.conll", "a.CONLLU", "a.txt", "a.tsv"])
@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms_give_the_same_sentences(read, form, name):
    corpus = read(name, SAME[form])
    assert (corpus.task, corpus.train.X, corpus.train.y) == ("tagging", WORDS, TAGS)


def test_words_may_start_with_a_hash(read):
    assert read("a.txt", "-DOCSTART- O\n\n#tea O\n# O\n").train.X == [["#tea", "#"]]
    assert read("a.conll", "#a=b O\nc O\n").train.X == [["#a=b", "c"]]


def test_a_lone_tab_ends_a_sentence_and_the_last_is_kept(read):
    assert read("a.conll", "\ufeffHi\tO\r\n\t\r\nBye\tO").train.X == [["Hi"], ["Bye"]]


def test_only_spaces_and_tabs_separate(read):
    assert read("a.conll", "20\xa0000 N\n\u2028 P\n").train.X == [["20\xa0000", "\u2028"]]
    assert read("a.conll", "New York\tN\n \tSP\nis\tV\n").train.X == [["New York", " ", "is"]]


def test_documents_are_groups_that_differ_between_files(write):
    content = "-DOCSTART- O\n\na O\n\nb O\n\n-DOCSTART- O\n\nc O\n"
    corpus = load(write("x/a.conll", content), test=write("y/a.conll", content))
    assert corpus.train.groups == ["a.conll#1", "a.conll#1", "a.conll#2"]
    assert corpus.train.sources == ["a.conll:3", "a.conll:5", "a.conll:9"]
    assert not set(corpus.train.groups) & set(corpus.test.groups)


def test_what_is_guessed_is_noted(read):
    assert "last column, 3; tag_column=" in read("a.conll", "1 Ida B-PER O\n").notes[0]
    assert "a single sentence" in read("a.conll", "tea O\n" * 1001).notes[0]


def test_columns_can_be_chosen(read):
    content = "Ida NNP B-PER\nbakes VBZ O\n"
    assert read("a.conll", content, tag_column="1").train.y == [["NNP", "VBZ"]]
    assert read("a.conll", content, word_column=1).train.X == [["NNP", "VBZ"]]


@pytest.mark.parametrize("content", [TREEBANK, TREEBANK.replace("\n", " \r\n")])
def test_conllu(read, content):
    corpus = read("a.conllu", content)
    assert corpus.train.X == [["zu", "dem", "20 000", "_"], ["Ja"]]
    assert corpus.train.y == [["ADP", "DET", "NUM", "PUNCT"], ["INTJ"]]
    assert len(set(corpus.train.groups)) == 2
    assert read("a.conllu", content, tag_column="XPOS").train.y[1] == ["intj"]


def test_conllu_as_segmentation_follows_the_surface(read):
    corpus = read("a.conllu", TREEBANK, task="segmentation")
    assert corpus.train.y == [["zum", " ", "20 000", "_"], ["Ja"]]
    assert corpus.train.X == ["zum 20 000_", "Ja"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a O\nb\nc O\n", {}, r"a\.conll:2: 'b' has 1 column,"),
        ("a O\nNew York B-LOC\nc O\n", {}, r"a\.conll:2: .* 3 columns"),
        ("a\tO\nNew York\t\nc\tO\n", {}, r"a\.conll:2: .* 1 column,"),
        ("O what\nB-PER Ida\n", {}, "tag_column=0 and word_column=1"),
        ("a N O\n\n# O\nb N O\n", {}, r"a\.conll:3: '# O' has 2 columns"),
        ("a\nb\n", {}, "both the words and the tags"),
        ("a O\n", {"tag_column": 2}, "numbered from 0"),
        ("a O\n", {"tag_column": "upos"}, "as a number"),
        ("a O\n", {"task": "qa"}, "not for qa"),
        ("a O\n", {"label": 1}, "label= does not apply"),
        (TREEBANK + conllu_line(1, "So", "ADV"), {}, r"a\.conll:11: .*a blank line"),
        ("1 a O\n1 b O\n2 c O\n", {}, r"a\.conll:1: .*a blank line"),
        (TREEBANK, {"tag_column": "feats"}, "holds only '_'"),
    ],
)
def test_faults_are_named(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read("a.conll", content, **options)


def test_word_and_tag_text(read, write):
    content = "Ida/N ate/V 1/2/NUM\n\n\tsun/N|flower/N |/P\n"
    corpus = read("a.txt", content)
    assert corpus.train.X == [["Ida", "ate", "1/2"], ["sun", "flower", "|"]]
    assert corpus.train.y == [["N", "V", "NUM"], ["N", "N", "P"]]
    assert read("b.txt", "a_b_N c_V\n", task="tagging", sep="_").train.X == [["a_b", "c"]]
    with pytest.raises(ValueError, match=r"a\.txt:4: 'bare'"):
        read("a.txt", content + "bare\n")


def test_tagged_sentences_from_nltk():
    sentences = [
        list(zip(words, tags, strict=True)) for words, tags in zip(WORDS, TAGS, strict=True)
    ]
    train = load(sentences, test_fraction=0).train
    assert (train.X, train.y) == (WORDS, TAGS)
    with pytest.raises(ValueError, match="from_arrays"):
        load([("good film", "pos")])


def test_an_nltk_corpus_reader(write, tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    write("a.pos", "Ida/N bakes/V\nGo/V\n")
    reader = TaggedCorpusReader(str(tmp_path), ["a.pos"])
    for source in (reader, reader.tagged_sents()):
        assert load(source, test_fraction=0).train.y == [["N", "V"], ["V"]]


token = st.tuples(st.text("ab#-_/\xa0\x85é", min_size=1), st.sampled_from(["O", "B-X", "#"]))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(sentences=st.lists(st.lists(token, min_size=1, max_size=4), min_size=1, max_size=4))
def test_what_is_written_is_read_back(tmp_path, sentences):
    words, tags = ([[pair[i] for pair in sentence] for sentence in sentences] for i in (0, 1))
    write_conll(tmp_path / "a.conll", words, tags)
    train = load(tmp_path / "a.conll", test_fraction=0).train
    assert (train.X, train.y) == (words, tags)


@pytest.mark.parametrize(
    ("sentences", "tags"), [([["a"]], [["O", "O"]]), ([["a\tb"]], [["O"]]), (["ab"], [["O", "O"]])]
)
def test_what_could_not_be_read_back_is_not_written(sentences, tags):
    stream = io.StringIO()
    with pytest.raises(ValueError, match="entence 0"):
        write_conll(stream, sentences, tags)
    assert stream.getvalue() == ""


@pytest.mark.parametrize("treebank", ["ud_english_ewt", "ud_turkish_imst"])
@pytest.mark.parametrize("split", ["test", "dev", pytest.param("train", marks=pytest.mark.slow)])
def test_agrees_with_the_conllu_package(real_data, treebank, split):
    (path,) = real_data(treebank).glob(f"*-{split}.conllu")
    parsed = conllu.parse(path.read_text(encoding="utf-8"))
    words = [[token for token in sentence if isinstance(token["id"], int)] for sentence in parsed]
    for column in ("upos", "xpos"):
        train = load(path, tag_column=column, test_fraction=0).train
        assert [[token["form"] for token in sentence] for sentence in words] == train.X
        assert train.y == [[token[column] or "_" for token in sentence] for sentence in words]
