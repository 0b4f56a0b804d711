"""What an environment pays. Every reward here is seat 0's; seat 1 gets its negative."""

from .cards import widest_margin
from .jit import helper
from .state import NOBODY, Array, State

# The entries of a reward scheme, which is a float array.
BY_SCORE, COST, WAGER_BONUS = range(3)


@helper
def _shaped(s: State, scheme: Array, points: int, expeditions: int, wagers: int) -> float:
    # An expedition bears its cost once, and once more for each of its wagers.
    refund = (s.cost - scheme[COST]) * (expeditions + wagers)
    return points + refund + scheme[WAGER_BONUS] * wagers


@helper
def settle(s: State, scheme: Array) -> float:
    """The reward for all that has happened since the last call."""
    points = s.scores[0] - s.scores[1]
    expeditions = s.opened[0] - s.opened[1]
    wagers = s.wagered[0] - s.wagered[1]
    margin = _shaped(s, scheme, points, expeditions, wagers)
    paid = _shaped(s, scheme, s.paid[0], s.paid[1], s.paid[2])
    s.paid[0] = points
    s.paid[1] = expeditions
    s.paid[2] = wagers
    if s.forfeiter != NOBODY:
        margin = (2 * s.forfeiter - 1) * (widest_margin(s) + 1.0)
    if scheme[BY_SCORE]:
        return margin - paid
    if not s.done or margin == 0:
        return 0.0
    return 1.0 if margin > 0 else -1.0
