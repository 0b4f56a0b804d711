"""A run's curriculum: it follows the learner's games, and fades before the budget ends."""

from ...agents.policy import Stored
from ...agents.specs import stored_agent
from ...evaluation.paired import play_pairs
from ...game import seeds
from ...game.curriculum import Curriculum
from ..config import Config, Schedule
from ..config.model import USUAL_WAGER_BONUS
from ..metrics import Row
from ..network.seeding import seeded_globals

# Whatever the policy does, the shaping fades between these shares of the budget.
_COST_RISES, _BONUS_FADES = (0.6, 0.9), (0.8, 0.95)
_FOLLOWED = ("score", "expeditions", "wagers")
_PROBE_EVERY, _PROBE_DEALS = 20_000, 32


class Pacer:
    def __init__(self, config: Config) -> None:
        self._config, env = config, config.env
        self.curriculum = Curriculum(env.rules, env.num_envs)
        self._bonus_scale = config.shaping.wager_bonus / USUAL_WAGER_BONUS

    def shaped(self, schedule: Schedule, progress: float) -> Schedule:
        """The schedule with the curriculum's shaping, faded for this share of the budget."""
        least_cost = self._config.env.rules.cost * _share_of(_COST_RISES, progress)
        bonus = self._bonus_scale * self.curriculum.wager_bonus
        return schedule._replace(
            expedition_cost=max(self.curriculum.expedition_cost, least_cost),
            wager_bonus=bonus * (1 - _share_of(_BONUS_FADES, progress)),
        )

    def follow(self, metrics: Row, turns: range, policy: Stored) -> None:
        """Take in one update, which played these turns of the run."""
        if metrics.keys() >= set(_FOLLOWED):
            estimate = len(turns) / self._config.workers / self._config.env.rules.deck_size
            means = {name: metrics[name] for name in _FOLLOWED}
            self.curriculum.follow(**means, rounds=metrics.get("finished_rounds", estimate))
        elif "finished_rounds" not in metrics and _passes(turns, _PROBE_EVERY):
            self._probe(policy, seeds.derive(self._config.seed, f"probe at turn {turns.stop}"))

    def _probe(self, policy: Stored, seed: int) -> None:
        """Measure the policy in a few games, for a learner that reports nothing of its own."""
        rules = self._config.env.rules
        with seeded_globals(seed):
            agent = stored_agent(policy, "policy", temperature=1)
            result = play_pairs(agent, "greedy", _PROBE_DEALS, rules, seed, "curriculum")
        means = result.score / rules.rounds, result.expeditions, result.wagers
        self.curriculum.follow(*means, rounds=_PROBE_EVERY / rules.deck_size)


def _passes(turns: range, every: int) -> bool:
    return turns.start // every < turns.stop // every


def _share_of(span: tuple[float, float], progress: float) -> float:
    begin, end = span
    return min(max((progress - begin) / (end - begin), 0.0), 1.0)
