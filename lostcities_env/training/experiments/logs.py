"""Find run folders, and read what each has logged."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.loading import batch_agent
from ...agents.specs import find
from ...errors import InputError, RunError
from ...evaluation.paired import play_pairs
from ...evaluation.result import deal_points
from ...text import shell
from ..config import Config
from ..health import health
from ..metrics import EVALUATION_METRICS, Row, evaluation_metrics, fault_in
from ..runs.experiment import Experiment
from ..runs.migrations import config_as_logged
from ..runs.run import AGENTS_NAME, BUDGET_SPENT, METRICS_NAME, Run

_ROUNDING_SECONDS = 0.001
DEEPEST = 4  # levels of folders below a parent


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
    experiment: Experiment = field(repr=False)  # what decides its result
    extension: str | None = field(repr=False)  # how its budget was extended, if it was
    policy: Path = field(repr=False)  # the file of the newest policy that it saved
    policy_turns: int = field(repr=False)  # that this policy had trained
    # With `deals`: the share of each common deal that this policy won.
    deal_points: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def read(cls, run: Run) -> "Log":
        rows = _checked_rows(run)
        last = {"turns": 0, "seconds": 0} | (rows[-1] if rows else {})
        evaluations = [row for row in rows if "win_rate" in row]
        experiment = Experiment.of(run, last["turns"])
        config = experiment.config
        points: dict[str, list[tuple[int, Any]]] = {}
        for row in rows:
            for name, value in row.items():
                points.setdefault(name, []).append((row["turns"], value))
        # A run that did not end well may have logged rows after it last saved.
        checkpoint = None if run.stopped == BUDGET_SPENT else run.last_checkpoint
        policy_turns, policy = checkpoint or (last["turns"], run.policy)
        log = cls(
            path=run.path,
            config=config,
            stopped=run.stopped,
            health=health(rows, config_as_logged(config, run)),
            last=last,
            last_evaluation=evaluations[-1] if evaluations else None,
            curves={name: np.array(pairs, float) for name, pairs in points.items()},
            experiment=experiment,
            extension=_extension(config, rows),
            policy=policy,
            policy_turns=policy_turns,
        )
        if log.shortfall:
            return replace(log, health=[f"unfinished: {log.shortfall} ({log.state})", *log.health])
        return log

    def on_common_deals(self, deals: int, trust_code: bool) -> "Log":
        """The same run, with its newest policy's result on deals that every run shares."""
        agent = batch_agent(self.policy, trust_code=trust_code)
        spec = find(self.config.evaluation.baselines[0], self.path / AGENTS_NAME)
        if spec.is_code and not trust_code:
            raise InputError(
                f"{self.path} is evaluated against {spec.name}, and playing it runs that code. "
                f"If you trust it, pass {shell.option('trust_code', True)}"
            )
        opponent = batch_agent(spec, trust_code=trust_code)
        results = [
            play_pairs(agent, opponent, deals, rules, 0, "report")
            for rules in self.config.evaluation_rules
        ]
        evaluated = self.last | evaluation_metrics(results)
        evaluation = self.config.evaluation.model_copy(update={"deals": deals})
        as_played = self.config.model_copy(update={"evaluation": evaluation})
        return replace(
            self,
            last=evaluated,
            last_evaluation=evaluated | {"turns": self.policy_turns},
            experiment=replace(self.experiment, config=as_played),
            deal_points=deal_points(results),
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The config by dotted key. It is cached, since each group is compared with every other."""
        return self.config.flat()

    @property
    def state(self) -> str:
        """Why it stopped, in words."""
        return stop_in_words(self.stopped)

    @property
    def scored_turns(self) -> int:
        """The turns of the policy that earned its last win rate, or with none, of the run."""
        return (self.last_evaluation or self.last)["turns"]

    @property
    def shortfall(self) -> str | None:
        """How far an unfinished run got. It is None for one that trained and saved to its end."""
        spent = self.config.budget.share_spent(self.last["turns"], self.last["seconds"])
        if shortfall := budget_shortfall(spent, self.stopped):
            return shortfall
        if self.policy_turns < self.last["turns"]:
            return f"last saved at {self.policy_turns:,} of its {self.last['turns']:,} turns"
        return None

    @property
    def why_unfinished(self) -> str | None:
        """Why the run's last win rate is not that of a finished run, or None if it is."""
        if self.shortfall:
            return f"it is unfinished, {self.shortfall}"
        if self.last_evaluation and "win_rate" not in self.last:
            return "its final policy was not evaluated"
        return None


def stop_in_words(stopped: str | None) -> str:
    return stopped or "still going, or killed"


def budget_shortfall(spent: float, stopped: str | None) -> str | None:
    """How far a run got, from the share of its budget that it spent. It is None if it spent all."""
    if spent < 1 and stopped != BUDGET_SPENT:
        return f"at {int(100 * spent)}% of its budget"
    return None


def run_folders(folders: Iterable[str | os.PathLike[str]]) -> list[Path]:
    found: dict[Path, Path] = {}
    for folder in map(Path, folders):
        runs = list(runs_in(folder.expanduser()))
        if not runs:
            raise RunError(f"{folder} is not a run folder, and holds no runs")
        found |= {run.resolve(): run for run in runs}
    return list(found.values())


def runs_in(folder: Path, depth: int = DEEPEST) -> Iterator[Path]:
    if Run(folder).exists():
        yield folder
    elif depth and folder.is_dir():
        for child in sorted(folder.iterdir()):
            yield from runs_in(child, depth - 1)


def _checked_rows(run: Run) -> list[Row]:
    """The run's rows, without evaluations from before a resume changed what they measure."""
    rows = run.metrics
    evaluations_after = run.evaluations_after
    for row in rows:
        if fault := fault_in(row):
            raise RunError(f"{run.path / METRICS_NAME}, at {row['turns']:,} turns: {fault}")
        if row["turns"] <= evaluations_after:
            for name in [name for name in row if name.partition("/")[0] in EVALUATION_METRICS]:
                del row[name]
    return rows


def _extension(config: Config, rows: list[Row]) -> str | None:
    """Describe how a run's budget was extended, or return None if it was not.

    In the rows from before an extension, `progress` is ahead of the present budget's share.
    """
    budget = config.budget
    ahead = []
    for row in rows:
        most_spent = budget.share_spent(row["turns"] + 1, row["seconds"] + _ROUNDING_SECONDS)
        if row.get("progress", 0) > most_spent:
            ahead.append(row)
    if not ahead:
        return None
    first = ahead[0]
    growth = first["progress"] / (budget.share_spent(first["turns"], first["seconds"]) or 1)
    held_at = ahead[-1]["progress"]
    return f"its budget was extended {growth:.3g}-fold, at {held_at:.0%} of its schedule"
