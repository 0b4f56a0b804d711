"""The rules of Lost Cities. Scoring, and which cards fit an expedition, are in `cards`.

Where the printed rules are silent:
- With level totals, the player who went second starts the next round.
- Players remember the cards that were face up (`known`, and whole piles).
- The piles close for drawing after `piles_close_after` turns of a round.
"""

from .actions import DISCARD, DRAW_DECK, DRAW_PILE, join_turn, split_turn
from .cards import (
    FITS,
    NO_CARD,
    WAGER,
    card_count,
    card_of,
    cards_per_color,
    color_of,
    contains,
    nth_value,
    score,
    set_of,
    value_of,
    whole_color,
)
from .jit import helper
from .rng import shuffle
from .state import NOBODY, SLOTS, State

NO_PILE = -1


@helper
def shuffle_decks(s: State) -> None:
    for round_ in range(s.rounds):
        deck = s.decks[round_, : card_count(s)]
        per_color = cards_per_color(s)
        for place in range(per_color):
            value = nth_value(s, place)
            for color in range(s.colors):
                deck[color * per_color + place] = card_of(color, value)
        shuffle(s.deal_rng, deck)


@helper
def start_game(s: State) -> None:
    s.round = s.turns = s.closed_rounds = s.starter = 0
    s.done = False
    s.forfeiter = NOBODY
    s.is_sampled = False
    for seat in range(2):
        s.scores[seat] = s.opened[seat] = s.wagered[seat] = 0
    s.paid[0] = s.paid[1] = s.paid[2] = 0
    _start_round(s)


@helper
def _start_round(s: State) -> None:
    for color in range(s.colors):
        s.piled[color] = s.pile_sizes[color] = 0
    for seat in range(2):
        s.banked[seat] = s.scores[seat]
        for color in range(s.colors):
            s.held[seat, color] = s.known[seat, color] = s.expeditions[seat, color] = 0
        for size in range(s.hand_size):
            add_to_hand(s, seat, s.decks[s.round, seat * s.hand_size + size], size)
    s.deck_size = card_count(s) - 2 * s.hand_size
    s.player = s.starter
    s.turn = 0
    s.laid = s.last_laid = s.last_taken = NO_CARD
    s.blocked_pile = NO_PILE
    s.last_discarded = False


@helper
def add_to_hand(s: State, seat: int, card: int, size: int) -> None:
    """Sort a card into a hand that holds `size` cards."""
    slot = size
    while slot > 0 and s.hands[seat, slot - 1] > card:
        s.hands[seat, slot] = s.hands[seat, slot - 1]
        slot -= 1
    s.hands[seat, slot] = card
    s.held[seat, color_of(card)] += set_of(card)


@helper
def top_of_deck(s: State) -> int:
    return s.decks[s.round, card_count(s) - s.deck_size]


@helper
def top_of_pile(s: State, color: int) -> int:
    return s.piles[color, s.pile_sizes[color] - 1]


@helper
def unseen(s: State, seat: int, color: int) -> int:
    """The cards that `seat` cannot place: those in the deck, or hidden in the other hand."""
    on_table = s.expeditions[0, color] + s.expeditions[1, color] + s.piled[color]
    return whole_color(s) - on_table - s.held[seat, color] - s.known[1 - seat, color]


@helper
def fits(s: State, seat: int, card: int) -> bool:
    return contains(FITS[s.expeditions[seat, color_of(card)]], card)


@helper
def can_take(s: State, color: int) -> bool:
    return (s.pile_sizes[color] > 0) & (color != s.blocked_pile) & (s.turn < s.piles_close_after)


@helper
def is_legal(s: State, action: int) -> bool:
    if s.done or not 0 <= action < DRAW_PILE + s.colors:
        return False
    if s.laid != NO_CARD:
        return action == DRAW_DECK or (action >= DRAW_PILE and can_take(s, action - DRAW_PILE))
    if action >= DRAW_DECK or action % SLOTS >= s.hand_size:
        return False
    return action >= DISCARD or fits(s, s.player, s.hands[s.player, action])


@helper
def is_legal_turn(s: State, action: int) -> bool:
    card_action, draw_action = split_turn(action, s.colors)
    if not (0 <= card_action < DRAW_DECK and is_legal(s, card_action)):
        return False
    pile = draw_action - DRAW_PILE
    card = s.hands[s.player, card_action % SLOTS]
    takes_back = card_action >= DISCARD and pile == color_of(card)
    return draw_action == DRAW_DECK or (can_take(s, pile) and not takes_back)


@helper
def lay(s: State, action: int) -> None:
    me = s.player
    slot = action % SLOTS
    card = s.hands[me, slot]
    color = color_of(card)
    for later in range(slot, SLOTS - 1):
        s.hands[me, later] = s.hands[me, later + 1]
    s.hands[me, SLOTS - 1] = NO_CARD
    s.held[me, color] -= set_of(card)
    if contains(s.known[me, color], card):
        s.known[me, color] -= set_of(card)
    s.laid = card
    s.card_action = action

    if action >= DISCARD:
        s.piles[color, s.pile_sizes[color]] = card
        s.pile_sizes[color] += 1
        s.piled[color] += set_of(card)
        s.blocked_pile = color
    else:
        before = s.expeditions[me, color]
        s.expeditions[me, color] += set_of(card)
        s.scores[me] += score(s, s.expeditions[me, color]) - score(s, before)
        s.opened[me] += before == 0
        s.wagered[me] += value_of(card) == WAGER


@helper
def unlay(s: State) -> None:
    """Take back the card laid in this turn, in the fields that the mover's observation reads."""
    me = s.player
    card = s.laid
    color = color_of(s.laid)
    if s.blocked_pile == NO_PILE:
        s.scores[me] -= score(s, s.expeditions[me, color])
        s.expeditions[me, color] -= set_of(card)
        s.scores[me] += score(s, s.expeditions[me, color])
    else:
        s.pile_sizes[color] -= 1
        s.piled[color] -= set_of(card)
    add_to_hand(s, me, card, s.hand_size - 1)
    s.laid = NO_CARD
    s.blocked_pile = NO_PILE


@helper
def draw(s: State, action: int) -> None:
    me = s.player
    if action == DRAW_DECK:
        card = top_of_deck(s)
        s.last_taken = NO_CARD
        s.deck_size -= 1
    else:
        color = action - DRAW_PILE
        card = s.last_taken = top_of_pile(s, color)
        s.pile_sizes[color] -= 1
        s.piled[color] -= set_of(card)
        s.known[me, color] += set_of(card)
    add_to_hand(s, me, card, s.hand_size - 1)

    s.last_laid = s.laid
    s.last_discarded = s.blocked_pile != NO_PILE
    s.last_action = join_turn(s.card_action, action, s.colors)
    s.laid = NO_CARD
    s.blocked_pile = NO_PILE
    s.player = 1 - me
    s.turn += 1
    s.turns += 1
    if s.deck_size == 0:
        _end_round(s)


@helper
def _end_round(s: State) -> None:
    s.closed_rounds += s.turn > s.piles_close_after
    if s.round + 1 == s.rounds:
        s.done = True
        return
    lead = s.scores[0] - s.scores[1]
    if lead == 0:
        s.starter = 1 - s.starter
    else:
        s.starter = 0 if lead > 0 else 1
    s.round += 1
    _start_round(s)
