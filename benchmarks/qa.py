"""Question answering on SQuAD: python -m benchmarks.qa [PART...] [--questions N] [--train N]

Without parts, it runs `scorer` and `classical`. The others take hours on a CPU at full size.
"""

import argparse
import functools
import json
import warnings

import numpy as np

import samesplit as ss
from benchmarks.common import data_folder, print_table, timed
from samesplit.baselines import LogisticQA, SlidingWindowQA

ORACLES = [
    ("squad", "bert-ensemble", 86.206, 92.196),
    ("squad", "logistic-regression", 40.142, 50.982),
    ("squad_v2", "bert-single", 78.742, 81.775),
]
HEADS = {
    "frozen, linear head": {"finetune": "none", "head": "linear"},
    "frozen, attention head": {"finetune": "none", "head": "attention"},
    "frozen, transformer head": {"finetune": "none", "head": "transformer"},
    "LoRA": {"finetune": "lora"},
    "full fine-tuning": {"finetune": "all"},
}


@functools.cache
def corpus(name="squad"):
    return ss.datasets.load(name, root=data_folder(name))


def sample(split, n):
    """The same random `n` questions in every run, or all of them."""
    return split.take(np.sort(np.random.default_rng(0).permutation(len(split))[:n]))


def percentages(gold, predicted):
    scores = ss.evaluate(gold, predicted, task="qa")
    return {"EM": f"{100 * scores['exact_match']:.3f}", "F1": f"{100 * scores['f1']:.3f}"}


def tested(model, options):
    test = sample(corpus().test, options.questions)
    seconds, predicted = timed(lambda: model.predict(test.X))
    return {"dev questions": len(test), **percentages(test.y, predicted), "predict s": seconds}


def trained(name, model, n_questions, options):
    train = sample(corpus().train, n_questions)
    seconds, _ = timed(lambda: model.fit(train.X, train.y))
    row = {"model": name, "train questions": len(train), "fit s": seconds}
    row["trainable"] = f"{getattr(model, 'n_trainable_parameters_', model.n_parameters_):,}"
    return row | tested(model, options)


def scorer(options):
    rows = []
    for name, system, exact_match, f1 in ORACLES:
        answers = json.loads((data_folder(name) / "predictions" / f"{system}.json").read_bytes())
        test = corpus(name).test
        predicted = [answers.get(source.partition("#")[2], "") for source in test.sources]
        published = {"published EM": str(exact_match), "published F1": str(f1)}
        rows.append({"corpus": name, "system": system} | percentages(test.y, predicted) | published)
    print_table("Published predictions through our scorer", rows)


def classical(options):
    rows, few = [], sample(corpus().train, 10)
    one = [("Where does Ida live?", "Per sails boats. Ida lives in Oslo.")]
    for model in (SlidingWindowQA(), LogisticQA()):
        model.fit(few.X, few.y).predict(one)  # compiles the kernels
        row = trained(type(model).__name__, model, options.train, options)
        rows.append(
            row
            | {"one short pair, ms": 1000 * timed(functools.partial(model.predict, one), 200)[0]}
        )
    print_table("SQuAD 1.1 (published F1: 20.2, and 51.0 with a parser)", rows)


def checkpoint(options):
    from samesplit.neural import TransformerQA

    model = TransformerQA.from_pretrained(options.checkpoint, precision=options.precision)
    row = {"model": options.checkpoint, "precision": options.precision} | tested(model, options)
    print_table("A fine-tuned checkpoint through our windows and decoder", [row])


def transformer_row(name, n_questions, options):
    """Nothing is chosen on validation data, so none is held out and the last epoch is kept."""
    from samesplit.neural import TransformerQA

    settings = {"epochs": options.epochs, "precision": options.precision, **HEADS[name]}
    model = TransformerQA(options.encoder, validation_fraction=None, verbose=True, **settings)
    model.prepare()
    row = trained(name, model, n_questions, options)
    return row | {"epochs": len(model.history_), "device": model.device_}


def frozen(options):
    row = transformer_row("frozen, transformer head", options.train, options)
    print_table(f"{options.encoder} frozen, with the default head", [row])


def heads(options):
    warnings.filterwarnings("ignore", ".*underfitted")  # as a linear head is bound to be
    rows = []
    for name in HEADS:
        rows.append(transformer_row(name, options.train or 10_000, options))
        print_table(f"Ways to train {options.encoder} ({len(rows)} of {len(HEADS)})", rows)


PARTS = {part.__name__: part for part in (scorer, classical, checkpoint, frozen, heads)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--questions", type=int, help="score a random sample of the dev questions")
    parser.add_argument("--train", type=int, help="train on a random sample (heads: 10,000)")
    parser.add_argument("--epochs", type=int, help="by default, each model's own choice")
    parser.add_argument("--precision", default="auto", help="bfloat16 predicts faster on new CPUs")
    parser.add_argument("--encoder", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--checkpoint", default="distilbert/distilbert-base-cased-distilled-squad")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown parts: {sorted(unknown)}")
    for name in options.parts or ("scorer", "classical"):
        PARTS[name](options)


if __name__ == "__main__":
    main()
