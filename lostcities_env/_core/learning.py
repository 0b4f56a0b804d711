"""The trainer's loops over turns: sampling, and the terms of PPO's loss with their gradients.

Each term returns its sum over the games, and overwrites its input with that sum's gradient.
`training/ppo/losses.py` defines the terms, and a test holds these to it.
"""

import math
from typing import Any

import numpy as np

from . import layout
from .actions import DRAW_DECK, join_turn, split_turn
from .choosing import ILLEGAL, OUTPUTS, RANKS
from .jit import helper, kernel
from .state import Array

_UNSEEN = layout.spans(layout.COLOR_PARTS)["unseen"].start
_DECK = layout.spans(layout.PRIVILEGED_PARTS)["deck"].start
_TOP = layout.spans(layout.PRIVILEGED_PARTS)["deck_top"].start
# Plain numbers would widen the arithmetic to float64.
_float32: Any = np.float32
_ZERO = _float32(0)
_ONE = _float32(1)


@helper
def _softmax(logits: Array, p: Array) -> None:
    """Fill `p` with the probabilities, and turn the legal logits into their logarithms."""
    top = logits[0]
    total = _ZERO
    for logit in logits:
        top = max(top, logit)
    for i in range(len(logits)):
        p[i] = math.exp(logits[i] - top) if logits[i] > ILLEGAL else _ZERO
        total += p[i]
    shift = top + math.log(total)
    share = _ONE / total
    for i in range(len(logits)):
        p[i] *= share
        logits[i] = logits[i] - shift if logits[i] > ILLEGAL else _float32(ILLEGAL)


@helper
def _mask_draws(draws: Array, mask: Array, card: int) -> None:
    first = join_turn(card, DRAW_DECK, len(draws) - 1)
    for draw in range(len(draws)):
        draws[draw] = draws[draw] if mask[first + draw] else _float32(ILLEGAL)


@helper
def _sample(logits: Array, p: Array, uniform: float) -> int:
    """Sample by inversion. Whatever the rounding, the choice has a probability above 0."""
    _softmax(logits, p)
    choice = 0
    left = _ONE - uniform
    for i in range(len(logits)):
        choice = i if p[i] > 0 and left > 0 else choice
        left -= p[i]
    return choice


@kernel
def sample_turns(
    cards: Array, draws: Array, masks: Array, uniforms: Array, p: Array, turns: Array, log_p: Array
) -> None:
    """Sample a card, and then a draw that it allows, for each of the `turns` that is negative.

    `p` is room for 16 numbers.
    """
    for game in range(len(turns)):
        if turns[game] >= 0:
            log_p[game] = 0
            continue
        card = _sample(cards[game], p, uniforms[0, game])
        _mask_draws(draws[game], masks[game], card)
        draw = _sample(draws[game], p, uniforms[1, game])
        turns[game] = join_turn(card, DRAW_DECK + draw, draws.shape[1] - 1)
        log_p[game] = cards[game, card] + draws[game, draw]


@helper
def _choice_backward(
    log_p: Array, p: Array, chosen: int, d_log_p: float, entropy_weight: float, barrier: float
) -> float:
    """The gradient of one choice's terms with respect to its n legal logits. Returns its entropy H.

    d log p[chosen] = (i == chosen) - p, dH = -p (log p + H), and d sum(log p) = 1 - n p.
    """
    entropy = legal = _ZERO
    for i in range(len(log_p)):
        entropy -= p[i] * log_p[i]
        legal += _float32(log_p[i] > ILLEGAL)
    for i in range(len(log_p)):
        d_exploration = barrier * (_ONE - legal * p[i]) - p[i] * (log_p[i] + entropy)
        gradient = -d_log_p * p[i] - entropy_weight * d_exploration
        log_p[i] = gradient if log_p[i] > ILLEGAL else _ZERO
    log_p[chosen] += d_log_p
    return entropy


