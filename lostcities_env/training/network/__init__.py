"""The network in PyTorch: an encoder, and the heads on it."""

from .module import Network, as_tensors, from_tensors, random_weights

__all__ = ["Network", "as_tensors", "from_tensors", "random_weights"]
