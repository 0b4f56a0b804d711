"""What is done once for all the workers: the clock, evaluations, the logs and the files."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...agents.policy import Policy, Weights
from ...agents.policy.deprecated import FIRST_RELEASE_RAMP
from ...evaluation.paired import play_pairs
from ...game.options import Rules
from ..config import Config
from ..network import as_arrays, as_tensors
from ..network.seeding import seeded_globals
from .folder import RunFolder
from .kept_policies import KeptPolicies
from .logs import Logs
from .metrics import Row, evaluation_metrics
from .run import BUDGET_SPENT

ASKED_TO_STOP = "on_metrics returned False"
OnMetrics = Callable[[Row], Any]


@dataclass(frozen=True)
class Clock:
    updates: int = 0
    turns: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    default_ramp: float | None = FIRST_RELEASE_RAMP  # that release's checkpoints lack this field


class Plan(NamedTuple):
    """What the leader tells the others at the start."""

    config: Config
    weights: Weights
    policies: KeptPolicies
    checkpoint: dict[str, Any] | None

    @property
    def clock(self) -> Clock:
        return Clock(**self.checkpoint["clock"]) if self.checkpoint else Clock(default_ramp=None)


class Report(NamedTuple):
    """What each worker tells the leader after an update."""

    turns: int
    metrics: Row
    signals: list[str]


class Orders(NamedTuple):
    """What the leader answers."""

    clock: Clock
    stop: str | None  # the reason
    save: bool


class Leader:
    def __init__(self, plan: Plan, folder: RunFolder, on_metrics: OnMetrics | None) -> None:
        self.config, self.policy, self.clock = plan.config, plan.weights, plan.clock
        self.folder, self.on_metrics = folder, on_metrics
        self.baselines = plan.policies.baselines(plan.config)
        self.error: Exception | None = None  # from a user's code; it is raised after saving
        self._saved_at = self.clock.seconds
        checkpoint = plan.checkpoint or {"metrics_bytes": 0}
        self.logs = Logs(folder.run.path, self.clock.turns, checkpoint["metrics_bytes"])
        if plan.checkpoint:
            heads = tuple(checkpoint.get("heads", self.config.trained_heads))
            self.policy = Weights(self.policy.shape, as_arrays(checkpoint["policy"]), heads)
            self.policy.save(folder.run.policy)

    def advance(self, reports: list[Report], seconds: float, weights: Weights) -> Orders:
        """Account for one update."""
        config, before = self.config, self.clock
        turns, metrics = sum(report.turns for report in reports), _mean_metrics(reports)
        _require_finite(metrics, weights)
        spent = config.budget.share_spent(before.turns + turns, seconds)
        self.clock = clock = replace(
            before,
            updates=before.updates + 1,
            turns=before.turns + turns,
            seconds=seconds,
            progress=min(max(before.progress, spent), 1.0),
        )
        self._average_in(weights)

        def passed(every: int) -> bool:
            return before.turns // every < clock.turns // every

        row: Row = {
            "turns": clock.turns,
            "seconds": round(seconds, 3),
            "turns_per_second": round(turns / max(seconds - before.seconds, 1e-9)),
            "progress": clock.progress,
            **metrics,
        }
        if spent >= 1 or passed(config.evaluation.every):
            row |= self._attempt(self._evaluate) or {}
        self.folder.require_own()
        self.logs.write(row)
        answer = self._attempt(self.on_metrics, row) if self.on_metrics else None

        reasons = [name for report in reports for name in report.signals]
        if self.error or (isinstance(answer, bool | np.bool_) and not answer):
            reasons.insert(0, ASKED_TO_STOP)
        stop = BUDGET_SPENT if spent >= 1 else next(iter(reasons), None)
        overdue = seconds - self._saved_at >= 60 * config.checkpoint_minutes
        return Orders(clock, stop, save=bool(stop) or overdue or passed(config.checkpoint_every))

    def save(self, workers: list[dict[str, Any]]) -> None:
        self.folder.require_own()
        state = {
            "clock": asdict(self.clock),
            "config": self.config.model_dump(),
            "metrics_bytes": self.logs.sync(),
            "policy": as_tensors(self.policy),
            "heads": self.policy.heads,
            "workers": workers,
        }
        self.folder.checkpoints.save(self.clock.turns, state, self.policy)
        self.policy.save(self.folder.run.policy)
        self._saved_at = self.clock.seconds

    def _attempt(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            self.error = self.error or error
            return None

    def _average_in(self, weights: Weights) -> None:
        # Early on, weights go stale quickly, so the window grows with the run.
        share = 1 / min(self.config.ppo.average_updates, 1 + self.clock.updates // 20)
        tensors = dict(weights.tensors)
        for name, new in weights.tensors.items():
            if new.dtype.kind == "f" and share < 1:  # a buffer of counts takes its newest value
                tensors[name] = np.asarray((1 - share) * self.policy.tensors[name] + share * new)
        self.policy = weights._replace(tensors=tensors)

    def _evaluate(self) -> Row:
        """The first baseline's metrics have plain names, and the others' end in their specs."""
        config, row = self.config, {}
        rules, deals = Rules(config.env.colors, config.env.rounds), config.evaluation.deals
        for place, (spec, baseline) in enumerate(self.baselines.items()):
            with seeded_globals(config.seed):
                agent = Policy(self.policy, "policy")
                result = play_pairs(agent, baseline, deals, rules, config.seed, "validation")
            for name, value in evaluation_metrics(result).items():
                row[f"{name}/{spec}" if place else name] = value
        return row


def _mean_metrics(reports: list[Report]) -> Row:
    rows = [report.metrics for report in reports]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(float(row[name]) for row in rows if name in row) for name in names}


def _require_finite(metrics: Row, weights: Weights) -> None:
    for metric, value in metrics.items():
        if not math.isfinite(value):
            raise FloatingPointError(f"{metric} is not finite")
    if name := weights.unsound_tensor():
        raise FloatingPointError(f"the weights of {name} are not finite, or have exploded")
