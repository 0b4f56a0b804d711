"""Cards and turns as plain data, with their names and scores."""

from collections.abc import Sequence
from typing import NamedTuple

from .._core.cards import COUNTS, MAX_COLORS, VALUES, card_of, score, whole_color
from .rules import STANDARD, Rules

COLOR_NAMES = ("yellow", "blue", "white", "green", "red", "purple")


class Card(NamedTuple):
    """A colour from 0 to 5, and a value: 0 for a wager, or 2 to 10."""

    color: int
    value: int


class Turn(NamedTuple):
    """The card laid, whether it was discarded, and the card taken from a pile, if any."""

    card: Card
    discarded: bool
    taken: Card | None


# From the core's packed cards and sets of cards, and back.
CARDS = {card_of(c, value): Card(c, value) for c in range(MAX_COLORS) for value in VALUES}
CODES: dict[tuple[int, int], int] = {card: code for code, card in CARDS.items()}
VALUES_IN = [
    tuple(value for value, count in zip(VALUES, counts, strict=True) for _ in range(count))
    for counts in COUNTS.tolist()
]
SETS = {values: cards for cards, values in enumerate(VALUES_IN)}


def full_set(rules: Rules) -> list[Card]:
    """Every card of the game, in order."""
    values = VALUES_IN[whole_color(rules)]
    return [Card(color, value) for color in range(rules.colors) for value in values]


def card_name(card: tuple[int, int]) -> str:
    color, value = card
    return f"{COLOR_NAMES[color]} {value or 'wager'}"


def turn_text(turn: Turn) -> str:
    card, discarded, taken = turn
    drawn = "drew from the deck" if taken is None else f"took {card_name(taken)}"
    verb = "discarded" if discarded else "played"
    return f"{verb} {card_name(card)} and {drawn}"


def expedition_score(values: Sequence[int], rules: Rules = STANDARD) -> int:
    return score(rules, SETS[tuple(values)])
