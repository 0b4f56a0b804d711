"""The entry point, which turns our errors into messages and exit codes."""

import io
import sys
import traceback
import warnings
from typing import Annotated, Any

import typer

from ..errors import AgentError, InputError, LostCitiesError, TrainingError
from ..progress import note
from ..text import shell
from ..version import __version__
from . import datasets, evaluating, experiments, playing, training, watching
from .shared import running_agents

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(running_agents(training.train))
app.command()(running_agents(experiments.sweep))
app.command()(experiments.report)
app.command()(running_agents(experiments.benchmark))
app.command("eval")(running_agents(evaluating.evaluate))
app.command()(running_agents(evaluating.ladder))
app.command()(running_agents(training.exploit))
app.command()(running_agents(datasets.dataset))
app.command()(running_agents(playing.play))
app.command()(running_agents(watching.replay))
app.command()(running_agents(watching.review))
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
    note(f"warning: {message}")


def main(args: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that it cannot encode
    try:
        with warnings.catch_warnings(), shell.running_a_command():
            warnings.showwarning = _show_warning
            app(args, prog_name="lostcities")
    except (LostCitiesError, OSError) as error:
        cause = error.__cause__
        is_from_users_code = not isinstance(cause, LostCitiesError | None)
        if is_from_users_code and isinstance(error, InputError | AgentError):
            note("".join(traceback.format_exception(cause)))
        note(f"error: {error}")
        sys.exit(1 if isinstance(error, TrainingError) else 2)
