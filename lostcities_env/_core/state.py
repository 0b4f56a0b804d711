"""A whole game, with its random streams, as one record of a structured array."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .cards import MAX_CARDS_PER_COLOR, MAX_COLORS

SLOTS = 8  # in a hand; a smaller hand leaves the last ones empty
MAX_ROUNDS = 3
NOBODY = -1

Array: TypeAlias = NDArray[Any]
State: TypeAlias = Any  # one record; Numba reads its fields as attributes

# Each field of `Rules` is a field here, under the same name. Checkpoints and pickles store these
# bytes, so a new field goes at the end, and gets a new version in `game/storing.py`.
STATE = np.dtype(
    [
        ("deal_rng", "u8", (1,)),
        # The bots' own stream, so that their choices cannot change the deals.
        ("agent_rng", "u8", (1,)),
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
        ("hands", "i1", (2, SLOTS)),
        ("pile_sizes", "i1", (MAX_COLORS,)),
        ("piles", "i1", (MAX_COLORS, MAX_CARDS_PER_COLOR)),  # from the bottom
        ("decks", "i1", (MAX_ROUNDS, MAX_COLORS * MAX_CARDS_PER_COLOR)),  # the hands, then the top
        ("max_value", "i1"),
        ("wager_cards", "i1"),
        ("hand_size", "i1"),
        ("cost", "i1"),
        ("bonus", "i1"),
        ("bonus_length", "i1"),
        ("is_sampled", "?"),  # whether it was sampled from a view, and so has no record
    ],
    align=True,
)
