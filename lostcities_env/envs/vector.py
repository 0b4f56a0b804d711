"""The native Gymnasium vector environment: one seat of each of many games."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from .. import checks
from .._core.state import Array
from ..agents.base import BatchAgent
from ..agents.bots import Bot
from ..agents.mixture import Opponent
from ..agents.one_game import require_many_games
from ..errors import InputError
from ..game import seeds
from ..game.batch import Batch, Observation, Report
from ..game.game import Record
from ..game.options import Options
from ..game.vector import Finished, VectorBase
from ..rendering.renderer import Renderer
from . import spaces
from .one_game import DEFAULTS, RENDER_METADATA, ResetNeededError, check_reset_options, start_in
from .seating import AgainstOpponent, checked_seat, seat_at

Info = dict[str, Any]
Seeds = int | Sequence[int | None] | None


class LostCitiesVectorEnv(VectorBase, AgainstOpponent, VectorEnv[Observation, Any, Array]):
    """What `gymnasium.make_vec("LostCities-v0")` returns: one seat of each of many games.

    Args:
        num_envs: Games in play.
        opponent: As for a single environment. A built-in or batched one moves in all at once.
        seat: 0, 1, or None for a new random one in each game.
        autoreset_mode: Any of Gymnasium's. A step that only resets a game ignores its action.
        threads: How many step the games. No result depends on it.
        max_episode_steps: Truncates a game after this many steps.
        options: As for `lc.env`.
    """

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Opponent = "heuristic",
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        own_options = "opponent", "seat", "autoreset_mode", "threads", "max_episode_steps"
        parsed = Options.parse(DEFAULTS | options, *own_options, num_envs=num_envs)
        VectorBase.__init__(self, num_envs, threads, parsed)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = parsed.render_mode
        self._renderer = Renderer(parsed.render_mode, fps=RENDER_METADATA["render_fps"])
        self._seat_players(seat, opponent, options.get("rules"))

        self.single_observation_space = spaces.observation_space(parsed)
        self.single_action_space = spaces.action_space(parsed)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self.seats = np.zeros(self.num_envs, np.int8)
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._steps = np.zeros(self.num_envs, np.int64)
        self.max_episode_steps = None
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to ask for no limit
            self.max_episode_steps = checks.integer("max_episode_steps", max_episode_steps, 1)
        self._live = False

    @property
    def seat(self) -> int | None:
        """The learner's seat in each new game, or None for a random one."""
        return self._fixed_seat

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self._fixed_seat = checked_seat(seat, self.rules)

    def reset(  # type: ignore[override]
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """With a list of seeds, each game is the one that a single environment deals for it."""
        options = options or {}
        check_reset_options(options, ("decks", "game", "reset_mask"))
        start = start_in(options, self.options)
        start_seat = seat_at(start, self._fixed_seat) if start else None
        listed = self._listed_seeds(seed)
        rng = self.np_random if seed is None else np.random.default_rng(_one_seed(seed, listed))
        if options.get("reset_mask") is None:
            chosen = np.ones(self.num_envs, np.bool_)
            self.batch = self._fresh_batch(rng, listed, options.get("decks"))
            if seed is not None:
                self._np_random = rng
                self._np_random_seed = _one_seed(seed, listed)
                self.seed_opponent(seeds.derive(self._np_random_seed, "opponent"))
        else:
            chosen = self._checked_reset_mask(options["reset_mask"], options)
            if seed is None:
                self.batch.deal(np.flatnonzero(chosen))
            else:
                self.batch.restore(self._fresh_batch(rng, listed).stored(), np.flatnonzero(chosen))

        batch = self.batch
        rows = np.flatnonzero(chosen)
        seats = rng.random(len(rows)) < 0.5
        if listed:  # a game with a seed of its own has the seat that a single environment draws
            for place, row in enumerate(rows.tolist()):
                if row in listed:
                    seats[place] = np.random.default_rng(listed[row]).integers(2)
        if start:
            batch.set_games(rows, start)
            seats[:] = start_seat
        self._take_seats(rows, seats)
        self._ended[rows] = False
        self._reply(rows)
        scores = batch.scores.astype(np.int32)
        return self._observe(), self._info(scores, np.zeros(self.num_envs, np.bool_), chosen)

    def _fresh_batch(
        self, rng: np.random.Generator, listed: dict[int, int], decks: Any = None
    ) -> Batch:
        batch = self._new_batch(int(rng.bit_generator.random_raw()), listed)
        if decks is not None:
            batch.deal_decks(decks)
        return batch

    def _listed_seeds(self, seed: Seeds) -> dict[int, int]:
        """The games that have a seed of their own, by row."""
        if not isinstance(seed, list | tuple | np.ndarray):
            return {}
        if len(seed) != self.num_envs:
            raise InputError(f"expected {self.num_envs} seeds, one for each game, not {len(seed)}")
        return {row: seeds.resolve(one) for row, one in enumerate(seed) if one is not None}

    def _checked_reset_mask(self, mask: Any, options: dict[str, Any]) -> Array:
        self._require_live()
        mask = np.asarray(mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if options.get("decks") is not None:
            raise InputError("reset_mask cannot be combined with decks")
        return mask

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, Info]:
        self._require_live()
        actions = checks.action_array(actions, self.num_envs)
        batch = self.batch
        ended = self._ended.nonzero()[0]
        live = (~self._ended).nonzero()[0] if len(ended) else batch.rows
        if len(ended) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeededError(f"game {ended[0]} is over: reset it with a reset_mask")
        self._object_to_illegal(live, actions[live])
        report, observation = self._advance(actions, live, ended)
        rewards, terminated, scores, illegal = report
        info = self._info(scores, illegal, self._everyone)
        if self.options.follows_games:
            self.options.follow(batch, terminated.nonzero()[0], self.seats[terminated])
        truncated = np.zeros(self.num_envs, np.bool_)
        if self.max_episode_steps:
            self._steps[live] += 1
            truncated = self._steps >= self.max_episode_steps

        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            self.finished = Finished.of(batch, terminated.nonzero()[0])
            self._finished_games = batch.take_logged(self.finished.rows)
            self._restart_at_once(terminated | truncated, observation, info)
        else:
            self._ended = terminated | truncated
        if self.render_mode == "human":
            self.render()
        return observation, rewards, terminated, truncated, info

    def _advance(self, actions: Array, live: Array, ended: Array) -> tuple[Report, Observation]:
        """Step the live games and deal the others again, each up to the learner's next move."""
        batch = self.batch
        options = self.options
        opponent = self.opponent
        whole_turn = options.whole_turn
        scheme = options.current_scheme()
        # With few games, the calls cost more than the games do, so a bot's step is one call.
        if type(opponent) is Bot and self.threads == 1:
            if len(ended):
                self._take_seats(ended, self.np_random.random(len(ended)) < 0.5)
                batch.forget(ended)
            return batch.step_against(
                opponent.in_core,
                self.seats,
                actions,
                self._ended,
                whole_turn,
                scheme,
                options.observation_dtype,
            )

        batch.step(live, actions[live], whole_turn)
        self._reply(live)
        report = batch.report(self.seats, scheme)
        if len(ended):
            self._restart(ended)
            report.rewards[ended] = 0
            report.done[ended] = False
            report.scores[ended] = batch.scores[ended]
            report.illegal[ended] = False
        return report, self._observe()

    def _restart_at_once(self, done: Array, observation: Observation, info: Info) -> None:
        """Gymnasium's same-step mode: show the new games, and move their endings into `info`."""
        rows = done.nonzero()[0]
        if not len(rows):
            return
        final = np.full(self.num_envs, None, object)
        for row in rows:
            final[row] = {name: array[row].copy() for name, array in observation.items()}
        ending = self._info(info["scores"].copy(), info["illegal"].copy(), done)
        info |= {"final_obs": final, "_final_obs": done.copy()}
        info |= {"final_info": ending, "_final_info": done.copy()}
        self._restart(rows)
        for name, array in self._observe(rows).items():
            observation[name][rows] = array
        info["scores"][rows] = self.batch.scores[rows]
        info["illegal"][rows] = False
        info["seat"][rows] = self.seats[rows]

    def finished_records(self) -> list[Record | None]:
        """The records of the games that the last step terminated, in the order of their rows."""
        self._require_live()
        if self.autoreset_mode != AutoresetMode.SAME_STEP:  # they have not been dealt again
            self._finished_games = self.batch.take_logged(np.flatnonzero(self.batch.done))
        return super().finished_records()

    def action_masks(self) -> Array:
        """The legal actions of each game, as booleans."""
        self._require_live()
        return self.batch.masks(self.seats, self.options.whole_turn).view(np.bool_)

    def state(self) -> Array:
        """The learner's observations, followed by the hidden cards. For a critic alone."""
        self._require_live()
        hidden = self.batch.privileged(self.seats)
        return np.concatenate([self._observe()["observation"], hidden], axis=1)

    @cached_property
    def single_state_space(self) -> Space[Array]:
        """The space of one game's row in `state()`."""
        return spaces.state_space(self.options)

    @cached_property
    def state_space(self) -> Space[Array]:
        """The space of `state()`."""
        return batch_space(self.single_state_space, self.num_envs)

    def render(self) -> Any:
        """A frame for each game; in `human` mode, a window on the first."""
        self._require_live()
        rows = range(1 if self.render_mode == "human" else self.num_envs)
        frames = tuple(self._renderer.render(self.view(row, self.seats[row])) for row in rows)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        if "_renderer" in vars(self):  # Gymnasium 1.1 also closes one whose options were refused
            self._renderer.close()

    def _require_fit(self, opponent: BatchAgent) -> None:
        super()._require_fit(opponent)
        if self.num_envs > 1:
            require_many_games(opponent, "a vector environment")

    def _require_live(self) -> None:
        if not self._live:
            raise ResetNeededError("no games are under way: call reset()")

    def _restart(self, rows: Array) -> None:
        self.batch.deal(rows)
        self._take_seats(rows, self.np_random.random(len(rows)) < 0.5)
        self._reply(rows)

    def _take_seats(self, rows: Array, random_seats: Array) -> None:
        self.seats[rows] = random_seats if self._fixed_seat is None else self._fixed_seat
        self._steps[rows] = 0

    def _reply(self, rows: Array) -> None:
        self._live = False  # if the opponent raises, the environment then asks for a reset
        self.opponent.play_seats(self.batch, 1 - self.seats, rows)
        self._live = True

    def _observe(self, rows: Array | None = None) -> Observation:
        rows = self.batch.rows if rows is None else rows
        options = self.options
        return self.batch.observe(rows, options.whole_turn, self.seats, options.observation_dtype)

    def _info(self, scores: Array, illegal: Array, present: Array) -> Info:
        return {
            "scores": scores,
            "illegal": illegal,
            "seat": self.seats.astype(np.int64),
            "_scores": present.copy(),
            "_illegal": present.copy(),
            "_seat": present.copy(),
        }


def _one_seed(seed: Any, listed: dict[int, int]) -> int:
    """One seed for the random streams that all the games share, even if each game has its own."""
    if listed:
        return seeds.derive(0, repr(listed))
    return seeds.resolve(seed if np.ndim(seed) == 0 else None)


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(map(str, AutoresetMode))
        raise InputError(f"autoreset_mode must be one of {choices}, not {mode!r}") from None
