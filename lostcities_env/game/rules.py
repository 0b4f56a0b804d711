"""The options that change the game itself."""

from dataclasses import dataclass

from .._core.actions import action_count
from .._core.cards import CARDS_PER_COLOR
from .._core.state import HAND_SIZE
from . import checks

MAX_PILES_CLOSE_AFTER = 10**9


@dataclass(frozen=True)
class Rules:
    """The options that change the game itself."""

    colors: int = 5
    rounds: int = 1
    piles_close_after: int = 400

    def __post_init__(self) -> None:
        turns = checks.integer(
            "piles_close_after", self.piles_close_after, 0, MAX_PILES_CLOSE_AFTER
        )
        object.__setattr__(self, "colors", checks.one_of("colors", self.colors, (5, 6)))
        object.__setattr__(self, "rounds", checks.one_of("rounds", self.rounds, (1, 3)))
        object.__setattr__(self, "piles_close_after", turns)

    @property
    def deck_size(self) -> int:
        """The cards left once the hands are dealt."""
        return self.colors * CARDS_PER_COLOR - 2 * HAND_SIZE

    @property
    def longest_game(self) -> int:
        """The most turns that a game can have."""
        return self.rounds * (self.piles_close_after + self.deck_size)

    def action_count(self, whole_turn: bool) -> int:
        """The size of the action space."""
        return action_count(self.colors, whole_turn)
