"""`lostcities play`."""

import contextlib
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from .. import shell, user_code
from ..agents.base import BatchAgent
from ..agents.specs import batch_agent, file_names_in
from ..errors import InputError
from ..evaluation.paired import PERSON
from ..game import checks, seeds
from ..game.game import Record
from ..game.rules import Rules
from ..pages.human_game import TAKEN_OVER_BY, HumanGame
from ..pages.play import BrowserGame
from ..pages.server import GameServer
from .outputs import belongs_to_a_run
from .records import load_record, rules_of_flags
from .shared import AGENT_HELP, Colors, Rounds, RulesText, TrustCode, note
from .terminal_game import play_in_terminal

_DEFAULT_AGENT = "champion"


def play(
    against: Annotated[
        str | None, typer.Option(help=f"The opponent; champion if unset. {AGENT_HELP}")
    ] = None,
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the deal.")] = None,
    seat: Annotated[
        int | None, typer.Option(help="Your seat: 0, the default, moves first, and 1 second.")
    ] = None,
    hints: Annotated[str, typer.Option(help="The agent that gives hints.")] = _DEFAULT_AGENT,
    out: Annotated[
        Path | None, typer.Option(help="A new file for the game's record; game.json if unset.")
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="RECORD", help="Go on with a stopped game, against its opponent."),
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
    if out and out != resume and (os.path.lexists(out) or belongs_to_a_run(out.resolve())):
        raise InputError(f"cannot save the game as {out}: it exists, or it is a run's own file")
    record = resume and _unfinished(resume, rules_of_flags(rules, colors=colors, rounds=rounds))
    out = out or resume or Path("game.json")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot save the game as {out}: its folder is missing or not writable")

    if record:
        if seed is not None:
            note("warning: --seed has no effect on the deal of a resumed game")
        chosen, seat = record.rules, _own_seat(record, seat)
    else:
        chosen, seat = Rules.of(rules, colors=colors, rounds=rounds), seat or 0
    if record and against is None:
        opponent = _recorded_opponent(record, 1 - seat, trust_code)
    else:
        opponent = batch_agent(
            _DEFAULT_AGENT if against is None else against, trust_code=trust_code
        )
    adviser = batch_agent(hints, trust_code=trust_code)
    human = HumanGame(chosen, seeds.resolve(seed), seat, opponent, adviser, out)
    if record and resume:
        human.resume(record, resume)
    human.resume_flags = [
        *(["--against", against] if against and _runs_code(against) else []),
        *(["--hints", hints] if hints != _DEFAULT_AGENT else []),
        *["--trust-code"] * trust_code,
    ]

    if browser:
        _serve(human, port or 0)
    else:
        try:
            play_in_terminal(human)
        finally:
            _save(human)


def _unfinished(path: Path, rules: dict[str, int]) -> Record:
    record = load_record(path, rules)
    if record.replay().done:
        review = shell.command("replay", path, "--review")
        raise InputError(f"the game in {path} is over. To review it: {review}")
    return record


def _own_seat(record: Record, seat: int | None) -> int:
    """The seat that the record gives to a person. In a game between agents, either may be taken."""
    if not record.agents or PERSON not in record.agents:
        return checks.one_of("seat", seat or 0, (0, 1))
    if seat not in (None, own := record.agents.index(PERSON)):
        raise InputError(f"--seat is {seat}, but you had seat {own} in that game; leave it out")
    return own


def _recorded_opponent(record: Record, seat: int, trust_code: bool) -> BatchAgent:
    """The agent that last played a seat. A record is data, so it never chooses code to run."""
    name = record.agents[seat].rpartition(TAKEN_OVER_BY)[2] if record.agents else _DEFAULT_AGENT
    if _runs_code(name):
        raise InputError(
            f"the opponent, {name}, runs code. If you trust it, name it with --against"
        )
    try:
        return batch_agent(name, trust_code=trust_code)
    except InputError as error:
        raise InputError(f"{error}. To go on, name the opponent with --against") from None


def _runs_code(spec: str) -> bool:
    return "trust_code" in spec or any(map(user_code.SPEC.fullmatch, file_names_in(spec)))


def _serve(human: HumanGame, port: int) -> None:
    game = None
    with GameServer(port) as server:
        try:
            game = BrowserGame(human)
            print(server.address, flush=True)
            if human.resumed_from:
                note(f"You go on with the game in {human.resumed_from}.")
            note("Open that address to play. The game is saved after each move; Ctrl-C stops it.")
            if sys.stdout.isatty():
                # An opener may wait for its browser to close, and the browser waits for the page.
                threading.Thread(target=typer.launch, args=[server.address], daemon=True).start()
            with contextlib.suppress(KeyboardInterrupt):
                server.serve(game)
        finally:
            for played in [*game.finished, game.human] if game else [human]:
                _save(played, "--browser")


def _save(human: HumanGame, *flags: str) -> None:
    human.save()
    if human.saved:
        print(f"Saved. To review it: {shell.command('replay', human.saved, '--review')}")
    if human.resume_command and not human.game.done:
        print(f"To go on with it: {' '.join([human.resume_command, *flags])}")
