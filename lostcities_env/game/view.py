"""What one player may see, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

COLOR_NAMES = ("yellow", "blue", "white", "green", "red", "purple")

Piles = tuple[tuple[int, ...], ...]


class Card(NamedTuple):
    color: int
    value: int  # a wager is 0


class Turn(NamedTuple):
    card: Card
    discarded: bool
    taken: Card | None  # None: the draw was from the deck


@dataclass(frozen=True)
class View:
    colors: int
    player: int  # whose view this is
    phase: str  # "card" or "draw"
    hand: tuple[Card, ...]
    expeditions: Piles  # values, by colour
    opponent_expeditions: Piles
    known: tuple[Card, ...]  # cards in hand that the opponent saw taken
    opponent_known: tuple[Card, ...]
    piles: Piles  # from the bottom
    laid: Card | None  # in the turn under way
    blocked_pile: int | None
    last_turn: Turn | None
    deck_size: int
    turn: int
    piles_close_after: int
    starter: int
    round: int
    rounds: int
    banked: tuple[int, int]  # from earlier rounds: own, then the opponent's
    legal_actions: tuple[int, ...]

    def __str__(self) -> str:
        from .text import table_text  # it needs this module

        return table_text(self)
