"""How actions are numbered.

A card action plays a slot of the hand (0 to 7) or discards it (8 to 15). A draw action takes from
the deck (16) or from a colour's pile (17 on). A whole turn is one of each, in one number. These
functions take integers in compiled code, and also NumPy arrays and torch tensors in Python.
"""

from typing import Any

from .jit import shared
from .state import SLOTS

DISCARD = SLOTS
DRAW_DECK = 2 * SLOTS
DRAW_PILE = 2 * SLOTS + 1


@shared
def join_turn(card_action: Any, draw_action: Any, colors: int) -> Any:
    return card_action * (colors + 1) + draw_action - DRAW_DECK


@shared
def split_turn(turn: Any, colors: int) -> tuple[Any, Any]:
    """Split a whole-turn action into its card action and its draw action."""
    return turn // (colors + 1), DRAW_DECK + turn % (colors + 1)


def action_count(colors: int, whole_turn: bool) -> int:
    return DRAW_DECK * (colors + 1) if whole_turn else DRAW_PILE + colors


def by_card(turns: Any) -> Any:
    """Reshape [games, whole turns] to [games, card actions, draws]. The deck is the first draw."""
    return turns.reshape(turns.shape[0], DRAW_DECK, turns.shape[1] // DRAW_DECK)