@kernel
def policy_terms(
    cards: Array,
    draws: Array,
    masks: Array,
    turns: Array,
    old_log_p: Array,
    advantages: Array,
    settings: Array,
    p: Array,
) -> tuple[float, float, float, float]:
    """The clipped surrogate, less the exploration bonuses. `p` is room for [2, 16] numbers.

    The surrogate is -min(r A, clip(r) A). Its gradient in log p is -r A, or 0 where clipped.
    Returns the sums of the surrogate, the KL estimate, the clipped ratios and the entropy.
    """
    clip = settings[0]
    entropy_weight = settings[1]
    barrier = settings[2]
    surrogate = kl = clipped_ratios = entropy = 0.0
    for game in range(len(turns)):
        card, draw_action = split_turn(turns[game], draws.shape[1] - 1)
        draw = draw_action - DRAW_DECK
        advantage = advantages[game]
        _mask_draws(draws[game], masks[game], card)
        _softmax(cards[game], p[0])
        _softmax(draws[game], p[1])
        log_ratio = cards[game, card] + draws[game, draw] - old_log_p[game]
        ratio = math.exp(log_ratio)
        clipped = min(max(ratio, _ONE - clip), _ONE + clip)
        surrogate -= min(ratio * advantage, clipped * advantage)
        kl += ratio - _ONE - log_ratio
        clipped_ratios += ratio != clipped
        d_log_p = _ZERO if clipped * advantage < ratio * advantage else -ratio * advantage
        entropy += _choice_backward(cards[game], p[0], card, d_log_p, entropy_weight, barrier)
        entropy += _choice_backward(draws[game], p[1], draw, d_log_p, entropy_weight, barrier)
    return surrogate, kl, clipped_ratios, entropy


@helper
def _count(row: Array, colors: int, stride: int, start: int) -> float:
    """The number of cards in one part of each colour's block."""
    count = 0
    for color in range(colors):
        cards = row[color * stride + start :]
        for rank in range(RANKS):
            count += cards[rank]
    return _float32(count)


@kernel
def belief_term(heads: Array, observations: Array, privileged: Array, weight: float) -> float:
    """The cross-entropy of the belief, which follows the policy's scores in `heads`.

    With x the log-odds of being in the hand, a card's loss is in_deck x - unseen log sigmoid(x),
    and its gradient is in_deck - unseen sigmoid(-x).
    """
    colors = len(heads)
    total = 0.0
    for game in range(len(observations)):
        seen = observations[game]
        hidden = privileged[game]
        deck_size = _count(hidden, colors, layout.PRIVILEGED_WIDTH, _DECK)
        in_hand = _count(seen, colors, layout.COLOR_WIDTH, _UNSEEN) - deck_size
        chance = math.log(max(in_hand, _float32(0.5)) / deck_size)
        denominators = 1.0  # their product needs only one logarithm
        for color in range(colors):
            beliefs = heads[color, game, OUTPUTS:]
            unseen = seen[color * layout.COLOR_WIDTH + _UNSEEN :]
            in_deck = hidden[color * layout.PRIVILEGED_WIDTH + _DECK :]
            for rank in range(RANKS):
                x = beliefs[rank] + chance
                copies = _float32(unseen[rank])
                small = math.exp(-abs(x))
                # log sigmoid(x) = min(x, 0) - log(1 + small), which cannot overflow.
                total += _float32(in_deck[rank]) * x - copies * min(x, _ZERO)
                denominators *= _ONE + small * min(copies, _ONE)
                if copies > 1:  # only wagers have copies
                    denominators *= (_ONE + small) ** (unseen[rank] - 1)
                opposite = max(small, _float32(x < 0)) / (_ONE + small)
                beliefs[rank] = weight * (_float32(in_deck[rank]) - copies * opposite)
        total += math.log(denominators)
    return total


@kernel
def draw_luck(worths: Array, privileged: Array, turns: Array, luck: Array) -> None:
    """luck[color, game] is the sum over the colour's cards of worth * (drawn - its chance to be).

    It overwrites each worth with the second factor, which is the luck's gradient with respect to
    it. A turn that draws from a pile leaves nothing to chance, and has no luck.
    """
    colors = len(worths)
    for game in range(len(turns)):
        _, draw_action = split_turn(turns[game], colors)
        from_deck = _float32(draw_action == DRAW_DECK)
        chance = _ONE / _count(privileged[game], colors, layout.PRIVILEGED_WIDTH, _DECK)
        for color in range(colors):
            block = privileged[game, color * layout.PRIVILEGED_WIDTH :]
            total = _ZERO
            for rank in range(RANKS):
                drawn = _float32(block[_TOP + rank])
                in_deck = _float32(block[_DECK + rank])
                beyond_chance = (drawn - in_deck * chance) * from_deck
                total += worths[color, game, rank] * beyond_chance
                worths[color, game, rank] = beyond_chance
            luck[color, game] = total


@kernel
def color_error(values: Array, targets: Array, total_share: float, weight: float) -> float:
    """The squared error of `values` [colors, games], mostly in their total.

    With e the errors and E their total, it is sum(e m), for m = (1 - share) e + share E. Its
    gradient is 2 m.
    """
    squares = 0.0
    for game in range(len(targets)):
        total = 0.0
        for color in range(len(values)):
            total += values[color, game] - targets[game, color]
        for color in range(len(values)):
            error = values[color, game] - targets[game, color]
            mixed = (1 - total_share) * error + total_share * total
            squares += error * mixed
            values[color, game] = 2 * weight * mixed
    return squares
