"""PyTorch estimators: an encoder, a head and a loss under one trainer."""

from typing import TYPE_CHECKING

from samesplit.extras import check_installed, lazy_exports
from samesplit.registry import classes_in

if TYPE_CHECKING:
    from samesplit.neural.classification.bow import BowClassifier as BowClassifier
    from samesplit.neural.classification.embedding_bag import (
        EmbeddingBagClassifier as EmbeddingBagClassifier,
    )
    from samesplit.neural.classification.module import ModuleClassifier as ModuleClassifier
    from samesplit.neural.classification.transformer import (
        TransformerClassifier as TransformerClassifier,
    )
    from samesplit.neural.encoder_vectorizer import EncoderVectorizer as EncoderVectorizer
    from samesplit.neural.pretraining.masked_lm import MaskedLM as MaskedLM
    from samesplit.neural.qa.transformer import TransformerQA as TransformerQA
    from samesplit.neural.segmentation.lstm import LSTMSegmenter as LSTMSegmenter
    from samesplit.neural.tagging.lstm import LSTMTagger as LSTMTagger
    from samesplit.neural.tagging.transformer import TransformerTagger as TransformerTagger

check_installed("torch", "neural")
check_installed("transformers", "neural")

# The registry lists only what can be stored, and a user's own module cannot.
_UNREGISTERED = {"ModuleClassifier": "samesplit.neural.classification.module:ModuleClassifier"}

__getattr__, __dir__, __all__ = lazy_exports(__name__, classes_in(__name__) | _UNREGISTERED)
