"""The contract between a run and its learner: what the learner is given, and what it returns."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..agents.base import BatchAgent
from ..agents.policy import Stored
from ..game.rules import Rules
from .config import Config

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


class Schedule(NamedTuple):
    """The settings for one update."""

    learning_rate: float
    entropy_weight: float
    expedition_cost: float
    wager_bonus: float
    real_cost: float = Rules.cost  # of an expedition, by the rules
    shapings: dict[Rules, dict[str, Any]] | None = None  # with a list of rules; see `under`

    def under(self, rules: Rules) -> "Schedule":
        """The settings for the games of one entry of `env.rules`, which has its own shaping."""
        if not self.shapings:
            return self
        return self._replace(shapings=None, **self.shapings[rules])

    @property
    def is_shaped(self) -> bool:
        """Whether the rewards differ from the true ones."""
        return self.expedition_cost != self.real_cost or self.wager_bonus != 0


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
