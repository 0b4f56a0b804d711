"""The contract between a run and its learner: what the learner is given, and what it returns."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..agents.base import BatchAgent
from ..agents.policy import Stored
from .config import Config, Schedule

if TYPE_CHECKING:
    import torch

    from .workers import Workers


class Setup(NamedTuple):
    """The first argument of every trainer.

    `weights` are those to start from: what `init_from` holds, or else random `Weights` of our
    network. `opponent` is an agent that every environment takes, and is None in plain self-play.
    """

    config: Config
    weights: Stored
    opponent: BatchAgent | None
    workers: "Workers"
    device: "torch.device"


class Learner(Protocol):
    """What a `trainer` returns. Each worker has one."""

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        """Play and learn once. Returns the turns played by both seats, and metrics to log."""

    def weights(self) -> Stored:
        """The policy as it is now: `Weights` of our network, or a `SavedAgent`."""

    def state(self) -> dict[str, Any]:
        """All that resuming needs, as a dict of tensors, arrays and plain values."""

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a `state()`, whose tensors are now on the CPU."""
