"""The policy's distribution over a turn: a card, and then a draw that the card allows."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..._core.actions import DRAW_DECK, by_card, join_turn, split_turn
from ..._core.choosing import ILLEGAL
from ...agents.policy.architecture import Outputs


class TurnDistribution(NamedTuple):
    """Log-probabilities at turns that were taken."""

    cards: Tensor  # [games, 16]
    draws: Tensor  # [games, colors + 1], after the card that was laid
    taken: Tensor  # [games]

    @classmethod
    def of(cls, outputs: Outputs[Tensor], masks: Tensor, actions: Tensor) -> "TurnDistribution":
        card, draw = split_turn(actions[:, None], colors=outputs.draw_logits.shape[1] - 1)
        cards = outputs.card_logits.log_softmax(1)
        draws = _draw_log_probabilities(outputs, masks, card[:, 0])
        taken = cards.gather(1, card) + draws.gather(1, draw - DRAW_DECK)
        return cls(cards, draws, taken[:, 0])


def sample_turns(
    outputs: Outputs[Tensor], masks: Tensor, uniforms: Tensor
) -> tuple[Tensor, Tensor]:
    """Whole turns and their log-probabilities. `uniforms` is [2, games, 1]."""
    card, card_log_p = _sample(outputs.card_logits.log_softmax(1), uniforms[0])
    draw, draw_log_p = _sample(_draw_log_probabilities(outputs, masks, card), uniforms[1])
    colors = outputs.draw_logits.shape[1] - 1
    return join_turn(card, DRAW_DECK + draw, colors), card_log_p + draw_log_p


def _sample(log_probabilities: Tensor, uniforms: Tensor) -> tuple[Tensor, Tensor]:
    cumulative = log_probabilities.exp().cumsum(1)
    # The threshold is above 0 and at most the total, so it never falls on an illegal choice.
    choices = torch.searchsorted(cumulative, (1 - uniforms) * cumulative[:, -1:])
    choices.clamp_(max=cumulative.shape[1] - 1)  # NaN sorts past the end; the caller reports it
    return choices[:, 0], log_probabilities.gather(1, choices)[:, 0]


def _draw_log_probabilities(outputs: Outputs[Tensor], masks: Tensor, cards: Tensor) -> Tensor:
    games = torch.arange(len(cards), device=cards.device)
    allowed = by_card(masks)[games, cards] != 0
    return torch.where(allowed, outputs.draw_logits, ILLEGAL).log_softmax(1)


def turn_log_probabilities(outputs: Outputs[Tensor], masks: Tensor) -> Tensor:
    """The log-probability of every whole turn, [games, actions]."""
    # Draws lead the axes here, because a softmax over a short last axis is slow.
    allowed = by_card(masks).permute(2, 0, 1) != 0
    draws = torch.where(allowed, outputs.draw_logits.T[..., None], ILLEGAL).contiguous()
    joint = outputs.card_logits.log_softmax(1) + draws.log_softmax(0)
    return joint.permute(1, 2, 0).flatten(1)
