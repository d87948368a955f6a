"""Questions and contexts as one array of token records, which is what the kernels read."""

from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from samesplit.baselines.qa.words import TOKEN, Kind, describe
from samesplit.jit import kernel
from samesplit.tasks.qa import Pair

Tokens = NDArray[np.void]

# Matching costs question length times context length, so this keeps it linear in the input.
MAX_QUESTION_TOKENS = 128

# A number, a possessive, a word, or else one character with its marks: punctuation, and the
# letters of scripts that are written without spaces.
_TOKENS = regex.compile(
    r"(\d+(?:[.,:]\d+)+|(?:[A-Za-z0-9]++(?!\w))|['’]s\b"
    r"|[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]+|\S\p{M}*)",
    regex.VERSION1,
)


class Passages(NamedTuple):
    """Example `i` has the tokens `tokens[a:b]` for `a, b` in `questions[i]` and `contexts[i]`."""

    tokens: Tokens
    questions: NDArray[np.int64]
    contexts: NDArray[np.int64]


def read_pairs(pairs: list[Pair]) -> Passages:
    """Tokenize each distinct text once. The tokens' `idf` is left for `weigh` to fill in."""
    bounds: dict[str, tuple[int, int]] = {}
    lengths: list[int] = []
    records, n_tokens = bytearray(), 0
    for text in dict.fromkeys(text for pair in pairs for text in pair):
        pieces = _TOKENS.split(text)  # gap, token, gap, ..., token, gap
        records += b"".join(map(describe, pieces[1::2]))
        lengths.extend(map(len, pieces[:-1]))
        bounds[text] = n_tokens, n_tokens + len(pieces) // 2
        n_tokens += len(pieces) // 2
    tokens = np.frombuffer(records, TOKEN)
    texts = np.array(list(bounds.values()), dtype=np.int64).reshape(-1, 2)
    _place_tokens(tokens, np.array(lengths, dtype=np.int32), texts)
    questions = np.array([bounds[question] for question, _ in pairs], dtype=np.int64).reshape(-1, 2)
    questions[:, 1] = np.minimum(questions[:, 1], questions[:, 0] + MAX_QUESTION_TOKENS)
    contexts = np.array([bounds[context] for _, context in pairs], dtype=np.int64).reshape(-1, 2)
    return Passages(tokens, questions, contexts)


@kernel
def _place_tokens(tokens: Tokens, lengths: NDArray[np.int32], texts: NDArray[np.int64]) -> None:
    """Fill in offsets and sentence numbers. `lengths` alternates between gaps and tokens."""
    for text in range(len(texts)):
        offset, sentence, stopped = 0, 0, False
        for i in range(texts[text, 0], texts[text, 1]):
            token, gap = tokens[i], lengths[2 * i]
            token["start"] = offset + gap
            offset = token["end"] = token["start"] + lengths[2 * i + 1]
            trailing = gap == 0 and token["kind"] >= Kind.QUOTE  # closes the sentence before
            if stopped and not trailing:
                sentence, stopped = sentence + 1, False
            token["sentence"] = sentence
            if token["kind"] == Kind.STOP and i > texts[text, 0]:
                # The full stop of "J. Smith", "U.S." or "St. Louis" ends nothing.
                before, n_letters = tokens[i - 1]["kind"], lengths[2 * i - 1]
                stopped = not (before in (Kind.NAME, Kind.CAPITALS) and n_letters <= 2)


class Rarity(NamedTuple):
    """The inverse document frequency of hashed stems. The last entry is for all other stems."""

    stems: NDArray[np.int32]
    idf: NDArray[np.float32]


def learn_rarity(passages: Passages) -> Rarity:
    """idf = ln((1 + contexts) / (1 + contexts with the stem)) + 1, divided by its largest value."""
    contexts = np.unique(passages.contexts, axis=0).tolist()
    stems = np.concatenate([np.unique(passages.tokens["stem"][a:b]) for a, b in contexts])
    stems, counts = np.unique(stems, return_counts=True)
    kept = counts > 1
    idf = np.log((1 + len(contexts)) / (1 + np.append(counts[kept], 1))) + 1
    return Rarity(stems[kept], (idf / idf[-1]).astype(np.float32))


@kernel
def weigh(tokens: Tokens, stems: NDArray[np.int32], idf: NDArray[np.float32]) -> None:
    """Look up each token's `idf` in a `Rarity`."""
    for token in tokens:
        place = np.searchsorted(stems, token["stem"])
        known = place < len(stems) and stems[place] == token["stem"]
        token["idf"] = idf[place if known else len(stems)]


@kernel
def match_weights(question: Tokens, context: Tokens) -> NDArray[np.float64]:
    """How much finding each question word says about where the answer is. They sum to 1.

    weight ∝ idf × ln(1 + 1 / occurrences in the context), and 0 for function words.
    """
    weights, total = np.zeros(len(question)), 1e-9
    for q in range(len(question)):
        if question[q]["kind"] < Kind.FUNCTION:
            stem, occurrences = question[q]["stem"], 0
            for token in context:
                occurrences += token["stem"] == stem
            weights[q] = question[q]["idf"] * np.log1p(1 / max(occurrences, 1))
            total += weights[q]
    for q in range(len(question)):
        weights[q] /= total
    return weights
