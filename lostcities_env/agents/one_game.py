"""An agent is in several games at once only if it says that it can be.

Any other agent may keep a game's state in itself. It plays one seat of one game at a time, and is
refused where that cannot be arranged.
"""

import copy
from collections.abc import Iterable

from .._core.state import Array
from ..errors import cause_of
from ..game.batch import Batch
from .base import BatchAgent, UserAgent


def require_many_games(agent: BatchAgent, place: str) -> None:
    """Refuse an agent that has not said that it can be in several games at once."""
    for part in agent.parts():
        if part.may_keep_state:
            raise part.not_for_many_games(f"{place} would put it in several games at once")


def any_keeps_state(players: Iterable[BatchAgent]) -> bool:
    return any(part.may_keep_state for player in players for part in player.parts())


def played_together(batch: Batch, players: Iterable[BatchAgent]) -> Array:
    """Sets of rows to play out in turn: all at once, or one by one if a player may keep state."""
    return batch.rows[:, None] if any_keeps_state(players) else batch.rows[None]


def kept_apart(agent: BatchAgent, rivals: Iterable[BatchAgent]) -> BatchAgent:
    """The agent for the seat opposite `rivals`, as a copy if it would share its state with one."""
    theirs = {id(part.state_holder) for rival in rivals for part in rival.parts()}
    shared = [part for part in agent.parts() if part.may_keep_state]
    shared = [part for part in shared if id(part.state_holder) in theirs]
    if not shared:
        return agent

    problem = "it would be in both seats of a game"
    for part in shared:
        if not isinstance(part, UserAgent):
            raise part.not_for_many_games(f"{problem}, and a function cannot be copied")
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        cause = f"{problem}, and it cannot be copied ({cause_of(error)})"
        raise shared[0].not_for_many_games(cause) from None
