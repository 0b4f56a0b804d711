"""`lostcities train`, `exploit` and `schema`. They import late, to keep the others quick."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..game.options import Rules
from .shared import AGENT_HELP, AsJson, Colors, Deals, Rounds, note, show, unused

Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Config values to replace.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the run in the folder.")]


@contextlib.contextmanager
def _reporting_signals() -> Iterator[None]:
    from ..training.runs.signals import Interrupted

    try:
        yield
    except Interrupted as stop:
        note(stop)
        raise typer.Exit(stop.exit_code) from None


def train(
    config: Annotated[str, typer.Argument(help="A YAML file, or a packaged name such as quick.")],
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(help="The run folder; runs/NAME if unset.")] = None,
    resume: Resume = False,
    check: Annotated[bool, typer.Option("--check", help="Print the config; do not train.")] = False,
) -> None:
    """Train a policy."""
    from .. import training

    resolved = training.load_config(config, overrides)
    if check:
        print(json.dumps(resolved.model_dump(), indent=2))
        return
    with _reporting_signals():
        run = training.train(resolved, out or Path("runs", Path(config).stem), resume=resume)
    if run.policy.exists():  # under torchrun, only the leader's machine has it
        print(run.policy)


def exploit(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    overrides: Overrides = None,
    minutes: Annotated[float | None, typer.Option(help="The budget; 15 if unset.")] = None,
    deals: Deals = 10_000,
    colors: Colors = Rules.colors,
    rounds: Rounds = Rules.rounds,
    seed: Annotated[int, typer.Option(help="Seeds the training and the final deals.")] = 0,
    out: Annotated[Path | None, typer.Option(help="The run folder; runs/exploit if unset.")] = None,
    resume: Resume = False,
    as_json: AsJson = False,
) -> None:
    """Train a best response to a frozen agent, and measure it on fresh deals."""
    from ..training.exploit import exploit as best_response

    default = Path("runs", "exploit")
    folder = out or (default if resume else unused(default))
    with _reporting_signals():
        result = best_response(
            agent, folder, minutes, deals, colors, rounds, seed, overrides, resume
        )
    show(result, as_json)
    note("This is a lower bound: a longer search may find a stronger response.")


def schema() -> None:
    """Print the JSON Schema of a training config, for editors."""
    from ..training import Config

    print(json.dumps(Config.model_json_schema(), indent=2))
