"""Frozen tasks with reference results, on which papers can be compared. They need no torch."""

from .scoring import Score, score
from .tasks import TASKS, Task

__all__ = ["TASKS", "Score", "Task", "score"]
