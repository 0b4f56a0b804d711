"""`lostcities replay` and `lostcities report`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, needs_extra
from ..evaluation.paired import play_game
from ..files import write_atomically
from ..game.game import Record
from ..game.options import Rules
from ..pages.replay import replay_page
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
    _write(out, replay_page(record, policy), [source])


def report(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, finished or not.")],
    out: Out = Path("report.html"),
) -> None:
    """Write a page of plots that compares runs."""
    with needs_extra("train", "a report"):
        from ..pages.report import report_page
    _write(out, report_page(runs), [])


def _write(out: Path, page: str, sources: list[str]) -> None:
    if out.is_dir() or any(out.resolve() == Path(source).resolve() for source in sources):
        raise InputError(f"--out {out} is a folder, or the input itself; name a new HTML file")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, page.encode(errors="replace"))
    print(out)
