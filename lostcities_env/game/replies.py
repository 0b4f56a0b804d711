"""Find the move in a language model's reply: after any reasoning, in Markdown or in JSON.

A move is a whole turn, or the draw alone if the view's card has already been laid.
"""

import re
from collections import deque

from .._core.actions import split_turn
from ..errors import IllegalActionError
from . import seeds
from .cards import COLOR_NAMES
from .view import View
from .words import describe, legal_actions, parse_action

_WORD = re.compile(r"\\[nrt]|([a-z]+|[0-9]+)")  # an escaped line break in JSON is no word
_FILLER = frozenset(
    [
        "a",
        "an",
        "and",
        "card",
        "expedition",
        "from",
        "i",
        "ll",
        "my",
        "of",
        "on",
        "one",
        "onto",
        "pile",
        "the",
        "then",
        "to",
        "top",
        "will",
        "action",
        "color",
        "colour",
        "move",
        "number",
        "rank",
        "source",
        "step",
        "type",
        "value",
    ]
)
_COLOR = "|".join(COLOR_NAMES)
_VALUE = "[0-9]{1,3}|wager|w"
# These match a reply's words, once the fillers are gone and one space lies between the others.
# No part repeats without a limit, so a search takes time in proportion to the reply.
_COLOR_FIRST = rf"(?P<color>{_COLOR}) (?P<value>{_VALUE})"
_VALUE_FIRST = rf"(?P<value_first>{_VALUE}) (?P<color_last>{_COLOR})"
_CARD = rf"(?P<verb>play|(?P<discards>discard))(?:s|ed|ing)? (?:{_COLOR_FIRST}|{_VALUE_FIRST})"
# The card may go "to the red discard pile", and the draw may be a list's second item.
_BETWEEN = rf"(?: (?:{_COLOR}))?(?(discards)(?: discard)?)(?: 2)?"
_DRAW = rf"(?:draws?|drawing|drew|takes?|taking)(?: draw| take)? (?P<source>deck|{_COLOR})"
_TURN = re.compile(rf"\b{_CARD}{_BETWEEN} {_DRAW}\b")
_LONE_DRAW = re.compile(rf"\b{_DRAW}\b")


def legal_moves(view: View) -> dict[str, int]:
    """The action of each legal move, by its words. Identical wagers give one move."""
    whole_turn = view.phase == "card"
    moves: dict[str, int] = {}
    for action in legal_actions(view, whole_turn):
        moves.setdefault(describe(view, action, whole_turn), action)
    return moves


def move_in(view: View, reply: str) -> int:
    """The action of the last move that a reply names. If that is not legal, it raises."""
    whole_turn = view.phase == "card"
    words = (word for word in _WORD.findall(reply.lower()) if word and word not in _FILLER)
    pattern = _TURN if whole_turn else _LONE_DRAW
    matches = deque(pattern.finditer(" ".join(words)), maxlen=1)
    if not matches:
        needed = "a card to play or discard, and then a draw" if whole_turn else "a draw"
        raise IllegalActionError(f"it names no move, which needs {needed}")
    (last,) = matches
    text = f"draw {last['source']}"
    if whole_turn:
        color = last["color"] or last["color_last"]
        value = last["value"] or last["value_first"]
        text = f"{last['verb']} {color} {value}, {text}"
    return parse_action(view, text, whole_turn)


def random_move(view: View, deal_key: int) -> int:
    """A legal move at random. The deal and the position seed it, so no timing can change it."""
    actions = list(legal_moves(view).values())
    position = view.round, view.turn, [tuple(card) for card in view.hand]
    return actions[seeds.derive(deal_key, f"fallback at {position}") % len(actions)]


def steps_of(view: View, move: int) -> tuple[int, ...]:
    """A move as the actions of its phases."""
    return split_turn(move, view.colors) if view.phase == "card" else (move,)
