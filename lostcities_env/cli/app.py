"""The entry point, which turns our errors into messages and exit codes."""

import sys
import warnings
from typing import Annotated, Any

import typer

from ..errors import LostCitiesError, TrainingError
from ..version import __version__
from . import evaluating, pages, playing, training

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(training.train)
app.command("eval")(evaluating.evaluate)
app.command()(evaluating.ladder)
app.command()(training.exploit)
app.command()(playing.play)
app.command()(pages.replay)
app.command()(pages.report)
app.command()(training.schema)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Train, evaluate, watch and play Lost Cities agents."""


def _show_warning(message: Warning | str, *_args: Any, **_kwargs: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(args: list[str] | None = None) -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(args, prog_name="lostcities")
    except (LostCitiesError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, TrainingError) else 2)
