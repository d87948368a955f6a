import bz2
import gzip
import io
import lzma
import tarfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesplit.neural.pretraining import texts
from samesplit.neural.pretraining.spool import shuffled


def read(X, encoding="utf-8-sig"):
    return sorted(texts.read_texts(X, encoding, seed=0))


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_a_folder_of_plain_and_compressed_shards(tmp_path):
    (tmp_path / "more").mkdir()
    shards = {
        "a.txt": "\ufeffone\r\n\r\n twö".encode(),
        "b.TXT.GZ": gzip.compress(b"three\n"),
        "more/c.bz2": bz2.compress(b"four"),
        "d.jsonl.xz": lzma.compress(b'{"text": "five"}\n\n'),
        ".DS_Store": b"\xff\xfe",
    }
    for name, content in shards.items():
        (tmp_path / name).write_bytes(content)
    assert read(tmp_path) == read(str(tmp_path)) == ["five", "four", "one", "three", "twö"]
    assert read([tmp_path / "more", "six"]) == ["four", "six"]


def test_archives_within_archives_as_openwebtext_comes(tmp_path):
    inner = lzma.compress(tar({"1.txt": b"one\n\ntwo", "../2.txt": b"three"}))
    outer = lzma.compress(tar({"openwebtext/urlsf_subset00-1_data.xz": inner}))
    (tmp_path / "openwebtext.tar.xz").write_bytes(outer)
    assert read(tmp_path) == ["one", "three", "two"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "café".encode("latin-1"), "a.txt is not utf-8 text. Set encoding="),
        ("a.gz", gzip.compress(b"tea" * 99, mtime=0)[:-9], "a.gz is damaged"),
        ("a.xz", b"tea", "a.xz is damaged"),
        ("a.jsonl", b'{"text": "a"}\n{"text": null}', "a.jsonl:2 should be"),
        ("a" + ".gz" * 9, b"", "inside more than"),
    ],
)
def test_a_bad_shard_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read(tmp_path)


def test_containers_and_mistakes(tmp_path):
    for X in (pd.DataFrame({"text": ["a", "b"]}), np.array([["a"], ["b"]]), iter("ab")):
        assert read(X) == ["a", "b"]
    with pytest.raises(ValueError, match="put the text in a list"):
        read("some text " * 999)
    with pytest.raises(ValueError, match="row 1"):
        read(["a", None])
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent")


def test_a_huge_text_comes_in_parts():
    parts = read(["x" * 200_000])
    assert sum(map(len, parts)) == 200_000
    assert max(map(len, parts)) <= texts.MAX_TEXT_CHARACTERS


@given(st.integers(1, 300), st.integers(0, 99))
def test_shuffling_visits_every_window_once(n, seed):
    assert sorted(shuffled(n, np.random.default_rng(seed))) == list(range(n))
