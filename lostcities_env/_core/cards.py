"""Cards, sets of cards, and the scoring rule.

A card is `color * 16 + value`, so cards sort by colour and then by value. A wager has value 0.

A set of one colour's cards is 11 bits: bit v is the number v, and the two lowest bits count the
wagers, which are thus identical by construction. `1 << value` is the set of one card, `+` joins
sets and `-` takes one from another. Most questions about a set are look-ups in the tables below.

A function here that takes `rules` accepts a game's record in compiled code, and `Rules` in Python.
"""

from typing import Any

import numpy as np

from .jit import helper, shared

WAGER = 0
VALUES = (WAGER, *range(2, 11))
MAX_COLORS = 6
MAX_WAGERS = 3
MAX_CARDS_PER_COLOR = MAX_WAGERS + len(VALUES) - 1
NO_CARD = -1

WAGERS = 0b11
EVERY_CARD = 2**11 - 1
NUMBERS = EVERY_CARD - WAGERS

_sets = np.arange(EVERY_CARD + 1)
_counts = np.stack([_sets & WAGERS, *(_sets >> value & 1 for value in VALUES[1:])], axis=1)
_size = _counts.sum(axis=1)
_points = _counts @ VALUES
_top = ((_counts > 0) * VALUES).max(axis=1)

COUNTS = _counts.astype(np.int8)  # [set, 10]: how many cards of each of VALUES
SIZE = _size.astype(np.int8)
POINTS = _points.astype(np.int8)
LOWEST = np.take(VALUES, (_counts > 0).argmax(axis=1)).astype(np.int8)
# The cards that may still be laid on an expedition.
FITS = np.where(_top == WAGER, EVERY_CARD, EVERY_CARD & -(2 << _top)).astype(np.int16)


@shared
def card_of(color: Any, value: Any) -> Any:
    return color * 16 + value


@shared
def color_of(card: Any) -> Any:
    return card >> 4


@shared
def value_of(card: Any) -> Any:
    return card & 15


@shared
def set_of(card: int) -> int:
    return 1 << value_of(card)


@helper
def contains(cards: int, card: int) -> bool:
    return cards & (WAGERS if value_of(card) == WAGER else set_of(card)) != 0


@shared
def multiplier(expedition: int) -> int:
    return 1 + (expedition & WAGERS)


@shared
def score(rules: Any, expedition: int) -> int:
    profit = int(POINTS[expedition]) - rules.cost * (expedition != 0)
    is_long = int(SIZE[expedition]) >= rules.bonus_length
    return profit * multiplier(expedition) + rules.bonus * is_long


@shared
def whole_color(rules: Any) -> int:
    """The set of all the cards that one colour has."""
    return (2 << rules.max_value) - 1 - WAGERS + rules.wager_cards


@shared
def cards_per_color(rules: Any) -> int:
    return rules.wager_cards + rules.max_value - 1


@shared
def card_count(rules: Any) -> int:
    return rules.colors * cards_per_color(rules)


@shared
def nth_value(rules: Any, place: int) -> int:
    """The value of the nth card of a colour, counting its wagers first and then its numbers."""
    return WAGER if place < rules.wager_cards else place - rules.wager_cards + 2


@shared
def widest_margin(rules: Any) -> int:
    """A bound on any margin: in each colour one seat scores the most, and the other the least."""
    points = max(int(POINTS[whole_color(rules)]), rules.cost)
    return (points * (1 + rules.wager_cards) + rules.bonus) * rules.colors * rules.rounds
