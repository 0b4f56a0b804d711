"""Runs side by side: those that differ only in their seed form a group."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, RunError
from ...evaluation.statistics import mean_interval
from ..config import Config
from ..metrics import Row
from ..runs.health import health
from ..runs.run import METRICS_NAME, Run

_DEEPEST = 4  # levels of folders below a parent


@dataclass(frozen=True)
class Log:
    """One run of a `Group`, as its folder was when it was read."""

    path: Path
    config: Config
    stopped: str | None
    health: list[str]  # empty if nothing is amiss
    last: Row
    last_evaluation: Row | None
    curves: dict[str, np.ndarray] = field(repr=False)  # for each metric, rows of (turns, value)

    @classmethod
    def read(cls, run: Run) -> "Log":
        rows, config = run.metrics, run.config
        points: dict[str, list[tuple[int, Any]]] = {}
        for row in rows:
            for name, value in row.items():
                points.setdefault(name, []).append((row["turns"], value))
        try:
            curves = {name: np.array(pairs, float) for name, pairs in points.items()}
        except (TypeError, ValueError, OverflowError):
            raise RunError(f"{run.path / METRICS_NAME} holds a value that is no number") from None
        if damaged := [name for name, curve in curves.items() if not np.isfinite(curve).all()]:
            raise RunError(f"{run.path / METRICS_NAME}: a value of {damaged[0]} is not finite")
        evaluation = next((row for row in reversed(rows) if "win_rate" in row), None)
        last = {"turns": 0, "seconds": 0} | (rows[-1] if rows else {})
        return cls(run.path, config, run.stopped, health(rows, config), last, evaluation, curves)


@dataclass(frozen=True)
class Group:
    """Runs that differ only in `seed`."""

    config: dict[str, Any]  # the dotted keys that differ between the groups
    logs: list[Log]

    @property
    def setting(self) -> str:
        """What its win rates are measured on. Those of other settings do not compare."""
        config = self.logs[0].config
        rounds = "1 round" if config.env.rounds == 1 else f"{config.env.rounds} rounds"
        return f"against {config.evaluation.baselines[0]}, {config.env.colors} colours, {rounds}"

    def to_dict(self) -> dict[str, Any]:
        """The mean over seeds of the last evaluation, and its 95% interval."""
        evaluated = [log.last_evaluation for log in self.logs if log.last_evaluation]
        rates = np.array([row["win_rate"] for row in evaluated], float)
        return {
            "config": self.config,
            "runs": [str(log.path) for log in self.logs],
            "win_rate": float(rates.mean()) if len(rates) else None,
            "win_rate_ci": list(mean_interval(rates, 0.0, 1.0)) if len(rates) > 1 else None,
            "evaluated_runs": len(rates),
            "setting": self.setting,
            "games": 2 * self.logs[0].config.evaluation.deals,
            "turns": round(float(np.mean([log.last["turns"] for log in self.logs]))),
            "health": {str(log.path): log.health for log in self.logs},
        }


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns."""

    groups: list[Group]
    left_out: dict[Path, str]  # damaged runs, and what is wrong with each

    def to_list(self) -> list[dict[str, Any]]:
        """What `lostcities report --json` prints: one object for each group."""
        return [group.to_dict() for group in self.groups]


def compare(*folders: str | os.PathLike[str]) -> Comparison:
    """Group runs that differ only in `seed`. A damaged run is left out, with a warning.

    Args:
        folders: Run folders, finished or not, or folders that hold them.
    """
    logs, left_out = [], {}
    for path in _run_folders(folders):
        try:
            logs.append(Log.read(Run(path)))
        except InputError as error:
            left_out[path] = str(error)
            warnings.warn(f"{path} is left out: {error}", stacklevel=2)
    if not logs:
        raise RunError(f"no run could be read: {'; '.join(left_out.values()) or 'none was named'}")

    by_settings: dict[str, list[Log]] = {}
    for log in sorted(logs, key=lambda log: log.config.seed):
        by_settings.setdefault(json.dumps(_settings(log), sort_keys=True), []).append(log)
    settings = [_settings(members[0]) for members in by_settings.values()]
    keys = dict.fromkeys(key for one in settings for key in one)
    differing = [
        key for key in keys if any(one.get(key) != settings[0].get(key) for one in settings)
    ]
    groups = [
        Group({key: one.get(key) for key in differing}, members)
        for one, members in zip(settings, by_settings.values(), strict=True)
    ]
    return Comparison(sorted(groups, key=_order), left_out)


def _settings(log: Log) -> dict[str, Any]:
    return {key: value for key, value in log.config.flat().items() if key != "seed"}


def _order(group: Group) -> list[tuple[float, str]]:
    values = group.config.values()
    return [(value if isinstance(value, int | float) else -np.inf, str(value)) for value in values]


def _run_folders(folders: Iterable[str | os.PathLike[str]]) -> list[Path]:
    found: dict[Path, Path] = {}
    for folder in map(Path, folders):
        if not (runs := list(_runs_in(folder.expanduser(), _DEEPEST))):
            raise RunError(f"{folder} is not a run folder, and holds no runs")
        found |= {run.resolve(): run for run in runs}
    return list(found.values())


def _runs_in(folder: Path, depth: int) -> Iterator[Path]:
    if Run(folder).exists():
        yield folder
    elif depth and folder.is_dir():
        for child in sorted(folder.iterdir()):
            yield from _runs_in(child, depth - 1)
