import dataclasses
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile

import pytest

from samesplit.datasets import available, load, prefetch
from samesplit.datasets.named.catalog import CATALOG
from samesplit.tasks import get_task

NEWS = b'"3","Oil up","To \\$50,\\a record."\n"1","","Talks end."\n"3","Tea down","A lot."\n'


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path[1:])
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"") + self.server.bytes_withheld))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(monkeypatch):
    """A function that points a named corpus at these files on a loopback server."""
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.bytes_withheld = [], 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def offer(name, files):
        server.files = dict(files)
        checksums = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(
            CATALOG, name, dataclasses.replace(CATALOG[name], url=url, checksums=checksums)
        )
        return server

    yield offer
    server.shutdown()
    server.server_close()


def is_cached(name):
    return next(record["cached"] for record in available() if record["name"] == name)


@pytest.mark.parametrize("name", [name for name in CATALOG if name.startswith("sample")])
def test_samples(name):
    corpus = load(name)
    assert (corpus.task, corpus.notes, is_cached(name)) == (CATALOG[name].task, [], True)
    assert 0.15 < len(corpus.test) / (len(corpus.train) + len(corpus.test)) < 0.25
    get_task(corpus.task).check(corpus.train.X, corpus.train.y)


def test_a_download_is_cached_and_checked_on_every_use(serve):
    server = serve("ag_news", {"train.csv": NEWS, "test.csv": NEWS})
    assert not is_cached("ag_news")
    corpus = load("ag_news")
    assert corpus.train.X == ["Oil up To $50, a record.", "Talks end.", "Tea down A lot."]
    assert corpus.train.y == ["Business", "World", "Business"]
    folder = prefetch("ag_news")
    assert is_cached("ag_news") and len(server.requests) == 2
    (folder / "train.csv").write_bytes(NEWS[:30])
    assert load("ag_news").train.X == corpus.train.X and len(server.requests) == 3


@pytest.mark.parametrize("fault", ["altered", "cut off", "missing"])
def test_a_bad_download_is_never_kept(serve, tmp_path, fault):
    server = serve("ag_news", {"train.csv": NEWS, "test.csv": NEWS})
    server.files["train.csv"] = {"altered": NEWS.lower(), "cut off": NEWS[:30]}.get(fault)
    server.bytes_withheld = len(NEWS) - 30 if fault == "cut off" else 0
    with pytest.raises(OSError, match="root=FOLDER"):
        load("ag_news")
    assert not list((tmp_path / "cache" / "ag_news").iterdir())
    server.files["train.csv"], server.bytes_withheld = NEWS, 0
    assert len(load("ag_news").train) == 3


def test_a_zip_archive_stays_in_its_folder(serve, tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("SMSSpamCollection", 'ham\t"Hi\nspam\tWin"\n')
        archive.writestr("../../../stray", "")
    serve("sms_spam", {"sms.zip": packed.getvalue()})
    assert load("sms_spam", test_fraction=0).train.X == ['"Hi', 'Win"']
    assert all("unpacked" in path.parts for path in tmp_path.rglob("stray"))


def tar_of(*names):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = 4
            archive.addfile(member, io.BytesIO("café".encode("latin-1")))
    return packed.getvalue()


def test_a_tar_archive_is_unpacked_whole_or_not_at_all(serve, tmp_path):
    names = [f"20news-bydate-{split}/{group}/1" for split in ("train", "test") for group in "ab"]
    serve("20newsgroups", {"news.tar.gz": tar_of(*names, "../../../stray")})
    with pytest.raises(OSError, match="cannot be unpacked"):
        load("20newsgroups")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["news.tar.gz"]
    serve("20newsgroups", {"news.tar.gz": tar_of(*names)})
    corpus = load("20newsgroups")
    assert (corpus.test.X, corpus.test.y) == (["café", "café"], ["a", "b"])


def test_conll2003_needs_a_copy_and_says_when_it_differs(write, tmp_path):
    with pytest.raises(ValueError, match="root="):
        load("conll2003")
    with pytest.raises(FileNotFoundError, match=r"eng\.train"):
        load("conll2003", root=tmp_path)
    for name in ("train.txt", "valid.txt", "test.txt"):
        write(name, "Ida NNP B-NP B-PER\n")
    corpus = load("conll2003", root=tmp_path, tag_column=1)
    assert corpus.val.y == [["NNP"]]
    assert "train.txt has 1 example, not 14,041" in corpus.notes[0]


def test_the_protocol_of_best(write, tmp_path):
    content = "\ufeff <NE>สม|ชาย</NE>|มา| |แล้ว|\r\nดู|http://x|\r\n<AB>ก.ม.</AB>|12|\r\n\r\n"
    for number in (9, 10, 20, 40):
        write(f"data/news/news_{number:05}.txt", content)
    reference = load("best", root=tmp_path, protocol="reference")
    assert reference.train.y == [["มา", " ", "แล้ว"]]
    assert [s.groups for s in reference.splits().values()] == [
        ["news_00009"],
        ["news_00010"],
        ["news_00040"],
    ]
    assert "3 lines with 'http', 6 marked spans, and 3 lines" in reference.notes[-1]
    assert load("best", root=tmp_path, protocol="extended").train.groups == [
        "news_00009",
        "news_00020",
    ]
    assert load("best", root=tmp_path).test.X == [" สมชายมา แล้ว", "ดูhttp://x", "ก.ม.12"]


SIZES = {
    "banking77": [10_003, 3_080],
    "20newsgroups": [11_314, 7_532],
    "goemotions": [43_410, 5_426, 5_427],
    "sms_spam": [5_574, 0],
    "conll2000": [8_936, 2_012],
    "conll2003": [14_041, 3_250, 3_453],
    "wnut17": [3_394, 1_009, 1_287],
    "ud_english_ewt": [12_544, 2_001, 2_077],
    "mypos": [10_000, 1_000],
}


@pytest.mark.parametrize("name", SIZES)
def test_real_corpora_by_name_and_by_path(real_data, name):
    named = load(name, root=real_data(name), test_fraction=0)
    assert (list(map(len, named.splits().values())), named.notes) == (SIZES[name], [])
    if name != "mypos":  # its folder holds two annotations of each split
        encoding = "latin-1" if name == "20newsgroups" else None
        by_path = load(real_data(name), encoding=encoding, test_fraction=0)
        assert [s.X for s in by_path.splits().values()] == [s.X for s in named.splits().values()]


def test_real_sizes(real_data):
    test = load("conll2003", root=real_data("conll2003")).test
    assert (sum(map(len, test.X)), len(set(test.groups))) == (46_435, 231)
    turkish = load(real_data("ud_turkish_imst"))
    assert list(map(len, turkish.splits().values())) == [3_435, 1_100, 1_100]
    best = load("best", root=real_data("best"), protocol="reference")
    assert round(sum(map(len, best.test.X)), -4) == 2_720_000
    assert len(load(real_data("squad") / "dev-v1.1.json", test_fraction=0).train) == 10_570
