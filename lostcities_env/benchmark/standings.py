"""Methods beside the references: the one result that `benchmark` and `report` both show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..errors import InputError
from ..evaluation import statistics
from ..evaluation.statistics import FALSE_ALARMS, Difference
from ..notebooks import Shown, plot
from .results import Entry
from .tasks import TASKS, Task

ALL_TASKS = "all tasks"  # in place of a task's name, in a row of interquartile means
Interval: TypeAlias = tuple[float, float]
Kind: TypeAlias = Literal["yours", "reference", "player"]


class Method(NamedTuple):
    """The results of one of the user's methods, or of a reference."""

    name: str
    entries: dict[str, Entry]  # by task
    kind: Kind = "yours"


@dataclass(frozen=True)
class Standing:
    """One row. Its 95% intervals are over the seeds, or for a player over the deals."""

    task: str
    name: str
    kind: Kind
    win_rate: float
    win_rate_ci: Interval | None
    margin: float | None = None
    margin_ci: Interval | None = None
    seeds: int | None = None
    entry: Entry | None = field(default=None, repr=False)
    baseline: str | None = None  # the method that it was tested against
    difference: Difference | None = None  # its win rate less the baseline's
    verdict: str | None = None

    @property
    def seconds(self) -> float | None:
        """How long a seed trained, on average."""
        if self.entry and self.entry.seconds:
            return float(np.mean(self.entry.seconds))
        return None

    def to_dict(self) -> dict[str, Any]:
        difference, interval, p = self.difference or (None, None, None)
        return {
            "task": self.task,
            "name": self.name,
            "kind": self.kind,
            "seeds": self.seeds,
            "win_rate": self.win_rate,
            "win_rate_ci": _as_list(self.win_rate_ci),
            "margin": self.margin,
            "margin_ci": _as_list(self.margin_ci),
            "seconds": self.seconds,
            "baseline": self.baseline,
            "difference": difference,
            "difference_ci": _as_list(interval),
            "p": p,
            "verdict": self.verdict,
        }


@dataclass(frozen=True)
class Standings(Shown):
    """What `compare` returns for the folders of benchmarks."""

    by_task: dict[str, list[Standing]]
    left_out: dict[Path, str]  # tasks that have runs and no scores

    def to_list(self) -> list[dict[str, Any]]:
        """What `lostcities report --json` prints: one object for each task and method."""
        return [row.to_dict() for rows in self.by_task.values() for row in rows]

    def plot(self) -> Any:
        """A matplotlib `Figure` of each task's curves and scores."""
        return plot(self, ())

    def __repr__(self) -> str:
        return f"<Standings on {', '.join(self.by_task)}>"


def references() -> list[Method]:
    """The methods whose results ship with the tasks."""
    methods: dict[str, Method] = {}
    for task in TASKS.values():
        for name, entry in task.references.items():
            method = methods.setdefault(name, Method(name, {}, "reference"))
            method.entries[task.name] = Entry.model_validate(entry)
    return list(methods.values())


def standings(own: Sequence[Method], baseline: str | None, left_out: dict[Path, str]) -> Standings:
    """The rows of each task that one of the user's methods has, tested against a baseline.

    With no baseline named, it is the first of the user's methods that has the task.
    """
    methods = [*own, *references()]
    tasks = [task for task in TASKS.values() if any(task.name in one.entries for one in own)]
    _require_among(methods, tasks, baseline)
    by_task = {}
    if any(map(_has_every_task, own)):
        by_task[ALL_TASKS] = overall_rows(methods)
    for task in tasks:
        by_task[task.name] = _tested(task_rows(task, methods), baseline)
    return Standings(by_task, left_out)


def task_rows(task: Task, methods: Sequence[Method]) -> list[Standing]:
    """A row for each method that has the task, and then for each of the task's players."""
    rows = [_row_of(method, task) for method in methods if task.name in method.entries]
    return [*rows, *_players(task)]


def overall_rows(methods: Sequence[Method]) -> list[Standing]:
    """The interquartile mean of each method that has every task."""
    rows = []
    for method in filter(_has_every_task, methods):
        by_task = [method.entries[task].win_rates for task in TASKS]
        seeds = min(map(len, by_task))  # a task with more seeds would weigh more
        scores = np.array([rates[:seeds] for rates in by_task])
        mean, interval = statistics.interquartile_mean(scores)
        rows.append(Standing(ALL_TASKS, method.name, method.kind, mean, interval, seeds=seeds))
    return rows


def _has_every_task(method: Method) -> bool:
    return method.entries.keys() == TASKS.keys()


def _require_among(methods: list[Method], tasks: list[Task], baseline: str | None) -> None:
    names = [one.name for one in methods if any(task.name in one.entries for task in tasks)]
    if baseline is not None and baseline not in names:
        raise InputError(
            f"the baseline '{baseline}' is no method of these tasks. "
            f"Give one of these: {'; '.join(names)}"
        )


def _row_of(method: Method, task: Task) -> Standing:
    entry = method.entries[task.name]
    win_rates = np.array(entry.win_rates)
    margins = np.array(entry.margins)
    has_spread = len(entry.seeds) > 1
    return Standing(
        task=task.name,
        name=method.name,
        kind=method.kind,
        win_rate=float(win_rates.mean()),
        win_rate_ci=statistics.mean_interval(win_rates, 0.0, 1.0) if has_spread else None,
        margin=float(margins.mean()),
        margin_ci=statistics.mean_interval(margins, -math.inf, math.inf) if has_spread else None,
        seeds=len(entry.seeds),
        entry=entry,
    )


def _players(task: Task) -> Iterator[Standing]:
    for name, score in task.players.items():
        yield Standing(
            task=task.name,
            name=name,
            kind="player",
            win_rate=score["win_rate"],
            win_rate_ci=tuple(score["win_rate_ci"]),
            margin=score["margin"],
            margin_ci=tuple(score["margin_ci"]),
        )


def _tested(rows: list[Standing], baseline: str | None) -> list[Standing]:
    """The rows with their verdicts. Only a pair that includes a method of the user's is tested."""
    base = next((row for row in rows if baseline in (None, row.name)), None)
    if base is None or base.entry is None:
        untested = "no baseline"
        return [replace(row, verdict=untested) if row.kind == "yours" else row for row in rows]

    rivals = {}
    for row in rows:
        if row.entry and row is not base and "yours" in (row.kind, base.kind):
            rivals[row.name] = row.entry.win_rates
    found = statistics.differences(list(rivals.values()), base.entry.win_rates)
    differences = dict(zip(rivals, found, strict=True))
    return [_with_verdict(row, base, differences.get(row.name)) for row in rows]


def _with_verdict(row: Standing, base: Standing, difference: Difference | None) -> Standing:
    """The verdict speaks of the user's method, whether that is the row or the baseline."""
    if row is base:
        return replace(row, verdict="the baseline")
    if difference is None:
        return row
    if difference.p is None:
        verdict = "needs more seeds"
    elif difference.p >= FALSE_ALARMS:
        verdict = "not told apart"
    elif row.kind == "yours":
        verdict = f"{row.name} is {'better' if difference.mean > 0 else 'worse'}"
    else:
        verdict = f"{base.name} is {'worse' if difference.mean > 0 else 'better'}"
    return replace(row, baseline=base.name, difference=difference, verdict=verdict)


def _as_list(interval: Interval | None) -> list[float] | None:
    return list(interval) if interval else None
