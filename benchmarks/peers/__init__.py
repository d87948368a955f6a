"""Other libraries behind `fit` and `predict`, used as their own manuals use them."""

from benchmarks.common import TINY_BERT

# Both sides of every transformer row train with these settings.
FINE_TUNING = {"encoder": TINY_BERT, "epochs": 1, "batch_size": 32, "learning_rate": 1e-3}
MASKED_LM_WINDOW = 128
