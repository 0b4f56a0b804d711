"""An agent's moves in all the games of a `VectorGame`."""

import os
from typing import Any
from weakref import WeakKeyDictionary

from .._core.state import Array
from ..errors import InputError
from ..game.vector import VectorGame
from .base import BatchAgent
from .loading import AgentLike, batch_agent
from .one_game import require_many_games
from .policy import Weights
from .specs import find

# Networks are kept beside their games and not in them, so that a pickle of the games stays small.
_POLICIES: WeakKeyDictionary[VectorGame, dict[Any, BatchAgent]] = WeakKeyDictionary()


def batch_actions(agent: AgentLike, games: VectorGame) -> Array:
    """The action that an agent takes for the mover of each game, ready for `games.step`.

    Args:
        agent: An agent, or a spec, which is loaded once. One with memory must be asked at each of
            its moves, and only once.
        games: They are not stepped. With `whole_turn=True`, the actions are whole turns.
    """
    if not isinstance(games, VectorGame):
        raise InputError(f"batch_actions needs an lc.VectorGame, not {type(games).__name__}")
    is_spec = isinstance(agent, str | os.PathLike)
    player = _loaded(agent, games) if is_spec else batch_agent(agent)
    if games.num_envs > 1:
        require_many_games(player, "batch_actions")
    if games.options.whole_turn:
        return player.turns(games.batch, games.batch.rows)
    return player.actions(games.batch, games.batch.rows)


def _loaded(spec: Any, games: VectorGame) -> BatchAgent:
    """The spec's agent. Of a saved network, the games hold only its seed and its random stream."""
    policies = _POLICIES.setdefault(games, {})
    if spec in policies:
        return policies[spec]
    held = games.loaded_agents.get(spec)
    if isinstance(held, BatchAgent):
        return held

    found = find(spec)
    seed, rng = held or (games.batch.agent_seed(), None)
    agent = batch_agent(found, seed)
    if isinstance(found.policy, Weights):
        agent.rng = rng or agent.rng
        policies[spec] = agent
        games.loaded_agents[spec] = (seed, agent.rng)
    else:
        games.loaded_agents[spec] = agent
    return agent
