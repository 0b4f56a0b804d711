"""A round as an onlooker sees it: every card that is laid or taken, and none that is hidden.

A public position is given by a path, the moves that lead to it from the deal. The functions here
replay a path through the rules, in a game whose hands and deck mean nothing.

A small game has few kinds of cards, so any multiset of them fits in one integer, a `Pack`. The
count of kind k is in three bits from bit 3k on, and `+` and `-` join packs and take them apart.
"""

from typing import Any, TypeAlias

import numpy as np

from .actions import DISCARD, DRAW_DECK, DRAW_PILE, join_turn
from .cards import NO_CARD, SIZE, WAGER, WAGERS, color_of, contains, set_of, value_of, whole_color
from .jit import helper, kernel, shared
from .rules import add_to_hand, draw, is_legal_turn, lay, top_of_pile
from .state import SLOTS, Array, State

Pack: TypeAlias = Any

MAX_KINDS = 21
FROM_DECK = -1  # in place of the kind of a card that was taken

MOVE = np.dtype(
    [
        ("kind", "i1"),  # of the card that is laid, as a place in `kinds`
        ("discards", "i1"),  # 1 for a discard, and 0 for a play
        ("source", "i1"),  # 0 for the deck, and then each colour's pile
        ("taken", "i1"),  # the kind of the card from that pile, or FROM_DECK
        ("child", "i4"),  # the position that follows
    ]
)
POSITION = np.dtype(
    [
        ("unplaced", "i8"),  # a pack of the cards in the deck, or hidden in either hand
        ("known", "i8", (2,)),  # by seat, a pack of the cards in hand that were taken face up
        ("hidden", "i1", (2,)),  # by seat, the number of the other cards in hand
        ("deck_size", "i1"),
        ("lead", "i2"),  # seat 0's
        ("moves", "i2"),  # how many it has; none, once the round is over
    ],
    align=True,
)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@shared
def pack_of(kind: Any) -> Pack:
    """The pack of one card."""
    return 1 << (3 * kind)


@shared
def count_in(pack: Pack, kind: Any) -> Any:
    return (pack >> (3 * kind)) & 7


@kernel
def describe(games: Array, kinds: Array, paths: Array, positions: Array) -> None:
    """Fill in the position at the end of each path.

    `games` holds a new game, and room for two more. `kinds` is each distinct card.
    """
    for row in range(len(paths)):
        s = _replayed(games, kinds, paths[row])
        position = positions[row]
        position.unplaced = _unplaced(s, kinds)
        for seat in range(2):
            position.known[seat] = _packed(s.known[seat], kinds)
            position.hidden[seat] = _hidden_count(s, seat)
        position.deck_size = s.deck_size
        position.lead = s.scores[0] - s.scores[1]
        position.moves = 0
        for kind in range(len(kinds)):
            if _may_hold(s, kinds[kind]):
                for discards in range(2):
                    for source in range(s.colors + 1):
                        position.moves += _allows(s, kinds[kind], discards, source)


@kernel
def list_moves(games: Array, kinds: Array, paths: Array, moves: Array, keys: Array) -> None:
    """List the moves of each position in turn, with a hash of the position that each leads to."""
    listed = 0
    for row in range(len(paths)):
        s = _replayed(games, kinds, paths[row])
        for kind in range(len(kinds)):
            if not _may_hold(s, kinds[kind]):
                continue
            for discards in range(2):
                for source in range(s.colors + 1):
                    if _allows(s, kinds[kind], discards, source):
                        move = moves[listed]
                        move.kind = kind
                        move.discards = discards
                        move.source = source
                        move.taken = _taken_kind(s, kinds, source)
                        games[2] = s
                        _make(games[2], kinds, move)
                        keys[listed] = _key(games[2])
                        listed += 1


