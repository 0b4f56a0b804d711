"""Runs side by side, and the test of whether one group of them beats another."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ... import checks
from ...agents.policy.file import read_policy
from ...benchmark.standings import Standings
from ...errors import InputError, RunError
from ...evaluation.paired import MAX_DEALS
from ...evaluation.statistics import differences
from ...notebooks import Shown, plot
from ...text import shell
from ..runs.run import Run
from .groups import Group, grouped
from .logs import Log, run_folders
from .methods import results_in, standings_of


@dataclass(frozen=True)
class Comparison(Shown):
    """What `compare` returns for runs."""

    groups: list[Group]
    left_out: dict[Path, str]  # damaged runs, and what is wrong with each
    baseline: Group | None = None  # the first of the groups, if one was named

    def to_list(self) -> list[dict[str, Any]]:
        """What `lostcities report --json` prints: one object for each group."""
        summaries = [group.to_dict() for group in self.groups]
        for summary, group in zip(summaries, self.groups, strict=True):
            if self.baseline and group is not self.baseline:
                mean, interval, p = group.difference or (None, None, None)
                summary["baseline"] = self.baseline.name
                summary["difference"] = mean
                summary["difference_ci"] = list(interval) if interval else None
                summary["p"] = p
        return summaries

    def plot(self, *metrics: str) -> Any:
        """A matplotlib `Figure` of each group's metrics over training; by default, its win rate."""
        return plot(self, metrics)

    def __repr__(self) -> str:
        runs = sum(len(group.logs) for group in self.groups)
        return f"<Comparison of {runs} runs in {len(self.groups)} groups>"


def compare(
    *folders: str | os.PathLike[str],
    baseline: str | os.PathLike[str] | None = None,
    deals: int | None = None,
    trust_code: bool = False,
    on_progress: Callable[[int, int], Any] | None = None,
) -> Comparison | Standings:
    """Pool the runs that are repeats of one experiment. A damaged run is left out, with a warning.

    The folders of benchmarks give their scores instead, beside the references.

    Args:
        folders: Run folders, finished or not, or folders that hold them.
        baseline: The group to test the others against: its name, its folder or one of its runs.
            For benchmarks, it may be the name of a reference.
        deals: First play every final policy on this many fresh deals, the same for all.
        trust_code: With `deals`, lets the runs import the code that they name.
        on_progress: With `deals`, called with the number of runs played, and of all runs.
    """
    benchmarks = results_in(folders)
    if not benchmarks:
        return compare_runs(
            *folders, baseline=baseline, deals=deals, trust_code=trust_code, on_progress=on_progress
        )
    if deals is not None:
        raise InputError(
            f"{benchmarks[0].place} is a benchmark, which is scored on its tasks' own deals. "
            f"Leave out {shell.option('deals', deals)}, or name its runs themselves"
        )
    return standings_of(benchmarks, baseline)


def compare_runs(
    *folders: str | os.PathLike[str],
    baseline: str | os.PathLike[str] | None = None,
    deals: int | None = None,
    trust_code: bool = False,
    on_progress: Callable[[int, int], Any] | None = None,
) -> Comparison:
    """`compare`, for runs."""
    deals = None if deals is None else checks.integer("deals", deals, 1, MAX_DEALS)
    logs = []
    left_out = {}
    for path in run_folders(folders):
        try:
            log = Log.read(Run(path))
            if deals:
                read_policy(log.policy)
            logs.append(log)
        except (InputError, OSError) as error:
            left_out[path] = str(error)
            warnings.warn(f"{path} is left out: {error}", stacklevel=3)
    if not logs:
        raise RunError(f"no run could be read: {'; '.join(left_out.values()) or 'none was named'}")

    if deals:
        # One deal shows a baseline that matches nothing, or code that is not trusted, at once.
        _comparison([log.on_common_deals(1, trust_code) for log in logs], left_out, baseline)
        for place, log in enumerate(logs):
            logs[place] = log.on_common_deals(deals, trust_code)
            if on_progress:
                on_progress(place + 1, len(logs))
    return _comparison(logs, left_out, baseline)


def _comparison(
    logs: list[Log], left_out: dict[Path, str], baseline: str | os.PathLike[str] | None
) -> Comparison:
    groups = grouped(logs)
    if baseline is None:
        return Comparison(groups, left_out)
    base = _matching(baseline, groups)
    return Comparison([base, *_tested(groups, base)], left_out, base)


def _matching(baseline: str | os.PathLike[str], groups: list[Group]) -> Group:
    """The one group that has this name, or else a run in this folder."""
    found = [group for group in groups if group.name == baseline]
    if not found:
        folder = Path(baseline).expanduser().resolve()
        found = [group for group in groups if _has_a_run_in(folder, group)]
    if len(found) != 1:
        choices = "; ".join(group.name for group in found or groups)
        raise InputError(
            f"the baseline '{os.fspath(baseline)}' matches {len(found) or 'no'} groups. "
            f"Give a run's folder, or one of these names: {choices}"
        )
    if not found[0].win_rates:
        remedy = shell.option("deals", 1000)
        raise InputError(f"the baseline {found[0].name} has no win rate; play it with {remedy}")
    return found[0]


def _has_a_run_in(folder: Path, group: Group) -> bool:
    return any(log.path.resolve().is_relative_to(folder) for log in group.logs)


def _tested(groups: list[Group], base: Group) -> list[Group]:
    """The other groups. Each that was measured as the baseline was has its difference from it."""
    others = [group for group in groups if group is not base]
    places = [p for p, one in enumerate(others) if one.win_rates and one.measure == base.measure]
    found = differences([others[place].scores for place in places], base.scores)
    for place, difference in zip(places, found, strict=True):
        others[place] = replace(others[place], difference=difference)
    return others
