"""Train every combination of some values, a few at a time, each in a process of its own."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError, needs_extra
from ...game import checks
from ..config import Config, ConfigLike, dump_config
from . import signals
from .grid import Grid, combinations
from .run import BUDGET_SPENT, Run

LOG_NAME = "train.log"
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns."""

    runs: list[Run]  # all of them, in order
    failed: dict[Path, str]  # the last line of each one's log


def sweep(
    config: ConfigLike,
    out: str | os.PathLike[str],
    grid: Grid,
    jobs: int = 1,
    on_progress: Callable[[dict[Path, float]], Any] | None = None,
) -> Sweep:
    """Train every combination of the values. Called again, it trains only what is unfinished.

    Args:
        config: The base config, as for `train`.
        out: The folder that gets a run folder for each combination.
        grid: A mapping from dotted keys to lists of values, or texts such as "seed=0..4".
        jobs: How many runs train at a time.
        on_progress: Called now and then with each run's share of its budget.
    """
    jobs, folder = checks.integer("jobs", jobs, 1, 1024), Path(out).expanduser()
    planned = combinations(config, grid)
    with needs_extra("train", "a sweep"):
        from .preparing import prepare
    existing = _existing_runs(folder)
    runs: dict[Run, Config] = {}
    waiting = []
    for name, one in planned.items():
        run = Run(folder / name)
        whole = prepare(one, run).config.model_dump_json()
        run = existing.get(whole, run)  # it may have got another name from an earlier grid
        runs[run] = one
        if not (whole in existing and run.stopped == BUDGET_SPENT):
            waiting.append(run)

    progress = {run.path: run.progress for run in runs}
    running: dict[Run, subprocess.Popen[bytes]] = {}
    failed = {}
    with tempfile.TemporaryDirectory() as scratch, signals.deferred() as received:
        try:
            while (waiting or running) and not received:
                while waiting and len(running) < jobs:
                    run = waiting.pop(0)
                    running[run] = _start(run, runs[run], Path(scratch, f"{len(waiting)}.yaml"))
                time.sleep(_POLL_SECONDS)
                for run, process in list(running.items()):
                    if (code := process.poll()) is not None:
                        del running[run]
                    if code:
                        failed[run.path] = _last_words(run, code)
                    progress[run.path] = run.progress
                if on_progress:
                    on_progress(progress)
        finally:
            for process in running.values():
                process.send_signal(signal.SIGTERM)
            for process in running.values():
                process.wait()
    if received:
        message = f"Stopped by {received[0]}, and saved. Run the same sweep again to go on"
        raise signals.Interrupted(message, received[0])
    return Sweep(list(runs), failed)


def _existing_runs(folder: Path) -> dict[str, Run]:
    found = {}
    for run in map(Run, sorted(folder.glob("*"))):
        with contextlib.suppress(InputError):  # training it will name the damage
            if run.exists() and run.history:
                found[run.config.model_dump_json()] = run
    return found


def _start(run: Run, config: Config, file: Path) -> "subprocess.Popen[bytes]":
    file.write_text(dump_config(config, given_only=True), "utf-8")
    run.path.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-m", "lostcities_env", "train", str(file), "--resume"]
    with (run.path / LOG_NAME).open("ab") as log:
        return subprocess.Popen(
            [*command, "--out", str(run.path)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # the terminal's Ctrl-C reaches it once, through this process
        )


def _last_words(run: Run, code: int) -> str:
    with contextlib.suppress(OSError, IndexError):
        if code > 0:
            return (run.path / LOG_NAME).read_text("utf-8", "replace").splitlines()[-1]
    return f"it ended with exit code {code}"
