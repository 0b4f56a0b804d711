"""Options and progress output that several commands use."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

AGENT_HELP = "A bot, champion, a policy file, a run folder, module:callable or search:AGENT."

Against = Annotated[str, typer.Option(help=f"The opponent. {AGENT_HELP}")]
Deals = Annotated[int, typer.Option(help="Deals; each is played from both seats.")]
Colors = Annotated[int, typer.Option(help="5 or 6.")]
Rounds = Annotated[int, typer.Option(help="1, or 3 for a match.")]
Seed = Annotated[int, typer.Option(help="Fixes the deals.")]
PilesCloseAfter = Annotated[int, typer.Option(help="Turns of a round until the piles close.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def note(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict()) if as_json else result)


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task("deals", total=total)
        yield lambda done: bar.update(task, completed=done)


def unused(path: Path) -> Path:
    """`path`, or the first of path-2, path-3 ... that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(candidate for candidate in numbered if not candidate.exists())
