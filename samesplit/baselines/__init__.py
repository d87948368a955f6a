"""Tokenizers, vectorizers and classical estimators. Nothing here imports torch."""

from typing import TYPE_CHECKING

from samesplit.extras import lazy_exports
from samesplit.registry import classes_in

if TYPE_CHECKING:
    from samesplit.baselines.classification.logistic import LogisticClassifier as LogisticClassifier
    from samesplit.baselines.classification.majority import MajorityClassifier as MajorityClassifier
    from samesplit.baselines.classification.naive_bayes import (
        NaiveBayesClassifier as NaiveBayesClassifier,
    )
    from samesplit.baselines.classification.nbsvm import NBSVMClassifier as NBSVMClassifier
    from samesplit.baselines.classification.svm import SVMClassifier as SVMClassifier
    from samesplit.baselines.qa.logistic import LogisticQA as LogisticQA
    from samesplit.baselines.qa.sliding_window import SlidingWindowQA as SlidingWindowQA
    from samesplit.baselines.segmentation.dictionary import (
        DictionarySegmenter as DictionarySegmenter,
    )
    from samesplit.baselines.segmentation.linear import LinearSegmenter as LinearSegmenter
    from samesplit.baselines.tagging.crf import CRFTagger as CRFTagger
    from samesplit.baselines.tagging.hmm import HMMTagger as HMMTagger
    from samesplit.baselines.tagging.most_frequent import MostFrequentTagger as MostFrequentTagger
    from samesplit.baselines.tagging.perceptron import PerceptronTagger as PerceptronTagger
    from samesplit.baselines.text.count_vectorizer import CountVectorizer as CountVectorizer
    from samesplit.baselines.text.tfidf_vectorizer import TfidfVectorizer as TfidfVectorizer
    from samesplit.baselines.text.tokenizers import Tokenizer as Tokenizer
    from samesplit.baselines.text.tokenizers import get_tokenizer as get_tokenizer
    from samesplit.baselines.text.tokenizers import ngrams_iterator as ngrams_iterator
    from samesplit.baselines.text.vocab import Vocab as Vocab
    from samesplit.baselines.text.vocab import (
        build_vocab_from_iterator as build_vocab_from_iterator,
    )
    from samesplit.baselines.text.word_char import WordCharVectorizer as WordCharVectorizer

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        **classes_in(__name__),
        "build_vocab_from_iterator": "samesplit.baselines.text.vocab:build_vocab_from_iterator",
        "get_tokenizer": "samesplit.baselines.text.tokenizers:get_tokenizer",
        "ngrams_iterator": "samesplit.baselines.text.tokenizers:ngrams_iterator",
    },
)
