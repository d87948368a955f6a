"""Masked-LM training on WikiText-2: python -m benchmarks.masked_lm [scratch] [continued] [memory]

Models train on the corpus's validation file, and are scored on its test file.
"""

import functools
import gzip
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import TINY_BERT, data_folder, peak_megabytes, print_table, run_parts, timed
from samesplit.neural import MaskedLM
from samesplit.neural.pretraining.texts import read_texts


def wikitext(split):
    return data_folder("wikitext2_raw") / f"wiki.{split}.raw"


def ids_of(model, split):
    return np.concatenate(model.pieces_.ids(list(read_texts(wikitext(split), "utf-8", seed=0))))


def trained(name, model):
    seconds, _ = timed(lambda: model.fit(wikitext("valid")))
    loss = model.loss(wikitext("test"))
    return {
        "model": name,
        "test loss": loss,
        "perplexity": float(np.exp(loss)),
        "parameters": f"{model.n_parameters_:,}",
        "pieces of text": f"{len(ids_of(model, 'valid')):,}",
        "epochs": len(model.history_),
        "fit s": seconds,
    }


def scratch():
    model = MaskedLM(vocab_size=4096, n_layers=2, hidden_width=128, max_length=64, epochs=4)
    row = trained("2 layers of 128, from scratch", model)
    counts = 1 + np.bincount(ids_of(model, "valid"), minlength=model.vocab_size)
    loss = float(-np.log(counts / counts.sum())[ids_of(model, "test")].mean())
    unigram = {"model": "unigram, add-one", "test loss": loss, "perplexity": float(np.exp(loss))}
    print_table("From scratch, beside a unigram model of the same pieces", [row, unigram])


def continued():
    rows = [
        trained("as published", MaskedLM(TINY_BERT, epochs=0)),
        trained("continued", MaskedLM(TINY_BERT, epochs=1)),
    ]
    print_table(f"Continued training of {TINY_BERT}", rows)


def prepare_epoch(folder):
    model = MaskedLM(vocab_size=2048, n_layers=1, hidden_width=32, epochs=1)
    model.fit(["so that the imports are not counted"])
    return functools.partial(model.fit, folder)


def memory():
    rows, shard = [], gzip.compress(wikitext("valid").read_bytes())
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(copies):
                (Path(folder) / f"{number}.txt.gz").write_bytes(shard)
            added, peak = peak_megabytes(prepare_epoch, folder)
        size = copies * wikitext("valid").stat().st_size / 2**20
        rows.append({"text, MB": size, "added by fit, MB": added, "process peak, MB": peak})
    print_table("Memory for one epoch of a tiny model over compressed shards", rows)


if __name__ == "__main__":
    run_parts(scratch, continued, memory)
