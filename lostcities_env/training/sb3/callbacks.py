"""Callbacks for self-play, shaping and evaluation. They count SB3's timesteps."""

import math
from collections import deque
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from ... import checks
from ...agents.base import BatchAgent
from ...agents.loading import AgentLike, rules_for
from ...agents.mixture import Mixture, as_opponent
from ...evaluation.paired import play_pairs
from ...evaluation.result import Result
from ..metrics import evaluation_metrics
from ..scheduler import shaping_at
from .export import to_agent
from .policy import rules_of_model


class _Periodic(BaseCallback):
    def __init__(self, every: int) -> None:
        super().__init__()
        self.every = checks.integer("every", every, 1)
        self._due = 0
        self._last_model: Any = None
        self._last_step = 0

    def _on_training_start(self) -> None:
        if self.model is not self._last_model or self.model.num_timesteps < self._last_step:
            self._due = 0  # the count of steps has begun again
        self._last_model = self.model

    def _is_due(self) -> bool:
        if self.model.num_timesteps < self._due:
            return False
        self._due = self.model.num_timesteps + self.every
        return True

    def _on_step(self) -> bool:
        self._last_step = self.model.num_timesteps
        return True


class SelfPlayCallback(_Periodic):
    """Makes the opponent a pool of the model's last `size` selves, adding one `every` steps."""

    def __init__(self, size: int = 4, every: int = 50_000) -> None:
        super().__init__(every)
        self.selves: deque[BatchAgent] = deque(maxlen=checks.integer("size", size, 1))

    def _on_training_start(self) -> None:
        if self.model is not self._last_model:
            self.selves.clear()
        elif self.selves:
            self._seat_the_pool()  # the model may have a new environment
        super()._on_training_start()

    def _on_rollout_start(self) -> None:
        if self._is_due():
            self.selves.append(to_agent(self.model, deterministic=False).named("sb3"))
            self._seat_the_pool()

    def _seat_the_pool(self) -> None:
        self.training_env.env_method("set_opponent", Mixture(list(self.selves)))


class ShapingCallback(_Periodic):
    """Raises an expedition's cost from 0 over `ramp_steps`, and fades the bonus over 3 ramps."""

    def __init__(self, ramp_steps: int, wager_bonus: float = 6.0) -> None:
        super().__init__(every=1)
        self.ramp_steps = checks.integer("ramp_steps", ramp_steps, 0)
        self.wager_bonus = wager_bonus

    def _on_rollout_start(self) -> None:
        ramps = self.model.num_timesteps / self.ramp_steps if self.ramp_steps else math.inf
        shaping = shaping_at(ramps, rules_of_model(self.model).cost, self.wager_bonus)
        self.training_env.env_method("set_shaping", *shaping)


class EvaluationCallback(_Periodic):
    """Logs `eval/win_rate` every so many steps and at the end, and keeps `results`.

    It plays by the rules of the model's environment, unless `rounds` is given. Its deals are never
    those of `lc.evaluate`, so choosing a model by it spoils no later result.
    """

    def __init__(
        self,
        against: AgentLike = "heuristic",
        every: int = 500_000,
        deals: int = 500,
        rounds: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(every)
        self.against = as_opponent(against)
        self.deals = deals
        self.rounds = rounds
        self.seed = seed
        self.results: list[tuple[int, Result]] = []

    def _on_rollout_start(self) -> None:
        if self._is_due():
            self._evaluate()

    def _on_training_end(self) -> None:
        self._evaluate()
        self.logger.dump(self.model.num_timesteps)

    def _evaluate(self) -> None:
        agent = to_agent(self.model)
        rules = rules_for([agent], rounds=self.rounds)
        result = play_pairs(agent, self.against, self.deals, rules, self.seed, "validation")
        self.results.append((self.model.num_timesteps, result))
        for name, value in evaluation_metrics([result]).items():
            self.logger.record(f"eval/{name}", value)
