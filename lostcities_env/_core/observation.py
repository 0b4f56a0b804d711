"""The one encoder of observations, action masks and the critic's hidden features."""

from typing import Any, NamedTuple

import numpy as np

from . import layout
from .actions import DISCARD, DRAW_DECK, DRAW_PILE, join_turn
from .cards import (
    COUNTS,
    EVERY_CARD,
    FITS,
    LOWEST,
    MAX_CARDS_PER_COLOR,
    NO_CARD,
    POINTS,
    SIZE,
    color_of,
    multiplier,
    score,
    set_of,
    value_of,
)
from .jit import helper
from .layout import COLOR_WIDTH, DECK_STEPS, LIMIT
from .rules import NO_PILE, can_take, fits, top_of_deck, unseen
from .state import SLOTS, Array, State

_COLOR = layout.record(layout.COLOR_PARTS)
_TABLE = layout.record(layout.TABLE_PARTS)
_SIDE = layout.record(layout.OWN_SIDE)
_PRIVILEGED = layout.record(layout.PRIVILEGED_PARTS)
_SIDES_START = layout.spans(layout.COLOR_PARTS)["started"].start
_SIDES_END = _SIDES_START + 2 * _SIDE.itemsize


def _as_records(rows: Array) -> Array:
    """Make each row of a table one record, so that `_copy` moves it whole, not byte by byte."""
    return rows.astype(np.int8).view([("bytes", "i1", rows.shape[1:])])[:, 0].copy()


