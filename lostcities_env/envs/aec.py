"""The PettingZoo AEC environment. It makes its own checks, since wrappers would halve its speed."""

from typing import Any

import numpy as np
from gymnasium.spaces import Space
from pettingzoo import AECEnv

from .._core.state import Array
from ..errors import InputError
from ..game import seeds
from ..game.batch import Observation
from ..game.options import Options
from . import spaces
from .one_game import DEFAULTS, RENDER_METADATA, OneGameEnv, ResetNeededError

FIRST, SECOND = AGENTS = ("player_0", "player_1")
_SEATS = {FIRST: 0, SECOND: 1}


class LostCitiesAEC(OneGameEnv, AECEnv[str, Observation, Any]):  # type: ignore[misc]
    """What `lc.env()` returns: both seats of one game."""

    metadata = {"name": "lost_cities_v0", "is_parallelizable": False, **RENDER_METADATA}

    def __init__(self, **options: Any) -> None:
        OneGameEnv.__init__(self, Options.parse(DEFAULTS | options))
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.observation_spaces = {name: spaces.observation_space(self.options) for name in AGENTS}
        self.action_spaces = {name: spaces.action_space(self.options) for name in AGENTS}
        self.state_space = spaces.state_space(self.options)
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[AGENTS[_seat(agent)]]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[AGENTS[_seat(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        rng = self._rng if seed is None else np.random.default_rng(seeds.resolve(seed))
        self._deal(seed, rng, options)
        self._rng = rng
        self.agents = list(AGENTS)
        self.agent_selection = AGENTS[self.game.player]
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        scores = self.game.scores
        self.infos = {name: {"scores": self._as_info(scores), "illegal": False} for name in AGENTS}
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        return self._observe(_seat(agent))

    def last(
        self, observe: Any = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise ResetNeededError("no game is under way: call reset()")
        agent = self.agent_selection
        observation = self._observe(_SEATS[agent]) if observe else None
        reward = self._cumulative_rewards[agent]
        terminated = self.terminations[agent]
        return observation, reward, terminated, self.truncations[agent], self.infos[agent]

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeededError("no game is under way: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return

        player, done, scores, reward, forfeiter = self._apply(action)
        self.rewards = {FIRST: reward, SECOND: 0.0 - reward}
        owed = self._cumulative_rewards
        owed[agent] = 0.0
        if reward:
            owed[FIRST] += reward
            owed[SECOND] -= reward
        self.infos = {
            FIRST: {"scores": self._as_info(scores), "illegal": forfeiter == 0},
            SECOND: {"scores": self._as_info(scores), "illegal": forfeiter == 1},
        }
        if done:
            self.terminations = dict.fromkeys(AGENTS, True)
            self.options.follow(self.game.batch, self.game.batch.rows)
        self.agent_selection = AGENTS[player]
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if self._game is None:
            raise ResetNeededError("call reset() before agent_iter()")
        return super().agent_iter(max_iter)

    def state(self) -> Array:
        """The mover's observation, followed by the hidden cards. For a critic alone."""
        observation = self._observe(self.game.player)["observation"]
        return np.concatenate([observation, self.game.batch.privileged()[0]])

    def render(self) -> Array | str | None:
        return self._renderer.render(self.game.view())


def _seat(agent: str) -> int:
    if agent not in _SEATS:
        raise InputError(f"unknown agent {agent!r}; the agents are {FIRST} and {SECOND}")
    return _SEATS[agent]


def raw_env(**options: Any) -> LostCitiesAEC:
    """The PettingZoo AEC environment, with the agents `player_0` and `player_1`.

    Args:
        options: `rules`, or any key of `Rules`; `whole_turn`, `reward`, `on_illegal`,
            `render_mode`, `expedition_cost`, `wager_bonus`, `curriculum`, `observation_dtype` and
            `scores_as_array`.
    """
    return LostCitiesAEC(**options)


env = raw_env  # PettingZoo's name for the environment with its checks, which are built in here
