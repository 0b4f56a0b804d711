"""An SB3 `VecEnv` over the native batch."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from ... import checks
from ..._core.state import Array
from ...envs.vector import LostCitiesVectorEnv
from ...errors import InputError
from ...game.copying import OwnsGames
from ...game.curriculum import Curriculum
from ...game.options import Options
from ...game.rules import Rules

_SETTABLE = {"opponent", "seat", "expedition_cost", "wager_bonus"}


class LostCitiesVecEnv(OwnsGames, VecEnv):
    """An SB3 `VecEnv` over the native batch of games.

    Args:
        num_envs: Games in play.
        seed: For the first `reset`.
        reward_scale: Multiplies the rewards, but not those in `info["episode"]`.
        options: The vector environment's. `whole_turn` is on unless you turn it off.
    """

    def __init__(
        self, num_envs: int, seed: int | None = None, reward_scale: float = 1.0, **options: Any
    ) -> None:
        if AutoresetMode(options.get("autoreset_mode", "SameStep")) != AutoresetMode.SAME_STEP:
            raise InputError("SB3 resets an ended game in the same step; leave out autoreset_mode")
        options = {"whole_turn": True, **options, "autoreset_mode": AutoresetMode.SAME_STEP}
        self._as_scores = np.array if options.pop("scores_as_array", None) else tuple
        self.env = LostCitiesVectorEnv(num_envs, **options)
        self._fixed_names = {*dir(self.env), *Options.NAMES, "reward_scale"} - _SETTABLE
        self.reward_scale = checks.number("reward_scale", reward_scale)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)
        self._seeds[0] = seed
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._began = time.monotonic()

    def reset(self) -> VecEnvObs:
        observation, info = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        self._lengths[:] = 0
        self.reset_infos = self._by_game(info)
        return observation

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        if isinstance(options, list) and len(set(map(repr, options))) != 1:
            raise InputError(
                "reset options apply to the whole batch; give one dict for all the games"
            )
        super().set_options(options)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        done = terminated | truncated
        self._returns += rewards
        self._lengths += 1
        infos = self._by_game(info)
        ended = np.flatnonzero(done)
        final_infos = self._by_game(info.get("final_info", info), ended)
        for row, final in zip(ended, final_infos, strict=True):
            self.reset_infos[row] = infos[row]
            infos[row] = final | {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row] and not terminated[row]),
                "episode": {
                    "r": float(self._returns[row]),
                    "l": int(self._lengths[row]),
                    "t": round(time.monotonic() - self._began, 6),
                },
            }
        self._returns[ended] = 0
        self._lengths[ended] = 0
        return observation, rewards * self.reward_scale, done, infos

    def action_masks(self) -> Array:
        """The legal actions of each game, as booleans."""
        return self.env.action_masks()

    @property
    def rules(self) -> Rules:
        """The rules of its games."""
        return self.env.rules

    @property
    def curriculum(self) -> Curriculum | None:
        """The curriculum of its games, as the environments' `curriculum` gives it."""
        return self.env.curriculum

    def set_shaping(
        self, expedition_cost: float | None = None, wager_bonus: float | None = None
    ) -> None:
        """Set the shaping of its rewards, as the environments' `set_shaping` does."""
        self.env.set_shaping(expedition_cost, wager_bonus)

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Array | None]:
        return list(self.env.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._rows(indices)
        if attr_name == "seat":
            return self.env.seats[rows].tolist()
        if attr_name in ("observation_space", "action_space"):
            attr_name = f"single_{attr_name}"
        return [getattr(self.env, attr_name)] * len(rows)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(attr_name, indices)
        if attr_name in self._fixed_names:
            raise InputError(f"'{attr_name}' is fixed once the environment is made; make a new one")
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self.action_masks()[self._rows(indices)])
        self._require_all(method_name, indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        # SB3 asks about Monitor to learn whether infos hold "episode", and ours do.
        return [wrapper_class.__name__ == "Monitor"] * len(self._rows(indices))

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        return list(self._get_indices(indices))

    def _require_all(self, name: str, indices: VecEnvIndices) -> None:
        if len(set(self._rows(indices))) != self.num_envs:
            raise InputError(f"'{name}' applies to the whole batch; leave out `indices`")

    def _by_game(
        self, info: dict[str, Any], rows: Array | slice = slice(None)
    ) -> list[dict[str, Any]]:
        columns = (info[key][rows].tolist() for key in ("scores", "illegal", "seat"))
        return [
            {"scores": self._as_scores(scores), "illegal": illegal, "seat": seat}
            for scores, illegal, seat in zip(*columns, strict=True)
        ]
