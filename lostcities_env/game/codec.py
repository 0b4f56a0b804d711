"""Translation between the core's records and views, cards and decks."""

import functools
import struct
from collections import Counter
from dataclasses import asdict
from itertools import chain, repeat
from typing import Any

import numpy as np

from .. import checks
from .._core import loading, stepping
from .._core.actions import DRAW_PILE
from .._core.cards import MAX_COLORS, NO_CARD, value_of
from .._core.rules import NO_PILE
from .._core.state import STATE, Array
from ..errors import InputError
from .cards import CARDS, CODES, VALUES_IN, Card, Turn, card_name, full_set
from .rules import Rules, rules_of
from .view import Piles, View

# No rules allow more than these.
_MAX_DECK = 70
_MAX_BANKED = 5000
_ACTION_BITS = {action: 1 << action for action in range(DRAW_PILE + MAX_COLORS)}
_NO_SUCH_ACTION = 2**40  # as a bit among those of `_ACTION_BITS`
_FACT_NAMES = (
    "player",
    "starter",
    "round",
    "turn",
    "deck_size",
    "banked",
    "opponent_banked",
    "legal_actions",
    "forfeited",
    "laid",
    "blocked_pile",
    "last_laid",
    "last_discarded",
    "last_taken",
)
_FACTS = np.dtype([(name, "i8") for name in _FACT_NAMES])
_FACTS_STRUCT = struct.Struct(f"{len(_FACT_NAMES)}q")
_PROBLEMS = {
    loading.NO_SUCH_CARD: "a card's value is 0 (a wager) or from 2 to the rules' max_value",
    loading.OUT_OF_ORDER: "an expedition must be its wagers, and then rising numbers",
    loading.NOT_A_FULL_SET: "its hands, table and deck do not add up to a full set of cards",
    loading.LAID_ELSEWHERE: "the card laid is not on top of the blocked pile or of its expedition",
    loading.OTHER_ACTIONS: "its legal_actions disagree with its cards",
}


@functools.lru_cache(maxsize=64)
def _blank(rules: Rules) -> bytes:
    """The bytes of a game that holds its rules and no cards."""
    game = np.zeros(1, STATE)
    game["hands"] = NO_CARD
    for key, value in asdict(rules).items():
        game[key] = value
    return game.tobytes()


def blank_games(rules: Rules, count: int) -> Array:
    return np.frombuffer(bytearray(_blank(rules)) * count, STATE)


def raw(games: Array) -> Array:
    """Games as rows of bytes, which NumPy copies far faster than records."""
    return games.view(np.uint8).reshape(len(games), games.itemsize)


def from_raw(rows: Array) -> Array:
    return rows.reshape(-1).view(STATE)


def seed_agents(games: Array, words: Any) -> None:
    """Set the random streams from which the bots draw."""
    games["agent_rng"][:, 0] = words


def last_cards(games: Array) -> tuple[Array, Array, Array]:
    """Each game's last turn: the card laid, and whether it discarded and drew from the deck."""
    laid = games["last_laid"]
    from_deck = (games["last_taken"] == NO_CARD) & (laid != NO_CARD)
    return laid, games["last_discarded"], from_deck


def encode_decks(decks: Any, rules: Rules) -> list[list[int]]:
    """A user's decks as the core's cards. Each must be a full set."""
    try:
        coded = [[_code(card, rules) for card in deck] for deck in decks]
    except TypeError:
        raise InputError("decks must hold one list of (color, value) for each round") from None
    if len(coded) != rules.rounds:
        raise InputError(
            f"decks must hold one deck for each round: {rules.rounds}, not {len(coded)}"
        )
    every_card = [CODES[card] for card in full_set(rules)]
    for number, deck in enumerate(coded):
        if sorted(deck) != every_card:
            raise InputError(
                f"deck {number} is not a full set of {len(every_card)} cards, as the rules {rules} "
                f"have: it has {len(deck)}, and {_faults_of(Counter(deck), Counter(every_card))}"
            )
    return coded


def _faults_of(deck: Counter[int], full: Counter[int]) -> str:
    faults = []
    if missing := full - deck:
        faults.append(f"lacks {_some(missing)}")
    if extra := deck - full:
        faults.append(f"has too many of {_some(extra)}")
    return " and ".join(faults)


def _some(codes: Counter[int]) -> str:
    names = [card_name(CARDS[code]) for code in sorted(codes)]
    if len(names) > 4:
        names[4:] = ["..."]
    return ", ".join(names)


def _code(card: Any, rules: Rules) -> int:
    try:
        color, value = card
        if type(color) is not int or type(value) is not int:
            color = checks.integer("color", color, 0)
            value = checks.integer("value", value, 0)
        if color < rules.colors and value <= rules.max_value:
            return CODES[color, value]
    except (TypeError, ValueError, KeyError):
        pass
    raise InputError(
        f"{card!r} is not a card of the rules {rules}: that is (color, value), with a colour from "
        f"0 to {rules.colors - 1} and a value of 0 (a wager) or from 2 to {rules.max_value}"
    )


