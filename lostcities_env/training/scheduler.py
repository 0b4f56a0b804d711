"""The settings that change as a run spends its budget: the rates, and the reward shaping."""

import math
from collections.abc import Iterator
from statistics import median_low
from typing import Any

from ..agents.bots import Bot
from ..agents.loading import learners_agent
from ..agents.policy import Stored
from ..evaluation.paired import play_pairs
from ..game import seeds
from ..game.averages import heuristic_averages
from ..game.curriculum import Curriculum
from ..game.rules import Rules
from .config.model import USUAL_WAGER_BONUS, Config
from .learner import Schedule
from .metrics import PLAY_METRICS, Row
from .network.seeding import seeded_globals

_BONUS_RAMPS = 3
# Whatever the policy does, the curriculum's shaping fades between these shares of the budget.
_COST_RISES = (0.6, 0.9)
_BONUS_FADES = (0.8, 0.95)
_PROBE_EVERY = 20_000
_PROBE_DEALS = 32


def shaping_at(ramps: float, real_cost: int, wager_bonus: float) -> tuple[float, float]:
    """The expedition cost, which rises over one ramp, and the bonus, which fades over three."""
    cost = real_cost * min(ramps, 1)
    bonus = wager_bonus * max(1 - ramps / _BONUS_RAMPS, 0)
    return cost, bonus


class Scheduler:
    """Each entry of `env.rules` has a curriculum of its own."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._listed = config.env.listed_rules
        games = config.env.num_envs // len(self._listed)
        self._curricula = {rules: Curriculum(rules, games) for rules in self._listed.values()}

    def at(self, progress: float, updates: int = 0) -> Schedule:
        """The settings for the next update, once this share of the budget is spent."""
        ppo = self._config.ppo
        progress = min(progress, 1.0)
        # Full steps on fresh weights leave half of the first layer's units dead.
        warmth = min(0.08 + progress / ppo.warmup, 1.0) if ppo.warmup else 1.0
        learning_rate = warmth * ppo.learning_rate * (1 - (1 - ppo.final_learning_share) * progress)
        entropy_weight = ppo.entropy * (1 - (1 - ppo.final_entropy_share) * progress)
        shapings: dict[Rules, dict[str, Any]] = {
            rules: {"expedition_cost": cost, "wager_bonus": bonus, "real_cost": rules.cost}
            for rules, cost, bonus in self._costs_and_bonuses(progress, updates)
        }
        first, *others = shapings.values()
        return Schedule(
            learning_rate, entropy_weight, **first, shapings=shapings if others else None
        )

    def metrics(self, schedule: Schedule) -> Row:
        """What a run logs of a schedule. With a list of rules, the shaping is logged for each."""
        row = {"learning_rate": schedule.learning_rate, "entropy_weight": schedule.entropy_weight}
        for suffix, rules in self._listed.items():
            own = schedule.under(rules)
            row[f"expedition_cost{suffix}"] = float(own.expedition_cost)
            row[f"wager_bonus{suffix}"] = float(own.wager_bonus)
        return row

    def follow(self, metrics: Row, turns: range, policy: Stored) -> None:
        """Show the curricula one update, which played these turns of the run."""
        if not self._config.is_paced:
            return
        for suffix, rules in self._listed.items():
            means = {n: metrics[n + suffix] for n in PLAY_METRICS if n + suffix in metrics}
            rounds = metrics.get(f"finished_rounds{suffix}")
            if len(means) == len(PLAY_METRICS):
                if rounds is None:
                    rounds = self._rounds_in(len(turns) / self._config.workers, rules)
                self._curricula[rules].follow(**means, rounds=rounds)
            elif rounds is None and passes(turns, _PROBE_EVERY):
                seed = seeds.derive(self._config.seed, f"probe at turn {turns.stop}")
                self._probe(policy, rules, seed)

    def state(self) -> list[list[float]]:
        return [curriculum.state() for curriculum in self._curricula.values()]

    def restore(self, states: list[list[float]]) -> None:
        for curriculum, state in zip(self._curricula.values(), states, strict=True):
            curriculum.restore(state)

    def _costs_and_bonuses(
        self, progress: float, updates: int
    ) -> Iterator[tuple[Rules, float, float]]:
        shaping = self._config.shaping
        if not self._config.is_paced:
            ramps = progress / shaping.ramp if shaping.ramp else math.inf
            for rules in self._curricula:
                yield rules, *shaping_at(ramps, rules.cost, shaping.wager_bonus)
            return
        # The shaping fades by the progress at the update's end, so the last update has none.
        ends_at = progress * (1 + 1 / max(updates, 1))
        least_share = max(_share_of(_COST_RISES, ends_at), self._usual_share_of_cost())
        for rules, curriculum in self._curricula.items():
            cost = max(curriculum.expedition_cost, rules.cost * least_share)
            bonus = shaping.wager_bonus / USUAL_WAGER_BONUS * curriculum.wager_bonus
            yield rules, cost, bonus * (1 - _share_of(_BONUS_FADES, ends_at))

    def _usual_share_of_cost(self) -> float:
        """The share of their real cost that most of a list's shaped entries have reached.

        What the policy learns on those keeps it playing on the others. A discount that lingered on
        the hardest would only teach it to ignore their cost.
        """
        shaped = [
            rules for rules in self._curricula if rules.cost and heuristic_averages(rules).repays
        ]
        shares = [self._curricula[rules].expedition_cost / rules.cost for rules in shaped]
        return median_low(shares) if len(shares) > 2 else 0.0

    def _probe(self, policy: Stored, rules: Rules, seed: int) -> None:
        """Measure the policy in a few games, for a learner that reports nothing of its own."""
        with seeded_globals(seed):
            agent = learners_agent(policy, "policy", samples=True)
            greedy = Bot("greedy-v1")
            result = play_pairs(agent, greedy, _PROBE_DEALS, rules, seed, "curriculum")
        self._curricula[rules].follow(
            score=result.score / rules.rounds,
            expeditions=result.expeditions,
            wagers=result.wagers,
            rounds=self._rounds_in(_PROBE_EVERY, rules),
        )

    def _rounds_in(self, turns: float, rules: Rules) -> float:
        """About how many rounds of these rules end in their share of so many turns."""
        return turns / len(self._listed) / rules.deck_size


def passes(turns: range, every: int) -> bool:
    """Whether a multiple of `every` was reached in these turns."""
    return turns.start // every < turns.stop // every


def _share_of(span: tuple[float, float], progress: float) -> float:
    """How far the progress is through a span, from 0 to 1."""
    begin, end = span
    return min(max((progress - begin) / (end - begin), 0.0), 1.0)
