"""Actions in words, and words as actions."""

import re
from collections.abc import Sequence

from .. import checks
from .._core.actions import DISCARD, DRAW_DECK, DRAW_PILE, action_count, join_turn, split_turn
from .._core.cards import VALUES
from .._core.state import SLOTS
from ..errors import IllegalActionError, InputError
from . import codec
from .cards import COLOR_NAMES, Card, card_name
from .rules import rules_of
from .view import View

_AROUND_A_MOVE = " \t\r\n.!\"'\u2018\u2019\u201c\u201d"
_BETWEEN_MOVES = re.compile(r"(?:[,;.]|\band\b|\bthen\b)+|(?=\b(?:draw|take)\b)")
_VALUES_BY_TEXT = {str(value): value for value in VALUES}
_FILLER = {"from", "the", "pile", "a", "card"}


def describe(view: View, action: int, whole_turn: bool = False) -> str:
    """An action in words, such as "play red 7", or as a whole turn "play red 7, draw deck"."""
    action = checks.action_index(action)
    whole_turn = _checked_whole_turn(view, whole_turn)
    count = action_count(view.colors, whole_turn)
    if not 0 <= action < count:
        raise IllegalActionError(f"actions run from 0 to {count - 1}, not {action}")
    if whole_turn:
        return ", ".join(describe(view, part) for part in split_turn(action, view.colors))
    if action == DRAW_DECK:
        return "draw deck"
    if action >= DRAW_PILE:
        return f"draw {COLOR_NAMES[action - DRAW_PILE]}"
    if action % SLOTS >= len(view.hand):
        raise IllegalActionError(f"action {action} names an empty slot of the hand")
    verb = "play" if action < DISCARD else "discard"
    return f"{verb} {card_name(view.hand[action % SLOTS])}"


def _checked_whole_turn(view: View, whole_turn: bool) -> bool:
    if checks.flag("whole_turn", whole_turn) and view.phase == "draw":
        raise InputError("a whole turn needs the view from its start, and not the draw phase")
    return whole_turn


def first_identical(view: View, action: int) -> int:
    """The same move, made with the first slot that holds an identical card. Only wagers repeat."""
    if action >= DRAW_DECK:
        return action
    slot = action % SLOTS
    return action - slot + view.hand.index(view.hand[slot])


def distinct_actions(view: View) -> list[int]:
    """The legal actions, with those that lay identical wagers counted once."""
    return [action for action in view.legal_actions if first_identical(view, action) == action]


def parse_action(view: View, text: str, whole_turn: bool = False) -> int:
    """The legal action that `text` names. Words may be cut short: "p r7", "d bw", "deck".

    A whole turn is a card action and then a draw: "play red 7, draw deck".
    """
    whole_turn = _checked_whole_turn(view, whole_turn)
    if not isinstance(text, str):
        raise InputError(f"a move must be text, not {text!r}; {_hint(view, whole_turn)}")
    # Language models, and people, write a move as a sentence or in Markdown.
    bare = re.sub(r"[*_`]", " ", text.lower()).strip(_AROUND_A_MOVE)
    action = _parse_turn(view, bare) if whole_turn else _parse_step(view, _words(bare))
    if action is None:
        hint = _hint(view, whole_turn)
        raise IllegalActionError(f"cannot read {text.strip()!r} as a move; {hint}")
    legal = legal_actions(view, whole_turn)
    if action not in legal:
        reason = _turn_obstacle(view, action) if whole_turn else obstacle(view, action)
        raise IllegalActionError(f"cannot {describe(view, action, whole_turn)}: {reason}")
    return action


def _hint(view: View, whole_turn: bool) -> str:
    """The first and the last of the legal moves, as examples of how to write one."""
    legal = legal_actions(view, whole_turn)
    if not legal:
        return obstacle(view, DRAW_DECK)
    examples = dict.fromkeys(describe(view, action, whole_turn) for action in (legal[0], legal[-1]))
    return "try " + " or ".join(map(repr, examples))


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]+|\d+|\S", text) if word not in _FILLER]


def legal_actions(view: View, whole_turn: bool) -> tuple[int, ...]:
    """The legal whole turns, or else the legal actions of the view's phase."""
    if not whole_turn:
        return view.legal_actions
    return codec.legal_actions(codec.write_view(view), rules_of(view), view.player, whole_turn=True)


