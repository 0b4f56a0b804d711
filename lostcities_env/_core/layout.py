"""The observation's parts: one block for each colour, then one for the table.

In each block the parts that our network reads come first. The rest complete the view.
docs/observation.md is generated from these tables.
"""

from typing import NamedTuple

import numpy as np

OBSERVATION_VERSION = 0
LIMIT = 15  # no value is larger, so that a network can take them unscaled
DECK_STEPS = (1, 2, 3, 4, 5, 6, 8, 11, 14, 18, 23, 29, 36)


class Part(NamedTuple):
    name: str
    meaning: str
    high: int = LIMIT
    low: int = 0
    size: int = 1


def _cards(name: str, meaning: str) -> Part:
    return Part(name, meaning, high=3, size=10)


def _signed(name: str, meaning: str, size: int = 1) -> Part:
    return Part(name, meaning, low=-LIMIT, size=size)


def _side(prefix: str, whose: str) -> tuple[Part, ...]:
    return (
        Part(f"{prefix}started", f"{whose} expedition has a card", 1),
        Part(f"{prefix}wagers", "its wagers", 3),
        Part(f"{prefix}length", "its cards", 12),
        Part(f"{prefix}points", "the sum of its numbers / 4"),
        _signed(f"{prefix}score", "its score / 5"),
        Part(f"{prefix}ready_count", f"cards seen in {whose} hand that fit it", 8),
        Part(f"{prefix}ready_points", "their sum / 4"),
        _signed(f"{prefix}ready_score", "its score with them laid / 5"),
        Part(f"{prefix}to_come_count", "unseen cards that fit it", 12),
        Part(f"{prefix}to_come_points", "their sum / 4"),
        _signed(f"{prefix}outlook", "its score with the ready cards and a share of those / 5"),
        Part(f"{prefix}pile_top_fits", "the pile's top card fits it", 1),
        Part(f"{prefix}pile_top_points", "that card's number, multiplied, if it fits / 4"),
        Part(f"{prefix}pile_second_fits", "the card below the top fits it", 1),
        Part(f"{prefix}pile_points", "the sum of the pile's cards that fit it / 4"),
    )


OWN_SIDE = _side("", "your")
OPPONENT_SIDE = _side("opponent_", "the opponent's")
COLOR_INPUTS = (
    _cards("hand", "cards in your hand"),
    _cards("playable", "those that fit your expedition"),
    _cards("gifts", "those that fit the opponent's"),
    _cards("to_come", "unseen cards that fit your expedition"),
    _cards("opponent_prospects", "unseen cards, and the opponent's known ones, that fit theirs"),
    _cards("pile_top", "the pile's top card"),
    *OWN_SIDE,
    *OPPONENT_SIDE,
    Part("next_value", "your lowest playable card's value (a wager is 1), or 0", 10),
    Part("skipped_count", "unseen cards that playing it would shut out", 12),
    Part("skipped_points", "their sum, multiplied / 4"),
    Part("last_played", "the value played in the last turn (a wager is 1), or 0", 10),
    Part("last_discarded", "the value discarded in the last turn, or 0", 10),
    Part("last_taken", "the value taken from the pile in the last turn, or 0", 10),
)
COLOR_PARTS = (
    *COLOR_INPUTS,
    _cards("unseen", "cards in the deck, or hidden in the opponent's hand"),
    _cards("opponent_known", "cards that the opponent took face up and still holds"),
    _cards("expedition", "your expedition"),
    _cards("opponent_expedition", "the opponent's expedition"),
    Part("pile", "the pile's values from the top (a wager is 1), then 0", 10, size=12),
    Part("laid", "the value laid in this turn (a wager is 1), or 0", 10),
    Part("blocked", "that card was discarded, so its pile is blocked", 1),
)

TABLE_INPUTS = (
    Part("deck_at_most", f"the deck's size is at most {DECK_STEPS}", 1, size=len(DECK_STEPS)),
    Part("deck_fours", "the deck's size // 4"),
    Part("deck_odd", "the deck's size is odd", 1),
    Part("queued", "cards in your hand that fit expeditions you have started", 8),
    Part("opponent_queued", "the same for the opponent's known cards", 8),
    Part("spare_turns", "half the deck, rounded up, less `queued`", 4, -4),
    _signed("round_lead", "your lead in this round / 10"),
    _signed("banked_lead", "your lead from earlier rounds / 10"),
    _signed("lead", "your lead in all / 2"),
    Part("rounds_to_follow", "at least one more round follows; at least two", 1, size=2),
)
TABLE_PARTS = (
    *TABLE_INPUTS,
    Part("slot_colors", "the colour in each slot of your hand, or -1", 5, -1, size=8),
    Part("slot_ranks", "its place in a set of cards: 0 for a wager, else value - 1", 9, size=8),
    Part("to_move", "it is your move", 1),
    Part("drawing", "the turn is in its draw phase", 1),
    Part("started_round", "you started this round", 1),
    Part("round", "this round's number, from 0", 2),
    Part("deck_size", "the deck's size, as digits", size=3),
    Part("turn", "turns played in this round, as digits", size=3),
    Part("turns_until_close", "turns until the piles close, as digits", size=3),
    _signed("banked", "your total from earlier rounds, as digits", size=3),
    _signed("opponent_banked", "the opponent's, as digits", size=3),
)

# For a critic alone: one block for each colour.
CRITIC_INPUTS = (
    _cards("opponent_hand", "the opponent's whole hand"),
    _cards("opponent_playable", "its cards that fit their expedition"),
    Part("opponent_playable_count", "their number", 8),
    Part("opponent_playable_points", "their sum / 4"),
    _signed("opponent_playable_score", "the expedition's score with them laid / 5"),
    _signed("opponent_true_outlook", "the same with a share of the deck's cards too / 5"),
)
PRIVILEGED_PARTS = (
    *CRITIC_INPUTS,
    _cards("deck", "cards in the deck"),
    _cards("deck_top", "the deck's top card"),
)


def width(parts: tuple[Part, ...]) -> int:
    return sum(part.size for part in parts)


def spans(parts: tuple[Part, ...]) -> dict[str, slice]:
    """Where each part lies in its block."""
    ends = np.cumsum([part.size for part in parts]).tolist()
    return {part.name: slice(end - part.size, end) for part, end in zip(parts, ends, strict=True)}


def record(parts: tuple[Part, ...]) -> np.dtype[np.void]:
    """A block as a record, so that compiled code can write its parts by name."""
    return np.dtype([(part.name, "i1", (part.size,) if part.size > 1 else ()) for part in parts])


COLOR_WIDTH = width(COLOR_PARTS)
TABLE_WIDTH = width(TABLE_PARTS)
PRIVILEGED_WIDTH = width(PRIVILEGED_PARTS)


def observation_size(colors: int) -> int:
    return colors * COLOR_WIDTH + TABLE_WIDTH


def state_size(colors: int) -> int:
    return observation_size(colors) + colors * PRIVILEGED_WIDTH
