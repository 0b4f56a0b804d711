"""A whole game, with its random streams, as one record of a structured array."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .cards import CARDS_PER_COLOR, MAX_COLORS

HAND_SIZE = 8
MAX_ROUNDS = 3
NOBODY = -1

Array: TypeAlias = NDArray[Any]
State: TypeAlias = Any  # one record; Numba reads its fields as attributes

# Checkpoints store these bytes: a change here needs a new checkpoint version.
STATE = np.dtype(
    [
        ("deal_rng", "u8", (1,)),
        ("agent_rng", "u8", (1,)),  # apart from the deals, so that no agent can shift them
        ("piles_close_after", "i4"),
        ("turn", "i4"),  # in this round
        ("turns", "i8"),  # in the whole game
        ("colors", "i1"),
        ("rounds", "i1"),
        ("round", "i1"),
        ("starter", "i1"),
        ("player", "i1"),
        ("done", "?"),
        ("forfeiter", "i1"),
        ("deck_size", "i1"),
        # The turn under way, and the one before it.
        ("laid", "i1"),
        ("card_action", "i1"),
        ("blocked_pile", "i1"),
        ("last_laid", "i1"),
        ("last_discarded", "?"),
        ("last_taken", "i1"),
        ("last_action", "i1"),  # as a whole-turn action
        # Totals for the whole game, by seat.
        ("closed_rounds", "i1"),
        ("scores", "i2", (2,)),
        ("banked", "i2", (2,)),
        ("opened", "i1", (2,)),
        ("wagered", "i1", (2,)),
        ("paid", "i2", (3,)),  # the leads in points, expeditions and wagers already rewarded
        # Sets of cards, by seat and colour.
        ("held", "i2", (2, MAX_COLORS)),
        ("known", "i2", (2, MAX_COLORS)),
        ("expeditions", "i2", (2, MAX_COLORS)),
        ("piled", "i2", (MAX_COLORS,)),
        # Cards in order.
        ("hands", "i1", (2, HAND_SIZE)),
        ("pile_sizes", "i1", (MAX_COLORS,)),
        ("piles", "i1", (MAX_COLORS, CARDS_PER_COLOR)),  # from the bottom
        ("decks", "i1", (MAX_ROUNDS, MAX_COLORS * CARDS_PER_COLOR)),  # hands first, then the top
    ],
    align=True,
)
