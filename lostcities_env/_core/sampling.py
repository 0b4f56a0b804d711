"""Fill in what one player cannot see."""

from .cards import COUNTS, NO_CARD, VALUES, card_count, card_of
from .jit import kernel
from .rules import add_to_hand, shuffle_decks
from .state import Array


@kernel
def place_hidden(games: Array, you: int, orders: Array) -> None:
    """Deal the unseen cards in the order of each row of `orders`: to `you`, and then the deck."""
    for row in range(len(games)):
        s = games[row]
        order = orders[row]
        shuffle_decks(s)  # for the rounds to come
        size = 0
        in_hand = len(order) - s.deck_size
        s.hands[you, s.hand_size - 1] = NO_CARD
        for color in range(s.colors):
            s.held[you, color] = 0
            for rank in range(len(VALUES)):
                for _ in range(COUNTS[s.known[you, color], rank]):
                    add_to_hand(s, you, card_of(color, VALUES[rank]), size)
                    size += 1
        for i in range(in_hand):
            add_to_hand(s, you, order[i], size + i)
        for i in range(1, s.deck_size + 1):
            s.decks[s.round, card_count(s) - i] = order[len(order) - i]
