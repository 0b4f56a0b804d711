"""Fill a game's record from a view, and check on the way that it shows a possible game."""

from .actions import DRAW_PILE
from .cards import (
    NO_CARD,
    WAGER,
    WAGERS,
    card_count,
    card_of,
    color_of,
    contains,
    score,
    set_of,
    whole_color,
)
from .jit import helper, kernel
from .rules import NO_PILE, add_to_hand, fits, is_legal, top_of_pile
from .state import NOBODY, Array, State

# What `load_view` returns. A card of which there are too many is returned as itself.
POSSIBLE, NO_SUCH_CARD, OUT_OF_ORDER, NOT_A_FULL_SET, LAID_ELSEWHERE, OTHER_ACTIONS = range(-6, 0)


@kernel
def load_view(games: Array, facts: Array, sizes: bytes, cards: bytes, values: bytes) -> int:
    """`cards` is the hand and both players' known cards; `values` the expeditions and the piles.

    `sizes` holds the length of each of those lists. The game comes blank, with its rules set; the
    other hand and the decks stay blank.
    """
    s = games[0]
    me = facts[0].player
    you = 1 - me
    _load_progress(s, facts[0])
    left = s.held[you]  # the other hand's field serves as scratch space for the unseen cards
    for color in range(s.colors):
        left[color] = whole_color(s)

    at = 0
    for stack in range(3 * s.colors):
        place, color = divmod(stack, s.colors)  # the viewer's side, the other side, and the piles
        for _ in range(sizes[3 + stack]):
            if not (values[at] == WAGER or 2 <= values[at] <= s.max_value):
                return NO_SUCH_CARD
            card = card_of(color, values[at])
            at += 1
            if not _take(left, card):
                return card
            if place == 2:
                s.piles[color, s.pile_sizes[color]] = card
                s.pile_sizes[color] += 1
                s.piled[color] += set_of(card)
            elif fits(s, me ^ place, card):
                s.expeditions[me ^ place, color] += set_of(card)
            else:
                return OUT_OF_ORDER

    hand = sizes[0]
    known = sizes[1]
    their_known = sizes[2]
    drawing = s.laid != NO_CARD
    face_down = 2 * s.hand_size - drawing - hand - their_known
    seen = len(values) + hand + their_known
    if hand != s.hand_size - (drawing and s.player == me) or face_down < 0:
        return NOT_A_FULL_SET
    s.hands[me, s.hand_size - 1] = NO_CARD
    for i in range(len(cards)):
        card = cards[i]
        color = color_of(card)
        if i < hand or i >= hand + known:
            if not _take(left, card):
                return card
            if i < hand:
                add_to_hand(s, me, card, i)
            else:
                s.known[you, color] += set_of(card)
        elif contains(s.held[me, color] - s.known[me, color], card):
            s.known[me, color] += set_of(card)
        else:
            return card
    if seen + face_down + s.deck_size != card_count(s):
        return NOT_A_FULL_SET

    for color in range(s.colors):
        left[color] = s.known[you, color]
        for seat in range(2):
            expedition = s.expeditions[seat, color]
            s.scores[seat] += score(s, expedition)
            s.opened[seat] += expedition != 0
            s.wagered[seat] += expedition & WAGERS
    if not _laid_card_is_on_top(s):
        return LAID_ELSEWHERE
    legal = 0
    for action in range(DRAW_PILE + s.colors):
        legal |= (s.player == me and is_legal(s, action)) << action
    return POSSIBLE if legal == facts[0].legal_actions else OTHER_ACTIONS


@helper
def _load_progress(s: State, facts: State) -> None:
    """Fill in all but the cards."""
    me = facts.player
    s.is_sampled = True
    s.starter = facts.starter
    s.round = facts.round
    s.turn = facts.turn
    s.deck_size = facts.deck_size
    s.laid = facts.laid
    s.blocked_pile = facts.blocked_pile
    s.last_laid = facts.last_laid
    s.last_discarded = facts.last_discarded
    s.last_taken = facts.last_taken
    s.scores[me] = s.banked[me] = facts.banked
    s.scores[1 - me] = s.banked[1 - me] = facts.opponent_banked
    s.done = facts.deck_size == 0 or facts.forfeited
    s.forfeiter = me if facts.forfeited else NOBODY
    if facts.deck_size == 0:
        s.player = (facts.starter + facts.turn) % 2
    else:
        s.player = me if facts.legal_actions or facts.forfeited else 1 - me


@helper
def _take(left: Array, card: int) -> bool:
    """Take a card out of those that are left. Returns whether it was among them."""
    found = contains(left[color_of(card)], card)
    left[color_of(card)] -= found * set_of(card)
    return found


@helper
def _laid_card_is_on_top(s: State) -> bool:
    if s.laid == NO_CARD:
        return bool(s.blocked_pile == NO_PILE)
    color = color_of(s.laid)
    if s.blocked_pile == NO_PILE:
        expedition = s.expeditions[s.player, color]
        return contains(expedition, s.laid) and expedition < max(2 * set_of(s.laid), 4)
    return s.blocked_pile == color and s.pile_sizes[color] > 0 and top_of_pile(s, color) == s.laid
