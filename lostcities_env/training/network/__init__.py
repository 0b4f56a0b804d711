"""The network in PyTorch: an encoder, and the heads on it."""

from .distribution import turn_log_probabilities
from .module import Network
from .weights import (
    as_arrays,
    as_tensors,
    network_of,
    random_weights,
    uncompiled,
    weights_of,
)

__all__ = [
    "Network",
    "as_arrays",
    "as_tensors",
    "network_of",
    "random_weights",
    "turn_log_probabilities",
    "uncompiled",
    "weights_of",
]
