"""Saved policies: the network's shape, its file, and its play in NumPy."""

from .agent import Policy
from .file import Weights

__all__ = ["Policy", "Weights"]
