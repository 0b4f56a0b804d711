"""The value of a best response with perfect recall, by one walk of the tree of public histories.

A turn m lays a card and takes one, and all of it is public but a card from the deck. Let n be a
public history, n.m the one after m, and next(h, m) the hands that hand h can become by m: one if m
takes from a pile, and one for each kind of card that may be in the deck if not.

Going down, R(n, g) is the agent's reach: its chance of making its moves of n, summed over the
orders of cards that leave it with hand g. Coming up, V(n, h) is the responder's value with hand h.

    the agent moves:      R(n.m, g') = sum over g with g' in next(g, m) of R(n, g) policy(m | n, g)
                          V(n, h)    = sum over m of V(n.m, h)

    the responder moves:  R(n.m, g)  = R(n, g)
                          V(n, h)    = max over m of the sum over h' in next(h, m) of V(n.m, h')

    the deck is empty:    V(n, h)    = lead(n) R(n, the cards that are left beside h)

Every order of the cards is equally likely, so that chance is one factor, which the caller applies.
The order in which the responder got its own cards tells it nothing about the rest. So one maximum
for each n and h is all that perfect recall can do.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .public_moves import FROM_DECK, count_in
from .state import Array

FRAME = np.dtype([("position", "i8"), ("move", "i8")])  # the move that is being tried there
FINISHED = -1


class Graph(NamedTuple):
    """Every public position of a round. Histories that reach the same one share it."""

    positions: Array  # of `public_moves.POSITION`; the first is the deal
    first_moves: Array  # for each position, the place in `moves` of its first
    moves: Array  # of `public_moves.MOVE`
    first_views: Array  # for each position, the row of a policy that holds its mover's first hand
    spans: Array  # [positions, seats, 2]: the part of `possible_hands` that each seat may hold
    possible_hands: Array  # each part is in the order of the hands' packs


class Hands(NamedTuple):
    """Every hand by its number. A short hand is one that has laid a card and not yet drawn."""

    kinds: Array  # [hands, slots]
    first_slots: Array  # [hands, kinds]: the first slot that holds that kind, or -1
    without: Array  # [hands, slots]: the short hand that is left
    short_packs: Array  # [short hands]
    with_card: Array  # [short hands, kinds]: the hand that it becomes


class Stack(NamedTuple):
    """The walk's own stack, since Numba cannot cache a recursive function."""

    frames: Array  # [turns + 1], of `FRAME`
    reaches: Array  # [the agent's turns + 1, hands]: R
    values: Array  # [turns + 1, hands]: V
    next_hands: Array  # [kinds]: room for one result of `next`


@kernel
def walk(
    graph: Graph, hands: Hands, policy: Array, seat: int, stack: Stack, depth: int, steps: int
) -> int:
    """Go on for so many steps, and return the depth to go on from, or FINISHED.

    `seat` is the responder's, and `policy` is [views, play or discard, slots, sources].
    """
    for _ in range(steps):
        frame = stack.frames[depth]
        last_move = graph.first_moves[frame.position] + graph.positions[frame.position].moves - 1
        responder_moves = depth % 2 == seat
        if frame.move > last_move:
            if depth == 0:
                return FINISHED
            depth -= 1
            if responder_moves:  # so the agent moved at the level above
                _add_values(graph, seat, stack, depth)
            else:
                _keep_best_values(graph, hands, seat, stack, depth)
            stack.frames[depth].move += 1
        elif responder_moves or _send_reach_down(graph, hands, policy, 1 - seat, stack, depth):
            depth += 1
            _enter(graph, graph.moves[frame.move].child, seat, stack, depth)
        else:
            frame.move += 1  # the agent never makes that move here
    return depth


@kernel
def begin(graph: Graph, seat: int, stack: Stack) -> None:
    """Enter the deal. The first row of the reaches must be filled in."""
    _enter(graph, 0, seat, stack, 0)