@kernel
def fill_views(games: Array, kinds: Array, paths: Array, hands: Array, views: Array) -> None:
    """Make each of `views` a game that shows a path's position, with a hand for its mover.

    As in a game that is made from a view, the other hand holds only its known cards.
    """
    for row in range(len(views)):
        views[row] = _replayed(games, kinds, paths[row])
        s = views[row]
        for color in range(s.colors):
            s.held[s.player, color] = 0
            s.held[1 - s.player, color] = s.known[1 - s.player, color]
        for slot in range(SLOTS):
            s.hands[0, slot] = s.hands[1, slot] = NO_CARD
        for slot in range(s.hand_size):
            add_to_hand(s, s.player, kinds[hands[row, slot]], slot)


@helper
def _replayed(games: Array, kinds: Array, path: Array) -> State:
    games[1] = games[0]
    for move in path:
        _make(games[1], kinds, move)
    return games[1]


@helper
def _make(s: State, kinds: Array, move: Any) -> None:
    s.hands[s.player, 0] = kinds[move.kind]
    lay(s, DISCARD * move.discards)
    draw(s, DRAW_DECK + move.source)


@helper
def _allows(s: State, card: int, discards: int, source: int) -> bool:
    """Whether that turn would be legal, if the mover held the card."""
    s.hands[s.player, 0] = card
    return is_legal_turn(s, join_turn(DISCARD * discards, DRAW_DECK + source, s.colors))


@helper
def _may_hold(s: State, card: int) -> bool:
    color = color_of(card)
    if contains(s.known[s.player, color], card):
        return True
    return _hidden_count(s, s.player) > 0 and contains(_unplaced_of_color(s, color), card)


@helper
def _hidden_count(s: State, seat: int) -> int:
    count = s.hand_size + 0
    for color in range(s.colors):
        count -= SIZE[s.known[seat, color]]
    return count


@helper
def _unplaced_of_color(s: State, color: int) -> int:
    on_table = s.expeditions[0, color] + s.expeditions[1, color] + s.piled[color]
    return whole_color(s) - on_table - s.known[0, color] - s.known[1, color]


@helper
def _unplaced(s: State, kinds: Array) -> Pack:
    pack = 0
    for kind in range(len(kinds)):
        cards = _unplaced_of_color(s, color_of(kinds[kind]))
        pack += _copies(cards, kinds[kind]) * pack_of(kind)
    return pack


@helper
def _packed(sets: Array, kinds: Array) -> Pack:
    """The pack of the cards in each colour's set."""
    pack = 0
    for kind in range(len(kinds)):
        pack += _copies(sets[color_of(kinds[kind])], kinds[kind]) * pack_of(kind)
    return pack


@helper
def _copies(cards: int, card: int) -> int:
    return cards & WAGERS if value_of(card) == WAGER else int(cards & set_of(card) != 0)


@helper
def _taken_kind(s: State, kinds: Array, source: int) -> int:
    if source > 0:
        card = top_of_pile(s, DRAW_DECK + source - DRAW_PILE)
        for kind in range(len(kinds)):
            if kinds[kind] == card:
                return kind
    return FROM_DECK


@helper
def _key(s: State) -> Any:
    """A hash of all that a view shows of a position, or at the end, of all that still counts.

    It has 64 bits, so in a million positions two collide with a chance below 1e-7.
    """
    key = _mixed(_MIXER, s.deck_size)
    for color in range(s.colors):
        key = _mixed(key, _unplaced_of_color(s, color))
        key = _mixed(key, s.known[0, color])
        key = _mixed(key, s.known[1, color])
    if s.done:
        return _mixed(key, s.scores[0] - s.scores[1])
    for color in range(s.colors):
        key = _mixed(key, s.expeditions[0, color])
        key = _mixed(key, s.expeditions[1, color])
        for depth in range(s.pile_sizes[color]):
            key = _mixed(key, s.piles[color, depth])
    key = _mixed(key, s.last_laid)
    key = _mixed(key, s.last_discarded)
    return _mixed(key, s.last_taken)


@helper
def _mixed(key: Any, value: int) -> Any:
    key = (key ^ np.uint64(value + 0)) * _MIXER
    key = (key ^ (key >> np.uint64(32))) * _MIXER
    return key ^ (key >> np.uint64(29))
