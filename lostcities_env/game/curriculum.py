"""Reward shaping that follows how well the learner plays."""

import math

from .. import checks
from .._core.cards import cards_per_color
from .._core.state import NOBODY, Array
from .averages import heuristic_averages
from .batch import Batch
from .rules import Rules

_SLACK_SHARE = 0.1  # of an expedition's real cost
_BONUS_SHARE = 0.3  # of the same
_FLOOR_SHARE = 2 / 11  # of the wagers in the deck, which makes two in the standard game
# The heuristic's play bounds the shaping. Where it opens less than half of the colours, the
# largest discount on an expedition shrinks in proportion. The floor stays below its wagers.
_USUAL_SHARE_OPENED = 0.5
_LEAST_REACH = 0.5
_MOST_OF_USUAL = 0.85
_SHORTEST_MEMORY = 64  # rounds; fewer would let luck move the cost by several points
# The shortfall starts high, because wagers die out sooner than finished games can show it. Its
# limit keeps a long shortfall from winding the bonus up past any use.
_FIRST_SHORTFALL = 1.0
_MOST_SHORTFALL = 3.0
_SHORTFALL_RATE = 0.25


class Curriculum:
    """Shaping that paces itself, as `curriculum=True` gives it to an environment.

    An expedition costs a little less than the learner's expeditions have been earning, so that
    playing always pays. A bonus holds its wagers above a floor. Once it plays well, the rewards are
    the true ones. Under rules where expeditions do not repay, they are true from the start.

    Args:
        rules: They set the real cost, the slack and the floor.
        num_envs: Games in play. The means cover about one round of each.
    """

    _most_discount = math.inf

    def __init__(self, rules: Rules, num_envs: int = 1) -> None:
        self._real_cost = float(rules.cost)
        self.slack = _SLACK_SHARE * self._real_cost
        usual = heuristic_averages(rules)
        if usual.repays:
            half_of_the_colors = _USUAL_SHARE_OPENED * min(rules.colors, rules.deck_size / 2)
            reach = max(usual.expeditions / half_of_the_colors, _LEAST_REACH)
            self._most_discount = reach * rules.cost
            wagers_in_deck = rules.deck_size * rules.wager_cards / cards_per_color(rules)
            self.wager_floor = min(_FLOOR_SHARE * wagers_in_deck, _MOST_OF_USUAL * usual.wagers)
        else:
            self._most_discount = 0.0
            self.wager_floor = 0.0
        self._rounds_per_game = rules.rounds
        self._memory = max(checks.integer("num_envs", num_envs, 1), _SHORTEST_MEMORY)
        # These are moving means for one round. They start as those of a learner that never plays.
        self._score = self._expeditions = self._wagers = 0.0
        self._shortfall = _FIRST_SHORTFALL  # the integral term of the controller of the bonus

    @property
    def expedition_cost(self) -> float:
        """What an expedition costs in the rewards now."""
        # An expedition bears its cost once, and once more for each of its wagers.
        stakes = self._expeditions + self._wagers
        earned = self._real_cost + self._score / stakes if stakes else 0.0
        least = max(self._real_cost - self._most_discount, 0.0)
        return min(max(earned - self.slack, least), self._real_cost)

    @property
    def wager_bonus(self) -> float:
        """What a wager earns in the rewards now."""
        if not self.wager_floor:
            return 0.0
        return _BONUS_SHARE * self._real_cost * max(self._shortfall + self._wager_gap, 0.0)

    @property
    def _wager_gap(self) -> float:
        """The share of the floor by which the wagers fall short. It is negative above the floor."""
        return 1 - self._wagers / self.wager_floor if self.wager_floor else 0.0

    def follow(self, score: float, expeditions: float, wagers: float, rounds: float) -> None:
        """Take in the learner's means for one round, over this many more finished rounds."""
        share = min(rounds / self._memory, 1.0)
        self._score += share * (score - self._score)
        self._expeditions += share * (expeditions - self._expeditions)
        self._wagers += share * (wagers - self._wagers)
        shortfall = self._shortfall + _SHORTFALL_RATE * share * self._wager_gap
        self._shortfall = min(max(shortfall, 0.0), _MOST_SHORTFALL)

    def follow_games(self, batch: Batch, rows: Array, seats: Array | None) -> None:
        """Take in games that have ended, for the learner's `seats` or else for both."""
        whole = batch.games["forfeiter"][rows] == NOBODY  # a forfeit leaves expeditions unfinished
        rounds = int(whole.sum()) * self._rounds_per_game
        if not rounds:
            return
        by_seat = batch.earned(rows).swapaxes(1, 2)
        own = by_seat[whole].mean(axis=1) if seats is None else by_seat[whole, seats[whole]]
        score, expeditions, wagers = (own.mean(axis=0) / self._rounds_per_game).tolist()
        self.follow(score, expeditions, wagers, rounds)

    def state(self) -> list[float]:
        """The curriculum's moving means and its controller's state, for a checkpoint."""
        return [self._score, self._expeditions, self._wagers, self._shortfall]

    def restore(self, state: list[float]) -> None:
        """Go on from a `state()`."""
        self._score, self._expeditions, self._wagers, self._shortfall = state

    def __repr__(self) -> str:
        cost = self.expedition_cost
        bonus = self.wager_bonus
        return f"Curriculum(expedition_cost={cost:.1f}, wager_bonus={bonus:.1f})"
