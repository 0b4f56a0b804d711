"""The commands that train, or read runs."""

import contextlib
import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import training
from ..errors import TrainingError, needs_extra
from ..files import unused
from ..training import Config, Run
from ..training.experiments import tables
from ..training.exploit import exploit as best_response
from ..training.opponents import find_opponents
from ..training.signals import Interrupted
from .outputs import HTML, check_output, require_suffix, write_output
from .shared import (
    AGENT_HELP,
    AsJson,
    Colors,
    Deals,
    Rounds,
    RulesText,
    TrustCode,
    note,
    progress_bar,
    show,
)

ConfigName = Annotated[str, typer.Argument(help="A YAML file, or a packaged name such as quick.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Config values to replace.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the run in the folder.")]


@contextlib.contextmanager
def _reporting_signals() -> Iterator[None]:
    try:
        yield
    except Interrupted as stop:
        note(stop)
        raise typer.Exit(stop.exit_code) from None


def train(
    config: ConfigName,
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(help="The run folder; runs/NAME if unset.")] = None,
    resume: Resume = False,
    check: Annotated[
        bool, typer.Option("--check", help="Try the learner, print the config, and do not train.")
    ] = False,
    trust_code: TrustCode = False,
) -> None:
    """Train a policy."""
    resolved, own_run = training.load_config(config, overrides), Run(Path(config).parent)
    is_own_config = resume and Path(config).name == "config.yaml" and own_run.exists()
    out = out or (own_run.path if is_own_config else Path("runs", Path(config).stem))
    if check:
        with contextlib.redirect_stdout(sys.stderr):  # the user's code may print
            checked = _checked(resolved, Run(out) if resume else None, trust_code)
        print(json.dumps(checked.model_dump(), indent=2))
        return
    with _reporting_signals():
        run = training.train(resolved, out, resume=resume, trust_code=trust_code)
    if run.policy.exists():  # under torchrun, only the machine of rank 0 has it
        print(run.policy)


def _checked(config: Config, resumed: Run | None, trust_code: bool) -> Config:
    """Refuse all that training would refuse at its start. Returns the config as a run saves it."""
    if find_spec("torch"):
        from ..training.runs.dry_run import dry_run
        from ..training.runs.plan import prepare

        plan = prepare(config, resumed, trust_code)
        dry_run(plan)
        return plan.config
    note("warning: without the 'train' extra, the network and the learner are not checked")
    find_opponents(config, None, trust_code)
    return config


def sweep(
    config: ConfigName,
    out: Annotated[Path, typer.Option(help="The folder that gets a run for each combination.")],
    values: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=A,B,C]...", help="Values to combine; seed=0..4 includes 4."),
    ] = None,
    jobs: Annotated[int, typer.Option(help="How many runs train at a time.")] = 1,
    trust_code: TrustCode = False,
) -> None:
    """Train every combination of some values, and compare them. Run it again to go on."""
    finished: set[Path] = set()
    with _reporting_signals(), progress_bar("runs") as show_progress:

        def on_progress(shares: dict[Path, float]) -> None:
            show_progress(sum(shares.values()), len(shares))
            for path in sorted({path for path, share in shares.items() if share >= 1} - finished):
                finished.add(path)
                note(f"{len(finished)} of {len(shares)} trained: {path}")

        result = training.sweep(config, out, values or [], jobs, on_progress, trust_code=trust_code)
    for path, cause in result.failed.items():
        note(f"{path} failed: {cause}")
    if trained := [run for run in result.runs if run.path not in result.failed]:
        print(tables.as_text(training.compare(*trained)))
    if result.failed:
        raise TrainingError(
            f"{len(result.failed)} of {len(result.runs)} runs failed; see train.log in each"
        )


def report(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, or folders that hold them.")],
    out: Annotated[
        Path | None, typer.Option(help="The page; a new report.html unless --json or --csv.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="A CSV file for the table.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as JSON.")] = False,
) -> None:
    """Compare runs, with the mean and the 95% interval over seeds."""
    out = out or (None if csv or as_json else unused(Path("report.html")))
    page: Any = None
    if out:
        with needs_extra("train", "a report"):
            from ..pages.report import report_page as page
        check_output(out)
        require_suffix(out, *HTML)
    if csv:
        check_output(csv, *([out] if out else []))
        require_suffix(csv, ".csv", ".txt")
    comparison = training.compare(*runs)
    print(json.dumps(comparison.to_list()) if as_json else tables.as_text(comparison), flush=True)
    if csv:
        write_output(csv, tables.as_csv(comparison), announce=not as_json)
    if out:
        write_output(out, page(comparison), announce=not as_json)


def exploit(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    overrides: Overrides = None,
    minutes: Annotated[float | None, typer.Option(help="Minutes of training; 15 if unset.")] = None,
    deals: Deals = 10_000,
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Annotated[int, typer.Option(help="Seeds the training and the final deals.")] = 0,
    out: Annotated[Path | None, typer.Option(help="The run folder; runs/exploit if unset.")] = None,
    resume: Resume = False,
    as_json: AsJson = False,
    trust_code: TrustCode = False,
) -> None:
    """Train a best response to a frozen agent, and measure it on fresh deals."""
    default = Path("runs", "exploit")
    folder = out or (default if resume else unused(default))
    with _reporting_signals():
        result = best_response(
            agent,
            folder,
            minutes,
            deals,
            colors,
            rounds,
            seed,
            overrides,
            resume,
            rules=rules,
            trust_code=trust_code,
        )
    show(result, as_json)
    note("This is a lower bound: a longer search may find a stronger response.")


def schema() -> None:
    """Print the JSON Schema of a training config, for editors."""
    print(json.dumps(Config.model_json_schema(), indent=2))
