"""Between a network and the `Weights` that a policy file holds."""

from typing import TypeVar

import torch
from torch import Tensor

from ..._core.state import Array
from ...agents.policy import Weights
from ...agents.policy.architecture import Shape
from ..tensors import split_like
from .module import Network
from .seeding import seeded_globals

T = TypeVar("T")


def network_of(weights: Weights) -> Network:
    weights.require_present_observations()
    with seeded_globals(0):
        network = Network(weights.shape, weights.heads)
    network.load_state_dict(as_tensors(weights))
    network.rules = weights.rules
    network.other_rules = weights.other_rules
    return network


def weights_of(network: Network) -> Weights:
    """The network's weights for a policy file, in float32 whatever the network's number type."""
    network = uncompiled(network)
    tensors = {
        name: tensor.float() if tensor.dtype == network.head.weight.dtype else tensor
        for name, tensor in network.state_dict().items()
    }
    return Weights(
        network.shape,
        as_arrays(tensors),
        network.heads,
        rules=network.rules,
        other_rules=network.other_rules,
    )


def uncompiled(module: T) -> T:
    """The module inside what `torch.compile` returns, for which torch has no public name."""
    return getattr(module, "_orig_mod", module)


def random_weights(shape: Shape, seed: int) -> Weights:
    """The weights with which our network starts training."""
    with seeded_globals(seed):
        return weights_of(Network(shape, heads=()))


def as_tensors(weights: Weights) -> dict[str, Tensor]:
    return {name: torch.tensor(array, device="cpu") for name, array in weights.tensors.items()}


def as_arrays(tensors: dict[str, Tensor]) -> dict[str, Array]:
    """Copies in NumPy. The float32 tensors on a GPU cross in one piece, as each crossing waits."""
    remote = {
        name: tensor
        for name, tensor in tensors.items()
        if not tensor.is_cpu and tensor.dtype == torch.float32
    }
    if remote:
        joined = torch.cat([tensor.flatten() for tensor in remote.values()]).cpu()
        tensors = tensors | dict(zip(remote, split_like(joined, remote.values()), strict=True))
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
