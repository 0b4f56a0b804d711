"""The terms of the loss, each a pure function that gives its mean over a minibatch."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ..._core.choosing import ILLEGAL
from ...errors import InputError

TOTAL_SHARE = 0.8  # of the critic's loss; the rest is on each colour's own error


class Loss(NamedTuple):
    """What a gradient step minimises, and the named values that are logged with it."""

    total: Tensor
    metrics: dict[str, Tensor]

    def plus(self, name: str, term: Tensor, weight: float = 1.0) -> "Loss":
        """This loss with one more term, which is logged under `name` without its weight."""
        if name in self.metrics:
            raise InputError(f"the loss already logs '{name}'; give your term another name")
        return Loss(self.total + weight * term, self.metrics | {name: term})


def clipped_surrogate(log_ratios: Tensor, advantages: Tensor, clip: float) -> Loss:
    """PPO's objective, negated (Schulman et al., 2017)."""
    ratios = log_ratios.exp()
    clipped = ratios.clamp(1 - clip, 1 + clip)
    loss = -torch.min(ratios * advantages, clipped * advantages).mean()
    with torch.no_grad():
        kl = (ratios - 1 - log_ratios).mean()
        clip_fraction = (ratios != clipped).float().mean()
    return Loss(loss, {"policy_loss": loss, "kl": kl, "clip_fraction": clip_fraction})


def reverse_kl(log_ratios: Tensor) -> Tensor:
    """Estimate KL(new || old) from the old policy's turns, as the mean of r * log(r) - (r - 1)."""
    ratios = log_ratios.exp()
    return (ratios * log_ratios - (ratios - 1)).mean()


def entropy(log_probabilities: Tensor) -> Tensor:
    return -(log_probabilities.exp() * log_probabilities).sum() / len(log_probabilities)


def log_barrier(log_probabilities: Tensor) -> Tensor:
    """The sum of the legal moves' log-probabilities.

    Entropy's pull on a move vanishes with its probability. This one's does not, so a move that is
    bad for a beginner, such as a wager, is still tried once it would pay.
    """
    legal = log_probabilities > ILLEGAL / 2
    return (log_probabilities * legal).sum() / len(log_probabilities)


def color_error(predictions: Tensor, targets: Tensor) -> Tensor:
    """The squared error of values by colour, [turns, colors], mostly in their total.

    Advantages use the total, and a card in one colour changes what the others give.
    """
    errors = predictions - targets
    return torch.lerp(errors.square().sum(1), errors.sum(1).square(), TOTAL_SHARE).mean()


def belief_cross_entropy(belief: Tensor, unseen: Tensor, in_deck: Tensor) -> Tensor:
    """The loss on guessing whether each unseen card is in the other hand or in the deck.

    All three arguments are [turns, colors, 10].
    """
    deck_size = in_deck.sum((1, 2), keepdim=True).float()
    in_hand = unseen.sum((1, 2), keepdim=True) - deck_size
    logits = belief + (in_hand.clamp(min=0.5) / deck_size).log()
    return (in_deck * logits - unseen * logsigmoid(logits)).sum() / len(logits)