_CARD_SETS = _as_records(COUNTS)
_DECK_AT_MOST = _as_records(np.arange(128)[:, None] <= DECK_STEPS)
_NUMBERS = np.arange(100 * LIMIT + 100)
_DIGITS = _as_records(np.column_stack([_NUMBERS // 100, _NUMBERS // 10 % 10, _NUMBERS % 10]))
_QUARTER_POINTS = (POINTS + 2) // 4
# Points / 5, rounded and clipped. A negative number of points indexes the table from its end.
_FIFTHS = np.clip((np.r_[0:1024, -1024:0] + 2) // 5, -LIMIT, LIMIT).astype(np.int8)


class _Scoring(NamedTuple):
    cost: int
    bonus: int
    bonus_length: int


# Working out the scores makes an observation a tenth slower, so the usual ones are in a table.
_USUAL = _Scoring(cost=20, bonus=20, bonus_length=8)
_USUAL_FIFTHS = _FIFTHS[[score(_USUAL, cards) for cards in range(EVERY_CARD + 1)]]


@helper
def write_observation(s: State, me: int, out: Array) -> None:
    me &= 1
    # Of the unseen cards each player draws about half the deck, and the opponent holds a hand.
    share = 32 * s.deck_size // (s.deck_size + s.hand_size)
    blocks = out[: s.colors * COLOR_WIDTH].view(_COLOR)
    for color in range(s.colors):
        _write_color(s, me, color, share, blocks[color:])
    _write_table(s, me, out[s.colors * COLOR_WIDTH :].view(_TABLE)[0])

    if s.last_laid != NO_CARD:
        last = blocks[color_of(s.last_laid)]
        last.last_played = _shown(s.last_laid) * (not s.last_discarded)
        last.last_discarded = _shown(s.last_laid) * s.last_discarded
    if s.last_taken != NO_CARD:
        blocks[color_of(s.last_taken)].last_taken = _shown(s.last_taken)
    if s.laid != NO_CARD:
        now = blocks[color_of(s.laid)]
        now.laid = _shown(s.laid)
        now.blocked = s.blocked_pile != NO_PILE


@helper
def _write_color(s: State, me: int, color: int, share: int, blocks: Array) -> None:
    has_usual_scoring = (s.cost, s.bonus, s.bonus_length) == _USUAL
    held = _set(s.held[me, color])
    known = _set(s.known[me ^ 1, color])
    mine = _set(s.expeditions[me, color])
    theirs = _set(s.expeditions[me ^ 1, color])
    unknown = _set(unseen(s, me, color))
    piled = _set(s.piled[color])
    playable = held & FITS[mine]
    to_come = unknown & FITS[mine]
    out = blocks[0]
    pile = s.piles[color]
    size = s.pile_sizes[color]
    top = _set(set_of(pile[max(size - 1, 0)]) * (size > 0))
    second = _set(set_of(pile[max(size - 2, 0)]) * (size > 1))

    _copy(out.hand, _CARD_SETS, held)
    _copy(out.playable, _CARD_SETS, playable)
    _copy(out.gifts, _CARD_SETS, held & FITS[theirs])
    _copy(out.to_come, _CARD_SETS, to_come)
    _copy(out.opponent_prospects, _CARD_SETS, _set(unknown + known) & FITS[theirs])
    _copy(out.pile_top, _CARD_SETS, top)
    _copy(out.unseen, _CARD_SETS, unknown)
    _copy(out.opponent_known, _CARD_SETS, known)
    _copy(out.expedition, _CARD_SETS, mine)
    _copy(out.opponent_expedition, _CARD_SETS, theirs)

    sides = blocks.view(np.int8)[_SIDES_START:_SIDES_END].view(_SIDE)
    _write_side(sides[0], mine, held, unknown, top, second, piled)
    _write_side(sides[1], theirs, known, unknown, top, second, piled)
    if has_usual_scoring:
        _write_usual_scores(sides[0], mine, held, unknown, share * 3 // 4)
        _write_usual_scores(sides[1], theirs, known, unknown, 56 - share)
    else:
        _write_scores(s, sides[0], mine, held, unknown, share * 3 // 4)
        _write_scores(s, sides[1], theirs, known, unknown, 56 - share)

    lowest = LOWEST[playable]
    skipped = to_come & ((1 << lowest) - 1)
    out.next_value = max(lowest, 1) * (playable != 0)
    out.skipped_count = SIZE[skipped]
    out.skipped_points = _quarter(POINTS[skipped] * multiplier(mine))

    out.last_played = out.last_discarded = out.last_taken = out.laid = out.blocked = 0
    for depth in range(MAX_CARDS_PER_COLOR):
        out.pile[depth] = 0
    for depth in range(MAX_CARDS_PER_COLOR):
        if depth >= size:  # the loop has a fixed bound, since vectorising so short a loop slows it
            break
        out.pile[depth] = _shown(pile[size - 1 - depth])


@helper
def _write_side(
    out: Any, expedition: int, held: int, unknown: int, top: int, second: int, pile: int
) -> None:
    fitting = FITS[expedition]
    ready = held & fitting
    to_come = unknown & fitting
    out.started = expedition != 0
    out.wagers = multiplier(expedition) - 1
    out.length = SIZE[expedition]
    out.points = _QUARTER_POINTS[expedition]
    out.ready_count = SIZE[ready]
    out.ready_points = _QUARTER_POINTS[ready]
    out.to_come_count = SIZE[to_come]
    out.to_come_points = _QUARTER_POINTS[to_come]
    out.pile_top_fits = top & fitting != 0
    out.pile_second_fits = second & fitting != 0
    out.pile_top_points = _quarter(POINTS[top & fitting] * multiplier(expedition))
    out.pile_points = _QUARTER_POINTS[pile & fitting]


@helper
def _write_scores(s: State, out: Any, expedition: int, held: int, unknown: int, share: int) -> None:
    with_ready = _set(expedition + (held & FITS[expedition]))
    out.score = _fifth(score(s, expedition))
    out.ready_score = _fifth(score(s, with_ready))
    out.outlook = _outlook(s, with_ready, unknown & FITS[expedition], share)


@helper
def _write_usual_scores(out: Any, expedition: int, held: int, unknown: int, share: int) -> None:
    with_ready = _set(expedition + (held & FITS[expedition]))
    out.score = _USUAL_FIFTHS[expedition]
    out.ready_score = _USUAL_FIFTHS[with_ready]
    out.outlook = _outlook(_USUAL, with_ready, unknown & FITS[expedition], share)


@helper
def _write_table(s: State, me: int, out: Any) -> None:
    queued = opponent_queued = 0
    for color in range(s.colors):
        mine = _set(s.expeditions[me, color])
        theirs = _set(s.expeditions[me ^ 1, color])
        queued += SIZE[_set(s.held[me, color]) & FITS[mine]] * (mine != 0)
        opponent_queued += SIZE[_set(s.known[me ^ 1, color]) & FITS[theirs]] * (theirs != 0)
    out.queued = queued
    out.opponent_queued = opponent_queued
    out.spare_turns = min(max((s.deck_size + 1) // 2 - queued, -4), 4)
    deck_size = s.deck_size
    _copy(out.deck_at_most, _DECK_AT_MOST, deck_size)
    out.deck_fours = min(deck_size // 4, LIMIT)
    out.deck_odd = deck_size % 2

    lead = s.scores[me] - s.scores[1 - me]
    banked_lead = s.banked[me] - s.banked[1 - me]
    out.round_lead = _clip((lead - banked_lead + 5) // 10)
    out.banked_lead = _clip((banked_lead + 5) // 10)
    out.lead = _clip(lead // 2)
    for i in range(2):
        out.rounds_to_follow[i] = s.rounds - s.round - 1 > i

    for slot in range(SLOTS):
        card = s.hands[me, slot]
        out.slot_colors[slot] = color_of(card)
        out.slot_ranks[slot] = max(value_of(card) - 1, 0) * (card != NO_CARD)
    out.to_move = s.player == me and not s.done
    out.drawing = s.laid != NO_CARD
    out.started_round = s.starter == me
    out.round = s.round
    _write_digits(out.deck_size, deck_size)
    _write_digits(out.turn, s.turn)
    _write_digits(out.turns_until_close, max(s.piles_close_after - s.turn, 0))
    _write_digits(out.banked, s.banked[me])
    _write_digits(out.opponent_banked, s.banked[1 - me])


@helper
def write_privileged(s: State, me: int, block: Array) -> None:
    colors = block.view(_PRIVILEGED)
    for color in range(s.colors):
        out = colors[color]
        held = s.held[1 - me, color]
        theirs = s.expeditions[1 - me, color]
        playable = held & FITS[theirs]
        deck = unseen(s, me, color) + s.known[1 - me, color] - held
        on_top = s.deck_size > 0 and color_of(top_of_deck(s)) == color
        _copy(out.opponent_hand, _CARD_SETS, held)
        _copy(out.opponent_playable, _CARD_SETS, playable)
        _copy(out.deck, _CARD_SETS, deck)
        _copy(out.deck_top, _CARD_SETS, set_of(top_of_deck(s)) if on_top else 0)
        out.opponent_playable_count = SIZE[playable]
        out.opponent_playable_points = _QUARTER_POINTS[playable]
        out.opponent_playable_score = _fifth(score(s, _set(theirs + playable)))
        out.opponent_true_outlook = _outlook(s, theirs + playable, deck & FITS[theirs], 24)


@helper
def write_mask(s: State, me: int, whole_turn: bool, out: Array) -> None:
    for action in range(len(out)):
        out[action] = 0
    if s.done or s.player != me:
        return
    if whole_turn:
        _write_turn_mask(s, out)
    elif s.laid == NO_CARD:
        for slot in range(s.hand_size):
            out[slot] = fits(s, me, s.hands[me, slot])
            out[DISCARD + slot] = 1
    else:
        out[DRAW_DECK] = 1
        for color in range(s.colors):
            out[DRAW_PILE + color] = can_take(s, color)


@helper
def _write_turn_mask(s: State, out: Array) -> None:
    for slot in range(s.hand_size):
        card = s.hands[s.player, slot]
        playable = fits(s, s.player, card)
        play = join_turn(slot, DRAW_DECK, s.colors)
        discard = join_turn(DISCARD + slot, DRAW_DECK, s.colors)
        out[play] = playable
        out[discard] = 1
        for color in range(s.colors):
            is_open = can_take(s, color)
            out[play + 1 + color] = is_open & playable
            out[discard + 1 + color] = is_open & (color != color_of(card))


@helper
def _outlook(rules: Any, cards: int, to_come: int, share: int) -> int:
    """Estimate an expedition's final score, divided by 5 to fit the observation.

    It counts `cards`, and `share` / 64 of the cards `to_come`. The bonus for a long expedition
    counts in part once the expected length is within two cards of earning it.
    """
    points = 64 * (POINTS[cards] - rules.cost) + share * POINTS[to_come]
    length = 64 * SIZE[cards] + share * SIZE[to_come]
    bonus = rules.bonus * min(max(length - (rules.bonus_length - 2) * 64, 0), 128) // 2
    return _fifth((points * multiplier(cards) + bonus) // 64)


@helper
def _set(cards: int) -> int:
    """Return the set unchanged, but masked so that the compiler knows it is not negative.

    Each table look-up with it then skips the check for a negative index.
    """
    return cards & EVERY_CARD


@helper
def _copy(out: Array, table: Array, row: int) -> None:
    out[:].view(table.dtype)[0] = table[row]


@helper
def _write_digits(out: Array, number: int) -> None:
    _copy(out, _DIGITS, min(abs(number), len(_DIGITS) - 1))
    if number < 0:
        out[0], out[1], out[2] = -out[0], -out[1], -out[2]


@helper
def _shown(card: int) -> int:
    return max(value_of(card), 1)


@helper
def _quarter(points: int) -> int:
    return min((points + 2) // 4, LIMIT)


@helper
def _fifth(points: int) -> int:
    return _FIFTHS[points & (len(_FIFTHS) - 1)]


@helper
def _clip(value: int) -> int:
    return min(max(value, -LIMIT), LIMIT)