def legal_actions(
    game: Array, rules: Rules, seat: int, whole_turn: bool = False
) -> tuple[int, ...]:
    masks = np.empty((1, rules.action_count(whole_turn)), np.int8)
    stepping.mask(game, np.array([seat], np.int8), masks, whole_turn)
    return tuple(masks.nonzero()[1].tolist())


def read_view(game: Array, rules: Rules, seat: int | None = None) -> View:
    """The view of a lone game from `seat`, by default the mover's."""
    s: dict[str, Any] = dict(zip(STATE.names or (), game.item(), strict=True))
    me = s["player"] if seat is None else seat
    colors = rules.colors
    expeditions = s["expeditions"].tolist()
    known = s["known"].tolist()
    pile_values = value_of(s["piles"][:colors]).tolist()
    piles = zip(pile_values, s["pile_sizes"].tolist(), strict=False)
    last = CARDS.get(s["last_laid"])
    banked = s["banked"].tolist()
    return View(
        colors=colors,
        player=me,
        phase="card" if s["laid"] == NO_CARD else "draw",
        hand=tuple(CARDS[code] for code in s["hands"][me].tolist() if code != NO_CARD),
        expeditions=_values(expeditions[me][:colors]),
        opponent_expeditions=_values(expeditions[1 - me][:colors]),
        known=_cards(known[me]),
        opponent_known=_cards(known[1 - me]),
        piles=tuple(tuple(pile[:size]) for pile, size in piles),
        laid=CARDS.get(s["laid"]),
        blocked_pile=None if s["blocked_pile"] == NO_PILE else s["blocked_pile"],
        last_turn=last and Turn(last, s["last_discarded"], CARDS.get(s["last_taken"])),
        deck_size=s["deck_size"],
        turn=s["turn"],
        piles_close_after=rules.piles_close_after,
        starter=s["starter"],
        round=s["round"],
        rounds=rules.rounds,
        banked=(banked[me], banked[1 - me]),
        legal_actions=legal_actions(game, rules, me),
        variant=rules.variant,
    )


def _values(by_color: list[int]) -> Piles:
    return tuple(VALUES_IN[cards] for cards in by_color)


def _cards(by_color: list[int]) -> tuple[Card, ...]:
    return tuple(Card(c, value) for c, cards in enumerate(by_color) for value in VALUES_IN[cards])


def write_view(view: View) -> Array:
    """A lone game that holds this view, with the other hand and the decks left blank."""
    try:
        rules = rules_of(view)
        facts = _facts(view, rules)
        hands = (view.hand, view.known, view.opponent_known)
        stacks = (*view.expeditions, *view.opponent_expeditions, *view.piles)
        if not len(stacks) / 3 == len(view.expeditions) == len(view.piles) == view.colors:
            raise InputError("it must have expeditions and a pile for each colour")
        sizes = bytes(map(len, hands + stacks))
        cards = bytes([_code(card, rules) for hand in hands for card in hand])
        values = bytes(chain.from_iterable(stacks))
    except (AttributeError, TypeError, ValueError, struct.error) as error:
        raise InputError(f"not a view of a possible game: {error}") from None
    game = np.frombuffer(bytearray(_blank(rules)), STATE)
    problem = loading.load_view(game, facts, sizes, cards, values)
    if problem != loading.POSSIBLE:
        cause = _PROBLEMS.get(problem) or f"it has too many of {card_name(CARDS[problem])}"
        raise InputError(f"not a view of a possible game: {cause}")
    return game


def _facts(view: View, rules: Rules) -> Array:
    """All of a view but its stacks of cards, as the record that the core reads."""
    colors = rules.colors
    may_be_over = view.round == rules.rounds - 1 and view.laid is None
    own, other = view.banked
    for name, value, low, high in (
        ("player", view.player, 0, 1),
        ("starter", view.starter, 0, 1),
        ("round", view.round, 0, rules.rounds - 1),
        ("turn", view.turn, 0, 2**30),
        ("deck_size", view.deck_size, 0 if may_be_over else 1, _MAX_DECK),
        ("blocked_pile", view.blocked_pile or 0, 0, colors - 1),
        ("banked", own, -_MAX_BANKED, _MAX_BANKED),
        ("banked", other, -_MAX_BANKED, _MAX_BANKED),
    ):
        if type(value) is not int or not low <= value <= high:
            checks.integer(name, value, low, high)
    if view.phase != ("card" if view.laid is None else "draw"):
        raise InputError(f"its phase is {view.phase!r}, and the card laid is {view.laid}")
    last, discarded, taken = view.last_turn or (None, False, None)
    legal = sum(map(_ACTION_BITS.get, view.legal_actions, repeat(_NO_SUCH_ACTION)))
    is_forfeited = len(view.hand) < rules.hand_size and not legal
    packed = _FACTS_STRUCT.pack(
        view.player,
        view.starter,
        view.round,
        view.turn,
        view.deck_size,
        own,
        other,
        legal,
        is_forfeited,
        NO_CARD if view.laid is None else _code(view.laid, rules),
        NO_PILE if view.blocked_pile is None else view.blocked_pile,
        NO_CARD if last is None else _code(last, rules),
        bool(discarded),
        NO_CARD if taken is None else _code(taken, rules),
    )
    return np.frombuffer(packed, _FACTS)
