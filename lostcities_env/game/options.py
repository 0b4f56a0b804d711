"""The validated options that games and environments share."""

import warnings
from typing import Any, Self

import numpy as np

from .. import checks
from .._core import rewards
from .._core.state import NOBODY, Array
from ..errors import IllegalActionError, InputError
from .batch import Batch
from .copying import OwnsGames
from .curriculum import Curriculum
from .rules import KEYS, Rules, RulesLike  # earlier releases' pickles look for `Rules` here

MAX_NUM_ENVS = 1_000_000
# The libraries' checkers take a few steps without the mask, and stay far below these.
_FORFEITS_IN_A_ROW = 100
_FORFEITS_FOR_EACH_GAME = 10


class Options(OwnsGames):
    """What every environment, and `VectorGame`, can be asked for."""

    observation_dtype: Any = np.int8
    scores_as_array: bool | None = None
    curriculum: Curriculum | None = None
    _forfeits_in_a_row: int = 0
    _has_warned: bool = False
    NAMES = (
        "rules",
        *KEYS,
        "whole_turn",
        "reward",
        "on_illegal",
        "render_mode",
        "expedition_cost",
        "wager_bonus",
        "curriculum",
        "observation_dtype",
        "scores_as_array",
    )

    def __init__(
        self,
        num_envs: int = 1,
        /,
        *,
        whole_turn: bool = False,
        reward: str = "win",
        on_illegal: str | None = None,
        render_mode: str | None = None,
        expedition_cost: float | None = None,
        wager_bonus: float | None = None,
        curriculum: bool = False,
        observation_dtype: Any = "int8",
        scores_as_array: bool | None = None,
        rules: RulesLike = None,
        **keys: int,
    ) -> None:
        self.rules = Rules.of(rules, **keys)
        self.whole_turn = checks.flag("whole_turn", whole_turn)
        self.reward = checks.one_of("reward", reward, ("win", "score"))
        self.on_illegal = checks.one_of("on_illegal", on_illegal, (None, "forfeit", "raise"))
        self._most_forfeits = _FORFEITS_IN_A_ROW + _FORFEITS_FOR_EACH_GAME * num_envs
        modes = (None, "ansi", "rgb_array", "human")
        self.render_mode = checks.one_of("render_mode", render_mode, modes)
        types = {"int8": np.int8, "float32": np.float32}
        name = getattr(observation_dtype, "__name__", str(observation_dtype))
        self.observation_dtype = types[checks.one_of("observation_dtype", name, list(types))]
        self.scores_as_array = checks.one_of(
            "scores_as_array", scores_as_array, (None, False, True)
        )
        self.action_count = self.rules.action_count(self.whole_turn)
        self.scheme = np.zeros(3)
        self.scheme[rewards.BY_SCORE] = self.reward == "score"
        self.scheme[rewards.COST] = self.rules.cost
        if checks.flag("curriculum", curriculum):
            self.curriculum = Curriculum(self.rules, num_envs)
        if expedition_cost is not None or wager_bonus is not None:
            self.set_shaping(expedition_cost, wager_bonus)

    @classmethod
    def parse(cls, options: dict[str, Any], *also_valid: str, num_envs: int = 1) -> Self:
        checks.known_options(options, (*cls.NAMES, *also_valid))
        return cls(checks.integer("num_envs", num_envs, 1, MAX_NUM_ENVS), **options)

    def typed(self, observation: dict[str, Any]) -> dict[str, Any]:
        """Convert observations to `observation_dtype`.

        The mask stays int8, for Gymnasium's sampling.
        """
        if self.observation_dtype is not np.int8:
            observation["observation"] = observation["observation"].astype(self.observation_dtype)
        return observation

    def set_shaping(self, expedition_cost: float | None, wager_bonus: float | None) -> None:
        if self.curriculum:
            raise InputError(
                "curriculum=True sets the shaping itself, so it cannot be combined with "
                "expedition_cost, wager_bonus or set_shaping. Choose one"
            )
        scheme = self.scheme.copy()
        if expedition_cost is not None:
            scheme[rewards.COST] = checks.number("expedition_cost", expedition_cost)
        if wager_bonus is not None:
            scheme[rewards.WAGER_BONUS] = checks.number("wager_bonus", wager_bonus)
        self.scheme = scheme

    def current_scheme(self) -> Array:
        """What the rewards pay for now, in the core's form."""
        if self.curriculum:
            self.scheme[rewards.COST] = self.curriculum.expedition_cost
            self.scheme[rewards.WAGER_BONUS] = self.curriculum.wager_bonus
        return self.scheme

    @property
    def follows_games(self) -> bool:
        """Whether there is a curriculum, or there have been forfeits to count."""
        return self._has_warned or self.curriculum is not None

    def follow(self, batch: Batch, rows: Array, seats: Array | None = None) -> None:
        """Take note of the games that have just ended. The learner had `seats`, or else both."""
        if not (self.follows_games and len(rows)):
            return
        are_forfeits = batch.games["forfeiter"][rows].min() != NOBODY
        if are_forfeits:
            self._forfeits_in_a_row += len(rows)
        else:
            self._forfeits_in_a_row = 0
        if self.curriculum:
            self.curriculum.follow_games(batch, rows, seats)

    @property
    def minds_illegal_actions(self) -> bool:
        """Whether `object_to` would raise or warn, so that it is worth looking for one."""
        return self.on_illegal == "raise" or self._lacks_a_mask or not self._has_warned

    def object_to(self, reason: str) -> None:
        """Raise for an illegal action, or else let it forfeit its game, with one warning."""
        if self.on_illegal == "raise":
            raise IllegalActionError(reason)
        if self._lacks_a_mask:
            raise IllegalActionError(
                f"{reason}. The last {self._forfeits_in_a_row:,} games were all forfeited, so the "
                "learner seems to ignore observation['action_mask']. Set the logits of its zeros "
                "to -inf before you sample, or with Stable-Baselines3 use MaskablePPO. To allow "
                "any number of forfeits, pass on_illegal='forfeit'"
            )
        if not self._has_warned:
            self._has_warned = True
            message = f"{reason}. The game is forfeited; choose among the actions in `action_mask`"
            warnings.warn(message, stacklevel=4)

    @property
    def _lacks_a_mask(self) -> bool:
        return self.on_illegal is None and self._forfeits_in_a_row >= self._most_forfeits
