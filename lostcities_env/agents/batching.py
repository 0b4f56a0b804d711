"""An agent's moves in all the games of a `VectorGame`."""

import os

from .._core.state import Array
from ..errors import InputError
from ..game.vector import VectorGame
from .specs import AgentLike, batch_agent


def batch_actions(agent: AgentLike, games: VectorGame) -> Array:
    """The action that an agent takes for the mover of each game, ready for `games.step`.

    Args:
        agent: An agent, or a spec, which is loaded once. One with memory must be asked at each of
            its moves, and only once.
        games: They are not stepped. With `whole_turn=True`, the actions are whole turns.
    """
    if not isinstance(games, VectorGame):
        raise InputError(f"batch_actions needs an lc.VectorGame, not {type(games).__name__}")
    if isinstance(agent, str | os.PathLike):
        if agent not in games.loaded_agents:
            games.loaded_agents[agent] = batch_agent(agent, games.batch.agent_seed())
        agent = games.loaded_agents[agent]
    player, batch = batch_agent(agent), games.batch
    return (player.turns if games.options.whole_turn else player.actions)(batch, batch.rows)
