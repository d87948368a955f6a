import itertools
import math

import pytest
import torch

from samesplit.neural.crf import CRF

# Tags O, B, E: every B is followed by an E.
PAIRED = {
    "allowed_start": [True, True, False],
    "allowed_transitions": [[True, True, False], [False, False, True], [True, True, False]],
    "allowed_end": [True, False, True],
}
TAGS = torch.tensor([[1, 2, 0, 1, 2], [0, 1, 2, -100, -100], [0, 7, 7, 7, 7], [0, 0, 0, 0, 0]])
LENGTHS = [5, 3, 1, 0]
MASK = torch.arange(5) < torch.tensor(LENGTHS)[:, None]


def random_problem(masks, spread=1.0):
    generator = torch.Generator().manual_seed(0)
    crf = CRF(3, **masks).double()
    for parameter in crf.parameters():
        parameter.data.normal_(generator=generator)
    emissions = spread * torch.randn(4, 5, 3, dtype=torch.float64, generator=generator)
    return crf, emissions.requires_grad_()


def brute_force(crf, emissions, tags):
    start, transitions, end = crf.scores()

    def score(path):
        moves = sum(transitions[pair] for pair in itertools.pairwise(path))
        return start[path[0]] + emissions[range(len(path)), path].sum() + moves + end[path[-1]]

    paths = itertools.product(range(3), repeat=len(tags))
    return torch.stack([score(path) for path in paths]).logsumexp(0) - score(tags)


@pytest.mark.parametrize("masks", [{}, PAIRED], ids=["free", "masked"])
@pytest.mark.parametrize("spread", [1.0, 60.0])
def test_loss_and_gradients_equal_enumeration(masks, spread):
    crf, emissions = random_problem(masks, spread)
    rows = [brute_force(crf, emissions[i], TAGS[i, :n].tolist()) for i, n in enumerate(LENGTHS[:3])]
    expected = torch.stack([*rows, torch.tensor(0.0)])
    found = crf(emissions, TAGS, MASK)
    torch.testing.assert_close(found, expected)

    inputs, weights = [emissions, *crf.parameters()], torch.tensor([1.0, -2, 3, 4]).double()
    torch.testing.assert_close(
        torch.autograd.grad(found @ weights, inputs),
        torch.autograd.grad(expected @ weights, inputs),
    )


def test_padding_is_ignored_even_if_it_is_not_a_number():
    crf, emissions = random_problem(PAIRED)
    spoiled = emissions.where(MASK[..., None], torch.nan)
    loss = crf(spoiled, TAGS, MASK)
    torch.testing.assert_close(loss, crf(emissions, TAGS, MASK))
    gradients = torch.autograd.grad(loss.sum(), [spoiled, *crf.parameters()])
    assert all(gradient.isfinite().all() for gradient in gradients)


def test_a_forbidden_sequence_has_no_probability():
    crf, emissions = random_problem(PAIRED)
    assert crf(emissions[:1], torch.ones(1, 5, dtype=torch.long), MASK[:1]) == torch.inf


@pytest.mark.parametrize("length", [1, 2000])
def test_untrained_loss_is_log_k_a_word(length):
    tags = torch.zeros(2, length, dtype=torch.long)
    loss = CRF(9)(torch.zeros(2, length, 9, requires_grad=True), tags, tags == 0)
    loss.sum().backward()
    assert loss.tolist() == pytest.approx([length * math.log(9)] * 2)


def test_autocast_does_not_round_the_loss():
    crf, emissions = random_problem(PAIRED)
    crf, emissions = crf.float(), emissions.float()
    with torch.autocast("cpu", torch.bfloat16):
        loss = crf(emissions, TAGS, MASK)
    assert torch.equal(loss, crf(emissions, TAGS, MASK))


def test_no_value_is_read_back_from_the_device():
    # Tensors on the meta device have no values, so reading one raises.
    crf = CRF(3, **PAIRED).to("meta")
    emissions = torch.zeros(4, 5, 3, device="meta", requires_grad=True)
    crf(emissions, TAGS.to("meta"), MASK.to("meta")).sum().backward()
    assert crf.transitions.grad.shape == (3, 3)


def test_a_mask_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"allowed_end has shape \(2,\), but 3 tags need \(3,\)"):
        CRF(3, allowed_end=[True, False])
