"""Reading corpora, beside the usual reader of each format.

    python -m benchmarks.readers [speed] [scale] [limits]

speed   each format on one example, a hundred and a whole corpus
scale   time and memory at ten times the input, and the memory of streaming
limits  how soon, and in how much memory, a file over a limit is refused
"""

import functools
import gzip
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import data_folder, peak_megabytes, print_table, run_parts, timed
from samesplit.datasets import load, read_inputs, write_conll

SIZES = (1, 100, None)


def _in_scratch_folder(part: Callable[[Path], None]) -> Callable[[], None]:
    @functools.wraps(part)
    def run() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))

    return run


def load_all(path: Path, **options: Any) -> Any:
    return load(path, test_fraction=0, **options).train


def _pandas_columns(read: Callable[[Path], Any]) -> Callable[[Path], Any]:
    def columns(path: Path) -> Any:
        frame = read(path)
        return frame["text"].tolist(), frame["label"].tolist()

    return columns


def _nltk_conll(path: Path) -> Any:
    import nltk
    from nltk.corpus.reader import ConllCorpusReader

    if str(path.parent) not in nltk.data.path:
        nltk.data.path.append(str(path.parent))
    return list(ConllCorpusReader(str(path.parent), [path.name], ("words", "pos")).tagged_sents())


def _squad_by_hand(path: Path) -> Any:
    return [
        (entry["question"], paragraph["context"], entry["answers"])
        for article in json.loads(path.read_bytes())["data"]
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
    ]


def _bars_by_hand(path: Path) -> Any:
    pieces = [line.split("|") for line in path.read_text(encoding="utf-8").splitlines()]
    return list(map("".join, pieces)), pieces


def _save_squad(path: Path, split: Any) -> None:
    paragraphs: dict[str, list[Any]] = {}
    for (question, context), answers in zip(split.X, split.y, strict=True):
        gold = [{"text": text, "answer_start": start} for text, start in answers]
        paragraphs.setdefault(context, []).append({"question": question, "answers": gold})
    article = {"paragraphs": [{"context": text, "qas": qas} for text, qas in paragraphs.items()]}
    path.write_text(json.dumps({"data": [article]}))


def _save_classes(folder: Path, split: Any) -> None:
    for index, text in enumerate(split.X):
        (folder / str(index % 20)).mkdir(parents=True, exist_ok=True)
        (folder / str(index % 20) / str(index)).write_text(text, encoding="utf-8")


@functools.cache
def _train(name: str) -> Any:
    return load(
        name, root=data_folder(name), protocol="reference" if name == "best" else None
    ).train


def _cases(folder: Path, size: int | None) -> Iterator[tuple[Path, str, Callable[[Path], Any]]]:
    """Files of `size` examples, each with its peer's name and reader."""
    import conllu
    import pandas as pd
    from sklearn.datasets import load_files

    def first(name: str, fewest: int = 1) -> Any:
        return _train(name).take(range(max(fewest, size or len(_train(name)))))

    frame = pd.DataFrame({"text": first("ag_news").X, "label": first("ag_news").y})
    frame.to_csv(path := folder / "ag_news.csv", index=False)
    yield path, "pandas", _pandas_columns(pd.read_csv)
    frame.to_json(path := folder / "ag_news.jsonl", orient="records", lines=True)
    yield path, "pandas", _pandas_columns(functools.partial(pd.read_json, lines=True))
    frame.to_parquet(path := folder / "ag_news.parquet")
    yield path, "pandas", _pandas_columns(pd.read_parquet)
    frame.to_excel(path := folder / "ag_news.xlsx", index=False)
    yield path, "pandas, calamine", _pandas_columns(lambda p: pd.read_excel(p, engine="calamine"))
    _save_classes(path := folder / "20newsgroups", first("20newsgroups", fewest=2))
    yield path, "load_files", lambda p: load_files(str(p), encoding="utf-8")
    write_conll(path := folder / "conll2003.conll", first("conll2003").X, first("conll2003").y)
    yield path, "NLTK", _nltk_conll
    treebank = data_folder("ud_english_ewt") / "en_ewt-ud-train.conllu"
    sentences = treebank.read_text(encoding="utf-8").split("\n\n")[:size]
    (path := folder / "ewt.conllu").write_text("\n\n".join(sentences), encoding="utf-8")
    yield path, "conllu", lambda p: conllu.parse(p.read_text(encoding="utf-8"))
    (path := folder / "best.txt").write_text("\n".join(map("|".join, first("best").y)), "utf-8")
    yield path, "bare str.split", _bars_by_hand
    _save_squad(path := folder / "squad.json", first("squad"))
    yield path, "bare json.loads", _squad_by_hand


