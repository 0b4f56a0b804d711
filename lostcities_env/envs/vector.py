"""The native Gymnasium vector environment: one seat of each of many games."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from .._core.state import NOBODY, Array
from ..agents.specs import AgentLike, batch_agent
from ..errors import InputError
from ..game import checks, seeds
from ..game.batch import Observation
from ..game.options import Options
from ..game.vector import Finished, VectorBase
from ..rendering.renderer import Renderer
from . import spaces
from .table import RENDER_METADATA, ResetNeededError

Info = dict[str, Any]


class LostCitiesVectorEnv(VectorBase, VectorEnv[Observation, Any, Array]):
    """Built-in and batched opponents reply in all the games at once."""

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        opponent: AgentLike = "heuristic",
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        **options: Any,
    ) -> None:
        parsed = Options.parse(options, "opponent", "seat", "autoreset_mode", "threads")
        VectorBase.__init__(self, num_envs, threads, parsed)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = parsed.render_mode
        self._renderer = Renderer(parsed.render_mode, fps=RENDER_METADATA["render_fps"])
        self._fixed_seat = checks.one_of("seat", seat, (None, 0, 1))
        self.opponent = batch_agent(opponent)

        self.single_observation_space = spaces.observation_space(parsed)
        self.single_action_space = spaces.action_space(parsed)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self.seats = np.zeros(self.num_envs, np.int8)
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._live = False

    def set_opponent(self, opponent: AgentLike) -> None:
        """Change the opponent in every game, from its next turn on."""
        self.opponent = batch_agent(opponent, int(self.opponent.rng.bit_generator.random_raw()))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        options = options or {}
        if options.get("reset_mask") is not None:
            self._restart(self._rows_to_reset(seed, options))
        else:
            self._reset_all(seed, options.get("decks"))
        scores = self.batch.games["scores"].astype(np.int32)
        return self._observe(), self._info(scores, np.zeros(self.num_envs, np.bool_))

    def _reset_all(self, seed: int | None, decks: Any) -> None:
        rng = self.np_random if seed is None else np.random.default_rng(seeds.resolve(seed))
        batch = self._new_batch(int(rng.bit_generator.random_raw()))
        if decks is not None:
            batch.deal_decks(decks)
        if seed is not None:
            self._np_random, self._np_random_seed = rng, int(seed)
            self.opponent = self.opponent.seeded(seeds.derive(int(seed), "opponent"))
        self.batch = batch
        self._sit_down(batch.rows)

    def _rows_to_reset(self, seed: int | None, options: dict[str, Any]) -> Array:
        self._require_live()
        mask = np.asarray(options["reset_mask"])
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if seed is not None or options.get("decks") is not None:
            raise InputError("reset_mask cannot be combined with a seed or decks")
        return np.flatnonzero(mask)

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, Info]:
        self._require_live()
        actions, batch = checks.action_array(actions, self.num_envs), self.batch
        ended, live = np.flatnonzero(self._ended), np.flatnonzero(~self._ended)
        if len(ended) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeededError(f"game {ended[0]} is over: reset it with a reset_mask")
        self._step_rows(live, actions[live])
        self._reply(live)
        rewards, done, scores, forfeiters = batch.report(self.seats, self.options.scheme)
        illegal = forfeiters != NOBODY

        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            ended = np.flatnonzero(done)
            final = self._final_info(ended, self._info(scores.copy(), illegal.copy()), done)
        else:
            rewards[ended], done[ended], final = 0, False, {}
            self._ended = done.copy()
        self._restart(ended)
        scores[ended], illegal[ended] = batch.games["scores"][ended], False

        if self.render_mode == "human":
            self.render()
        truncated = np.zeros(self.num_envs, np.bool_)
        return self._observe(), rewards, done, truncated, self._info(scores, illegal) | final

    def action_masks(self) -> Array:
        self._require_live()
        return self.batch.masks(self.seats, self.options.whole_turn).view(np.bool_)

    def render(self) -> Any:
        """A frame for each game; in `human` mode, a window on the first."""
        self._require_live()
        rows = range(1 if self.render_mode == "human" else self.num_envs)
        frames = tuple(self._renderer.render(self.view(row, self.seats[row])) for row in rows)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _require_live(self) -> None:
        if not self._live:
            raise ResetNeededError("no games are under way: call reset()")

    def _restart(self, rows: Array) -> None:
        if len(rows):
            self.batch.deal(rows)
            self._sit_down(rows)

    def _sit_down(self, rows: Array) -> None:
        random_seats = self.np_random.random(len(rows)) < 0.5
        self.seats[rows] = random_seats if self._fixed_seat is None else self._fixed_seat
        self._ended[rows] = False
        self._reply(rows)

    def _reply(self, rows: Array) -> None:
        self._live = False  # and so it stays, if the opponent raises
        self.opponent.play_seats(self.batch, 1 - self.seats, rows)
        self._live = True

    def _observe(self) -> Observation:
        return self.batch.observe(self.batch.rows, self.options.whole_turn, self.seats)

    def _info(self, scores: Array, illegal: Array) -> Info:
        info = {"scores": scores, "illegal": illegal, "seat": self.seats.astype(np.int64)}
        return info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}

    def _final_info(self, rows: Array, info: Info, done: Array) -> Info:
        """What Gymnasium's same-step mode adds when games end."""
        self.finished = Finished.of(self.batch, rows)
        if not len(rows):
            return {}
        observations, masks = self.batch.observe(rows, self.options.whole_turn, self.seats).values()
        final = np.full(self.num_envs, None, object)
        for row, observation, mask in zip(rows, observations, masks, strict=True):
            final[row] = {"observation": observation, "action_mask": mask}
        info |= {key: done.copy() for key in info if key.startswith("_")}
        return {
            "final_obs": final,
            "_final_obs": done.copy(),
            "final_info": info,
            "_final_info": done.copy(),
        }


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(map(str, AutoresetMode))
        raise InputError(f"autoreset_mode must be one of {choices}, not {mode!r}") from None
