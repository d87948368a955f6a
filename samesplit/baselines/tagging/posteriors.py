"""A fitted CRF's probabilities: of each of the user's tags, and of the steps along one path."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesplit.baselines.tagging.forward_backward import (
    Lattice,
    dot_rows,
    forward_backward,
    log_partition,
    new_lattice,
    set_steps,
)
from samesplit.baselines.tagging.viterbi import Floats, constrain
from samesplit.jit import kernel
from samesplit.tasks.tagging.codec import TagCodec, TagIds
from samesplit.tasks.tagging.inputs import Offsets

Doubles = NDArray[np.float64]


class Posteriors(NamedTuple):
    of_classes: Doubles  # [t, c] = P(word t is written as the codec's class c)
    of_path: Doubles  # [t] = P(y_t = path_t)
    given_previous: Doubles  # [t] = P(y_t = path_t | y_{t-1} = path_{t-1})
    log_partitions: Doubles  # log Z of each sentence

    def of_stretch(self, start: int, stop: int) -> float:
        """The probability that the path is right at all of the words `start:stop`."""
        return min(1.0, float(self.of_path[start] * self.given_previous[start + 1 : stop].prod()))


def posteriors(
    scores: Floats, offsets: Offsets, paths: TagIds, transitions: Floats, codec: TagCodec
) -> Posteriors:
    """The probabilities for sentences with these padded scores."""
    lattice = new_lattice(np.diff(offsets).max(initial=0), codec.n_states)
    set_steps(lattice, constrain(transitions, codec.allowed_))
    by_class, by_word = np.zeros((len(scores), len(codec.classes_))), np.zeros((2, len(scores)))
    found = Posteriors(by_class, by_word[0], by_word[1], np.zeros(len(offsets) - 1))
    _fill_posteriors(found, lattice, scores, offsets, paths, codec.written_)
    np.divide(by_class, by_class.sum(axis=1, keepdims=True), out=by_class)
    return found


@kernel
def _fill_posteriors(
    found: Posteriors,
    lattice: Lattice,
    scores: Floats,
    offsets: Offsets,
    paths: TagIds,
    written: TagIds,
) -> None:
    _, alpha, beta, ahead, marginals, steps, _, _, _ = lattice
    of_classes, of_path, given_previous, log_partitions = found
    edge = len(steps) - 1
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        if start == stop:
            continue
        forward_backward(lattice, scores[start:stop])
        log_partitions[sentence] = log_partition(lattice, stop - start)
        previous = edge
        for t in range(stop - start):
            word, state = start + t, paths[start + t]
            # In IOB1, how a state is written depends on the one before it, so sum over pairs.
            total = np.float64(dot_rows(alpha, beta, t))
            for i in range(edge + 1):
                share = alpha[t, i] / total
                for j in range(edge):
                    of_classes[word, written[i, j]] += share * steps[i, j] * ahead[t + 1, j]
            of_path[word] = marginals[t + 1, state]
            given_previous[word] = steps[previous, state] * ahead[t + 1, state] / beta[t, previous]
            previous = state
