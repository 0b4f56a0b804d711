"""Search over hidden cards: determinization, evaluators, and a race between the moves."""

from .agent import ActionValue, Search
from .decision import Effort

__all__ = ["ActionValue", "Effort", "Search"]
