"""Every registered model, made small enough to fit in a moment, and data for it."""

import functools

import samesplit as ss
from samesplit import registry
from samesplit.tasks import TASKS

MODEL_IDS = [entry.id for entry in registry.BUILT_IN if entry.family in TASKS]
QUICK = {"epochs": 2, "max_steps": 6, "lstm_width": 8}


@functools.cache
def sample(task):
    corpus = ss.datasets.load(f"sample-{task}")
    return corpus.train.take(range(0, len(corpus.train), len(corpus.train) // 40)), corpus.test


def small_model(model_id, encoder):
    model = registry.find(*model_id.split("/")).create()
    quick = {**QUICK, "encoder": encoder} if hasattr(model, "device") else {}
    return model.set_params(**{k: v for k, v in quick.items() if k in model.get_params()})
