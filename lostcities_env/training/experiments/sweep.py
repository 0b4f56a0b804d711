"""Train every combination of some values, a few at a time, each in a process of its own."""

import contextlib
import os
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ... import checks
from ...benchmark.tasks import Task, task_named
from ...errors import ConfigError, InputError, needs_extra
from ...progress import note
from .. import signals
from ..config import Config, ConfigLike, load_config
from ..config.model import TRAINERS
from ..runs.experiment import MAY_CHANGE_ON_RESUME, Experiment, require_same
from ..runs.run import BUDGET_SPENT, Run
from .fitting import fit_to_task, overshoot
from .grid import Combination, Grid, combinations

if TYPE_CHECKING:
    from ..runs.dry_run import Trial
    from ..runs.plan import Plan

MAX_JOBS = 1024
OnProgress: TypeAlias = Callable[[dict[Path, float]], Any]


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns."""

    runs: list[Run]  # all of them, in order
    failed: dict[Path, str]  # the cause of each one's failure


class Job(NamedTuple):
    """One run of a sweep, checked and ready to train."""

    run: Run
    config: Config
    experiment: Experiment
    trust_code: bool
    is_finished: bool


def sweep(
    config: ConfigLike | Sequence[ConfigLike],
    out: str | os.PathLike[str],
    grid: Grid,
    jobs: int = 1,
    on_progress: OnProgress | None = None,
    *,
    task: Task | str | None = None,
    trust_code: bool = False,
) -> Sweep:
    """Train every combination of the values. Called again, it trains only what is unfinished.

    Args:
        config: The base config, as for `train`. Each config of a list gets a folder of its own.
        out: The folder that gets a run folder for each combination.
        grid: A mapping from dotted keys to lists of values, or texts such as "seed=0..4".
        jobs: How many runs train at a time.
        on_progress: Called now and then with each run's share of its budget.
        task: A task of the benchmark, whose budget and rules each run gets. None plays its deals.
        trust_code: As for `train`.
    """
    configs = config if isinstance(config, list | tuple) else [config]
    task = None if task is None else task_named(task)
    planned = _configs_of(combinations(configs, grid), task)
    at_a_time = checks.integer("jobs", jobs, 1, MAX_JOBS)
    checked = []
    tried = set()
    for job, plan in prepared(planned, Path(out).expanduser(), trust_code, MAY_CHANGE_ON_RESUME):
        checked.append(job)
        # On a task, any setting may change how many turns a user's learner plays.
        learner = job.config.model_dump_json(exclude={"seed"}) if task else job.config.trainer
        if job.config.trainer not in TRAINERS and learner not in tried:
            tried.add(learner)
            _try_learner(plan, task)
    return train_all(checked, at_a_time, on_progress)


def _configs_of(runs: dict[str, Combination], task: Task | None) -> dict[str, Config]:
    """Each run's config. On a task it is fitted, and the user is told what that replaced."""
    if task is None:
        return {name: load_config(*run) for name, run in runs.items()}
    fitted = {name: fit_to_task(*run, task) for name, run in runs.items()}
    changes = [change for one in fitted.values() for change in one.changes]
    for change in dict.fromkeys(changes):
        note(change)
    return {name: one.config for name, one in fitted.items()}


def tried_on_task(plan: "Plan", task: Task) -> "Trial":
    """A dry run of a learner, which is refused if its updates would overshoot the task."""
    from ..runs.dry_run import dry_run

    trial = dry_run(plan, updates=2)  # the first may be a longer one, to warm up
    first, later = (plan.config.workers * turns for turns in trial.turns)
    if problem := overshoot(task, first, later):
        raise ConfigError(f"{problem}. Let the learner play fewer in each update")
    return trial


def prepared(
    planned: dict[str, Config], folder: Path, trust_code: bool, may_change: Collection[str] = ()
) -> Iterator[tuple[Job, "Plan"]]:
    """Check each config, and whatever has already been trained in the folder of its name."""
    with needs_extra("train", "a sweep"):
        from ..runs.plan import prepare, require_importable
    parents = {(folder / name).parent for name in planned}
    existing = {parent: _existing_runs(parent) for parent in parents}
    names: dict[str, str] = {}
    for name, config in planned.items():
        run = Run(folder / name)
        plan = prepare(config, run, trust_code)
        agents = config.opponents + config.evaluation.baselines
        require_importable(config, agents, "a sweep's processes")
        settings = plan.config.model_dump_json()
        if settings in names:
            raise ConfigError(f"{name} is the same run as {names[settings]}; list each value once")
        names[settings] = name

        begun = existing[run.path.parent].get(settings)  # an earlier grid may have another name
        run = begun or run
        experiment = plan.experiment_on_disk()
        if before := trained_in(run):
            require_same(run.path, before, experiment, may_change)
        is_finished = begun is not None and begun.stopped == BUDGET_SPENT
        yield Job(run, config, experiment, trust_code, is_finished), plan


def train_all(jobs: list[Job], at_a_time: int, on_progress: OnProgress | None) -> Sweep:
    """Train the runs that are unfinished, each in a process of its own."""
    from .job import POLL_SECONDS, train_apart

    stop = threading.Event()
    progress = {job.run.path: job.run.progress for job in jobs}
    futures = {}
    with signals.deferred() as received, ThreadPoolExecutor(at_a_time) as pool:
        try:
            for job in jobs:
                if not job.is_finished:
                    futures[job.run.path] = pool.submit(
                        train_apart, job.run, job.config, job.trust_code, stop, progress
                    )
            pending = set(futures.values())
            while pending and not received:
                pending = wait(pending, POLL_SECONDS).not_done
                if on_progress:
                    on_progress(dict(progress))
        finally:
            stop.set()
    signals.raise_if_received(received, "Run it again to go on")
    failed = {}
    for path, future in futures.items():
        if cause := future.result():
            failed[path] = cause
    return Sweep([job.run for job in jobs], failed)


def trained_in(run: Run) -> Experiment | None:
    """The experiment of a run that has trained some turns."""
    # A damaged run is reported when the sweep tries to train it.
    with contextlib.suppress(InputError):
        rows = run.metrics if run.has_begun else []
        if rows and run.history:
            return Experiment.of(run, rows[-1]["turns"])
    return None


def _try_learner(plan: "Plan", task: Task | None) -> None:
    from ..runs.dry_run import dry_run

    try:
        if task:
            tried_on_task(plan, task)
        else:
            dry_run(plan)
    except ConfigError as error:
        # An error in the user's code may affect only this run, so the sweep goes on.
        if error.__cause__ is None:
            raise


def _existing_runs(folder: Path) -> dict[str, Run]:
    """The runs in a folder, by their settings as JSON."""
    found = {}
    for run in map(Run, sorted(folder.glob("*"))):
        with contextlib.suppress(InputError):
            if run.exists() and run.history:
                found[Experiment.of(run, 0).config.model_dump_json()] = run
    return found
