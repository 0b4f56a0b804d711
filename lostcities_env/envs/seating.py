"""A Gymnasium environment's two seats: the learner's, which must have a move, and the other."""

from typing import Any

from .. import checks
from ..agents.base import BatchAgent
from ..agents.loading import require_known_game
from ..agents.mixture import Opponent, as_opponent
from ..errors import InputError
from ..game import migrations
from ..game.batch import Batch
from ..game.rules import Rules
from ..game.with_options import WithOptions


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


class AgainstOpponent(WithOptions):
    """The other seat of a Gymnasium environment."""

    _opponent: BatchAgent
    _is_game_unstated = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrations.with_private_seats(state))

    @property
    def opponent(self) -> BatchAgent:
        """The agent in the other seat. Setting it is `set_opponent`."""
        return self._opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Opponent) -> None:
        """Change the opponent, from its next turn on."""
        seed = int(self._opponent.rng.bit_generator.random_raw())
        self._seat_opponent(opponent, seed)

    def seed_opponent(self, seed: int) -> None:
        self._opponent = self._opponent.seeded(seed)

    def _seat_players(self, seat: int | None, opponent: Opponent, stated_rules: object) -> None:
        self._fixed_seat = checked_seat(seat, self.rules)
        self._is_game_unstated = stated_rules is None and self.rules.is_standard
        self._seat_opponent(opponent)

    def _seat_opponent(self, opponent: Opponent, seed: int | None = None) -> None:
        agent = as_opponent(opponent, seed)
        self._require_fit(agent)
        self._opponent = agent

    def _require_fit(self, opponent: BatchAgent) -> None:
        """Refuse an opponent that cannot play in this environment."""
        if self._is_game_unstated:
            require_known_game(opponent, self.rules, "rules=")
