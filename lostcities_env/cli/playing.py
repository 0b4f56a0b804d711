"""`lostcities play`."""

import contextlib
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..agents.specs import batch_agent
from ..errors import InputError
from ..game import seeds
from ..game.rules import Rules
from ..pages.human_game import HumanGame
from ..pages.play import BrowserGame
from ..pages.server import GameServer
from .outputs import belongs_to_a_run
from .shared import Against, Colors, Rounds, RulesText, TrustCode, note
from .terminal_game import play_in_terminal


def play(
    against: Against = "champion",
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the deal.")] = None,
    seat: Annotated[int, typer.Option(help="Your seat: 0 moves first, 1 second.")] = 0,
    hints: Annotated[str, typer.Option(help="The agent that gives hints.")] = "champion",
    out: Annotated[
        Path | None, typer.Option(help="A new file for the game's record; game.json if unset.")
    ] = None,
    browser: Annotated[
        bool, typer.Option("--browser", help="Play in a browser, and not in the terminal.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(help="The port for --browser; a free one if 0 or unset.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Play against an agent."""
    if port is not None and not browser:
        raise InputError("--port is for --browser")
    if out and (os.path.lexists(out) or belongs_to_a_run(out.resolve())):
        raise InputError(f"cannot save the game as {out}: it exists, or it is a run's own file")
    out = out or Path("game.json")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot save the game as {out}: its folder is missing or not writable")

    opponent, adviser = (batch_agent(spec, trust_code=trust_code) for spec in (against, hints))
    chosen = Rules.of(rules, colors=colors, rounds=rounds)
    human = HumanGame(chosen, seeds.resolve(seed), seat, opponent, adviser, out)
    try:
        if browser:
            _serve(human, port or 0)
        else:
            play_in_terminal(human)
    finally:
        human.save()
        if human.saved:
            print(
                f"Saved. To review it: lostcities replay {shlex.quote(str(human.saved))} --review"
            )


def _serve(human: HumanGame, port: int) -> None:
    with GameServer(port) as server, contextlib.suppress(KeyboardInterrupt):
        game = BrowserGame(human)
        print(server.address, flush=True)
        note("Open that address to play. The game is saved after each move; Ctrl-C ends it.")
        if sys.stdout.isatty():
            typer.launch(server.address)
        server.serve(game)
