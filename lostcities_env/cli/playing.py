"""`lostcities play`: a game in the terminal."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..agents.base import BatchAgent
from ..agents.specs import batch_agent
from ..errors import IllegalActionError, InputError
from ..files import unused
from ..game import checks, seeds
from ..game.cards import Turn, card_name, turn_text
from ..game.game import Game
from ..game.options import Rules
from ..game.score_sheet import score_sheet
from ..game.view import View, table_text
from ..game.words import describe, parse_action
from .shared import Against, Colors, Rounds

_HELP = """\
Each turn, lay a card and then draw one. W is a wager.
  play red 7, discard blue wager     or for short: p r7, d bw
  draw deck, draw green              or for short: deck, g
  hint, moves, help, quit"""


def play(
    against: Against = "champion",
    colors: Colors = Rules.colors,
    rounds: Rounds = Rules.rounds,
    seed: Annotated[int | None, typer.Option(help="Fixes the deal.")] = None,
    seat: Annotated[int, typer.Option(help="Yours: 0 moves first, 1 second.")] = 0,
    hints: Annotated[str, typer.Option(help="The agent that gives hints.")] = "champion",
    out: Annotated[Path | None, typer.Option(help="The record; game.json if unset.")] = None,
) -> None:
    """Play against an agent."""
    seat, seed = checks.one_of("seat", seat, (0, 1)), seeds.resolve(seed)
    game = Game(colors, rounds, seed)
    opponent = batch_agent(against, seeds.derive(seed, "opponent"))
    adviser = batch_agent(hints, seeds.derive(seed, "hints"))
    out = out or unused(Path("game.json"))
    if out.exists() or not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot save the game as {out}: it exists, or its folder is not writable")

    print(f"You play {opponent.name}.\n{_HELP}")
    try:
        _play_out(game, seat, opponent, adviser)
    except (EOFError, KeyboardInterrupt):
        print("\nYou leave the game unfinished.")
    finally:
        record = game.record((opponent.name, "you") if seat else ("you", opponent.name))
        if record.actions:
            record.save(out)
            print(f"Saved. To see it again: lostcities replay {out}")


def _play_out(game: Game, seat: int, opponent: BatchAgent, adviser: BatchAgent) -> None:
    while not game.done:
        view = game.view(seat)
        if game.player == seat:
            game.step(_ask(view, adviser))
        else:
            opponent.play(game.batch, game.batch.rows)
        if game.done or game.view(seat).round > view.round:
            _show_round(game, seat)
        elif view.phase == "draw":
            _show_draw(view, game.view(seat))
    own, other = game.scores[seat], game.scores[1 - seat]
    verdict = "A draw" if own == other else "You win" if own > other else "You lose"
    print(f"\n{verdict}, {own} to {other}.")


def _show_draw(before: View, after: View) -> None:
    hand = list(after.hand)
    for card in before.hand:
        hand.remove(card)
    print(f"You draw the {card_name(hand[0])}.")


def _show_round(game: Game, seat: int) -> None:
    # The next round is dealt at once. The table was last seen just before the final draw.
    view = game.record().replay(steps=-1).view(seat)
    if not view.legal_actions and view.laid:
        print(f"\nThe opponent {turn_text(Turn(view.laid, view.blocked_pile is not None, None))}.")
    print(f"\n{score_sheet(view)}")


def _ask(view: View, adviser: BatchAgent) -> int:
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
            print(f"{adviser.name} would {describe(view, adviser.act(view))}.")
        elif text == "moves":
            print(f"You can {_moves(view)}.")
        elif text in ("help", "?", ""):
            print(_HELP)
        else:
            try:
                return parse_action(view, text)
            except IllegalActionError as error:
                print(f"Sorry, {error}.")


def _moves(view: View) -> str:
    *others, last = dict.fromkeys(describe(view, action) for action in view.legal_actions)
    return f"{', '.join(others)} or {last}" if others else last
