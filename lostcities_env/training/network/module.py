"""The network of `agents.policy.architecture`, in PyTorch."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ..._core import layout
from ..._core.actions import DRAW_DECK, action_count, by_card, split_turn
from ..._core.cards import EVERY_CARD, VALUES, score, set_of
from ..._core.choosing import DECK_OUTPUT, ILLEGAL, OUTPUTS, PILE_OUTPUT, RANKS, card_output
from ...agents.policy import encoder as user_encoder
from ...agents.policy.architecture import (
    COLOR,
    HEADS,
    POINTS_PER_UNIT,
    PRIVILEGED,
    TABLE,
    Outputs,
    Shape,
    color_blocks,
    expected_leads,
    privileged_blocks,
    table_block,
)
from ...errors import InputError
from ...game.rules import COLOR_COUNTS, STANDARD, Rules, RulesLike
from .distribution import turn_log_probabilities
from .layers import ScaledLinear, gated_mix, layers, mix, side_by_side, widened

_CARD_SETS = torch.tensor([set_of(value) for value in VALUES], device="cpu")
_PLACE_VALUES = torch.tensor([100, 10, 1], device="cpu")


class Network(nn.Module):
    """An encoder with the trainer's heads on it: the policy, the critic and the belief.

    Inputs are what a `whole_turn=True` environment returns, as tensors of any number type.
    """

    rules: Rules = STANDARD  # that its weights were trained on
    other_rules: tuple[Rules, ...] = ()  # if they were trained on several

    def __init__(self, shape: Shape, heads: tuple[str, ...] = HEADS) -> None:
        # Checkpoints know the parameters by name, and their optimiser's state by their order.
        super().__init__()
        self.shape = shape
        self.heads = heads
        width = shape.width
        critic = shape.critic_width
        if shape.encoder:
            self.encoder = user_encoder.build(shape.encoder, width)
        else:
            self.embed = ScaledLinear(layout.COLOR_INPUTS, width, bias=False)
            self.table = ScaledLinear(layout.TABLE_INPUTS, width)
            self.own = layers(shape.blocks, width, shape.block_width, bias=False)
            self.context = layers(shape.blocks, width, shape.block_width)
            self.merge = layers(shape.blocks if shape.gated else 0, shape.gates, width, bias=False)
            # These start at zero, so an input that is always 0 in training has no effect later.
            nn.init.zeros_(self.table.weight)
        self.head = nn.Linear(width, OUTPUTS)
        self.belief = nn.Linear(width, RANKS)
        self.critic_seen = nn.Linear(width, critic)
        self.critic_hidden = ScaledLinear(layout.CRITIC_INPUTS, critic, bias=False)
        self.critic_own = layers(shape.critic_blocks, critic, critic, bias=False)
        self.critic_context = layers(shape.critic_blocks, critic, critic)
        self.margin = nn.Linear(critic, 1)
        self.luck_own = layers(shape.critic_blocks, critic, critic, bias=False)
        self.luck_laid = layers(shape.critic_blocks, OUTPUTS, critic)
        self.luck = nn.Linear(critic, RANKS)
        self.odds = ScaledLinear(layout.TABLE_INPUTS, 2)
        with torch.no_grad():
            self.critic_hidden.weight.zero_()
            self.odds.weight.zero_()
            self.odds.bias.zero_()
            self.belief.weight.zero_()
            self.belief.bias.zero_()
            self.margin.weight *= 0.1
            self.luck.weight *= 0.1
            self.head.weight *= 0.05
            self.head.bias.zero_()
            self.head.bias[DECK_OUTPUT] = 2.0  # keeps the first games short

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        """The log-probability of each whole turn, [games, 16 * (colors + 1)].

        An illegal turn has a value below -1e4, as does a wager that repeats an earlier slot's.
        """
        colors = observations.shape[-1] // layout.COLOR_WIDTH
        _require_rows(observations, layout.observation_size, "observations")
        if masks.shape[1:] != (action_count(colors, whole_turn=True),):
            raise InputError(f"masks of shape {list(masks.shape)} are not those of whole_turn=True")
        joint = turn_log_probabilities(self.outputs(observations, masks), masks)
        return torch.where(masks != 0, joint, ILLEGAL)

    def value(self, states: Tensor, rules: RulesLike = None) -> Tensor:
        """The mover's expected final margin in points, [games], from `state()`.

        The table is scored by `rules`, or else by those that the network was trained on.
        """
        if "margin" not in self.heads:
            raise InputError("this network has no critic that was trained on points")
        _require_rows(states, layout.state_size, "states")
        colors = states.shape[1] // (layout.COLOR_WIDTH + layout.PRIVILEGED_WIDTH)
        size = layout.observation_size(colors)
        observations = states[:, :size]
        privileged = states[:, size:]
        critic = self._critic(self.critic_seen(self.encode(observations)), privileged)
        to_move = table_block(observations)[:, TABLE["to_move"]] != 0
        margins = widened(self.margin(critic))[..., 0].T * to_move
        leads = _leads(observations, self.rules if rules is None else Rules.of(rules))
        return POINTS_PER_UNIT * expected_leads(leads, margins)

    def outputs(
        self, observations: Tensor, masks: Tensor, privileged: Tensor | None = None
    ) -> Outputs[Tensor]:
        """One forward pass. `privileged` is the end of `state()`, which only the critic reads."""
        features = self.encode(observations)
        margins = critic = None
        if privileged is None:
            scores, belief = side_by_side([self.head, self.belief], features)
            card_logits, draw_logits = self._logits(scores, observations, masks)
        else:
            heads = [self.head, self.belief, self.critic_seen]
            scores, belief, seen = side_by_side(heads, features)
            card_logits, draw_logits = self._logits(scores, observations, masks)
            critic = self._critic(seen, privileged)
            margins = widened(self.margin(critic))[..., 0].T
        return Outputs(
            card_logits=card_logits,
            draw_logits=draw_logits,
            belief=widened(belief).transpose(0, 1),
            margins=margins,
            critic_features=critic,
        )

    def draw_luck(
        self, critic_features: Tensor, observations: Tensor, privileged: Tensor, actions: Tensor
    ) -> Tensor:
        """What each turn's draw was worth beyond the average draw, [games, colors].

        Its mean is zero whatever the weights, so as a control variate it adds no bias.
        """
        colors = len(critic_features)
        features = critic_features
        card, draw = split_turn(actions[:, None], colors)
        if self.shape.critic_blocks:
            laid = self.head.weight.new_zeros((len(actions), colors * OUTPUTS))
            laid.scatter_(1, _card_places(observations).gather(1, card), 1)
            laid = laid.unflatten(1, (colors, OUTPUTS)).transpose(0, 1).contiguous()
            for own, given in zip(self.luck_own, self.luck_laid, strict=True):
                features = features + (own(features) + given(laid)).relu_()
        blocks = privileged_blocks(privileged).transpose(0, 1)
        deck = blocks[..., PRIVILEGED["deck"]].contiguous().float()
        drawn = blocks[..., PRIVILEGED["deck_top"]].contiguous()
        chance = deck / deck.sum((0, 2))[:, None]
        beyond_chance = (drawn - chance) * (draw == DRAW_DECK)
        return (widened(self.luck(features)) * beyond_chance).sum(2).T

    def win_value(self, observations: Tensor, expected_leads: Tensor) -> tuple[Tensor, Tensor]:
        """The expected result from -1 to 1, and its rate of change with the lead."""
        with torch.autocast(observations.device.type, enabled=False):
            log_slope, shift = self.odds(table_block(observations)).unbind(-1)
        value = (log_slope.exp() * expected_leads + shift).tanh()
        return value, log_slope.exp() * (1 - value.square())

    def encode(self, observations: Tensor) -> Tensor:
        """The encoder's features, [colors, games, width]. No hidden card is among its inputs."""
        if self.shape.encoder:
            features = user_encoder.encode(self.encoder, observations, self.head.weight.dtype)
            return features.transpose(0, 1).contiguous()
        by_color = color_blocks(observations).transpose(0, 1)
        h = (self.embed(by_color) + self.table(table_block(observations))).relu_()
        for block, (own, context) in enumerate(zip(self.own, self.context, strict=True)):
            if self.shape.gated:
                h = h + self.merge[block](gated_mix(own, context, h))
            else:
                h = h + mix(own, context, h).relu_()
        return h

    def _logits(self, scores: Tensor, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the cards and of the draws, from the head's scores for each colour."""
        colors = len(scores)
        places = _card_places(observations)
        scores = scores.transpose(0, 1).flatten(1)
        starts = OUTPUTS * torch.arange(colors, device=places.device).expand(places.shape[0], -1)
        wanted = torch.cat([places, starts + DECK_OUTPUT, starts + PILE_OUTPUT], dim=1)
        picked = scores.gather(1, wanted)
        cards, deck, piles = widened(picked).split([DRAW_DECK, colors, colors], dim=1)
        is_legal = by_card(masks)[..., 0] != 0
        is_repeated_wager = places == places.roll(1, dims=1)
        offered = is_legal & ~is_repeated_wager
        draws = torch.cat([deck.mean(1, keepdim=True), piles], dim=1)
        return torch.where(offered, cards, ILLEGAL), draws

    def _critic(self, seen: Tensor, privileged: Tensor) -> Tensor:
        hidden_cards = privileged_blocks(privileged).transpose(0, 1)
        h = (seen + self.critic_hidden(hidden_cards)).relu_()
        for own, context in zip(self.critic_own, self.critic_context, strict=True):
            h = h + mix(own, context, h).relu_()
        return h


def _require_rows(rows: Tensor, size_of: Callable[[int], int], name: str) -> None:
    if rows.shape[1:] not in [(size_of(colors),) for colors in COLOR_COUNTS]:
        expected = f"[games, {size_of(5)}] with five colours"
        raise InputError(f"{name} must have the shape {expected}, not {list(rows.shape)}")


def _card_places(observations: Tensor) -> Tensor:
    """Where each card action is among the head's outputs. Identical wagers are neighbours."""
    table = table_block(observations)
    colors = table[:, TABLE["slot_colors"]].long().clamp(min=0)  # an empty slot's is -1
    starts = colors * OUTPUTS
    ranks = table[:, TABLE["slot_ranks"]]
    return torch.cat([starts + card_output(ranks.long(), discarded) for discarded in (0, 1)], 1)


@functools.lru_cache(maxsize=16)
def _scores(rules: Rules) -> list[int]:
    return [score(rules, expedition) for expedition in range(EVERY_CARD + 1)]


def _leads(observations: Tensor, rules: Rules) -> Tensor:
    """The viewer's lead in points, with the earlier rounds, read back from the observation."""
    values = observations.long()
    device = observations.device
    blocks = color_blocks(values)
    table = table_block(values)

    def total(expeditions: str, banked: str) -> Tensor:
        sets = (blocks[..., COLOR[expeditions]] * _CARD_SETS.to(device)).sum(2)
        earlier = (table[:, TABLE[banked]] * _PLACE_VALUES.to(device)).sum(1)
        return earlier + torch.tensor(_scores(rules), device=device)[sets].sum(1)

    return total("expedition", "banked") - total("opponent_expedition", "opponent_banked")
