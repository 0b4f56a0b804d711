"""Solve the end of a round exactly, with all cards known and few draws from the piles."""

import numpy as np

from .actions import DISCARD, DRAW_DECK, DRAW_PILE
from .cards import NO_CARD
from .jit import helper, kernel
from .rules import draw, is_legal, lay
from .state import SLOTS, STATE, Array, State

MAX_DECK = 4
PILE_DRAWS = 1
_DEPTH = 2 * (MAX_DECK + PILE_DRAWS) + 2
_UNBOUNDED = 10**6
_FRAME = np.dtype([(name, "i8") for name in ("action", "floor", "ceiling", "pile_draws")])


def solved_leads(games: Array, round_: int) -> Array:
    """Seat 0's lead at the end of that round, if both play perfectly from here."""
    leads = np.empty(len(games), np.int64)
    _solve_all(games, round_, np.empty(_DEPTH, STATE), np.empty(_DEPTH, _FRAME), leads)
    return leads


@kernel
def _solve_all(games: Array, round_: int, states: Array, frames: Array, leads: Array) -> None:
    for row in range(len(games)):
        states[0] = games[row]
        leads[row] = _solve(round_, states, frames)


@helper
def _solve(round_: int, states: Array, frames: Array) -> int:
    """Alpha-beta, with a stack of its own: Numba cannot cache a recursive function."""
    depth = 0
    root = frames[0]
    root.action = -1
    root.floor = -_UNBOUNDED
    root.ceiling = _UNBOUNDED
    root.pile_draws = PILE_DRAWS
    while True:
        s = states[depth]
        frame = frames[depth]
        if s.done or s.round != round_:
            lead = s.scores[0] - s.scores[1]
        elif frame.floor >= frame.ceiling or not _next_action(s, frame):
            lead = frame.floor if s.player == 0 else frame.ceiling
        else:
            depth += 1
            states[depth] = s
            frames[depth] = frame
            frames[depth].action = -1
            if frame.action >= DRAW_PILE:
                frames[depth].pile_draws -= 1
            if frame.action < DRAW_DECK:
                lay(states[depth], frame.action)
            else:
                draw(states[depth], frame.action)
            continue

        if depth == 0:
            return int(lead)
        depth -= 1
        if states[depth].player == 0:
            frames[depth].floor = max(frames[depth].floor, lead)
        else:
            frames[depth].ceiling = min(frames[depth].ceiling, lead)


@helper
def _next_action(s: State, frame: State) -> bool:
    """Move the frame on to the next action worth trying. Returns whether there is one."""
    last = DRAW_DECK + (s.colors if frame.pile_draws > 0 else 0)
    frame.action = max(frame.action + 1, 0 if s.laid == NO_CARD else DRAW_DECK)
    while frame.action <= last and not (is_legal(s, frame.action) and _is_new(s, frame.action)):
        frame.action += 1
    return bool(frame.action <= last)


@helper
def _is_new(s: State, action: int) -> bool:
    """Whether a move still needs trying. A second, identical wager in the hand does not."""
    slot = action % SLOTS
    if action >= 2 * DISCARD or slot == 0:
        return True
    return bool(s.hands[s.player, slot] != s.hands[s.player, slot - 1])