def _parse_step(view: View, words: list[str]) -> int | None:
    return _parse_draw(view, words) if _is_draw(view, words) else _parse_card(view, words)


def _parse_turn(view: View, text: str) -> int | None:
    parts = [_words(part) for part in _BETWEEN_MOVES.split(text)]
    parts = [words for words in parts if words]
    if len(parts) != 2:
        return None
    card = _parse_card(view, parts[0])
    draw = _parse_draw(view, parts[1])
    if card is None or draw is None:
        return None
    return join_turn(card, draw, view.colors)


def _is_draw(view: View, words: list[str]) -> bool:
    if words[:1] in (["draw"], ["take"], ["deck"]):
        return True
    is_short_form = len(words) == 1 or (len(words) == 2 and words[0] == "d")
    return view.phase == "draw" and is_short_form


def _color(view: View, word: str) -> int | None:
    names = COLOR_NAMES[: view.colors]
    return next((c for c, name in enumerate(names) if name.startswith(word)), None)


def _parse_draw(view: View, words: list[str]) -> int | None:
    source = words[1:] if words[0] in ("draw", "take", "d") else words
    if len(source) > 1:
        return None
    if not source or "deck".startswith(source[0]):
        return DRAW_DECK
    color = _color(view, source[0])
    return None if color is None else DRAW_PILE + color


def _parse_card(view: View, words: list[str]) -> int | None:
    if len(words) == 2 and len(words[1]) == 2:  # "bw", the blue wager
        words = [words[0], *words[1]]
    if len(words) != 3:
        return None
    verb = words[0]
    color = _color(view, words[1])
    value = 0 if "wager".startswith(words[2]) else _VALUES_BY_TEXT.get(words[2])
    plays = "play".startswith(verb)
    if color is None or value is None or not (plays or "discard".startswith(verb)):
        return None
    hand = [Card(*card) for card in view.hand]
    if (color, value) not in hand:
        raise IllegalActionError(f"you do not hold the {card_name((color, value))}")
    return hand.index(Card(color, value)) + (0 if plays else DISCARD)


def obstacle(view: View, action: int) -> str:
    """The rule that stands in the way of an action that is in range."""
    if not view.legal_actions:
        return "it is not your turn" if view.deck_size else "the game is over"
    if view.phase == "draw" and action < DRAW_DECK:
        return "a card must be drawn now"
    if view.phase != "draw" and action >= DRAW_DECK:
        return "a card must be laid first"
    if action < DRAW_DECK and action % SLOTS >= len(view.hand):
        return f"that slot is empty, since a hand holds {len(view.hand)}"
    if action < DISCARD:
        color, value = view.hand[action]
        rule = "numbers must rise" if value else "wagers go before the first number"
        return f"{rule}, and that expedition is at {view.expeditions[color][-1]}"
    return _pile_obstacle(view, action - DRAW_PILE, view.blocked_pile)


def _turn_obstacle(view: View, turn: int) -> str:
    card_action, draw_action = split_turn(turn, view.colors)
    if card_action not in view.legal_actions:
        return obstacle(view, card_action)
    blocked = view.hand[card_action - DISCARD][0] if card_action >= DISCARD else None
    return _pile_obstacle(view, draw_action - DRAW_PILE, blocked)


def _pile_obstacle(view: View, pile: int, blocked: int | None) -> str:
    if view.turn >= view.piles_close_after:
        return f"the piles closed after {view.piles_close_after} turns"
    if pile == blocked:
        return "that pile has just been discarded on, and the card cannot be taken straight back"
    return "that pile is empty"


def why_illegal(view: View, action: int, legal: Sequence[int], whole_turn: bool = False) -> str:
    count = action_count(view.colors, whole_turn)
    if not legal:
        return f"action {action} is illegal: the game is over"
    if not 0 <= action < count:
        reason = f"actions run from 0 to {count - 1}"
    elif whole_turn:
        reason = _turn_obstacle(view, action)
    else:
        reason = obstacle(view, action)
    return f"action {action} is illegal: {reason}. The legal actions are {list(legal)}"
