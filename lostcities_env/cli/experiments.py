"""The commands that train many runs, and compare them."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import training
from ..benchmark import TASKS
from ..benchmark import tables as benchmark_tables
from ..benchmark.results import RESULTS_NAME
from ..benchmark.standings import Standings
from ..errors import TrainingError, needs_extra
from ..files import unused
from ..pages.document import FIGURES, HTML
from ..progress import note, progress_bar
from ..training.experiments import tables as run_tables
from ..training.experiments.benchmarking import Benchmark
from ..training.experiments.comparison import compare_runs
from ..training.experiments.methods import Results, standings_of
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
    task: Annotated[
        str | None, typer.Option(help="Train on the terms of this task of the benchmark.")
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
        result = training.sweep(
            configs, out, values, jobs, on_progress, task=task, trust_code=trust_code
        )
    if trained := [run for run in result.runs if run.path not in result.failed]:
        print(run_tables.as_text(compare_runs(*trained)))
    _raise_if_any(result.failed, len(result.runs))


def benchmark(
    config: Annotated[
        str,
        typer.Argument(help="A config, or a folder with one for each task, named TASK.yaml."),
    ],
    out: Annotated[Path, typer.Option(help=f"The folder for the runs and {RESULTS_NAME}.")],
    overrides: Overrides = None,
    task: Annotated[
        list[str] | None, typer.Option(help="A task; repeat it for more. All of them if unset.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many, counted from the config's seed.")] = 5,
    jobs: Jobs = 1,
    trust_code: TrustCode = False,
) -> None:
    """Train a method on the frozen tasks, and print it beside ours. Run it again to go on."""
    # `--task A B` leaves B among the overrides.
    names = [*(task or ()), *(word for word in overrides or () if word in TASKS)]
    values = [word for word in overrides or () if word not in TASKS]
    method = Benchmark(config, values, out.expanduser(), names or TASKS, seeds, trust_code)
    with _watching_runs() as on_progress:
        failed = method.train(jobs, on_progress)
    for frozen, own_jobs in method.jobs.items():
        if not any(job.run.path in failed for job in own_jobs):
            with progress_bar(f"policies scored on {frozen.name}") as show_progress:
                method.score(frozen, show_progress)
    if method.results_file.exists():
        print(benchmark_tables.as_text(standings_of([Results(method.results_file)], baseline=None)))
        print(method.results_file)
    _raise_if_any(failed, seeds * len(method.jobs))


def report(
    runs: Annotated[
        list[Path], typer.Argument(help="Folders of runs or of benchmarks, or ones that hold them.")
    ],
    baseline: Annotated[
        str | None,
        typer.Option(help="What to test the others against: a folder, or a name in the table."),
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
    """Compare runs or benchmarks over their seeds, and test whether they beat a baseline."""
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
    tables: Any = benchmark_tables if isinstance(comparison, Standings) else run_tables
    print(json.dumps(comparison.to_list()) if as_json else tables.as_text(comparison), flush=True)
    if csv:
        write_output(csv, tables.as_csv(comparison), announce=not as_json)
    if latex:
        write_output(latex, tables.as_latex(comparison), announce=not as_json)
    if out:
        content = report_file(comparison, out.suffix.lower())
        write_output(out, content, announce=not as_json, replace=is_named)
