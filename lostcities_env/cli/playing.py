"""`lostcities play`."""

import contextlib
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from .. import checks
from ..agents.base import BatchAgent
from ..agents.loading import batch_agent, optional_agent, rules_for
from ..errors import InputError
from ..evaluation.human_game import HumanGame
from ..evaluation.judges import (
    default_judge,
    default_opponent,
    judge_flags,
    judge_if_any,
    why_no_judge,
)
from ..evaluation.recorded import PERSON, RecordedPlayer, recorded_players, runs_code
from ..game import seeds
from ..game.game import Record
from ..game.rules import Rules
from ..pages.play import BrowserGame
from ..pages.server import GameServer
from ..progress import note
from ..text import literals, shell
from ..training import signals
from .outputs import belongs_to_a_run, require_suffix
from .records import load_record, rules_of_flags
from .shared import AGENT_HELP, Colors, Judge, Rounds, RulesText, TrustCode
from .terminal_game import play_in_terminal


def play(
    against: Annotated[
        str | None,
        typer.Option(help=f"The opponent; if unset, our best agent for the rules. {AGENT_HELP}"),
    ] = None,
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the deal.")] = None,
    seat: Annotated[
        int | None, typer.Option(help="Your seat: 0, the default, moves first, and 1 second.")
    ] = None,
    hints: Annotated[
        str | None, typer.Option(help="Who gives hints; if unset, the judge or else heuristic.")
    ] = None,
    judge: Judge = None,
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
    tally: Annotated[
        str | None, typer.Option(help="For --browser: your margins in earlier games, as 12,-5.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Play against an agent."""
    if (port is not None or tally) and not browser:
        raise InputError(f"{'--tally' if tally else '--port'} is for --browser")
    margins = _margins_in(tally) if tally else []
    if out and out != resume:
        if os.path.lexists(out) or belongs_to_a_run(out.resolve()):
            raise InputError(f"cannot save the game as {out}: it exists, or it is a run's own file")
        require_suffix(out, ".json")
    record = None
    if resume:
        record = _unfinished(resume, rules_of_flags(rules, colors=colors, rounds=rounds))
    out = out or resume or Path("game.json")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot save the game as {out}: its folder is missing or not writable")

    if record and seed is not None:
        note("warning: --seed has no effect on the deal of a resumed game")
    seat = _own_seat(record, seat) if record else seat or 0
    if against is not None:
        opponent = batch_agent(against, trust_code=trust_code)
    elif record:
        opponent = _recorded_opponent(record, 1 - seat, trust_code)
    else:
        opponent = batch_agent(default_opponent(Rules.of(rules, colors=colors, rounds=rounds)))
    chosen = record.rules if record else rules_for([opponent], rules, colors=colors, rounds=rounds)
    judging = judge_if_any(chosen, optional_agent(judge, trust_code), [opponent])
    adviser = batch_agent(hints or judging or "heuristic", trust_code=trust_code)
    human = HumanGame(chosen, seeds.resolve(seed), seat, opponent, adviser, out, judging)
    if record and resume:
        human.resume(record, resume)
    human.resume_flags = _resume_flags(against, hints, judge, trust_code)

    with signals.as_ctrl_c():
        if browser:
            _serve(human, port or 0, margins)
            return
        try:
            play_in_terminal(human)
        finally:
            _save([human])
            _say_how_to_go_on(human.resume_command)


def _margins_in(tally: str) -> list[int]:
    numbers = [literals.typed(text) for text in tally.split(",")]
    return [checks.integer("each of --tally", number, -9999, 9999) for number in numbers]


def _resume_flags(
    against: str | None, hints: str | None, judge: str | None, trust_code: bool
) -> list[str]:
    """The options that a resume needs again, since the record does not hold them."""
    flags = []
    if against and runs_code(against):
        flags += ["--against", against]
    if hints:
        flags += ["--hints", hints]
    if judge:
        flags += ["--judge", judge]
    if trust_code:
        flags.append("--trust-code")
    return flags


def _unfinished(path: Path, rules: dict[str, int]) -> Record:
    record = load_record(path, rules)
    if record.replay().done:
        judge = default_judge(record.rules, recorded_players(record))
        raise InputError(f"the game in {path} is over. {_how_to_watch(path, record.rules, judge)}")
    return record


def _how_to_watch(path: Path, rules: Rules, judge: BatchAgent | None) -> str:
    if judge:
        flags = judge_flags(judge, rules)
        return f"To review it: {shell.command('replay', path, '--review', *flags)}"
    watching = shell.command("replay", path)
    return f"To watch it: {watching}\nThere is no review, since {why_no_judge(rules)}"


def _own_seat(record: Record, seat: int | None) -> int:
    """The seat that the record gives to a person. In a game between agents, either may be taken."""
    if not record.agents or PERSON not in record.agents:
        return checks.one_of("seat", seat or 0, (0, 1))
    own = record.agents.index(PERSON)
    if seat not in (None, own):
        raise InputError(f"--seat is {seat}, but you had seat {own} in that game; leave it out")
    return own


def _recorded_opponent(record: Record, seat: int, trust_code: bool) -> BatchAgent:
    if not record.agents:
        return batch_agent(default_opponent(record.rules))
    try:
        return RecordedPlayer.of(record, seat).last_agent(trust_code)
    except InputError as error:
        remedy = "To go on, name the opponent with --against, if you trust it"
        raise InputError(f"{error}. {remedy}") from None


def _serve(human: HumanGame, port: int, tally: list[int]) -> None:
    with GameServer(port) as server:
        game = BrowserGame(human, server.server_address[1], tally)
        try:
            with contextlib.suppress(KeyboardInterrupt):
                game.open()
                _announce(server.address, human)
                server.serve(game)
        finally:
            _save([*game.finished, game.human])
            _say_how_to_go_on(game.command_to_go_on)


def _announce(address: str, human: HumanGame) -> None:
    print(address, flush=True)
    if human.resumed_from:
        note(f"You go on with the game in {human.resumed_from}.")
    note("Open that address to play. The game is saved after each move; Ctrl-C stops it.")
    if sys.stdout.isatty():
        # An opener may wait for its browser to close, and the browser waits for the page.
        threading.Thread(target=typer.launch, args=[address], daemon=True).start()


def _save(games: list[HumanGame]) -> None:
    """Save every game before anything is printed, since after a hang-up printing may fail."""
    with signals.deferred():  # a hang-up often comes twice
        for human in games:
            human.save()
    for human in games:
        if human.saved:
            print(f"Saved. {_how_to_watch(human.saved, human.game.rules, human.judge)}")


def _say_how_to_go_on(command: str | None) -> None:
    if command:
        print(f"To go on with it: {command}")
