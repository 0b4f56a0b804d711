"""`lostcities replay`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..evaluation.paired import play_game
from ..game.game import Record
from ..game.options import Rules
from ..pages.replay import replay_page
from .outputs import check_output, write_output
from .shared import AGENT_HELP, Colors, PilesCloseAfter, Rounds, Seed

Out = Annotated[Path, typer.Option(help="The HTML file to write.")]


def replay(
    source: Annotated[str, typer.Argument(metavar="RECORD|AGENT", help="A record, or an agent.")],
    against: Annotated[str | None, typer.Option(help=f"The other agent. {AGENT_HELP}")] = None,
    seed: Seed = 0,
    colors: Colors = Rules.colors,
    rounds: Rounds = Rules.rounds,
    piles_close_after: PilesCloseAfter = Rules.piles_close_after,
    policy: Annotated[
        str | None, typer.Option(help="Show this policy's probabilities for both seats.")
    ] = None,
    out: Out = Path("replay.html"),
) -> None:
    """Write a page that steps through a game."""
    if against is not None:
        record = play_game(source, against, Rules(colors, rounds, piles_close_after), seed)
    elif Path(source).is_file() and not source.endswith(".safetensors"):
        record = Record.load(source)
    else:
        raise InputError(f"{source} is not a record file; to watch an agent, add --against AGENT")
    check_output(out, source)
    write_output(out, replay_page(record, policy))
