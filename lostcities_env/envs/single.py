"""The Gymnasium environment: one seat, against an opponent that is part of the environment."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from .._core.state import Array
from ..agents.mixture import Opponent
from ..game import seeds
from ..game.batch import Observation
from ..game.options import Options
from . import spaces
from .one_game import DEFAULTS, RENDER_METADATA, OneGameEnv, ResetNeededError, Scores, start_in
from .seating import AgainstOpponent, checked_seat, seat_at


class LostCitiesEnv(OneGameEnv, AgainstOpponent, gymnasium.Env[Observation, Any]):
    """What `gymnasium.make("LostCities-v0")` wraps: one seat of one game.

    Args:
        opponent: An agent, a spec, or a list of them to mix evenly.
        seat: 0, 1, or None for a new random one in each game.
        options: As for `lc.env`.
    """

    metadata = dict(RENDER_METADATA)

    def __init__(
        self, opponent: Opponent = "heuristic", seat: int | None = None, **options: Any
    ) -> None:
        OneGameEnv.__init__(self, Options.parse(DEFAULTS | options, "opponent", "seat"))
        self._seat_players(seat, opponent, options.get("rules"))
        self._seat = self._fixed_seat or 0
        self.observation_space = spaces.observation_space(self.options)
        self.action_space = spaces.action_space(self.options)
        self._live = False

    @property
    def seat(self) -> int:
        """The learner's seat in this game. Setting it fixes the seat from the next reset on."""
        return self._seat

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self._fixed_seat = checked_seat(seat, self.rules)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        start = start_in(options, self.options)
        seat = seat_at(start, self._fixed_seat) if start else self._fixed_seat
        if seed is not None:
            seed = seeds.resolve(seed)
            self.seed_opponent(seeds.derive(seed, "opponent"))
        super().reset(seed=seed)
        self._deal(seed, self.np_random, options)
        random_seat = int(self.np_random.integers(2))
        self._seat = random_seat if seat is None else seat
        self._reply()
        if self.render_mode == "human":
            self.render()
        return self._observe(self.seat), self._info(self.game.scores, illegal=False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._live:
            raise ResetNeededError("no game is under way: call reset()")
        player, done, scores, reward, forfeiter = self._apply(action)
        if not done and player != self.seat:
            self._reply()
            _, done, scores, from_reply = self._settle()
            reward += from_reply
        self._live = not done
        if done:
            self.options.follow(self.game.batch, self.game.batch.rows, np.array([self.seat]))
        if self.render_mode == "human":
            self.render()
        info = self._info(scores, illegal=forfeiter is not None)
        if self._seat == 1:
            reward = 0.0 - reward  # it was seat 0's; unlike -reward, this never gives -0.0
        return self._observe(self._seat), reward, done, False, info

    def action_masks(self) -> Array:
        """The legal actions as booleans, for sb3-contrib."""
        return self._observe(self.seat)["action_mask"].astype(bool)

    def state(self) -> Array:
        """The learner's observation, followed by the hidden cards. For a critic alone."""
        (hidden,) = self.game.batch.privileged(np.array([self.seat]))
        return np.concatenate([self._observe(self.seat)["observation"], hidden])

    @cached_property
    def state_space(self) -> gymnasium.spaces.Box:
        """The space of `state()`."""
        return spaces.state_space(self.options)

    def render(self) -> Any:
        return self._renderer.render(self.game.view(self.seat))

    def _reply(self) -> None:
        batch = self.game.batch
        self._live = False  # if the opponent raises, the environment then asks for a reset
        self.opponent.play_seats(batch, np.array([1 - self.seat], np.int8), batch.rows)
        self._live = True

    def _info(self, scores: Scores, illegal: bool) -> dict[str, Any]:
        return {"scores": self._as_info(scores), "illegal": illegal, "seat": self.seat}