@helper
def _enter(graph: Graph, number: int, seat: int, stack: Stack, depth: int) -> None:
    """Give V its first values at a position: for a sum, for a maximum, or at the end the last."""
    stack.frames[depth].position = number
    stack.frames[depth].move = graph.first_moves[number]
    own_hands = _possible(graph, number, seat)
    values = stack.values[depth]
    if graph.positions[number].moves:
        for hand in own_hands:
            values[hand] = -np.inf if depth % 2 == seat else 0.0
        return
    lead = graph.positions[number].lead * (1 - 2 * seat)
    reaches = _reaches(stack, 1 - seat, depth)
    agents_hands = _possible(graph, number, 1 - seat)
    # Two hands that share out the last cards have packs with a fixed sum, so their orders mirror.
    for place in range(len(own_hands)):
        values[own_hands[place]] = lead * reaches[agents_hands[len(own_hands) - 1 - place]]


@helper
def _send_reach_down(
    graph: Graph, hands: Hands, policy: Array, agents_seat: int, stack: Stack, depth: int
) -> bool:
    """Work out R after the agent's move. Returns whether any hand makes that move."""
    number = stack.frames[depth].position
    move = graph.moves[stack.frames[depth].move]
    reaches = _reaches(stack, agents_seat, depth)
    next_reaches = _reaches(stack, agents_seat, depth + 1)
    for hand in _possible(graph, move.child, agents_seat):
        next_reaches[hand] = 0.0
    is_made = False
    for place, hand in enumerate(_possible(graph, number, agents_seat)):
        slot = hands.first_slots[hand, move.kind]
        if slot < 0 or reaches[hand] == 0:
            continue
        view = graph.first_views[number] + place
        reach = reaches[hand] * policy[view, move.discards, slot, move.source]
        if reach > 0:
            is_made = True
            short_hand = hands.without[hand, slot]
            for next_hand in _next(graph, hands, agents_seat, short_hand, move, stack):
                next_reaches[next_hand] += reach
    return is_made


@helper
def _add_values(graph: Graph, seat: int, stack: Stack, depth: int) -> None:
    """Add the values after one of the agent's moves to V."""
    for hand in _possible(graph, stack.frames[depth + 1].position, seat):
        stack.values[depth, hand] += stack.values[depth + 1, hand]


@helper
def _keep_best_values(graph: Graph, hands: Hands, seat: int, stack: Stack, depth: int) -> None:
    """Raise V for each hand that does better with this one of the responder's moves."""
    move = graph.moves[stack.frames[depth].move]
    for hand in _possible(graph, stack.frames[depth].position, seat):
        slot = hands.first_slots[hand, move.kind]
        if slot < 0:
            continue
        value = 0.0
        for next_hand in _next(graph, hands, seat, hands.without[hand, slot], move, stack):
            value += stack.values[depth + 1, next_hand]
        stack.values[depth, hand] = max(stack.values[depth, hand], value)


@inlined
def _next(graph: Graph, hands: Hands, seat: int, short_hand: int, move: Any, stack: Stack) -> Array:
    """The hands that a short hand can become by the move's draw."""
    if move.taken != FROM_DECK:
        stack.next_hands[0] = hands.with_card[short_hand, move.taken]
        return stack.next_hands[:1]
    child = graph.positions[move.child]
    unseen = child.unplaced + child.known[seat] - hands.short_packs[short_hand]
    count = 0
    for kind in range(len(stack.next_hands)):
        if count_in(unseen, kind):
            stack.next_hands[count] = hands.with_card[short_hand, kind]
            count += 1
    return stack.next_hands[:count]


@inlined
def _possible(graph: Graph, number: int, seat: int) -> Array:
    """The hands that a seat may hold at a position, as far as an onlooker can tell."""
    return graph.possible_hands[graph.spans[number, seat, 0] : graph.spans[number, seat, 1]]


@inlined
def _reaches(stack: Stack, agents_seat: int, depth: int) -> Array:
    """R at this depth. It changes only at the agent's turns, so it has a row for each of those."""
    return stack.reaches[(depth + 1 - agents_seat) // 2]
