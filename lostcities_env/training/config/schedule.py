"""The settings that change as a run spends its budget."""

from typing import NamedTuple

from ..._core.cards import EXPEDITION_COST
from .model import Config


def shaping_at(progress: float, ramp: float, wager_bonus: float) -> tuple[float, float]:
    """The expedition cost, which rises over `ramp`, and the bonus, which fades over three."""
    if ramp == 0:
        return EXPEDITION_COST, 0.0
    return EXPEDITION_COST * min(progress / ramp, 1), wager_bonus * max(1 - progress / 3 / ramp, 0)


class Schedule(NamedTuple):
    learning_rate: float
    entropy_weight: float
    expedition_cost: float
    wager_bonus: float

    @property
    def shapes(self) -> bool:
        return self.expedition_cost != EXPEDITION_COST or self.wager_bonus != 0

    @classmethod
    def at(cls, config: Config, progress: float) -> "Schedule":
        ppo, progress = config.ppo, min(progress, 1.0)
        # Full steps on fresh weights leave half of the first layer's units dead.
        warmth = min(0.08 + progress / ppo.warmup, 1.0) if ppo.warmup else 1.0
        return cls(
            warmth * ppo.learning_rate * (1 - (1 - ppo.final_learning_share) * progress),
            ppo.entropy * (1 - (1 - ppo.final_entropy_share) * progress),
            *shaping_at(progress, config.ramp, config.shaping.wager_bonus),
        )
