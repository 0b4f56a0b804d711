"""Translation between the core's records and views, cards and decks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .._core import cards as sets
from .._core import stepping
from .._core.cards import COLOR_VALUES, MAX_COLORS, NO_CARD, card_of, color_of, set_of, value_of
from .._core.rules import NO_PILE
from .._core.state import HAND_SIZE, NOBODY, STATE, Array
from ..errors import InputError
from . import checks
from .cards import CARDS, CODES, VALUES_IN, Card, Turn, card_name
from .options import Rules
from .view import Piles, View

_FULL_SETS = {n: sorted(card_of(c, v) for c in range(n) for v in COLOR_VALUES) for n in (5, 6)}


def blank_games(rules: Rules, count: int) -> Array:
    games = np.zeros(count, STATE)
    games["colors"], games["rounds"] = rules.colors, rules.rounds
    games["piles_close_after"] = rules.piles_close_after
    return games


def raw(games: Array) -> Array:
    """Games as rows of bytes, which NumPy copies far faster than records."""
    return games.view(np.uint8).reshape(len(games), STATE.itemsize)


def from_raw(rows: Array) -> Array:
    return rows.reshape(-1).view(STATE)


def encode_decks(decks: Any, rules: Rules) -> list[list[int]]:
    try:
        coded = [[_code(card, rules.colors) for card in deck] for deck in decks]
    except TypeError:
        raise InputError("decks must hold one list of (color, value) for each round") from None
    if len(coded) != rules.rounds:
        raise InputError(
            f"decks must hold one deck for each round: {rules.rounds}, not {len(coded)}"
        )
    for number, deck in enumerate(coded):
        if sorted(deck) != _FULL_SETS[rules.colors]:
            have, want = Counter(deck), Counter(_FULL_SETS[rules.colors])
            raise InputError(
                f"deck {number} is not a full set of {want.total()} cards: it has {len(deck)}, "
                f"lacks {_some(want - have)} and has too many of {_some(have - want)}"
            )
    return coded


def _some(codes: Counter[int]) -> str:
    names = [card_name(CARDS[code]) for code in sorted(codes)]
    return ", ".join(names[:4] + ["..."] * (len(names) > 4)) or "none"


def _code(card: Any, colors: int) -> int:
    try:
        color, value = card
        if type(color) is not int or type(value) is not int:
            color, value = checks.integer("color", color, 0), checks.integer("value", value, 0)
        if color < colors:
            return CODES[Card(color, value)]
    except (TypeError, ValueError, KeyError):
        pass
    raise InputError(
        f"{card!r} is not a card: that is (color, value), with a colour from 0 to {colors - 1} "
        "and a value of 0 (a wager) or from 2 to 10"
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
    me, colors = s["player"] if seat is None else seat, rules.colors
    expeditions, known = s["expeditions"].tolist(), s["known"].tolist()
    piles = zip(value_of(s["piles"][:colors]).tolist(), s["pile_sizes"].tolist(), strict=False)
    last, banked = CARDS.get(s["last_laid"]), s["banked"].tolist()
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
    )


def _values(by_color: list[int]) -> Piles:
    return tuple(VALUES_IN[cards] for cards in by_color)


def _cards(by_color: list[int]) -> tuple[Card, ...]:
    return tuple(Card(c, value) for c, cards in enumerate(by_color) for value in VALUES_IN[cards])


def start_of_turn(view: View) -> View:
    """The mover's view before this turn's card was laid, but for `known` and `legal_actions`."""
    if view.laid is None or not len(view.legal_actions):
        return view
    place = "expeditions" if view.blocked_pile is None else "piles"
    stacks = list(getattr(view, place))
    stacks[view.laid[0]] = stacks[view.laid[0]][:-1]
    fields = {name: getattr(view, name) for name in View.__dataclass_fields__}
    changes: dict[str, Any] = {place: tuple(stacks), "laid": None, "blocked_pile": None}
    hand = tuple(sorted(Card(*card) for card in (*view.hand, view.laid)))
    return replace(View(**fields), phase="card", hand=hand, **changes)


def write_view(view: View) -> tuple[Array, Rules]:
    """A lone game that holds this view, with the other hand and the decks left blank."""
    try:
        rules = Rules(view.colors, view.rounds, view.piles_close_after)
        game = blank_games(rules, 1)
        _write_progress(game[0], view, rules)
        _write_cards(game[0], view, rules)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"not a view of a possible game: {error}") from error
    return game, rules


def _write_progress(s: Any, view: View, rules: Rules) -> None:
    me = checks.one_of("player", view.player, (0, 1))
    s["starter"] = starter = checks.one_of("starter", view.starter, (0, 1))
    s["round"] = checks.integer("round", view.round, 0, rules.rounds - 1)
    s["turn"] = turn = checks.integer("turn", view.turn, 0, 2**30)
    over = view.round == rules.rounds - 1
    s["deck_size"] = checks.integer("deck_size", view.deck_size, int(not over), rules.deck_size)
    s["done"], s["forfeiter"] = view.deck_size == 0, NOBODY
    if view.deck_size == 0:
        s["player"] = (starter + turn) % 2
    elif len(view.hand) < HAND_SIZE and not len(view.legal_actions):  # it forfeited its draw
        s["player"], s["done"], s["forfeiter"] = me, True, me
    else:
        s["player"] = me if len(view.legal_actions) else 1 - me
    own, other = (checks.integer("banked", points, -5000, 5000) for points in view.banked)
    s["banked"] = (other, own) if me else (own, other)

    def code(card: Any) -> int:
        return NO_CARD if card is None else _code(card, rules.colors)

    s["laid"] = code(view.laid)
    blocked = checks.one_of("blocked_pile", view.blocked_pile, (None, *range(rules.colors)))
    s["blocked_pile"] = NO_PILE if blocked is None else blocked
    last, discarded, taken = view.last_turn or (None, False, None)
    s["last_laid"], s["last_discarded"], s["last_taken"] = code(last), discarded, code(taken)


def _write_cards(s: Any, view: View, rules: Rules) -> None:
    me, you, colors = view.player, 1 - view.player, rules.colors
    hand, known, their_known = (
        sorted(_code(card, colors) for card in cards)
        for cards in (view.hand, view.known, view.opponent_known)
    )
    mine, theirs, piles = (
        [[_code((c, v), colors) for v in stack] for c, stack in zip(range(colors), by, strict=True)]
        for by in (view.expeditions, view.opponent_expeditions, view.piles)
    )
    laid, their_laid, piled = ([c for stack in by for c in stack] for by in (mine, theirs, piles))

    seen = Counter(hand + their_known + laid + their_laid + piled)
    if extra := seen - Counter(_FULL_SETS[colors]) or Counter(known) - Counter(hand):
        raise InputError(f"it has too many of {_some(extra)}")
    drawing = view.laid is not None
    hand_size = HAND_SIZE - (drawing and s["player"] == me)
    hidden = 2 * HAND_SIZE - drawing - hand_size - len(their_known)
    total = seen.total() + hidden + view.deck_size
    if len(hand) != hand_size or hidden < 0 or total != len(_FULL_SETS[colors]):
        raise InputError("its hands, table and deck do not add up to a full set of cards")

    s["hands"][me] = hand + [NO_CARD] * (HAND_SIZE - hand_size)
    s["held"][me], s["known"][me] = _sets(hand), _sets(known)
    s["held"][you] = s["known"][you] = _sets(their_known)
    s["expeditions"][me], s["expeditions"][you] = _sets(laid), _sets(their_laid)
    s["piled"] = _sets(piled)
    for color, pile in enumerate(piles):
        s["piles"][color, : len(pile)], s["pile_sizes"][color] = pile, len(pile)
    s["scores"] = s["banked"] + sets.SCORE[s["expeditions"]].sum(axis=1)


def _sets(codes: Iterable[int]) -> list[int]:
    by_color = [0] * MAX_COLORS
    for code in codes:
        by_color[color_of(code)] += set_of(code)
    return by_color
