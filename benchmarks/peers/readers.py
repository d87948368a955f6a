"""From a file to lists of inputs and gold, as each library reads it."""

from pathlib import Path
from typing import Any

import nltk
import pandas as pd
import polars as pl
from nltk.corpus.reader import ConllCorpusReader, TaggedCorpusReader
from sklearn.datasets import load_files


def with_pandas(path: Path) -> tuple[list[str], list[str]]:
    read = {
        ".csv": pd.read_csv,
        ".tsv": pd.read_table,
        ".json": pd.read_json,
        ".jsonl": lambda path: pd.read_json(path, lines=True),
        ".xlsx": lambda path: pd.read_excel(path, engine="calamine"),
        ".parquet": pd.read_parquet,
    }
    frame = read[path.suffix](path)
    return frame["text"].tolist(), frame["label"].tolist()


def with_polars(path: Path) -> tuple[list[str], list[str]]:
    read = {
        ".csv": pl.read_csv,
        ".tsv": lambda path: pl.read_csv(path, separator="\t"),
        ".json": pl.read_json,
        ".jsonl": pl.read_ndjson,
        ".parquet": pl.read_parquet,
    }
    frame = read[path.suffix](path)
    return frame["text"].to_list(), frame["label"].to_list()


def class_folders(path: Path) -> Any:
    return load_files(str(path), encoding="utf-8", shuffle=False)


def _nltk_root(path: Path) -> str:
    """NLTK reads only below the folders on its search path."""
    if str(path.parent) not in nltk.data.path:
        nltk.data.path.append(str(path.parent))
    return str(path.parent)


def _whole(view: Any) -> list[Any]:
    return list(iter(view))  # `list(view)` would read the file once more to learn its length


def conll(path: Path) -> list[Any]:
    return _whole(ConllCorpusReader(_nltk_root(path), [path.name], ("words", "pos")).tagged_sents())


def word_tag(path: Path) -> list[Any]:
    return _whole(TaggedCorpusReader(_nltk_root(path), [path.name]).tagged_sents())


def treebank(path: Path) -> Any:
    import conllu

    return conllu.parse(path.read_text(encoding="utf-8"))
