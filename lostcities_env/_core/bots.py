"""The `random` and `greedy` bots, and the calls through which every bot plays."""

import numpy as np

from . import heuristic
from .actions import DISCARD, DRAW_DECK
from .cards import FITS, LOWEST, NO_CARD, color_of, value_of
from .heuristic import Style
from .jit import helper, kernel
from .rng import below
from .rules import fits, is_legal, lay
from .state import Array, State
from .stepping import finish_turn

RANDOM, GREEDY, HEURISTIC = range(3)
# All bots share this object, since Numba compares equal dtypes field by field at each call.
_STYLE = np.dtype([(name, "f8") for name in Style._fields])


def styles(style: Style) -> Array:
    """The heuristic's constants, in the form that `choose` and `play_turns` take."""
    return np.array([style], _STYLE)


@helper
def _random_action(s: State) -> int:
    """Draw candidates until one is legal, which is uniform over the legal ones."""
    while True:
        if s.laid == NO_CARD:
            action = below(s.agent_rng, DRAW_DECK)
        else:
            action = DRAW_DECK + below(s.agent_rng, s.colors + 1)
        if s.done or is_legal(s, action):
            return action


@helper
def _greedy_action(s: State) -> int:
    """Play the smallest step up; with nothing to play, discard the lowest card. Draw blind."""
    if s.laid != NO_CARD:
        return DRAW_DECK
    best = DISCARD
    best_cost = 100
    for slot in range(s.hand_size):
        card = s.hands[s.player, slot]
        if fits(s, s.player, card):
            top = max(LOWEST[FITS[s.expeditions[s.player, color_of(card)]]] - 1, 0)
            action = slot
            cost = value_of(card) - top
        else:
            action = DISCARD + slot
            cost = 20 + value_of(card)
        if cost < best_cost:
            best = action
            best_cost = cost
    return best


@helper
def _choose(s: State, bot: int, style: Style) -> int:
    if bot == RANDOM:
        return _random_action(s)
    if bot == GREEDY:
        return _greedy_action(s)
    if bot != HEURISTIC:
        raise ValueError("no bot has that number")
    if s.laid == NO_CARD:
        return heuristic.choose_card(s, style)
    return heuristic.choose_draw(s, style)


@kernel
def choose(games: Array, rows: Array, bot: int, styles: Array, actions: Array) -> None:
    for i in range(len(rows)):
        actions[i] = _choose(games[rows[i]], bot, styles[0])


@kernel
def play_turns(games: Array, logs: Array, rows: Array, bot: int, styles: Array) -> None:
    for row in rows:
        s = games[row]
        lay(s, _choose(s, bot, styles[0]))
        finish_turn(s, logs[row], _choose(s, bot, styles[0]))
