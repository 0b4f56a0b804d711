"""Train every combination of some values, a few at a time, each in a process of its own."""

import contextlib
import hashlib
import math
import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any, TypeAlias

from ... import checks
from ...errors import ConfigError, InputError, needs_extra
from ...text import literals
from .. import signals
from ..config import Config, ConfigLike, load_config
from ..config.model import TRAINERS
from ..runs.migrations import upgraded_config
from ..runs.run import BUDGET_SPENT, Run

MAX_RUNS = 1000
Grid: TypeAlias = Mapping[str, Any] | Iterable[str]
OnProgress: TypeAlias = Callable[[dict[Path, float]], Any]

_RANGE = re.compile(r"([0-9]{1,18})\.\.([0-9]{1,18})")


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns."""

    runs: list[Run]  # all of them, in order
    failed: dict[Path, str]  # the cause of each one's failure


def sweep(
    config: ConfigLike | Sequence[ConfigLike],
    out: str | os.PathLike[str],
    grid: Grid,
    jobs: int = 1,
    on_progress: OnProgress | None = None,
    *,
    trust_code: bool = False,
) -> Sweep:
    """Train every combination of the values. Called again, it trains only what is unfinished.

    Args:
        config: The base config, as for `train`. Each config of a list gets a folder of its own.
        out: The folder that gets a run folder for each combination.
        grid: A mapping from dotted keys to lists of values, or texts such as "seed=0..4".
        jobs: How many runs train at a time.
        on_progress: Called now and then with each run's share of its budget.
        trust_code: As for `train`.
    """
    configs = config if isinstance(config, list | tuple) else [config]
    planned = _combinations(_by_folder(configs), grid)
    return train_all(planned, Path(out).expanduser(), jobs, on_progress, trust_code)


def train_all(
    planned: dict[str, Config],
    folder: Path,
    jobs: int,
    on_progress: OnProgress | None,
    trust_code: bool,
) -> Sweep:
    """Check every config, and then train each that is unfinished, in the folder of its name."""
    jobs = checks.integer("jobs", jobs, 1, 1024)
    with needs_extra("train", "a sweep"):
        from ..runs.dry_run import dry_run
        from ..runs.plan import prepare, require_importable
        from .job import POLL_SECONDS, train_apart
    parents = {(folder / name).parent for name in planned}
    existing = {parent: _existing_runs(parent) for parent in parents}
    runs: dict[Run, Config] = {}
    names: dict[str, str] = {}
    waiting, tried = [], set(TRAINERS)
    for name, one in planned.items():
        run = Run(folder / name)
        plan = prepare(one, run, trust_code)
        require_importable(one, one.opponents + one.evaluation.baselines, "a sweep's processes")
        if one.trainer not in tried:
            tried.add(one.trainer)
            try:
                dry_run(plan)
            except ConfigError as error:
                # An error in the user's code may affect only this run, so the sweep goes on.
                if error.__cause__ is None:
                    raise
        whole = plan.config.model_dump_json()
        if names.setdefault(whole, name) != name:
            raise ConfigError(f"{name} is the same run as {names[whole]}; list each value once")
        begun = existing[run.path.parent].get(whole)  # an earlier grid may have named it otherwise
        runs[begun or run] = one
        if not (begun and begun.stopped == BUDGET_SPENT):
            waiting.append(begun or run)

    stop, progress = threading.Event(), {run.path: run.progress for run in runs}
    with signals.deferred() as received, ThreadPoolExecutor(jobs) as pool:
        try:
            causes = {
                run: pool.submit(train_apart, run, runs[run], trust_code, stop, progress)
                for run in waiting
            }
            is_going = bool(causes)
            while is_going and not received:
                is_going = bool(wait(causes.values(), POLL_SECONDS).not_done)
                if on_progress:
                    on_progress(dict(progress))
        finally:
            stop.set()
    signals.raise_if_received(received, "Run it again to go on")
    failed = {run.path: cause for run, future in causes.items() if (cause := future.result())}
    return Sweep(list(runs), failed)


def _by_folder(configs: Sequence[Any]) -> dict[str, ConfigLike]:
    """Each of several configs has a folder, named after its file. A single one needs none."""
    if not configs:
        raise ConfigError("a sweep needs at least one config")
    if len(configs) == 1:
        return {"": configs[0]}
    folders: dict[str, ConfigLike] = {}
    for number, config in enumerate(configs, 1):
        is_file = isinstance(config, str | os.PathLike)
        name = _folder_name(Path(config).stem) if is_file else f"config-{number}"
        if name in folders:
            raise ConfigError(f"two configs would share the folder {name}; rename one of them")
        folders[name] = config
    return folders


def _combinations(configs: dict[str, ConfigLike], grid: Grid) -> dict[str, Config]:
    """Each run's config, by the path of its folder within the sweep's."""
    axes = _axes(grid)
    if (count := len(configs) * math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise _too_many(count)
    if empty := [key for key, values in axes.items() if not len(values)]:
        raise ConfigError(f"{empty[0]} has no values")
    varied = [key for key, values in axes.items() if len(values) > 1 or key == "seed"]
    runs: dict[str, Config] = {}
    for (folder, config), *values in product(configs.items(), *axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        typed = [f"{key}={value}" for key, value in chosen.items()]
        resolved = load_config(config, chosen if isinstance(grid, Mapping) else typed)
        label = ",".join(f"{key}={chosen[key]}" for key in varied) or "run"
        name = os.path.join(folder, _folder_name(label))
        if runs.setdefault(name, resolved) is not resolved:
            raise ConfigError(f"{name} is listed twice; list each value once")
    return runs


def _axes(grid: Grid) -> dict[str, Sequence[Any]]:
    if isinstance(grid, Mapping):
        return {key: _values_of(literals.plain_data(given)) for key, given in grid.items()}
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
    return literals.plain_data(list(islice(given, MAX_RUNS + 1)))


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
                found[upgraded_config(run.config, run).model_dump_json()] = run
    return found
