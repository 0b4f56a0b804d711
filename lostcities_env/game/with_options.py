"""The options of an environment, as its attributes."""

from typing import Any

from .._core import rewards
from ..errors import InputError
from .copying import OwnsGames
from .curriculum import Curriculum
from .options import Options
from .rules import KEYS, Rules


class Fixed:
    """An option that can be read, but not set: a plain attribute would ignore its new value."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, env: Any, owner: type | None = None) -> Any:
        if env is None:
            return self
        return getattr(env.options.rules if self.name in KEYS else env.options, self.name)

    def __set__(self, env: Any, value: Any) -> None:
        raise InputError(f"'{self.name}' is fixed once the environment is made; make a new one")


class WithOptions(OwnsGames):
    options: Options

    whole_turn = Fixed()
    reward = Fixed()
    on_illegal = Fixed()
    observation_dtype = Fixed()
    colors = Fixed()
    rounds = Fixed()
    piles_close_after = Fixed()
    max_value = Fixed()
    wager_cards = Fixed()
    hand_size = Fixed()
    cost = Fixed()
    bonus = Fixed()
    bonus_length = Fixed()

    @property
    def rules(self) -> Rules:
        """The rules of its games."""
        return self.options.rules

    @property
    def curriculum(self) -> Curriculum | None:
        """With `curriculum=True`, what holds the present `expedition_cost` and `wager_bonus`."""
        return self.options.curriculum

    @property
    def expedition_cost(self) -> float:
        """What an expedition costs in the rewards now."""
        return float(self.options.current_scheme()[rewards.COST])

    @expedition_cost.setter
    def expedition_cost(self, cost: float) -> None:
        self.set_shaping(expedition_cost=cost)

    @property
    def wager_bonus(self) -> float:
        """What a wager earns in the rewards now."""
        return float(self.options.current_scheme()[rewards.WAGER_BONUS])

    @wager_bonus.setter
    def wager_bonus(self, bonus: float) -> None:
        self.set_shaping(wager_bonus=bonus)

    def set_shaping(
        self, expedition_cost: float | None = None, wager_bonus: float | None = None
    ) -> None:
        """Reward as if an expedition cost this much, and a wager earned a bonus.

        Scores never change. An argument left out keeps its value.
        """
        self.options.set_shaping(expedition_cost, wager_bonus)
