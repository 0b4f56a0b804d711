"""Our game with explicit chance: each card is chosen just before the core deals or draws it."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from .._core.actions import DRAW_DECK
from .._core.cards import card_count
from ..errors import IllegalActionError
from ..game.cards import CODES, Card
from ..game.game import Game
from ..game.rules import Rules
from ..game.view import View
from .history import Event, History, Kind, numbering


@dataclass(frozen=True)
class Position:
    """A point in a game. It is immutable, so that clones of a state can share it.

    The game's decks hold the true cards only as far as chance has chosen them. A draw from the deck
    waits until its card is chosen, and a round's last draw until the next round's hands are too.
    """

    game: Game
    history: History
    chosen: tuple[Card, ...]  # the cards that chance has chosen, through all the rounds
    awaited: tuple[Event, ...]  # the cards that chance must choose before the game goes on

    @classmethod
    def first(cls, rules: Rules) -> Self:
        return cls(Game.under(rules, seed=0), (), (), _deal(rules))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @property
    def is_dealt(self) -> bool:
        """Whether the first hands are known. Until then the game holds placeholders."""
        return len(self.chosen) >= 2 * self.game.rules.hand_size

    @functools.cached_property
    def view(self) -> View:
        return self.game.view()

    @functools.cached_property
    def moves(self) -> dict[int, int]:
        """Our action for each of OpenSpiel's legal ones. Identical wagers are one move there."""
        numbers = numbering(self.game.rules)
        view = self.view
        return {numbers.action_of(Event.of_move(view, own)): own for own in view.legal_actions}

    @functools.cached_property
    def chances(self) -> dict[int, float]:
        rules = self.game.rules
        numbers = numbering(rules)
        in_round = len(self.chosen) % card_count(rules)
        left = numbers.copies.copy()
        left.subtract(self.chosen[len(self.chosen) - in_round :])
        count = card_count(rules) - in_round
        return {numbers.places[card]: copies / count for card, copies in left.items() if copies}

    def after(self, action: int) -> "Position":
        """The position after one of OpenSpiel's actions or chance outcomes."""
        legal = self.chances if self.awaited else self.moves
        if action not in legal:
            raise IllegalActionError(
                f"action {action} is illegal. The legal ones are {sorted(legal)}"
            )
        if self.awaited:
            return self._after_chance(numbering(self.game.rules).cards[action])
        return self._after_move(self.moves[action])

    def after_all(self, events: Iterable[Event]) -> "Position":
        position = self
        numbers = numbering(self.game.rules)
        for event in events:
            position = position.after(numbers.action_of(event))
        return position

    def _after_move(self, action: int) -> "Position":
        view = self.view
        history = (*self.history, Event.of_move(view, action))
        if action == DRAW_DECK:
            awaited: tuple[Event, ...] = (Event(view.player, Kind.DRAWN),)
            if view.deck_size == 1 and view.round + 1 < view.rounds:
                awaited += _deal(self.game.rules)
            return Position(self.game, history, self.chosen, awaited)
        game = self.game.copy()
        game.step(action)
        return Position(game, history, self.chosen, ())

    def _after_chance(self, card: Card) -> "Position":
        event, *awaited = self.awaited
        game = self.game
        chosen = (*self.chosen, card)
        if not awaited:
            game = game.copy()
            game.batch.stack_decks([CODES[card] for card in chosen])
            if self.is_dealt:
                game.step(DRAW_DECK)
            else:
                game.batch.restart()
        return Position(game, (*self.history, event._replace(card=card)), chosen, tuple(awaited))


@functools.cache
def _deal(rules: Rules) -> tuple[Event, ...]:
    return tuple(Event(seat, Kind.DEALT) for seat in (0, 1) for _ in range(rules.hand_size))
