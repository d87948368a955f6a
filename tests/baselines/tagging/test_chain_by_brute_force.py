"""The dynamic programmes against a sum over every path."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from samesplit.baselines import CRFTagger
from samesplit.baselines.tagging.crf_training import add_transition_gradient
from samesplit.baselines.tagging.forward_backward import (
    forward_backward,
    log_partition,
    new_lattice,
    set_steps,
)
from samesplit.baselines.tagging.viterbi import constrain, padded, viterbi
from samesplit.tasks.tagging import convert_tags
from samesplit.tasks.tagging.schemes import SCHEMES, FlatTags

SIZES = [(1, 1), (1, 3), (5, 3), (3, 7), (3, 8), (2, 17)]


def random_chain(n_words, n_states, spread=2.0):
    rng = np.random.default_rng(n_words * n_states)
    allowed = rng.random((n_states + 1,) * 2) < 0.8
    allowed[0, 0] = allowed[-1, 0] = allowed[0, -1] = True
    return rng.normal(0, spread, (n_words, n_states)), rng.normal(size=allowed.shape), allowed


def all_paths(scores, transitions, allowed):
    n_words, edge = scores.shape
    paths = np.array(list(itertools.product(range(edge), repeat=n_words)))
    framed = np.pad(paths, ((0, 0), (1, 1)), constant_values=edge)
    steps = np.where(allowed, transitions, -np.inf)[framed[:, :-1], framed[:, 1:]]
    return paths, scores[np.arange(n_words), paths].sum(1) + steps.sum(1)


def filled_lattice(scores, transitions, allowed):
    lattice = new_lattice(*scores.shape)
    set_steps(lattice, constrain(transitions, allowed))
    forward_backward(lattice, padded(scores, scores.shape[1]))
    return lattice


@pytest.mark.parametrize("size", SIZES)
def test_viterbi(size):
    scores, transitions, allowed = random_chain(*size)
    paths, totals = all_paths(scores, transitions, allowed)
    n = len(scores)
    found = viterbi(np.tile(scores, (2, 1)), [0, n, n, 2 * n], allowed, transitions)
    assert found.tolist() == 2 * paths[totals.argmax()].tolist()


def test_viterbi_refuses_what_would_read_out_of_bounds():
    with pytest.raises(ValueError, match="do not fit"):
        viterbi(np.zeros((2, 3)), [0, 2], np.ones((3, 3), bool))
    with pytest.raises(ValueError, match="offsets"):
        viterbi(np.zeros((2, 2)), [0, 5, 2], np.ones((3, 3), bool))


@pytest.mark.parametrize("spread", [1, 6])
@pytest.mark.parametrize("size", SIZES)
def test_partition_function_and_marginals(size, spread):
    chain = random_chain(*size, spread)
    paths, totals = all_paths(*chain)
    lattice, (n_words, n_states) = filled_lattice(*chain), size
    assert log_partition(lattice, n_words) == pytest.approx(logsumexp(totals), abs=1e-4)
    expected = np.einsum("p,pts->ts", np.exp(totals - logsumexp(totals)), np.eye(n_states)[paths])
    np.testing.assert_allclose(lattice.marginals[1:-1, :n_states], expected, atol=1e-4)


@pytest.mark.parametrize("size", SIZES[:4])
def test_gradient_against_finite_differences(size):
    scores, transitions, _ = chain = random_chain(*size)
    paths, totals = all_paths(*chain)
    index = np.flatnonzero(np.isfinite(totals))[-1]

    def slopes(table):
        found = np.zeros_like(table)
        for cell in np.ndindex(table.shape):
            for step in (1e-4, -1e-4):
                table[cell] += step
                totals = all_paths(*chain)[1]
                found[cell] += (logsumexp(totals) - totals[index]) / (2 * step)
                table[cell] -= step
        return found

    lattice, gold, n_states = filled_lattice(*chain), paths[index].astype(np.int32), size[1]
    of_transitions = np.zeros_like(lattice.steps)
    add_transition_gradient(lattice, gold, -1.0, of_transitions)
    of_scores = lattice.marginals[1:-1, :n_states] - np.eye(n_states)[gold]
    np.testing.assert_allclose(of_transitions[:, : n_states + 1], slopes(transitions), atol=1e-4)
    np.testing.assert_allclose(of_scores, slopes(scores), atol=1e-4)


@pytest.mark.parametrize("spread", [3, 1000])
def test_long_sentences_and_extreme_scores_stay_finite(spread):
    lattice = filled_lattice(*random_chain(5000, 5, spread))
    assert np.isfinite(log_partition(lattice, 5000))
    np.testing.assert_allclose(lattice.marginals[1:-1, :5].sum(1), 1, atol=1e-3)


def test_training_reaches_the_maximum_likelihood():
    y = [["a", "a"]] * 50 + [["a", "b"]] * 10 + [["b", "a"]] * 15 + [["b", "b"]] * 25
    X = [[{"first": 1}, {"second": 1}]] * len(y)
    crf = CRFTagger(epochs=200, dropout=0, margin=0).fit(X, y)
    found = np.exp(crf.log_likelihood(X[:4], list(itertools.product("ab", repeat=2))))
    np.testing.assert_allclose(found, [0.5, 0.1, 0.15, 0.25], atol=0.01)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_fitted_crfs_probabilities(scheme):
    X = [["Ida", "Bo", "Li", "Wu", "saw", "Oslo"], ["in", "Oslo", "Bo", "Li"]]
    y = [["B-P", "B-P", "I-P", "I-P", "O", "B-L"], ["O", "B-L", "B-P", "I-P"]]
    crf = CRFTagger(epochs=1, learning_rate=0.05).fit(X, convert_tags(y, scheme))
    words = ["Ida", "Bo", "Li", "Ek"]
    every = list(map(list, itertools.product(crf.classes_, repeat=len(words))))
    valid = [a for a, b in zip(every, convert_tags(every, scheme), strict=True) if a == b]
    chances = np.exp(crf.log_likelihood([words] * len(valid), valid))

    assert chances.sum() == pytest.approx(1, abs=1e-4)
    assert crf.predict([words])[0] == valid[chances.argmax()]
    for t, marginals in enumerate(crf.predict_marginals([[], words])[1]):
        for tag, marginal in marginals.items():
            assert marginal == pytest.approx(chances[np.array(valid)[:, t] == tag].sum(), abs=1e-4)
    entities = [FlatTags.read([tags]).entities() for tags in valid]
    spans = crf.predict_spans([["in"], words])[1]
    assert any(span.end - span.start > 1 for span in spans)
    for _, label, start, end, confidence in spans:
        has_it = [
            (start, end, label) in zip(e.starts, e.stops, e.types, strict=True) for e in entities
        ]
        assert confidence == pytest.approx(chances[has_it].sum(), abs=1e-4)
