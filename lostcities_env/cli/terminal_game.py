"""A game in the terminal."""

import contextlib
import io
import os
import sys

from ..errors import IllegalActionError
from ..evaluation.human_game import HumanGame
from ..game.cards import card_name, turn_text
from ..game.score_sheet import score_sheet
from ..game.view import View, table_text, totals
from ..game.words import describe, parse_action

_HELP = """\
Each turn, lay a card and then draw one.{}
  play blue 3, discard yellow 2      or for short: p b3, d y2
  draw deck, draw blue               or for short: deck, b
  hint, moves, help, quit"""


def _help(human: HumanGame) -> str:
    return _HELP.format(" W is a wager, as in: p bw" if human.game.rules.wager_cards else "")


def play_in_terminal(human: HumanGame) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if human.resumed_from:
        print(f"You go on with the game in {human.resumed_from}.")
    print(f"You play {human.opponent.name}: {human.game.rules.in_words()}.\n{_help(human)}")
    if human.view.phase == "draw":
        print(f"\n{human.view}")
    try:
        while not human.game.done:
            _play_step(human)
            with contextlib.suppress(OSError):  # the save at the end reports a failure
                human.save()
    except (EOFError, KeyboardInterrupt):
        print("\nYou leave the game unfinished.")
        return
    own, other = totals(human.view)
    if own > other:
        verdict = "You win"
    elif own < other:
        verdict = "You lose"
    else:
        verdict = "A tie"
    print(f"\n{verdict}, {own} to {other}.")


def _play_step(human: HumanGame) -> None:
    before = human.view
    is_theirs = human.awaits_opponent
    if is_theirs:
        human.play_opponent()
    else:
        human.step(_ask(human))
    if len(human.round_ends) > before.round:
        end = human.round_ends[-1]
        if is_theirs and end.last_turn:
            print(f"\nThe opponent {turn_text(end.last_turn)}.")
        print(f"\n{score_sheet(end)}")
    elif human.drawn and not is_theirs:
        print(f"You draw the {card_name(human.drawn)}.")


def _ask(human: HumanGame) -> int:
    view = human.view
    colored = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if view.phase == "card":
        print(f"\n{table_text(view, colored)}")
    else:
        print(f"Now {_moves(view)}.")
    while True:
        text = input(f"{view.phase}> ").strip().lower()
        if text in ("quit", "q", "exit"):
            raise EOFError
        if text in ("hint", "h"):
            print(f"{human.hint_text()}.")
        elif text == "moves":
            print(f"You can {_moves(view)}.")
        elif text in ("help", "?", ""):
            print(_help(human))
        else:
            try:
                return parse_action(view, text)
            except IllegalActionError as error:
                print(f"Sorry, {error}.")


def _moves(view: View) -> str:
    *others, last = dict.fromkeys(describe(view, action) for action in view.legal_actions)
    return f"{', '.join(others)} or {last}" if others else last
