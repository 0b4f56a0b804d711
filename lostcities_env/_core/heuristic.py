"""The `heuristic` bot. It reads only what its own seat can see.

It gives each colour a prospect: the score that the expedition should reach with the cards in
hand and a share of those to come. A move is worth what it adds to the bot's own prospect, less
what it hands to the opponent, and a play also earns the price of the turn that it saves.
"""

import math
from typing import Any, NamedTuple

from .actions import DISCARD, DRAW_DECK, DRAW_PILE
from .cards import (
    FITS,
    LOWEST,
    NO_CARD,
    NUMBERS,
    POINTS,
    SIZE,
    WAGERS,
    color_of,
    contains,
    multiplier,
    set_of,
    value_of,
)
from .jit import helper
from .rules import can_take, fits, top_of_pile, unseen
from .state import State


class Style(NamedTuple):
    """The constants of `heuristic-v1`, as tuned by benchmarks/tune_heuristic.py.

    Pickled bots hold these by name, so the names must stay.
    """

    reach: float = 0.36  # the share of fitting unseen cards that it expects to lay
    reach_delay: float = 3.64  # that share is halved when the deck is this small
    held_share: float = 1.04  # what the fitting cards in hand count for
    held_wager: float = 0.72  # what a wager in hand counts for, beside one laid
    wager_margin: float = 1.65  # points to spare before a wager repays
    opening_cost: float = 1.99  # extra caution before a new expedition
    crowding: float = 0.85  # and more for each that is open already
    doubt: float = 9.18  # the uncertainty in points, which gives a weak unopened colour some worth
    bonus_from: float = 6.07  # the expected length at which a bonus for eight cards starts to count
    bonus_slope: float = 0.06
    turn_price: float = 0.47  # what a play earns over a discard, with time to spare
    unloading: float = 0.64  # and for each card in hand that waits on a new expedition
    hurry: float = 24.85  # and on top of that when no turn is spare
    future_cards: float = 0.13  # turns to reserve for each turn's draw
    gift: float = 0.26  # how much the opponent's gain from a discard counts
    gift_unopened: float = 0.35  # the same before they have opened that colour
    gift_wager: float = 5.9  # the points that a wager is worth to them
    clutter: float = 1.64  # the reward for shedding a card that no longer fits
    take: float = 7.32  # what a pile's card must add to beat the deck
    take_late: float = 2.39  # how much less will do as the deck runs out
    stall: float = 17.54  # the worth of delaying the end when short of turns


@helper
def _prospect(s: State, style: Any, expedition: int, held: int, unknown: int, crowd: int) -> float:
    """The expected final score of one colour. `crowd` counts the other open expeditions."""
    ready = held & FITS[expedition]
    to_come = unknown & FITS[expedition] & NUMBERS
    draws = max(s.deck_size - 2, 0)
    reach = style.reach * draws / (draws + style.reach_delay)
    points = POINTS[expedition] + style.held_share * POINTS[ready] + reach * POINTS[to_come]
    length = SIZE[expedition] + style.held_share * SIZE[ready] + reach * SIZE[to_come]

    profit = points - s.cost
    wager_profit = profit - style.wager_margin
    value = profit + wager_profit * (expedition & WAGERS)
    value += style.held_wager * max(wager_profit, 0.0) * (ready & WAGERS)
    bonus_from = style.bonus_from + (s.bonus_length - 8)
    value += s.bonus * min(max((length - bonus_from) * style.bonus_slope, 0.0), 1.0)
    value -= style.opening_cost + style.crowding * crowd
    if expedition != 0:
        return value
    # An unopened colour can be dropped, so it is worth a smooth max(value, 0).
    uncertainty = style.doubt * reach
    return (value + math.sqrt(value * value + 4 * uncertainty * uncertainty)) / 2


@helper
def _survey(s: State) -> tuple[int, int]:
    """Count the mover's open expeditions, and the cards in hand that can be played on them."""
    opened = queued = 0
    for color in range(s.colors):
        expedition = s.expeditions[s.player, color]
        if expedition != 0:
            opened += 1
            queued += SIZE[s.held[s.player, color] & FITS[expedition]]
    return opened, queued


@helper
def _in_time(held: int, expedition: int, turns: int) -> int:
    """The highest playable cards in hand, as many as there are `turns` left to play them."""
    ready = held & FITS[expedition]
    while SIZE[ready] > turns:
        ready -= 1 << LOWEST[ready]
    return ready


@helper
def _gift(s: State, style: Any, card: int) -> float:
    """What discarding this card would give the opponent."""
    you = 1 - s.player
    if s.deck_size <= 2 or not fits(s, you, card):
        return 0.0
    theirs = s.expeditions[you, color_of(card)]
    worth = value_of(card) * multiplier(theirs) if value_of(card) else style.gift_wager
    return worth * (style.gift if theirs != 0 else style.gift_unopened)


@helper
def choose_card(s: State, style: Any) -> int:
    """The play or the discard that is worth most."""
    me = s.player
    turns = (s.deck_size + 1) // 2
    opened, queued = _survey(s)
    spare = turns - queued - style.future_cards * (turns - 1)
    price = style.turn_price + style.hurry / (1 + max(spare, 0.0))

    best = DISCARD
    best_worth = -1e9
    previous = NO_CARD
    for slot in range(s.hand_size):
        card = s.hands[me, slot]
        if card == previous:
            continue
        previous = card
        color = color_of(card)
        mine = s.expeditions[me, color]
        unknown = unseen(s, me, color)
        crowd = opened - (mine != 0)
        rest = s.held[me, color] - set_of(card)
        plan = _in_time(s.held[me, color], mine, turns)
        now = _prospect(s, style, mine, plan, unknown, crowd)

        worth = style.clutter - _gift(s, style, card)
        if fits(s, me, card):
            kept = _in_time(rest, mine, turns - 1)
            worth += _prospect(s, style, mine, kept, unknown, crowd) - now - style.clutter
            after = mine + set_of(card)
            still_held = _in_time(rest, after, turns - 1)
            play = _prospect(s, style, after, still_held, unknown, crowd) - now
            if mine != 0 and contains(plan, card):
                # Short of turns, the cards that score most go first.
                play += price + (queued > turns) * value_of(card) * multiplier(mine)
            elif spare > 0:
                play += style.turn_price + style.unloading * (SIZE[plan] - 1)
            if play > best_worth:
                best = slot
                best_worth = play
        if worth > best_worth:
            best = DISCARD + slot
            best_worth = worth
    return best


@helper
def choose_draw(s: State, style: Any) -> int:
    """The pile whose card is worth most, or the deck if none is worth enough."""
    me = s.player
    opened, queued = _survey(s)
    turns = s.deck_size // 2  # the mover's turns left, if it draws from a pile
    short = queued > (s.deck_size - 1) // 2

    best = DRAW_DECK
    best_worth = style.take - style.take_late * 8 / (8 + s.deck_size)
    for color in range(s.colors):
        if not can_take(s, color):
            continue
        card = top_of_pile(s, color)
        worth = style.stall * short
        if turns > 0 and fits(s, me, card):
            mine = s.expeditions[me, color]
            held = s.held[me, color]
            unknown = unseen(s, me, color)
            crowd = opened - (mine != 0)
            more = held + set_of(card)
            worth += _prospect(s, style, mine, _in_time(more, mine, turns), unknown, crowd)
            worth -= _prospect(s, style, mine, _in_time(held, mine, turns), unknown, crowd)
        if worth > best_worth:
            best = DRAW_PILE + color
            best_worth = worth
    return best
