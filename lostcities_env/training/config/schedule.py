"""The settings that change as a run spends its budget."""

import math
from typing import NamedTuple

from ...game.rules import Rules
from ...tuples import KeepsAttributes
from .model import Config

_BONUS_RAMPS = 3


def shaping_at(ramps: float, real_cost: int, wager_bonus: float) -> tuple[float, float]:
    """The expedition cost, which rises over one ramp, and the bonus, which fades over three."""
    return real_cost * min(ramps, 1), wager_bonus * max(1 - ramps / _BONUS_RAMPS, 0)


class _ScheduleFields(NamedTuple):
    learning_rate: float
    entropy_weight: float
    expedition_cost: float
    wager_bonus: float


class Schedule(KeepsAttributes, _ScheduleFields):
    """The settings for one update."""

    _real_cost = Rules.cost

    @property
    def is_shaped(self) -> bool:
        """Whether the rewards differ from the true ones."""
        return self.expedition_cost != self._real_cost or self.wager_bonus != 0

    @property
    def shapes(self) -> bool:
        """The name of `is_shaped` in release 0.2.0."""
        return self.is_shaped

    @classmethod
    def at(
        cls, config: Config, progress: float, turns: int = 0, default_ramp: float | None = None
    ) -> "Schedule":
        """The settings at this progress.

        In a paced run, the curriculum then sets the cost and the bonus.
        """
        ppo, progress = config.ppo, min(progress, 1.0)
        # Full steps on fresh weights leave half of the first layer's units dead.
        warmth = min(0.08 + progress / ppo.warmup, 1.0) if ppo.warmup else 1.0
        ramp = config.shaping.ramp
        if ramp is None:
            ramp = 0 if config.init_from else default_ramp
        real_cost = config.env.rules.cost
        schedule = cls(
            warmth * ppo.learning_rate * (1 - (1 - ppo.final_learning_share) * progress),
            ppo.entropy * (1 - (1 - ppo.final_entropy_share) * progress),
            *shaping_at(_ramps_done(ramp, progress, turns), real_cost, config.shaping.wager_bonus),
        )
        schedule._real_cost = real_cost
        return schedule


def _ramps_done(ramp: float | None, progress: float, turns: int) -> float:
    if ramp is None:
        # Runs of release 0.2.0 keep its ramp: 300,000 turns, within 5% to 30% of the budget.
        return min(max(turns / 300_000, progress / 0.3), progress / 0.05)
    return progress / ramp if ramp else math.inf
