"""A game as a list of events, what each player sees of it, and histories that look the same."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from .._core.actions import DISCARD, DRAW_DECK, DRAW_PILE
from .._core.state import SLOTS
from ..game.cards import COLOR_NAMES, Card, card_name, full_set
from ..game.rules import Rules
from ..game.view import View


class Kind(StrEnum):
    DEALT = "is dealt"
    DRAWN = "gets"  # from the deck
    PLAYED = "plays"
    DISCARDED = "discards"
    CHOSE_DECK = "draws"
    TOOK = "takes"  # from a pile


BY_CHANCE = (Kind.DEALT, Kind.DRAWN)


class Event(NamedTuple):
    """One node of the game's tree: a seat's move, or a card that chance gives it."""

    seat: int
    kind: Kind
    card: Card | None = None  # None if it is hidden, and in the choice of the deck

    @classmethod
    def of_move(cls, view: View, action: int) -> "Event":
        """The event for one of our own actions, which name slots of the hand and not cards."""
        if action < DRAW_DECK:
            kind = Kind.PLAYED if action < DISCARD else Kind.DISCARDED
            return cls(view.player, kind, view.hand[action % SLOTS])
        if action == DRAW_DECK:
            return cls(view.player, Kind.CHOSE_DECK)
        color = action - DRAW_PILE
        return cls(view.player, Kind.TOOK, Card(color, view.piles[color][-1]))

    def __str__(self) -> str:
        unnamed = "from the deck" if self.kind is Kind.CHOSE_DECK else "a card"
        return f"{self.seat} {self.kind} {card_name(self.card) if self.card else unnamed}"


History = tuple[Event, ...]


class Numbering:
    """OpenSpiel's actions: play each distinct card, discard each, then the deck and each pile.

    A chance outcome is a card's place among the distinct cards.
    """

    def __init__(self, rules: Rules) -> None:
        self.copies = Counter(full_set(rules))
        self.cards = list(self.copies)
        self.places = {card: place for place, card in enumerate(self.cards)}
        self.names = [
            *(f"{verb} {card_name(card)}" for verb in ("play", "discard") for card in self.cards),
            *(f"draw {source}" for source in ("deck", *COLOR_NAMES[: rules.colors])),
        ]

    def action_of(self, event: Event) -> int:
        count = len(self.cards)
        if event.card is None:
            return 2 * count
        if event.kind is Kind.TOOK:
            return 2 * count + 1 + event.card.color
        if event.kind is Kind.DISCARDED:
            return count + self.places[event.card]
        return self.places[event.card]


numbering = functools.lru_cache(maxsize=16)(Numbering)


def by_round(history: Sequence[Event]) -> list[list[Event]]:
    rounds: list[list[Event]] = []
    for event in history:
        if not rounds or (event.kind is Kind.DEALT and rounds[-1][-1].kind is not Kind.DEALT):
            rounds.append([])
        rounds[-1].append(event)
    return rounds


def seen_by(seat: int, history: Sequence[Event]) -> History:
    """The history without the other seat's cards, and without the order in which a hand came."""
    seen: list[Event] = []
    for events in by_round(history):
        shown = [_as_seen_by(seat, event) for event in events]
        dealt = sum(event.kind is Kind.DEALT for event in shown)
        seen += sorted(shown[:dealt]) + shown[dealt:]
    return tuple(seen)


def _as_seen_by(seat: int, event: Event) -> Event:
    is_hidden = event.seat != seat and event.kind in BY_CHANCE
    return Event(event.seat, event.kind) if is_hidden else event


def filled_in(seen: Sequence[Event], rules: Rules, uniform: Callable[[], float]) -> History:
    """The same history with a card in each hidden place, so that every move in it is legal."""
    rounds = (_filled_round(events, rules, uniform) for events in by_round(seen))
    return tuple(event for events in rounds for event in events)


def _filled_round(events: list[Event], rules: Rules, uniform: Callable[[], float]) -> list[Event]:
    """Fill in one round's hidden cards.

    Each card that was laid must have been received at some earlier hidden event. The hidden events
    that are left get cards that nobody has seen.
    """
    held: Counter[tuple[int, Card | None]] = Counter()
    unseen = numbering(rules).copies.copy()
    hidden_places = []

    def random_index(count: int) -> int:
        return min(int(uniform() * count), count - 1)

    def fill(place: int, card: Card) -> None:
        events[place] = events[place]._replace(card=card)
        unseen[card] -= 1

    for place, (seat, kind, card) in enumerate(events):
        if card is None:
            if kind in BY_CHANCE:
                hidden_places.append(place)
        elif kind in (*BY_CHANCE, Kind.TOOK):
            held[seat, card] += 1
            if kind in BY_CHANCE:
                unseen[card] -= 1
        elif held[seat, card]:
            held[seat, card] -= 1
        else:
            fill(hidden_places.pop(random_index(len(hidden_places))), card)
    spare = list(unseen.elements())
    for place in hidden_places:
        fill(place, spare.pop(random_index(len(spare))))
    return events
