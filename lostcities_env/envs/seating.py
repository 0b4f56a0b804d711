"""Which seat the learner of a Gymnasium environment takes. It must have a move to make."""

from ..errors import InputError
from ..game import checks
from ..game.batch import Batch
from ..game.rules import Rules


def checked_seat(seat: int | None, rules: Rules) -> int | None:
    """The seat that the learner takes in every new deal, or None for a random one."""
    seat = checks.one_of("seat", seat, (None, 0, 1))
    if rules.deck_size > 1:
        return seat
    if seat == 1:
        raise InputError("with a deck of one card, a game can end before seat 1 moves; use seat=0")
    return 0


def seat_at(start: Batch, seat: int | None) -> int:
    """The learner's seat in a start position: its fixed seat if it has one, or else the mover's."""
    mover = int(start.players[0])
    if seat in (None, mover):
        return mover
    if start.is_drawing[0]:
        problem = "is in the middle of the opponent's turn"
    elif start.deck_sizes[0] == 1:
        problem = "has one card in the deck, so the opponent could end it"
    else:
        return 1 - mover
    raise InputError(f"that game {problem}. Step it on to the move of seat {seat}, or unset seat")
