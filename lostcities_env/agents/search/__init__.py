"""Search over hidden cards: determinization, evaluators, and a race between the moves."""

from .agent import Effort, Search

__all__ = ["Effort", "Search"]
