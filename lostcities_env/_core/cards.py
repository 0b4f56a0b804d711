"""Cards, sets of cards, and the scoring rule.

A card is `color * 16 + value`, so cards sort by colour and then by value. A wager has value 0.

A set of one colour's cards is 11 bits: bit v is the number v, and the two lowest bits count the
wagers, which are thus identical by construction. `1 << value` is the set of one card, `+` joins
sets and `-` takes one from another. Every question about a set is a look-up in a table below.
"""

from typing import Any

import numpy as np

from .jit import helper, shared

WAGER = 0
VALUES = (WAGER, *range(2, 11))
COLOR_VALUES = (WAGER, WAGER, *VALUES)
CARDS_PER_COLOR = len(COLOR_VALUES)
MAX_COLORS = 6
NO_CARD = -1

EXPEDITION_COST = 20
BONUS, BONUS_LENGTH = 20, 8

WAGERS = 0b11
EVERY_CARD = 2**11 - 1
NUMBERS = EVERY_CARD - WAGERS

_sets = np.arange(EVERY_CARD + 1)
_counts = np.stack([_sets & WAGERS, *(_sets >> value & 1 for value in VALUES[1:])], axis=1)
_size, _points = _counts.sum(axis=1), _counts @ VALUES
_top = ((_counts > 0) * VALUES).max(axis=1)
_score = (_points - EXPEDITION_COST) * (1 + _counts[:, 0]) + BONUS * (_size >= BONUS_LENGTH)

COUNTS = _counts.astype(np.int8)  # [set, 10]: how many cards of each of VALUES
SIZE = _size.astype(np.int8)
POINTS = _points.astype(np.int8)
LOWEST = np.take(VALUES, (_counts > 0).argmax(axis=1)).astype(np.int8)
SCORE = np.where(_size > 0, _score, 0).astype(np.int16)
# The cards that may still be laid on an expedition.
FITS = np.where(_top == WAGER, EVERY_CARD, EVERY_CARD & -(2 << _top)).astype(np.int16)

WIDEST_COLOR_MARGIN = int(SCORE.max() - SCORE.min())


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


@helper
def multiplier(expedition: int) -> int:
    return 1 + (expedition & WAGERS)
