"""The colour-sharing network of `agents.architecture`, in PyTorch, with its critic."""

import torch
from torch import Tensor, nn
from torch.nn.functional import glu, linear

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
        self.shape, width, critic = shape, shape.width, shape.critic_width
        self.embed = ScaledLinear(layout.COLOR_INPUTS, width, bias=False)
        self.table = ScaledLinear(layout.TABLE_INPUTS, width)
        self.own = _layers(shape.blocks, width, shape.block_width, bias=False)
        self.context = _layers(shape.blocks, width, shape.block_width)
        self.merge = _layers(shape.blocks * shape.gated, shape.gates, width, bias=False)
        self.head = nn.Linear(width, OUTPUTS)
        self.belief = nn.Linear(width, RANKS)
        self.critic_seen = nn.Linear(width, critic)
        self.critic_hidden = ScaledLinear(layout.CRITIC_INPUTS, critic, bias=False)
        self.critic_own = _layers(shape.critic_blocks, critic, critic, bias=False)
        self.critic_context = _layers(shape.critic_blocks, critic, critic)
        self.margin = nn.Linear(critic, 1)
        self.luck_own = _layers(shape.critic_blocks, critic, critic, bias=False)
        self.luck_laid = _layers(shape.critic_blocks, OUTPUTS, critic)
        self.luck = nn.Linear(critic, RANKS)
        self.odds = ScaledLinear(layout.TABLE_INPUTS, 2)
        with torch.no_grad():
            # An input that training never varies, such as a match's standing, then has no effect.
            self.table.weight.zero_()
            self.critic_hidden.weight.zero_()
            self.odds.weight.zero_()
            self.odds.bias.zero_()
            self.belief.weight.zero_()
            self.belief.bias.zero_()
            self.margin.weight *= 0.1
            self.luck.weight *= 0.1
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
        h = (self.embed(colors) + self.table(table)).relu_()
        for block, (own, context) in enumerate(zip(self.own, self.context, strict=True)):
            mixed = own(h) + context(_mean(h))
            h = h + (self.merge[block](glu(mixed)) if self.shape.gated else mixed.relu_())
        return h

    def logits(self, h: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Unmasked logits of the 16 card actions, and of the draws with the deck first."""
        out = self.head(h).float().transpose(0, 1).flatten(1)  # [games, colors * outputs]
        starts = torch.arange(0, out.shape[1], OUTPUTS, device=out.device).expand(len(out), -1)
        picked = out.gather(1, torch.cat([places, starts + DECK_OUTPUT, starts + PILE_OUTPUT], 1))
        cards, votes, piles = picked.split([places.shape[1], len(h), len(h)], dim=1)
        return cards, torch.cat([votes.mean(1, keepdim=True), piles], dim=1)

    def judge(self, h: Tensor, hidden: Tensor | None) -> Tensor:
        """The critic's features [colors, games, critic width], from both hands."""
        judged = self.critic_seen(h)
        if hidden is not None:
            judged = judged + self.critic_hidden(hidden)
        judged = judged.relu()
        for own, context in zip(self.critic_own, self.critic_context, strict=True):
            judged = judged + (own(judged) + context(_mean(judged))).relu_()
        return judged

    def margins(self, judged: Tensor) -> Tensor:
        """The margin still to come in each colour, [games, colors]."""
        return self.margin(judged).float()[..., 0].T

    def draw_luck(self, judged: Tensor, laid: Tensor, surprise: Tensor) -> Tensor:
        """What a draw from the deck was worth beyond the average draw, [games, colors].

        Its mean is zero whatever the weights, so subtracting it removes noise and adds no bias.
        """
        for own, given in zip(self.luck_own, self.luck_laid, strict=True):
            judged = judged + (own(judged) + given(laid.float())).relu_()
        return (self.luck(judged).float() * surprise).sum(2).T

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


def _layers(count: int, inputs: int, outputs: int, bias: bool = True) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(inputs, outputs, bias) for _ in range(count))


def _mean(by_color: Tensor) -> Tensor:
    return by_color.sum(0) / len(by_color)
