"""What rank 0 does for all the workers: the clock, the schedule, evaluations and checkpoints."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...agents.loading import learners_agent
from ...agents.policy import Stored
from ...agents.policy.file import parse_policy
from ...evaluation.paired import play_pairs
from ...progress import ShowProgress
from ..learner import Schedule
from ..metrics import Row, evaluation_metrics, suffixed
from ..network.seeding import seeded_globals
from ..scheduler import Scheduler, passes
from .checkpoints import deduplicated
from .folder import RunFolder
from .logger import MetricsLogger
from .plan import Plan
from .run import BUDGET_SPENT

OnMetrics = Callable[[Row], Any]
_LEAST_EVALUATIONS = 10
_MOST_TURNS_BETWEEN_EVALUATIONS = 1_000_000


class Report(NamedTuple):
    """What one worker tells rank 0 after an update."""

    turns: int
    metrics: Row
    signals: list[str]


@dataclass(frozen=True)
class Clock:
    updates: int = 0
    turns: int = 0
    seconds: float = 0.0
    progress: float = 0.0  # the share of the budget spent


@dataclass(frozen=True)
class State:
    """What rank 0 tells every worker before an update."""

    clock: Clock
    schedule: Schedule
    stop: str | None  # the reason
    checkpoint_is_due: bool = False


class Coordinator:
    def __init__(
        self,
        plan: Plan,
        folder: RunFolder,
        on_metrics: OnMetrics | None,
        show_progress: ShowProgress,
    ) -> None:
        self.config = plan.config
        self.folder = folder
        self.on_metrics = on_metrics
        self.error: Exception | None = None  # from a user's code; it is raised after saving
        self._scheduler = Scheduler(plan.config)
        evaluation = plan.config.evaluation
        specs = evaluation.baselines if evaluation.deals else []
        self._baselines = {spec: plan.agent(spec) for spec in specs}
        clock = Clock()
        metrics_bytes = 0
        if checkpoint := plan.checkpoint:
            clock = Clock(**checkpoint["clock"])
            metrics_bytes = checkpoint["metrics_bytes"]
            self._scheduler.restore(checkpoint["curricula"])
            self.policy = parse_policy(checkpoint["policy"])
            folder.rewind(clock.turns, self.policy)
        self.logger = MetricsLogger(
            folder.run.path, clock.turns, metrics_bytes, plan.config.env.listed_rules, show_progress
        )
        self._saved_at = clock.seconds
        spent = plan.config.budget.share_spent(clock.turns, clock.seconds)  # it may have grown
        clock = replace(clock, progress=min(spent, 1.0))
        schedule = self._scheduler.at(clock.progress, clock.updates)
        self.state = State(clock, schedule, BUDGET_SPENT if spent >= 1 else None)

    def advance(self, reports: list[Report], seconds: float, weights: Stored) -> State:
        """Account for one update: average the weights, evaluate, log, and decide what is next."""
        config = self.config
        before = self.state.clock
        turns = range(before.turns, before.turns + sum(report.turns for report in reports))
        metrics = _mean_metrics([report.metrics for report in reports])
        metrics |= self._scheduler.metrics(self.state.schedule)
        _require_finite(metrics, weights)
        spent = config.budget.share_spent(turns.stop, seconds)
        clock = Clock(before.updates + 1, turns.stop, seconds, min(spent, 1.0))
        self._average_in(weights, clock.updates)
        self._attempt(self._scheduler.follow, metrics, turns, weights)

        row: Row = {
            "turns": clock.turns,
            "seconds": round(seconds, 3),
            "turns_per_second": round(len(turns) / max(seconds - before.seconds, 1e-9)),
            "progress": clock.progress,
            **metrics,
        }
        if spent >= 1 or self._is_evaluation_due(before, clock):
            row |= self._attempt(self._evaluate) or {}
        self.folder.require_own()
        self.logger.write(row, spent)
        answer = self._attempt(self.on_metrics, row) if self.on_metrics else None

        signals = [name for report in reports for name in report.signals]
        stop = signals[0] if signals else None
        if self.error or (isinstance(answer, bool | np.bool_) and not answer):
            stop = "on_metrics returned False"
        if spent >= 1:
            stop = BUDGET_SPENT
        is_overdue = seconds - self._saved_at >= 60 * config.checkpoint_minutes
        is_due = bool(stop) or is_overdue or passes(turns, config.checkpoint_every)
        self.folder.keep_policy(clock.turns, self.policy, at_checkpoint=is_due)
        self.state = State(clock, self._scheduler.at(clock.progress, clock.updates), stop, is_due)
        return self.state

    def save(self, states: list[tuple[Any, Any]], weights: Stored) -> None:
        """Write a checkpoint. Before the first update, `weights` are the policy."""
        clock = self.state.clock
        if not clock.updates:
            self.policy = weights
        self.folder.require_own()
        checkpoint = {
            "clock": asdict(clock),
            "config": self.config.model_dump(),
            "curricula": self._scheduler.state(),
            "metrics_bytes": self.logger.sync(),
            "policy": self.policy.to_bytes(),
            "workers": deduplicated([learner for learner, _ in states]),
            "pools": deduplicated([pools for _, pools in states]),
        }
        self.folder.checkpoints.save(clock.turns, checkpoint, self.policy)
        self.policy.save(self.folder.run.policy)
        self._saved_at = clock.seconds

    def _attempt(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call code that may be a user's. Its first error is kept until the run has saved."""
        try:
            return function(*arguments)
        except Exception as error:
            self.error = self.error or error
            return None

    def _average_in(self, weights: Stored, updates: int) -> None:
        # Early on, weights go stale quickly, so the window grows with the run.
        share = 1 / min(self.config.ppo.average_updates, 1 + updates // 20)
        tensors = dict(weights.tensors)
        for name, new in weights.tensors.items():
            old = self.policy.tensors.get(name)
            # A buffer of counts, and a tensor that has grown, take their newest values.
            if share < 1 and new.dtype.kind == "f" and old is not None and old.shape == new.shape:
                tensors[name] = np.asarray((1 - share) * old + share * new)
        self.policy = weights._replace(tensors=tensors)

    def _is_evaluation_due(self, before: Clock, now: Clock) -> bool:
        turns = range(before.turns, now.turns)
        if self.config.evaluation.every:
            return passes(turns, self.config.evaluation.every)
        stage_before = int(_LEAST_EVALUATIONS * before.progress)
        stage_now = int(_LEAST_EVALUATIONS * now.progress)
        return stage_now > stage_before or passes(turns, _MOST_TURNS_BETWEEN_EVALUATIONS)

    def _evaluate(self) -> Row:
        """Play each baseline by each of the rules. Later baselines' metrics end in their spec."""
        config = self.config
        row = Row()
        deals = config.evaluation.deals
        seed = config.seed
        for place, (spec, baseline) in enumerate(self._baselines.items()):
            with seeded_globals(config.seed):
                agent = learners_agent(self.policy, "policy")
                results = [
                    play_pairs(agent, baseline, deals, rules, seed, "validation")
                    for rules in config.evaluation_rules
                ]
            suffix = f"/{spec}" if place else ""
            row |= suffixed(evaluation_metrics(results), suffix)
            if len(results) > 1:
                for result in results:
                    row |= suffixed(evaluation_metrics([result]), f"{suffix}/{result.rules}")
        return row


def _mean_metrics(rows: Sequence[Row]) -> Row:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def _require_finite(metrics: Row, weights: Stored) -> None:
    for metric, value in metrics.items():
        if not math.isfinite(value):
            raise FloatingPointError(f"{metric} is not finite")
    if name := weights.broken_tensor():
        raise FloatingPointError(f"the weights of {name} are not finite, or have exploded")
