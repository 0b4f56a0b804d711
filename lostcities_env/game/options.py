"""The validated options that games and environments share."""

from typing import Any, Self

import numpy as np

from .._core import rewards
from .._core.state import Array
from ..errors import InputError
from . import checks
from .batch import Batch
from .copying import OwnsGames
from .curriculum import Curriculum
from .rules import KEYS, Rules, RulesLike  # earlier releases' pickles look for `Rules` here

MAX_NUM_ENVS = 1_000_000


class Options(OwnsGames):
    """What every environment, and `VectorGame`, can be asked for."""

    observation_dtype: Any = np.int8
    scores_as_array: bool | None = None
    curriculum: Curriculum | None = None
    NAMES = (
        *("rules", *KEYS),
        *("whole_turn", "reward", "on_illegal", "render_mode", "expedition_cost", "wager_bonus"),
        *("curriculum", "observation_dtype", "scores_as_array"),
    )

    def __init__(
        self,
        num_envs: int = 1,
        /,
        *,
        whole_turn: bool = False,
        reward: str = "win",
        on_illegal: str = "forfeit",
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
        self.whole_turn = checks.one_of("whole_turn", whole_turn, (False, True))
        self.reward = checks.one_of("reward", reward, ("win", "score"))
        self.on_illegal = checks.one_of("on_illegal", on_illegal, ("forfeit", "raise"))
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
        if checks.one_of("curriculum", curriculum, (False, True)):
            self.curriculum = Curriculum(self.rules, num_envs)
            self._pay(self.curriculum.expedition_cost, self.curriculum.wager_bonus)
        if expedition_cost is not None or wager_bonus is not None:
            self.set_shaping(expedition_cost, wager_bonus)

    @classmethod
    def parse(cls, options: dict[str, Any], *also_valid: str, num_envs: int = 1) -> Self:
        checks.known_options(options, (*cls.NAMES, *also_valid))
        return cls(num_envs, **options)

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
        self._pay(expedition_cost, wager_bonus)

    def follow(self, batch: Batch, rows: Array, seats: Array | None = None) -> None:
        """Show the curriculum the games that have just ended: those `seats`, or else both."""
        if self.curriculum and len(rows):
            self.curriculum._follow_games(batch.games[rows], seats)
            self._pay(self.curriculum.expedition_cost, self.curriculum.wager_bonus)

    def _pay(self, expedition_cost: float | None, wager_bonus: float | None) -> None:
        scheme = self.scheme.copy()
        if expedition_cost is not None:
            scheme[rewards.COST] = checks.number("expedition_cost", expedition_cost)
        if wager_bonus is not None:
            scheme[rewards.WAGER_BONUS] = checks.number("wager_bonus", wager_bonus)
        self.scheme = scheme


class Shapeable(OwnsGames):
    """Gives an environment `rules`, `curriculum` and `set_shaping`."""

    options: Options

    @property
    def rules(self) -> Rules:
        """The rules of its games."""
        return self.options.rules

    @property
    def curriculum(self) -> Curriculum | None:
        """With `curriculum=True`, what holds the present `expedition_cost` and `wager_bonus`."""
        return self.options.curriculum

    def set_shaping(
        self, expedition_cost: float | None = None, wager_bonus: float | None = None
    ) -> None:
        """Reward as if an expedition cost this much, and a wager earned a bonus.

        Scores never change. An argument left out keeps its value.
        """
        self.options.set_shaping(expedition_cost, wager_bonus)
