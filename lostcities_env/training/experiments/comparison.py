"""Runs side by side: independent repeats of one experiment form a group."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, RunError
from ...evaluation.statistics import mean_interval
from ..config import Config
from ..health import health
from ..metrics import EVALUATION_METRICS, Row, fault_in
from ..runs.migrations import upgraded_config
from ..runs.run import BUDGET_SPENT, METRICS_NAME, Run
from .repeats import AGENT_KEYS, Experiment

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
    experiment: Experiment = field(repr=False)  # what decides its result, but for its seed

    @classmethod
    def read(cls, run: Run) -> "Log":
        rows, config = _checked_rows(run), upgraded_config(run.config, run)
        points: dict[str, list[tuple[int, Any]]] = {}
        for row in rows:
            for name, value in row.items():
                points.setdefault(name, []).append((row["turns"], value))
        return cls(
            path=run.path,
            config=config,
            stopped=run.stopped,
            health=health(rows, config),
            last={"turns": 0, "seconds": 0} | (rows[-1] if rows else {}),
            last_evaluation=next((row for row in reversed(rows) if "win_rate" in row), None),
            curves={name: np.array(pairs, float) for name, pairs in points.items()},
            experiment=Experiment.of(run, config, rows),
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The config by dotted key. It is cached, since each group is compared with every other."""
        return self.config.flat()

    @property
    def why_unfinished(self) -> str | None:
        """Why the run's last win rate is not that of a finished run, or None if it is."""
        spent = self.config.budget.share_spent(self.last["turns"], self.last["seconds"])
        if spent < 1 and self.stopped != BUDGET_SPENT:
            return f"it is unfinished, at {int(100 * spent)}% of its budget"
        if self.last_evaluation and "win_rate" not in self.last:
            return "its final policy was not evaluated"
        return None


@dataclass(frozen=True)
class Group:
    """Independent repeats of one experiment, or a single run that cannot be pooled."""

    config: dict[str, Any]  # the dotted keys that differ between the groups
    logs: list[Log]
    not_pooled: str | None = None  # why it stands apart from runs with the same config

    @property
    def setting(self) -> str:
        """The opponent and the rules of its win rates, which compare only within one setting."""
        config = self.logs[0].config
        first, *others = listed = config.evaluation_rules
        games = f"the mean over {'; '.join(map(str, listed))}" if others else first.in_words()
        return f"against {config.evaluation.baselines[0]}, {games}"

    def to_dict(self) -> dict[str, Any]:
        """The mean over seeds of the last evaluation, and its 95% interval."""
        config = self.logs[0].config
        evaluated = [log.last_evaluation for log in self.logs if log.last_evaluation]
        rates = np.array([row["win_rate"] for row in evaluated], float)
        return {
            "config": self.config,
            "runs": [str(log.path) for log in self.logs],
            "win_rate": float(rates.mean()) if len(rates) else None,
            "win_rate_ci": _over_seeds(evaluated) if len(rates) > 1 else None,
            "evaluated_runs": len(rates),
            "setting": self.setting,
            "games": 2 * config.evaluation.deals * len(config.evaluation_rules),
            "turns": round(float(np.mean([log.last["turns"] for log in self.logs]))),
            "health": {str(log.path): log.health for log in self.logs},
            "not_pooled": self.not_pooled,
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
    """Pool the runs that are repeats of one experiment. A damaged run is left out, with a warning.

    Args:
        folders: Run folders, finished or not, or folders that hold them.
    """
    logs, left_out = [], {}
    for path in _run_folders(folders):
        try:
            logs.append(Log.read(Run(path)))
        except (InputError, OSError) as error:
            left_out[path] = str(error)
            warnings.warn(f"{path} is left out: {error}", stacklevel=2)
    if not logs:
        raise RunError(f"no run could be read: {'; '.join(left_out.values()) or 'none was named'}")

    pools = _pools(sorted(logs, key=lambda log: log.config.seed))
    firsts = [members[0] for members, _ in pools]
    keys = _differing_keys(firsts)
    groups = []
    for members, reason in pools:
        log = members[0]
        reasons = [reason, log.experiment.schedule, *_hidden_differences(log, firsts)]
        config = {key: log.settings.get(key) for key in keys}
        groups.append(Group(config, members, "; ".join(filter(None, reasons)) or None))
    groups.sort(key=lambda group: (_order(group), group.not_pooled or ""))
    return Comparison(groups, left_out)


def _over_seeds(evaluations: list[Row]) -> list[float]:
    """Student's interval for the mean win rate, but no narrower than the deals alone make it."""
    rates = np.array([row["win_rate"] for row in evaluations], float)
    ends = np.array([[row["win_rate_low"], row["win_rate_high"]] for row in evaluations])
    least, most = rates.mean() + (ends.mean(axis=0) - rates.mean()) / len(rates) ** 0.5
    low, high = mean_interval(rates, 0.0, 1.0)
    return [float(min(low, least)), float(max(high, most))]


def _checked_rows(run: Run) -> list[Row]:
    """The run's rows, without evaluations from before a resume changed what they measure."""
    rows, evaluations_after = run.metrics, run.evaluations_after
    for row in rows:
        if fault := fault_in(row):
            raise RunError(f"{run.path / METRICS_NAME}, at {row['turns']:,} turns: {fault}")
        if row["turns"] <= evaluations_after:
            for name in [name for name in row if name.partition("/")[0] in EVALUATION_METRICS]:
                del row[name]
    return rows


def _pools(logs: list[Log]) -> list[tuple[list[Log], str | None]]:
    """Group the repeats of each experiment. Each other run stands alone, with the reason."""
    repeats: dict[str, dict[int, Log]] = {}
    apart: list[tuple[list[Log], str | None]] = []
    for log in logs:
        if log.why_unfinished:
            apart.append(([log], log.why_unfinished))
            continue
        by_seed = repeats.setdefault(json.dumps(log.experiment, sort_keys=True), {})
        if (first := by_seed.setdefault(log.config.seed, log)) is not log:
            apart.append(([log], f"it has the same seed as {first.path}"))
    return [*((list(by_seed.values()), None) for by_seed in repeats.values()), *apart]


def _differing_keys(logs: list[Log]) -> list[str]:
    """The keys that are written differently in these runs, and that make a difference."""

    def varying(settings: list[dict[str, Any]]) -> list[str]:
        keys = dict.fromkeys(key for one in settings for key in one)
        return [
            key for key in keys if any(one.get(key) != settings[0].get(key) for one in settings)
        ]

    effective = varying([log.experiment.settings for log in logs])
    return [key for key in varying([log.settings for log in logs]) if key in effective]


def _hidden_differences(log: Log, others: list[Log]) -> Iterator[str]:
    """What this run had, where another with the same words in its config had something else."""
    alike = [one.experiment for one in others if one.experiment.settings == log.experiment.settings]
    for fact, value in log.experiment.provenance.items():
        if any(other.provenance[fact] != value for other in alike):
            yield f"its {fact} was {value}"
    for key in AGENT_KEYS:
        name, meant = log.settings[key], log.experiment.settings[key]
        namesakes = (other for other in others if other.settings[key] == name)
        if any(other.experiment.settings[key] != meant for other in namesakes):
            yield f"its {key} was {meant}"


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
