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
from ..agents.loading import batch_agent, rules_for
from ..agents.specs import Spec, champion_for
from ..errors import InputError
from ..evaluation.human_game import TAKEN_OVER_BY, HumanGame
from ..evaluation.judges import default_judge, judge_flags, judge_if_any, recorded_players
from ..evaluation.paired import PERSON
from ..game import seeds
from ..game.game import Record
from ..game.rules import Rules
from ..pages.play import BrowserGame
from ..pages.server import GameServer
from ..progress import note
from ..text import literals, shell
from .outputs import belongs_to_a_run, require_suffix
from .records import load_record, rules_of_flags
from .shared import AGENT_HELP, Colors, Judge, Rounds, RulesText, TrustCode
from .terminal_game import play_in_terminal


def play(
    against: Annotated[
        str | None,
        typer.Option(help=f"The opponent; if unset, our champion for the rules. {AGENT_HELP}"),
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
    texts = tally.split(",") if tally else []
    margins = [
        checks.integer("each of --tally", literals.typed(text), -9999, 9999) for text in texts
    ]
    if out and out != resume:
        if os.path.lexists(out) or belongs_to_a_run(out.resolve()):
            raise InputError(f"cannot save the game as {out}: it exists, or it is a run's own file")
        require_suffix(out, ".json")
    record = resume and _unfinished(resume, rules_of_flags(rules, colors=colors, rounds=rounds))
    out = out or resume or Path("game.json")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot save the game as {out}: its folder is missing or not writable")

    if record and seed is not None:
        note("warning: --seed has no effect on the deal of a resumed game")
    seat = _own_seat(record, seat) if record else seat or 0
    if record and against is None:
        opponent = _recorded_opponent(record, 1 - seat, trust_code)
    else:
        ours = champion_for(Rules.of(rules, colors=colors, rounds=rounds))
        opponent = batch_agent(ours if against is None else against, None, trust_code)
    chosen = record.rules if record else rules_for([opponent], rules, colors=colors, rounds=rounds)
    judging = judge_if_any(chosen, judge, [opponent], trust_code)
    adviser = batch_agent(hints or judging or "heuristic", trust_code=trust_code)
    human = HumanGame(chosen, seeds.resolve(seed), seat, opponent, adviser, out, judging)
    if record and resume:
        human.resume(record, resume)
    human.resume_flags = [
        *(["--against", against] if against and _runs_code(against) else []),
        *(["--hints", hints] if hints else []),
        *(["--judge", judge] if judge else []),
        *["--trust-code"] * trust_code,
    ]

    if browser:
        _serve(human, port or 0, margins)
    else:
        try:
            play_in_terminal(human)
        finally:
            _save(human)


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
    return f"To watch it: {shell.command('replay', path)}"


def _own_seat(record: Record, seat: int | None) -> int:
    """The seat that the record gives to a person. In a game between agents, either may be taken."""
    if not record.agents or PERSON not in record.agents:
        return checks.one_of("seat", seat or 0, (0, 1))
    if seat not in (None, own := record.agents.index(PERSON)):
        raise InputError(f"--seat is {seat}, but you had seat {own} in that game; leave it out")
    return own


def _recorded_opponent(record: Record, seat: int, trust_code: bool) -> BatchAgent:
    """The agent that last played a seat. A record is data, so it never chooses code to run."""
    names = record.agents[seat] if record.agents else champion_for(record.rules)
    name = names.rpartition(TAKEN_OVER_BY)[2]
    if _runs_code(name):
        raise InputError(
            f"the opponent, {name}, runs code. If you trust it, name it with --against"
        )
    try:
        return batch_agent(name, trust_code=trust_code)
    except InputError as error:
        raise InputError(f"{error}. To go on, name the opponent with --against") from None


def _runs_code(spec: str) -> bool:
    return "trust_code" in spec or Spec.parse(spec).is_code


def _serve(human: HumanGame, port: int, tally: list[int]) -> None:
    game = None
    with GameServer(port) as server:
        try:
            game = BrowserGame(human, server.server_address[1], tally)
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
                _save(played, *(game.flags if game else ["--browser"]))


def _save(human: HumanGame, *flags: str) -> None:
    human.save()
    if human.saved:
        print(f"Saved. {_how_to_watch(human.saved, human.game.rules, human.judge)}")
    if human.resume_command and not human.game.done:
        print(f"To go on with it: {' '.join([human.resume_command, *flags])}")
