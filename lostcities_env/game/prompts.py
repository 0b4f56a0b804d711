"""What a language model is asked. The text of a version never changes, as scores depend on it."""

from collections.abc import Iterator, Sequence

from .. import checks
from ..errors import InputError
from .cards import COLOR_NAMES, Card, card_name, turn_text
from .replies import legal_moves
from .rules_text import rules_text
from .view import View, last_mover, points, totals

VERSIONS = (1,)


def prompt(view: View, version: int = 1) -> str:
    """The rules, all that one seat can see, its legal moves, and the form of an answer.

    Args:
        view: The moves are whole turns, or the draws alone if a card has already been laid.
        version: Each version's text is frozen.
    """
    checks.one_of("version", version, VERSIONS)
    if not isinstance(view, View):
        raise InputError(f"a prompt needs a View, such as game.view(), not {type(view).__name__}")
    rules = [" ".join(paragraph) for paragraph in rules_text(view.rules)]
    sections = [
        ["You are playing the card game Lost Cities against one opponent."],
        ["Rules", *rules],
        ["Table", *_stage(view), *_colors(view), *_hands(view)],
        _question(view),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections)


def after_refusal(asked: str, reason: str) -> str:
    """The prompt with which a model is asked again."""
    return f"{asked}\n\nYour reply was refused: {reason}. End with one of the legal moves."


def _stage(view: View) -> Iterator[str]:
    starter = "you" if view.starter == view.player else "the opponent"
    own, other = totals(view)
    yield f"You are in seat {view.player}."
    yield f"Round {view.round + 1} of {view.rounds}, which {starter} started."
    yield f"Turns played in it: {view.turn}. Cards in the deck: {view.deck_size}."
    if view.turn >= view.piles_close_after:
        yield "The piles are closed."
    if view.rounds > 1:
        yield f"From earlier rounds, you have {view.banked[0]} and the opponent {view.banked[1]}."
    yield f"Totals as the cards lie: you {own}, the opponent {other}."
    if view.last_turn:
        mover = "you" if last_mover(view) == view.player else "the opponent"
        yield f"Last turn: {mover} {turn_text(view.last_turn)}."
    if view.laid:
        verb = "played" if view.blocked_pile is None else "discarded"
        yield f"In this turn, {card_name(view.laid)} has been {verb}."


def _colors(view: View) -> Iterator[str]:
    own_points = points(view, view.expeditions)
    other_points = points(view, view.opponent_expeditions)
    yield "Each list runs from the bottom card to the top one."
    for color, name in enumerate(COLOR_NAMES[: view.colors]):
        own = f"{_values(view.expeditions[color])} (scores {own_points[color]})"
        other = f"{_values(view.opponent_expeditions[color])} (scores {other_points[color]})"
        pile = _values(view.piles[color])
        yield f"{name}: your expedition: {own}; the opponent's: {other}; pile: {pile}"


def _hands(view: View) -> Iterator[str]:
    yield f"Your hand: {_cards(view.hand)}."
    yield f"Face up in your hand: {_cards(view.known)}."
    yield f"Face up in the opponent's hand: {_cards(view.opponent_known)}."


def _question(view: View) -> list[str]:
    if not view.deck_size:
        return ["The game is over."]
    if not view.legal_actions:
        return ["The opponent is to move."]
    return [
        "Legal moves",
        *legal_moves(view),
        "",
        "Choose one of the legal moves. You may think first. End your reply with the move, in the "
        "same words as above.",
    ]


def _values(values: Sequence[int]) -> str:
    return " ".join(str(value or "wager") for value in values) or "empty"


def _cards(cards: Sequence[Card]) -> str:
    return ", ".join(map(card_name, cards)) or "none"
