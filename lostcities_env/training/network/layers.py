"""Small parts of the network. Colours lead the axes, so that their mean reads memory in order."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from ..._core import layout
from ...agents.policy.architecture import input_scale


class ScaledLinear(nn.Linear):
    """A linear layer on raw inputs, of which it reads only the first `in_features`.

    It scales its weights in place of its inputs, since the weights are far fewer.
    """

    scale: Tensor

    def __init__(self, parts: tuple[layout.Part, ...], outputs: int, bias: bool = True) -> None:
        super().__init__(layout.width(parts), outputs, bias)
        self.register_buffer("scale", torch.tensor(input_scale(parts)), persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        read = inputs[..., : self.in_features].contiguous().to(self.weight.dtype)
        return linear(read, self.weight * self.scale, self.bias)


def layers(count: int, inputs: int, outputs: int, bias: bool = True) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(inputs, outputs, bias) for _ in range(count))


def side_by_side(heads: list[nn.Linear], features: Tensor) -> tuple[Tensor, ...]:
    """Several layers on the same input, as one product: narrow products are slow."""
    weight = torch.cat([h.weight for h in heads])
    bias = torch.cat([h.bias for h in heads])
    return linear(features, weight, bias).split([head.out_features for head in heads], dim=-1)


def mix(own: Any, context: Any, features: Tensor) -> Tensor:
    """Each colour's own features, with the mean of all the colours' as context."""
    return own(features) + context(features.sum(0) / len(features))


def gated_mix(own: Any, context: Any, features: Tensor) -> Tensor:
    """Compute `glu(mix(...))` as two products, since contiguous halves are far faster."""
    contexts = context(features.sum(0) / len(features)).chunk(2, dim=-1)
    value_weight, gate_weight = own.weight.chunk(2)
    values = linear(features, value_weight) + contexts[0]
    gates = linear(features, gate_weight) + contexts[1]
    return values * gates.sigmoid_()


def widened(outputs: Tensor) -> Tensor:
    """Convert to at least float32, since half precision cannot hold an illegal move's logit."""
    return outputs.to(torch.promote_types(outputs.dtype, torch.float32))
