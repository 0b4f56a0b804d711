"""Train every combination of some values, a few at a time, each in a process of its own."""

import contextlib
import hashlib
import math
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any, TypeAlias

from ... import literals
from ...errors import ConfigError, InputError, needs_extra
from ...game import checks
from ..config import Config, ConfigLike, dump_config, load_config
from ..config.model import TRAINERS
from ..runs import launcher, signals
from ..runs.run import BUDGET_SPENT, Run

LOG_NAME = "train.log"
_POLL_SECONDS = 0.2
MAX_RUNS = 1000
Grid: TypeAlias = Mapping[str, Any] | Iterable[str]

_RANGE = re.compile(r"([0-9]{1,18})\.\.([0-9]{1,18})")


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns."""

    runs: list[Run]  # all of them, in order
    failed: dict[Path, str]  # the cause of each one's failure


def sweep(
    config: ConfigLike,
    out: str | os.PathLike[str],
    grid: Grid,
    jobs: int = 1,
    on_progress: Callable[[dict[Path, float]], Any] | None = None,
    *,
    trust_code: bool = False,
) -> Sweep:
    """Train every combination of the values. Called again, it trains only what is unfinished.

    Args:
        config: The base config, as for `train`.
        out: The folder that gets a run folder for each combination.
        grid: A mapping from dotted keys to lists of values, or texts such as "seed=0..4".
        jobs: How many runs train at a time.
        on_progress: Called now and then with each run's share of its budget.
        trust_code: As for `train`.
    """
    jobs, folder = checks.integer("jobs", jobs, 1, 1024), Path(out).expanduser()
    planned = _combinations(config, grid)
    with needs_extra("train", "a sweep"):
        from ..runs.checks import require_importable_elsewhere
        from ..runs.train import prepare, rehearse
    existing = _existing_runs(folder)
    runs: dict[Run, Config] = {}
    waiting, tried = [], set(TRAINERS)
    for name, one in planned.items():
        run = Run(folder / name)
        start = prepare(one, run, trust_code)
        require_importable_elsewhere(start.config, "a sweep's processes", in_evaluations=True)
        if one.trainer not in tried:
            tried.add(one.trainer)
            try:
                rehearse(start)
            except ConfigError as error:
                # An error in the user's code may affect only this run, so the sweep goes on.
                if error.__cause__ is None:
                    raise
        whole = start.config.model_dump_json()
        run = existing.get(whole, run)  # it may have got another name from an earlier grid
        runs[run] = one
        if not (whole in existing and run.stopped == BUDGET_SPENT):
            waiting.append(run)

    progress = {run.path: run.progress for run in runs}
    running: dict[Run, _Job] = {}
    failed = {}
    with tempfile.TemporaryDirectory() as scratch, signals.deferred() as received:
        try:
            while (waiting or running) and not received:
                while waiting and len(running) < jobs:
                    run = waiting.pop(0)
                    running[run] = _Job(
                        run, runs[run], Path(scratch, str(len(waiting))), trust_code
                    )
                time.sleep(_POLL_SECONDS)
                for run, job in list(running.items()):
                    if job.process.poll() is not None and (cause := running.pop(run).finish()):
                        failed[run.path] = cause
                    progress[run.path] = run.progress
                if on_progress:
                    on_progress(progress)
        finally:
            for job in running.values():
                job.ask_to_stop()
            for job in running.values():
                job.finish()
    signals.raise_if_received(received, "Run the same sweep again to go on")
    return Sweep(list(runs), failed)


def _combinations(config: ConfigLike, grid: Grid) -> dict[str, Config]:
    """Each run's config, by the name of its folder."""
    axes = _axes(grid)
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise _too_many(count)
    if empty := [key for key, values in axes.items() if not len(values)]:
        raise ConfigError(f"{empty[0]} has no values")
    varied = [key for key, values in axes.items() if len(values) > 1 or key == "seed"]
    runs: dict[str, Config] = {}
    names: dict[str, str] = {}
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        typed = [f"{key}={value}" for key, value in chosen.items()]
        resolved = load_config(config, chosen if isinstance(grid, Mapping) else typed)
        name = _folder_name(",".join(f"{key}={chosen[key]}" for key in varied) or "run")
        if (content := resolved.model_dump_json()) in names:
            raise ConfigError(f"{name} is the same run as {names[content]}; list each value once")
        runs[name], names[content] = resolved, name
    return runs


def _axes(grid: Grid) -> dict[str, Sequence[Any]]:
    if isinstance(grid, Mapping):
        return {key: _values_of(literals.without_numpy(given)) for key, given in grid.items()}
    axes: dict[str, Sequence[Any]] = {}
    for text in [grid] if isinstance(grid, str) else grid:
        key, _, listed = (part.strip() for part in text.partition("="))
        if not key or not listed or key in axes:
            raise ConfigError(f"'{text[:80]}': expected each key once, as KEY=A,B,C or seed=0..4")
        axes[key] = [value for item in literals.split_commas(listed) for value in _expanded(item)]
    return axes


def _values_of(given: Any) -> Sequence[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return [given]
    if isinstance(given, Sequence):
        return given
    return literals.without_numpy(list(islice(given, MAX_RUNS + 1)))


def _expanded(item: str) -> Sequence[Any]:
    if not (ends := _RANGE.fullmatch(item)):
        return [item]
    values = range(int(ends[1]), int(ends[2]) + 1)
    if not values:
        raise ConfigError(f"the range {item} is empty; write the lower end first")
    if len(values) > MAX_RUNS:
        raise _too_many(len(values))
    return values


def _too_many(count: int) -> ConfigError:
    return ConfigError(f"the sweep has at least {count:,} runs; the limit is {MAX_RUNS:,}")


def _folder_name(text: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", text)[:100]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return plain if plain == text else f"{plain}-{digest}"


def _existing_runs(folder: Path) -> dict[str, Run]:
    found = {}
    for run in map(Run, sorted(folder.glob("*"))):
        # A damaged run is reported when the sweep tries to train it.
        with contextlib.suppress(InputError):
            if run.exists() and run.history:
                found[run.config.model_dump_json()] = run
    return found


class _Job:
    """A run that trains in a process of its own, which saves and stops if this one dies."""

    def __init__(self, run: Run, config: Config, scratch: Path, trust_code: bool) -> None:
        file, self._cause = scratch.with_suffix(".yaml"), scratch.with_suffix(".txt")
        file.write_text(dump_config(config, given_only=True), "utf-8")
        run.path.mkdir(parents=True, exist_ok=True)
        inherited = {name: v for name, v in os.environ.items() if name not in launcher.VARIABLES}
        arguments = [file, run.path, self._cause, *["--trust-code"] * trust_code]
        with (run.path / LOG_NAME).open("ab") as log:
            self.process = signals.start_child(
                f"{__package__}.job", *arguments, env=inherited, stdout=log, stderr=log
            )

    def ask_to_stop(self) -> None:
        """Close its input, so that it saves and stops. On Windows, a signal would kill it."""
        assert self.process.stdin
        self.process.stdin.close()

    def finish(self) -> str | None:
        """Wait for the process, and return the cause if it has failed."""
        code = self.process.wait()
        self.ask_to_stop()  # only to free the pipe
        if self._cause.exists():
            return self._cause.read_text("utf-8")
        if code < 0:
            hint = ", as happens when memory runs out" if code == -9 else ""
            return f"it was killed by signal {-code} ({signal.strsignal(-code)}){hint}"
        return f"it ended with exit code {code}" if code else None
