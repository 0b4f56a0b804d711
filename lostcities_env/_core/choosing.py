"""From the scores that a policy's head gives each colour, to a move."""

import math
from typing import Any

from . import layout
from .actions import DISCARD, DRAW_DECK, join_turn
from .jit import kernel, shared
from .state import SLOTS, Array

# A colour's scores: playing each of its cards, discarding each, its pile, and the deck.
RANKS = 10
PILE_OUTPUT = 2 * RANKS
DECK_OUTPUT = 2 * RANKS + 1
OUTPUTS = 2 * RANKS + 2
ILLEGAL = -1e9

_TABLE = layout.record(layout.TABLE_PARTS)


@shared
def card_output(rank: Any, discarded: Any) -> Any:
    """The place, among its colour's scores, of playing a card or of discarding it."""
    return rank + RANKS * discarded


@kernel
def fill_logits(
    scores: Array, observations: Array, masks: Array, cards: Array, draws: Array
) -> bool:
    """Fill `cards` and `draws` with each game's logits, from `scores` [colors, games, outputs].

    Returns whether every score that it read is finite.
    """
    colors = len(scores)
    total = 0.0
    for game in range(len(observations)):
        table = observations[game][colors * layout.COLOR_WIDTH :].view(_TABLE)[0]
        previous = (-1, -1)
        for slot in range(SLOTS):
            # Adding 0 widens the colour and the rank to int64.
            color = table.slot_colors[slot] + 0
            rank = table.slot_ranks[slot] + 0
            is_card = 0 <= color < colors and 0 <= rank < RANKS
            offered = is_card and (color, rank) != previous  # of identical wagers, only the first
            previous = color, rank
            for action in (slot, DISCARD + slot):
                output = card_output(rank, action >= DISCARD)
                cards[game, action] = ILLEGAL
                if offered and masks[game, join_turn(action, DRAW_DECK, colors)]:
                    cards[game, action] = scores[color, game, output]
                    total += cards[game, action]
        deck = 0.0
        for color in range(colors):
            draws[game, 1 + color] = scores[color, game, PILE_OUTPUT]
            deck += scores[color, game, DECK_OUTPUT]
            total += draws[game, 1 + color]
        draws[game, 0] = deck / colors
        total += deck
    return math.isfinite(total)


@kernel
def logits_backward(d_cards: Array, d_draws: Array, observations: Array, d_scores: Array) -> None:
    """Send the logits' gradients back to the scores that `fill_logits` read, and clear the rest."""
    colors = len(d_scores)
    for game in range(len(observations)):
        for color in range(colors):
            for output in range(PILE_OUTPUT):
                d_scores[color, game, output] = 0
            d_scores[color, game, PILE_OUTPUT] = d_draws[game, 1 + color]
            d_scores[color, game, DECK_OUTPUT] = d_draws[game, 0] / colors
        table = observations[game][colors * layout.COLOR_WIDTH :].view(_TABLE)[0]
        for slot in range(SLOTS):
            color = table.slot_colors[slot]
            rank = table.slot_ranks[slot]
            if 0 <= color < colors and 0 <= rank < RANKS:
                d_scores[color, game, card_output(rank, 0)] += d_cards[game, slot]
                d_scores[color, game, card_output(rank, 1)] += d_cards[game, DISCARD + slot]


@kernel
def best_turns(cards: Array, draws: Array, masks: Array, turns: Array) -> None:
    """The legal card with the highest logit, and then the best draw that it allows."""
    colors = draws.shape[1] - 1
    for game in range(len(turns)):
        card = DISCARD
        draw = 0
        for other in range(DRAW_DECK):
            ahead = cards[game, other] - cards[game, card]
            if cards[game, other] > ILLEGAL and (ahead > 0 or (ahead == 0 and other < card)):
                card = other
        first = join_turn(card, DRAW_DECK, colors)
        for other in range(1, colors + 1):
            if masks[game, first + other] and draws[game, other] > draws[game, draw]:
                draw = other
        turns[game] = first + draw
