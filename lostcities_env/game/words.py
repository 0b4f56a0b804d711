"""Actions in words, and words as actions."""

import re
from collections.abc import Sequence

from .._core.actions import DISCARD, DRAW_DECK, DRAW_PILE, action_count, split_turn
from .._core.cards import VALUES
from .._core.state import HAND_SIZE
from ..errors import IllegalActionError, InputError
from . import checks
from .cards import COLOR_NAMES, Card, card_name
from .view import View

_EXAMPLES = "try 'play red 7', 'discard blue wager', 'draw deck' or 'draw green'"
_AROUND_A_MOVE = " \t\r\n.!\"'\u2018\u2019\u201c\u201d"
_FILLER = {"from", "the", "pile", "a", "card"}


def describe(view: View, action: int) -> str:
    """An action in words, such as "play red 7" or "draw deck"."""
    action = checks.action_index(action)
    if not 0 <= action < DRAW_PILE + view.colors:
        raise IllegalActionError(f"actions run from 0 to {DRAW_DECK + view.colors}, not {action}")
    if action >= DRAW_DECK:
        return f"draw {'deck' if action == DRAW_DECK else COLOR_NAMES[action - DRAW_PILE]}"
    if action % HAND_SIZE >= len(view.hand):
        raise IllegalActionError(f"action {action} names an empty slot of the hand")
    return f"{'play' if action < DISCARD else 'discard'} {card_name(view.hand[action % HAND_SIZE])}"


def first_twin(view: View, action: int) -> int:
    """The same move with the lowest slot that holds its card. Only wagers have twins."""
    if action >= DRAW_DECK:
        return action
    slot = action % HAND_SIZE
    return action - slot + view.hand.index(view.hand[slot])


def distinct_actions(view: View) -> list[int]:
    """The legal actions, with one for each set of twins."""
    return [action for action in view.legal_actions if first_twin(view, action) == action]


def parse_action(view: View, text: str) -> int:
    """The legal action that `text` names. Words may be cut short: "p r7", "d bw", "deck"."""
    if not isinstance(text, str):
        raise InputError(f"a move must be text, not {text!r}; {_EXAMPLES}")
    # Language models, and people, write a move as a sentence or in Markdown.
    bare = re.sub(r"[*_`]", " ", text.lower()).strip(_AROUND_A_MOVE)
    words = [word for word in re.findall(r"[a-z]+|\d+|\S", bare) if word not in _FILLER]
    action = _parse_draw(view, words) if _is_draw(view, words) else _parse_card(view, words)
    if action is None:
        raise IllegalActionError(f"cannot read {text.strip()!r} as a move; {_EXAMPLES}")
    if action not in view.legal_actions:
        raise IllegalActionError(f"cannot {describe(view, action)}: {_obstacle(view, action)}")
    return action


def _is_draw(view: View, words: list[str]) -> bool:
    if words[:1] in (["draw"], ["take"], ["deck"]):
        return True
    return view.phase == "draw" and (len(words) == 1 or (len(words) == 2 and words[0] == "d"))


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
    verb, color = words[0], _color(view, words[1])
    value = 0 if "wager".startswith(words[2]) else {str(v): v for v in VALUES}.get(words[2])
    plays = "play".startswith(verb)
    if color is None or value is None or not (plays or "discard".startswith(verb)):
        return None
    hand = [Card(*card) for card in view.hand]
    if (color, value) not in hand:
        raise IllegalActionError(f"you do not hold the {card_name((color, value))}")
    return hand.index(Card(color, value)) + (0 if plays else DISCARD)


def _obstacle(view: View, action: int) -> str:
    """The rule that stands in the way of an action that is in range."""
    if not view.legal_actions:
        return "it is not your turn" if view.deck_size else "the game is over"
    if (action >= DRAW_DECK) != (view.phase == "draw"):
        return "a card must be drawn now" if view.phase == "draw" else "a card must be laid first"
    if action < DISCARD:
        color, value = view.hand[action]
        rule = "numbers must rise" if value else "wagers go before the first number"
        return f"{rule}, and that expedition is at {view.expeditions[color][-1]}"
    return _pile_obstacle(view, action - DRAW_PILE, view.blocked_pile)


def _pile_obstacle(view: View, pile: int, blocked: int | None) -> str:
    if view.turn >= view.piles_close_after:
        return f"the piles closed after {view.piles_close_after} turns"
    return "that pile has just been discarded on" if pile == blocked else "that pile is empty"


def why_illegal(view: View, action: int, legal: Sequence[int], whole_turn: bool = False) -> str:
    count = action_count(view.colors, whole_turn)
    card_action, draw_action = split_turn(action, view.colors)
    if not legal:
        return f"action {action} is illegal: the game is over"
    if not 0 <= action < count:
        reason = f"actions run from 0 to {count - 1}"
    elif not whole_turn:
        reason = _obstacle(view, action)
    elif card_action not in view.legal_actions:
        reason = _obstacle(view, card_action)
    else:
        blocked = view.hand[card_action - DISCARD][0] if card_action >= DISCARD else None
        reason = _pile_obstacle(view, draw_action - DRAW_PILE, blocked)
    return f"action {action} is illegal: {reason}. The legal actions are {list(legal)}"
