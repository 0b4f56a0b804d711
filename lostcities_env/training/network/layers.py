"""Small parts of the network. Colours lead the axes, so that their mean reads memory in order."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from ..._core import layout
from ...agents.policy.architecture import input_scale


class ScaledLinear(nn.Linear):
    """Scales raw inputs by scaling its weights, which are far fewer. It reads the leading ones."""

    scale: Tensor

    def __init__(self, parts: tuple[layout.Part, ...], outputs: int, bias: bool = True) -> None:
        super().__init__(layout.width(parts), outputs, bias)
        self.register_buffer("scale", torch.from_numpy(input_scale(parts)), persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        read = inputs[..., : self.in_features].contiguous().float()
        return linear(read, self.weight * self.scale, self.bias)


def layers(count: int, inputs: int, outputs: int, bias: bool = True) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(inputs, outputs, bias) for _ in range(count))


def color_mean(features: Tensor) -> Tensor:
    return features.sum(0) / len(features)


def color_blocks(observations: Tensor) -> Tensor:
    """[colors, games, 150]"""
    blocks = observations[:, : -layout.TABLE_WIDTH]
    return blocks.unflatten(1, (-1, layout.COLOR_WIDTH)).transpose(0, 1)


def table_block(observations: Tensor) -> Tensor:
    """[games, 58]"""
    return observations[:, -layout.TABLE_WIDTH :]


def privileged_blocks(privileged: Tensor) -> Tensor:
    """[colors, games, 44]"""
    return privileged.unflatten(1, (-1, layout.HIDDEN_WIDTH)).transpose(0, 1)
