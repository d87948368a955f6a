"""Small encoders with random weights, built without a download."""

import string
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

KINDS = ("bert", "distilbert", "roberta", "modernbert")

WORDS = "the a an and of to in is it was for on with at by from not good bad film tea go home"
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def word_piece_tokenizer(cls):
    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *string.punctuation]
    pieces += [f"##{c}" for c in characters] + [word for word in WORDS.split() if len(word) > 1]
    return cls(vocab={piece: i for i, piece in enumerate(pieces)})


def byte_vocabulary():
    """Every byte, and a merge of the space before each letter."""
    merges = [("Ġ", letter) for letter in string.ascii_letters]
    pieces = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        "<mask>",
        *sorted(pre_tokenizers.ByteLevel.alphabet()),
    ]
    return {piece: i for i, piece in enumerate(pieces + [a + b for a, b in merges])}, merges


def modernbert_tokenizer():
    """A tokenizer that is defined by its file alone, as ModernBERT's is."""
    backend = Tokenizer(models.BPE(*byte_vocabulary()))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    names = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, **{f"{name}_token": token for name, token in names.items()}
    )


def tokenizer_and_config(kind):
    sizes = {**SIZES, "intermediate_size": 64, "max_position_embeddings": 128}
    if kind == "distilbert":
        config = transformers.DistilBertConfig(
            dim=32, n_layers=2, n_heads=2, hidden_dim=64, max_position_embeddings=128
        )
        return word_piece_tokenizer(transformers.DistilBertTokenizer), config
    if kind == "roberta":
        vocab, merges = byte_vocabulary()
        config = transformers.RobertaConfig(**sizes | {"max_position_embeddings": 130})
        return transformers.RobertaTokenizer(vocab=vocab, merges=merges), config
    if kind == "modernbert":
        ids = {"pad": 1, "bos": 0, "cls": 0, "eos": 2, "sep": 2}
        special = {f"{name}_token_id": id for name, id in ids.items()}
        return modernbert_tokenizer(), transformers.ModernBertConfig(
            **sizes, **special, local_attention=8
        )
    config = transformers.AutoConfig.for_model(kind, **sizes)
    return word_piece_tokenizer(transformers.BertTokenizer), config


def build_encoder(folder, kind="bert", seed=0):
    """Write an encoder of one of `KINDS`, or of another family with BERT's settings."""
    tokenizer, config = tokenizer_and_config(kind)
    config.vocab_size = len(tokenizer)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)
