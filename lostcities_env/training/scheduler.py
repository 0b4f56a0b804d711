"""The settings that change as a run spends its budget: the rates, and the reward shaping."""

import math

from ..agents.bots import Bot
from ..agents.loading import learners_agent
from ..agents.policy import Stored
from ..evaluation.paired import play_pairs
from ..game import seeds
from ..game.curriculum import Curriculum
from .config.model import USUAL_WAGER_BONUS, Config
from .learner import Schedule
from .metrics import Row
from .network.seeding import seeded_globals

_BONUS_RAMPS = 3
# Whatever the policy does, the curriculum's shaping fades between these shares of the budget.
_COST_RISES, _BONUS_FADES = (0.6, 0.9), (0.8, 0.95)
_FOLLOWED = ("score", "expeditions", "wagers")
_PROBE_EVERY, _PROBE_DEALS = 20_000, 32


def shaping_at(ramps: float, real_cost: int, wager_bonus: float) -> tuple[float, float]:
    """The expedition cost, which rises over one ramp, and the bonus, which fades over three."""
    return real_cost * min(ramps, 1), wager_bonus * max(1 - ramps / _BONUS_RAMPS, 0)


class Scheduler:
    def __init__(self, config: Config) -> None:
        self._config, self._rules = config, config.env.rules
        self.curriculum = Curriculum(self._rules, config.env.num_envs)

    def at(self, progress: float, updates: int = 0) -> Schedule:
        """The settings for the next update, once this share of the budget is spent."""
        ppo, shaping, real_cost = self._config.ppo, self._config.shaping, self._rules.cost
        progress = min(progress, 1.0)
        if self._config.is_paced:
            # The shaping fades by the progress at the update's end, so the last update has none.
            ends_at = progress * (1 + 1 / max(updates, 1))
            cost = max(self.curriculum.expedition_cost, real_cost * _share_of(_COST_RISES, ends_at))
            bonus = shaping.wager_bonus / USUAL_WAGER_BONUS * self.curriculum.wager_bonus
            bonus *= 1 - _share_of(_BONUS_FADES, ends_at)
        else:
            ramps = progress / shaping.ramp if shaping.ramp else math.inf
            cost, bonus = shaping_at(ramps, real_cost, shaping.wager_bonus)
        # Full steps on fresh weights leave half of the first layer's units dead.
        warmth = min(0.08 + progress / ppo.warmup, 1.0) if ppo.warmup else 1.0
        learning_rate = warmth * ppo.learning_rate * (1 - (1 - ppo.final_learning_share) * progress)
        entropy_weight = ppo.entropy * (1 - (1 - ppo.final_entropy_share) * progress)
        return Schedule(learning_rate, entropy_weight, cost, bonus, real_cost)

    def follow(self, metrics: Row, turns: range, policy: Stored) -> None:
        """Show the curriculum one update, which played these turns of the run."""
        if not self._config.is_paced:
            return
        if metrics.keys() >= set(_FOLLOWED):
            estimate = len(turns) / self._config.workers / self._rules.deck_size
            means = {name: metrics[name] for name in _FOLLOWED}
            self.curriculum.follow(**means, rounds=metrics.get("finished_rounds", estimate))
        elif "finished_rounds" not in metrics and passes(turns, _PROBE_EVERY):
            self._probe(policy, seeds.derive(self._config.seed, f"probe at turn {turns.stop}"))

    def _probe(self, policy: Stored, seed: int) -> None:
        """Measure the policy in a few games, for a learner that reports nothing of its own."""
        with seeded_globals(seed):
            agent, greedy = learners_agent(policy, "policy", samples=True), Bot("greedy-v1")
            result = play_pairs(agent, greedy, _PROBE_DEALS, self._rules, seed, "curriculum")
        means = result.score / self._rules.rounds, result.expeditions, result.wagers
        self.curriculum.follow(*means, rounds=_PROBE_EVERY / self._rules.deck_size)


def passes(turns: range, every: int) -> bool:
    """Whether a multiple of `every` was reached in these turns."""
    return turns.start // every < turns.stop // every


def _share_of(span: tuple[float, float], progress: float) -> float:
    begin, end = span
    return min(max((progress - begin) / (end - begin), 0.0), 1.0)
