"""Saved policies: the network's shape, its file, and its play in NumPy."""

from .agent import Policy
from .file import Weights
from .saved_agent import SavedAgent
from .stored import Stored

__all__ = ["Policy", "SavedAgent", "Stored", "Weights"]
