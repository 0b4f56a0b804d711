"""What the two single-game environments have in common."""

import difflib
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from .. import checks
from .._core import layout, stepping
from ..errors import InputError
from ..game import seeds
from ..game.batch import Batch, Observation
from ..game.game import Game, Record, start_position
from ..game.options import Options
from ..game.with_options import WithOptions
from ..rendering.renderer import Renderer

RENDER_METADATA = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}

# Wrappers that rescale observations would cut int8 ones down to a few values.
DEFAULTS = {"observation_dtype": "float32"}

Scores = tuple[int, int]
# The next mover, whether the game is over, the scores, seat 0's reward, and who has forfeited.
Outcome = tuple[int, bool, Scores, float, int | None]


class ResetNeededError(ResetNeeded, RuntimeError):
    """The environment has no game under way."""


def check_reset_options(options: dict[str, Any] | None, known: Sequence[str]) -> None:
    """Refuse a reset option that looks misspelt or misplaced.

    Other unknown options pass in silence, since libraries and wrappers send their own.
    """
    for name in options or ():
        if name in known:
            continue
        if name in (*Options.NAMES, "opponent", "seat"):
            remedy = "Give it when the environment is made"
        elif name == "seed":
            remedy = "Pass it as reset(seed=...)"
        elif meant := difflib.get_close_matches(str(name).lower(), known, n=1, cutoff=0.8):
            remedy = f"Did you mean '{meant[0]}'?"
        elif name == "mask":
            remedy = "A vector environment takes it as 'reset_mask'"
        else:
            continue
        raise InputError(f"the reset option {name!r} would have no effect. {remedy}")


def start_in(reset_options: dict[str, Any] | None, options: Options) -> Batch | None:
    """The position that a reset is asked to go on from, if any."""
    if not reset_options or reset_options.get("game") is None:
        return None
    if reset_options.get("decks") is not None:
        raise InputError("a game has its own decks; give the reset option 'game' or 'decks'")
    return start_position(reset_options["game"], options)


class OneGameEnv(WithOptions):
    """One game, with an environment's options applied to it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.render_mode = options.render_mode
        self._renderer = Renderer(options.render_mode, fps=RENDER_METADATA["render_fps"])
        self._observation_size = layout.observation_size(options.rules.colors)
        self._game: Game | None = None

    @property
    def game(self) -> Game:
        """The game under way. It holds the hidden cards, so give agents `game.view()`."""
        if self._game is None:
            raise ResetNeededError("call reset() first")
        return self._game

    def record(self) -> Record:
        """The record of the game so far."""
        return self.game.record()

    def close(self) -> None:
        self._renderer.close()

    def _deal(
        self, seed: int | None, rng: np.random.Generator, options: dict[str, Any] | None
    ) -> None:
        """`reset(seed=s)` deals `Game(seed=s)`, and later resets follow from `rng`."""
        check_reset_options(options, ("decks", "game"))
        start = start_in(options, self.options)
        seed = int(rng.bit_generator.random_raw()) if seed is None else seeds.resolve(seed)
        self._game = Game.under(self.options.rules, seed, (options or {}).get("decks"))
        if start:
            self._game.batch.set_games(self._game.batch.rows, start)

    def _observe(self, seat: int) -> Observation:
        observation = np.empty(self._observation_size, np.int8)
        mask = np.empty(self.options.action_count, np.int8)
        stepping.observe_one(
            self.game.batch.games, seat, observation, mask, self.options.whole_turn
        )
        return self.options.typed({"observation": observation, "action_mask": mask})

    def _as_info(self, scores: Scores) -> Any:
        return np.array(scores, np.int32) if self.options.scores_as_array else scores

    def _apply(self, action: Any) -> Outcome:
        action = checks.action_index(action)
        batch = self.game.batch
        options = self.options
        legal, player, done, first, second, reward = stepping.step_one(
            batch.games,
            batch.logs,
            action if 0 <= action < 256 else -1,
            options.whole_turn,
            options.current_scheme(),
        )
        if legal:
            return player, done, (first, second), reward, None

        if options.minds_illegal_actions:
            options.object_to(batch.why_illegal(0, action, options.whole_turn))
        return self._forfeit()

    def _forfeit(self) -> Outcome:
        forfeiter = self.game.player
        self.game.forfeit()
        return (*self._settle(), forfeiter)

    def _settle(self) -> tuple[int, bool, Scores, float]:
        """Report the game's state and reward after moves that `_apply` did not make."""
        batch = self.game.batch
        _, player, done, first, second, reward = stepping.step_one(
            batch.games, batch.logs, stepping.PASS, False, self.options.current_scheme()
        )
        return player, done, (first, second), reward
