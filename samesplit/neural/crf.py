"""A linear-chain conditional random field, as a layer on top of any network's tag scores."""

from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn


class CRF(nn.Module):
    """The negative log-likelihood of whole tag sequences.

    A sequence ``y`` of length ``n`` scores
    ``start[y_1] + sum_t emissions[t, y_t] + sum_t transitions[y_t, y_t+1] + end[y_n]``, and its
    probability is ``exp(score) / Z``, where ``Z`` sums over all allowed sequences. No step waits
    for a value from the device, so the layer can be captured in a CUDA graph.

    Parameters
    ----------
    n_tags : int
    allowed_start, allowed_end : array of bool, shape (n_tags,), optional
        The tags that may come first and last. By default, all.
    allowed_transitions : array of bool, shape (n_tags, n_tags), optional
        Whether the column's tag may follow the row's.

    Attributes
    ----------
    start, transitions, end : torch.nn.Parameter
        Zero at first. `scores` gives them with what is forbidden at minus infinity.

    Examples
    --------
    With all scores at zero, each of the 3 * 3 sequences of two tags is as likely as any other:

    >>> tags, mask = torch.tensor([[0, 2]]), torch.tensor([[True, True]])
    >>> round(CRF(3)(torch.zeros(1, 2, 3), tags, mask).exp().item())
    9
    """

    allowed_start: Tensor
    allowed_transitions: Tensor
    allowed_end: Tensor

    def __init__(
        self,
        n_tags: int,
        allowed_start: ArrayLike | None = None,
        allowed_transitions: ArrayLike | None = None,
        allowed_end: ArrayLike | None = None,
    ) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(n_tags))
        self.transitions = nn.Parameter(torch.zeros(n_tags, n_tags))
        self.end = nn.Parameter(torch.zeros(n_tags))
        masks = {"start": allowed_start, "transitions": allowed_transitions, "end": allowed_end}
        for name, given in masks.items():
            shape = getattr(self, name).shape
            allowed = (torch.ones(shape) if given is None else torch.as_tensor(given)).bool()
            if allowed.shape != shape:
                raise ValueError(
                    f"allowed_{name} has shape {tuple(allowed.shape)}, but {n_tags} tags need "
                    f"{tuple(shape)}."
                )
            self.register_buffer(f"allowed_{name}", allowed, persistent=False)

    def scores(self) -> tuple[Tensor, Tensor, Tensor]:
        """The start, transition and end scores, as a Viterbi decoder needs them."""
        return (
            self.start.where(self.allowed_start, -torch.inf),
            self.transitions.where(self.allowed_transitions, -torch.inf),
            self.end.where(self.allowed_end, -torch.inf),
        )

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """``log Z - score(tags)`` for each row: zero if it is empty, infinite if it is forbidden.

        `emissions` is (rows, positions, tags); `tags` and `mask` are (rows, positions). The mask is
        true on each row's beginning, and whatever stands on the padding after it is ignored.
        """
        start, transitions, end = self.scores()
        positions = torch.arange(mask.shape[1], device=mask.device)
        is_first, is_last = positions == 0, positions == mask.sum(1, keepdim=True) - 1
        unary = emissions + start.where(is_first[:, None], 0) + end.where(is_last[..., None], 0)
        unary = unary.where(mask[..., None], 0)

        tags = tags.where(mask, 0)
        pairs = tags[:, :-1] * len(start) + tags[:, 1:]
        moves = transitions.flatten().gather(0, pairs.flatten()).view_as(pairs)
        gold = unary.gather(2, tags[..., None]).sum((1, 2)) + moves.where(mask[:, 1:], 0).sum(1)
        return _LogPartition.apply(unary, transitions, mask) - gold


class _LogPartition(torch.autograd.Function):
    """``log Z`` by the forward-backward algorithm. Its gradient is the marginal probabilities.

    Autograd through the loop would take about three times as many small operations.
    """

    @staticmethod
    def forward(ctx: Any, unary: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
        # Exponentiate once and rescale. Doubles leave room for scores that are 700 apart.
        dtype = torch.float32 if unary.is_mps else torch.float64
        peaks, top = unary.amax(2, keepdim=True).to(dtype), transitions.max().to(dtype)
        emit, move = (unary - peaks).exp(), (transitions.to(dtype) - top).exp()

        # The backward pass is the forward pass over each row reversed, so one loop runs both.
        positions = torch.arange(mask.shape[1], device=mask.device)
        reverse = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
        reverse = reverse[..., None].expand_as(emit)
        messages, scales = _pass_messages(
            torch.stack([emit, emit.gather(1, reverse)]), torch.stack([move, move.T])
        )
        from_left, from_right = messages[0], messages[1].gather(1, reverse)
        ctx.save_for_backward(emit, move, from_left, from_right, scales[0], mask)

        # log Z = sum_t log scale_t, plus what was taken out before exponentiating
        log_z = (scales[0].log() + peaks)[..., 0].where(mask, 0).sum(1) + top * mask[:, 1:].sum(1)
        return log_z.to(unary.dtype)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        emit, move, from_left, from_right, scales, mask = ctx.saved_tensors
        inside = mask[..., None]
        alpha = (from_left * emit / scales).where(inside, 0)
        # P(y_t = j)            = from_left_t[j] * rest_t[j]
        # P(y_t-1 = i, y_t = j) = alpha_t-1[i] * move[i, j] * rest_t[j]
        rest = emit * from_right
        rest = rest / (from_left * rest).sum(2, keepdim=True)
        rest = (rest * gradient[:, None, None]).where(inside, 0)
        pairs = move * (alpha[:, :-1].flatten(0, 1).T @ rest[:, 1:].flatten(0, 1))
        singles = from_left.where(inside, 0) * rest
        return singles.to(gradient.dtype), pairs.to(gradient.dtype), None


def _pass_messages(emit: Tensor, move: Tensor) -> tuple[Tensor, Tensor]:
    """The message that reaches each position, and the scale there.

    `emit` is (directions, rows, positions, tags), and `move` is (directions, tags, tags).
    """
    # message_1 = 1,  alpha_t = message_t * emit_t / scale_t,  message_t+1 = alpha_t @ move,
    # where scale_t makes alpha_t sum to one
    messages, scales = [torch.ones_like(emit[:, :, 0])], []
    for emit_here in emit.unbind(2):
        alpha = messages[-1] * emit_here
        scales.append(alpha.sum(2, keepdim=True))
        messages.append(torch.bmm(alpha / scales[-1], move))
    return torch.stack(messages[:-1], 2), torch.stack(scales, 2)