@_in_scratch_folder
def speed(folder: Path) -> None:
    rows = []
    for size in SIZES:
        (folder / str(size)).mkdir()
        for path, peer, read in _cases(folder / str(size), size):
            ours, split = timed(functools.partial(load_all, path), repeat=20 if size else 3)
            is_slow = not size and peer == "conllu"
            theirs, _ = timed(functools.partial(read, path), 20 if size else 1 if is_slow else 3)
            times = {"ours ms": 1000 * ours, "peer ms": 1000 * theirs, "speed-up": theirs / ours}
            rows.append({"file": path.name, "examples": len(split), "peer": peer, **times})
    print_table("From a file to lists of inputs and gold", sorted(rows, key=lambda r: r["file"]))


def prepare_load(path: Path) -> Callable[[], Any]:
    return functools.partial(load_all, path)


def prepare_stream(path: Path, task: str) -> Callable[[], Any]:
    return lambda: sum(map(len, read_inputs(path, task)))


@_in_scratch_folder
def scale(folder: Path) -> None:
    import pandas as pd

    frame = pd.DataFrame({"text": _train("ag_news").X, "label": _train("ag_news").y})
    news = frame.to_csv(index=False, header=False)
    tagged = (data_folder("conll2003") / "eng.train").read_text(encoding="utf-8")
    rows = []
    for name, task, header, body in (
        ("news.csv", "classification", "text,label\n", news * 4),
        ("tagged.conll", "tagging", "", tagged),
    ):
        for times in (1, 10):
            (path := folder / name).write_text(header + body * times, encoding="utf-8")
            seconds, n_examples = timed(lambda path=path: len(load_all(path)))
            rows.append(
                {
                    "file": name,
                    "examples": n_examples,
                    "load s": seconds,
                    "load MB": peak_megabytes(prepare_load, path)[0],
                    "read_inputs MB": peak_megabytes(prepare_stream, path, task)[0],
                }
            )
    print_table("Ten times the input", rows)


def prepare_refusal(path: Path) -> Callable[[], Any]:
    def refuse() -> str:
        try:
            load_all(path)
        except ValueError as error:
            return str(error)
        raise AssertionError(f"{path.name} was accepted")

    return refuse


@_in_scratch_folder
def limits(folder: Path) -> None:
    files = {
        "10-GB.csv.gz": gzip.compress(b"a b,c\n" * 1_700_000) * 1000,
        "one-line.csv": b"text,label\n" + b"word " * 40_000_000,
        "nested.json": b"[" * 10_000_000,
        "ids.csv": b"text,label\n" + b"".join(b"some text,%d\n" % i for i in range(200_000)),
    }
    rows = []
    for name, content in files.items():
        (path := folder / name).write_bytes(content)
        seconds, message = timed(prepare_refusal(path))
        megabytes = peak_megabytes(prepare_refusal, path)[0]
        rows.append({"file": name, "seconds": seconds, "MB": megabytes, "message": message[:70]})
    print_table("Refusals", rows)


if __name__ == "__main__":
    run_parts(speed, scale, limits)
