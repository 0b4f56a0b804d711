"""What the loop asks of a learner, and what it gives one."""

from typing import Any, NamedTuple, Protocol

import torch

from ..agents.base import BatchAgent
from ..agents.policy import Weights
from .config import Config, Schedule
from .workers import Workers


class Setup(NamedTuple):
    """The first argument of every trainer. `opponent` is None in self-play."""

    config: Config
    weights: Weights  # to start from
    opponent: BatchAgent | None
    workers: Workers
    device: torch.device


class Learner(Protocol):
    """What a `trainer` returns. Each worker has one."""

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        """Play and learn once. Returns the turns played, and metrics to log."""

    def weights(self) -> Weights:
        """The policy as it is now."""

    def state(self) -> dict[str, Any]:
        """All that resuming needs, as tensors and plain values."""

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a `state()`."""
