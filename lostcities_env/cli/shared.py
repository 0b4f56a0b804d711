"""Options and progress output that several commands use."""

import contextlib
import functools
import json
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from ..errors import AgentError

_results: ContextVar[TextIO] = ContextVar("the stream for results")
AGENT_HELP = "A bot, champion, a policy file, a run folder, module:callable or search:AGENT."

Against = Annotated[str, typer.Option(help=f"The opponent. {AGENT_HELP}")]
Deals = Annotated[int, typer.Option(help="How many deals; each is played from both seats.")]
Seed = Annotated[int, typer.Option(help="Fixes the deals.")]
# These are None when they are not given, so that they agree with any `--rules`, record or agent.
RulesText = Annotated[
    str | None,
    typer.Option("--rules", help="Such as small or colors=3,cost=15; the agents' own if unset."),
]
Colors = Annotated[int | None, typer.Option(help="Colours in the deck, from 2 to 6.")]
Rounds = Annotated[int | None, typer.Option(help="Rounds in a game: 1 or 3.")]
PilesCloseAfter = Annotated[
    int | None, typer.Option(help="Turns of a round until the piles close.")
]
SaveGames = Annotated[Path | None, typer.Option(help="A folder for the games' records.")]
Judge = Annotated[
    str | None,
    typer.Option(help="A policy that was trained on the rules; if unset, ours or a player."),
]
TrustCode = Annotated[
    bool, typer.Option("--trust-code", help="Let policy files import the code that they name.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict()) if as_json else result, file=_results.get(sys.stdout))


def running_agents(command: Callable[..., None]) -> Callable[..., None]:
    """Keep what an agent prints out of `--json`, and make its `sys.exit()` a failure."""

    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        token = _results.set(sys.stdout)
        other_output = sys.stderr if arguments.get("as_json") else sys.stdout
        try:
            with contextlib.redirect_stdout(other_output):
                command(**arguments)
        except SystemExit as stop:
            raise AgentError(f"your code called exit({stop.code}) before the end") from stop
        finally:
            _results.reset(token)

    return guarded
