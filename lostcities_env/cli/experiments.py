"""The commands that train many runs, and compare them."""

import contextlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from .. import training
from ..benchmark import TASKS
from ..errors import TrainingError, needs_extra
from ..files import unused
from ..pages.document import FIGURES, HTML
from ..progress import note, progress_bar
from ..training.experiments import standings, tables
from ..training.experiments.benchmarking import RESULTS_NAME, Benchmark
from ..training.experiments.sweep import OnProgress
from .outputs import check_output, require_suffix, write_output
from .shared import TrustCode
from .training import ConfigName, Overrides, reporting_signals

Jobs = Annotated[int, typer.Option(help="How many runs train at a time.")]


@contextlib.contextmanager
def _watching_runs() -> Iterator[OnProgress]:
    finished: set[Path] = set()
    with reporting_signals(), progress_bar("runs") as show_progress:

        def on_progress(shares: dict[Path, float]) -> None:
            show_progress(sum(shares.values()), len(shares))
            spent = {path for path, share in shares.items() if share >= 1}
            for path in sorted(spent - finished):
                finished.add(path)
                note(f"{len(finished)} of {len(shares)} trained: {path}")

        yield on_progress


def _raise_if_any(failed: dict[Path, str], runs: int) -> None:
    for path, cause in failed.items():
        note(f"{path} failed: {cause}")
    if failed:
        raise TrainingError(f"{len(failed)} of {runs} runs failed; see train.log in each")


def sweep(
    config: ConfigName,
    out: Annotated[Path, typer.Option(help="The folder that gets a run for each combination.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CONFIG]... [KEY=A,B,C]...",
            help="More configs, and values to combine; seed=0..4 includes 4.",
        ),
    ] = None,
    jobs: Jobs = 1,
    trust_code: TrustCode = False,
) -> None:
    """Train each config with every combination of some values. Run it again to go on."""
    configs = [config]
    values = list[str]()
    for argument in arguments or []:
        if "=" in argument and not os.path.isfile(argument):
            values.append(argument)
        else:
            configs.append(argument)
    with _watching_runs() as on_progress:
        result = training.sweep(configs, out, values, jobs, on_progress, trust_code=trust_code)
    if trained := [run for run in result.runs if run.path not in result.failed]:
        print(tables.as_text(training.compare(*trained)))
    _raise_if_any(result.failed, len(result.runs))


def benchmark(
    config: ConfigName,
    out: Annotated[Path, typer.Option(help=f"The folder for the runs and {RESULTS_NAME}.")],
    overrides: Overrides = None,
    task: Annotated[
        list[str] | None, typer.Option(help="A task; repeat it for more. All five if unset.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many, counted from the config's seed.")] = 5,
    jobs: Jobs = 1,
    trust_code: TrustCode = False,
) -> None:
    """Train a method on the frozen tasks, and print it beside ours. Run it again to go on."""
    # `--task A B` leaves B among the overrides.
    names = [*(task or ()), *(word for word in overrides or () if word in TASKS)]
    values = [word for word in overrides or () if word not in TASKS]
    # The user cannot raise a task's budget. The command line's filters end with the command.
    warnings.filterwarnings("ignore", "a budget of .* is too small")
    method = Benchmark(config, values, out.expanduser(), names or TASKS, seeds, trust_code)
    with _watching_runs() as on_progress:
        failed = method.train(jobs, on_progress)
    for frozen, own_jobs in method.jobs.items():
        if not any(job.run.path in failed for job in own_jobs):
            with progress_bar(f"policies scored on {frozen.name}") as show_progress:
                entry = method.score(frozen, show_progress)
            print(standings.as_text(frozen, entry.model_dump()), end="\n\n", flush=True)
    _raise_if_any(failed, seeds * len(method.jobs))
    print(f"{standings.LEGEND}\n{method.folder / RESULTS_NAME}")


def report(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, or folders that hold them.")],
    baseline: Annotated[
        str | None, typer.Option(help="The group to test the others against: its folder or name.")
    ] = None,
    deals: Annotated[
        int | None, typer.Option(help="First play every final policy on the same fresh deals.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="An html page, or a pdf, svg or png figure; by default report.html."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="A CSV file for the table.")] = None,
    latex: Annotated[Path | None, typer.Option(help="A LaTeX file for the table.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as JSON.")] = False,
    trust_code: TrustCode = False,
) -> None:
    """Compare runs over their seeds, and test whether they beat a baseline."""
    is_named = out is not None
    if not (out or csv or latex or as_json):
        out = unused(Path("report.html"))
    checked: list[Path] = []
    for path, suffixes in (
        (out, HTML + FIGURES),
        (csv, (".csv", ".txt")),
        (latex, (".tex", ".txt")),
    ):
        if path:
            check_output(path, *checked)
            require_suffix(path, *suffixes)
            checked.append(path)
    if out:
        with needs_extra("train", "a report"):
            from ..pages.report import report_file
    with progress_bar("runs") as show_progress, contextlib.redirect_stdout(sys.stderr):
        comparison = training.compare(
            *runs, baseline=baseline, deals=deals, trust_code=trust_code, on_progress=show_progress
        )
    print(json.dumps(comparison.to_list()) if as_json else tables.as_text(comparison), flush=True)
    if csv:
        write_output(csv, tables.as_csv(comparison), announce=not as_json)
    if latex:
        write_output(latex, tables.as_latex(comparison), announce=not as_json)
    if out:
        content = report_file(comparison, out.suffix.lower())
        write_output(out, content, announce=not as_json, replace=is_named)
