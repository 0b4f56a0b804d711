"""The colour-sharing network of `agents.architecture`, in PyTorch, with its critic."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from .._core import layout
from ..agents import architecture
from ..agents.architecture import (
    COLOR_INPUTS,
    DECK_OUTPUT,
    ILLEGAL,
    OUTPUTS,
    PILE_OUTPUT,
    RANKS,
    TABLE_INPUTS,
    Shape,
)
from ..agents.policy_file import Weights

POINTS_PER_UNIT = 40  # values and rewards are in these units, which keeps them near 1


class ScaledLinear(nn.Linear):
    """Scales raw int8 inputs by scaling its weights, which are far fewer."""

    scale: Tensor

    def __init__(self, parts: tuple[layout.Part, ...], outputs: int, bias: bool = True) -> None:
        super().__init__(layout.width(parts), outputs, bias)
        scale = torch.from_numpy(architecture.input_scale(parts))
        self.register_buffer("scale", scale, persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs.float(), self.weight * self.scale, self.bias)


def color_blocks(observations: Tensor) -> Tensor:
    blocks = observations[:, : -layout.TABLE_WIDTH]
    return blocks.reshape(len(blocks), -1, layout.COLOR_WIDTH).transpose(0, 1)


def split_observations(observations: Tensor) -> tuple[Tensor, Tensor]:
    """The network's inputs: [colors, games, inputs] and [games, inputs]."""
    table = observations[:, -layout.TABLE_WIDTH :]
    return color_blocks(observations)[..., :COLOR_INPUTS].contiguous(), table[:, :TABLE_INPUTS]


def log_policy(logits: Tensor, allowed: Tensor) -> Tensor:
    return torch.where(allowed, logits, ILLEGAL).log_softmax(-1)


class Network(nn.Module):
    """Colours are the leading axis throughout, so that their mean reads memory in order."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.embed = ScaledLinear(layout.COLOR_INPUTS, width, bias=False)
        self.table = ScaledLinear(layout.TABLE_INPUTS, width)
        self.own = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(shape.blocks))
        self.context = nn.ModuleList(nn.Linear(width, width) for _ in range(shape.blocks))
        self.head = nn.Linear(width, OUTPUTS)
        self.belief = nn.Linear(width, RANKS)
        self.critic_own = nn.Linear(width, shape.critic_width)
        self.critic_hidden = ScaledLinear(layout.CRITIC_INPUTS, shape.critic_width, bias=False)
        self.critic = nn.Linear(shape.critic_width, 1 + RANKS)
        self.odds = ScaledLinear(layout.TABLE_INPUTS, 2)
        with torch.no_grad():
            # An input that training never varies, such as a match's standing, then has no effect.
            self.table.weight.zero_()
            self.odds.weight.zero_()
            self.odds.bias.zero_()
            self.belief.weight.zero_()
            self.belief.bias.zero_()
            self.critic.weight *= 0.1
            self.head.weight *= 0.05
            self.head.bias.zero_()[DECK_OUTPUT] = 2.0  # keeps the first games short

    @classmethod
    def of(cls, weights: Weights) -> "Network":
        with torch.random.fork_rng(devices=[]):
            network = cls(weights.shape)
        network.load_weights(weights)
        return network

    def trunk(self, colors: Tensor, table: Tensor) -> Tensor:
        """Features [colors, games, width]. Nothing hidden enters here."""
        h = _mix(self.embed, colors, self.table(table))
        for own, context in zip(self.own, self.context, strict=True):
            h = h + _mix(own, h, context(h.sum(0) / len(h)))
        return h

    def logits(self, h: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Unmasked logits of the 16 card actions, and of the draws with the deck first."""
        out = self.head(h).float().transpose(0, 1).flatten(1)  # [games, colors * outputs]
        starts = torch.arange(0, out.shape[1], OUTPUTS, device=out.device).expand(len(out), -1)
        picked = out.gather(1, torch.cat([places, starts + DECK_OUTPUT, starts + PILE_OUTPUT], 1))
        cards, votes, piles = picked.split([places.shape[1], len(h), len(h)], dim=1)
        return cards, torch.cat([votes.mean(1, keepdim=True), piles], dim=1)

    def judge(self, h: Tensor, hidden: Tensor | None) -> Tensor:
        """For each colour: the margin still to come, then the worth of drawing each card."""
        mixed = self.critic_own(h)
        if hidden is not None:
            mixed = mixed + self.critic_hidden(hidden)
        return self.critic(mixed.relu()).float()

    def win_value(self, table: Tensor, expected_lead: Tensor) -> tuple[Tensor, Tensor]:
        """The expected result from -1 to 1, and its rate of change with the lead."""
        log_slope, shift = self.odds(table).float().unbind(1)
        value = (log_slope.exp() * expected_lead + shift).tanh()
        return value, log_slope.exp() * (1 - value.square())

    def weights(self) -> Weights:
        return from_tensors(self.shape, self.state_dict())

    def load_weights(self, weights: Weights) -> None:
        self.load_state_dict(as_tensors(weights))


def as_tensors(weights: Weights) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in weights.tensors.items()}


def from_tensors(shape: Shape, tensors: dict[str, Tensor]) -> Weights:
    return Weights(shape, {name: t.cpu().numpy().copy() for name, t in tensors.items()})


def random_weights(shape: Shape, seed: int) -> Weights:
    with torch.random.fork_rng(devices=[]):  # leaves the user's own random stream alone
        torch.default_generator.manual_seed(seed)
        return Network(shape).weights()


def _mix(own: nn.Module, by_color: Tensor, by_game: Tensor) -> Tensor:
    return (own(by_color) + by_game).relu_()
