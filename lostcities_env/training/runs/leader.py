"""What is done once for all the workers: the clock, evaluations, the logs and the files."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from statistics import fmean
from typing import Any, Self

import numpy as np

from ...agents.base import BatchAgent
from ...agents.policy import Stored
from ...agents.policy.saved_agent import stored_from_bytes
from ...agents.specs import stored_agent
from ...evaluation.paired import play_pairs
from ..config import Config, Schedule
from ..metrics import Row, evaluation_metrics
from ..network.seeding import seeded_globals
from .checkpoints import without_copies
from .folder import RunFolder
from .kept_policies import drop_policies_after, keep_policy
from .logs import Logs
from .pacing import Pacer
from .run import BUDGET_SPENT

ASKED_TO_STOP = "on_metrics returned False"
OnMetrics = Callable[[Row], Any]


@dataclass(frozen=True)
class Clock:
    updates: int = 0
    turns: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    default_ramp: float | None = None  # set only in runs that began under release 0.1.0

    @classmethod
    def of(cls, checkpoint: dict[str, Any] | None) -> Self:
        return cls(**checkpoint["clock"]) if checkpoint else cls()

    def reason_to_stop(self, config: Config) -> str | None:
        return BUDGET_SPENT if config.budget.share_spent(self.turns, self.seconds) >= 1 else None


class Leader:
    def __init__(
        self,
        folder: RunFolder,
        baselines: dict[str, BatchAgent],
        checkpoint: dict[str, Any] | None,
        on_metrics: OnMetrics | None,
    ) -> None:
        self.config, self.clock = folder.config, Clock.of(checkpoint)
        self.folder, self.baselines, self.on_metrics = folder, baselines, on_metrics
        self.error: Exception | None = None  # from a user's code; it is raised after saving
        self._saved_at = self.clock.seconds
        metrics_bytes = checkpoint["metrics_bytes"] if checkpoint else 0
        self.logs = Logs(folder.run.path, self.clock.turns, metrics_bytes, self.config.env.rules)
        # A run that began under an earlier release has no curriculum, and keeps its ramp.
        is_paced = checkpoint.get("curriculum") if checkpoint else self.config.is_paced
        self._pacer = Pacer(self.config) if is_paced else None
        if checkpoint:
            if self._pacer:
                self._pacer.curriculum.restore(checkpoint["curriculum"])
            self.policy = stored_from_bytes(checkpoint["policy"])
            self.policy.save(folder.run.policy)
            drop_policies_after(folder.run, self.clock.turns)

    def schedule(self) -> Schedule:
        """The settings for the next update."""
        clock = self.clock
        schedule = Schedule.at(self.config, clock.progress, clock.turns, clock.default_ramp)
        # The shaping fades by the progress at the update's end, so the last update has none.
        ends_at = clock.progress * (1 + 1 / max(clock.updates, 1))
        return self._pacer.shaped(schedule, ends_at) if self._pacer else schedule

    def advance(
        self, reports: list[tuple[int, Row, list[str]]], seconds: float, weights: Stored
    ) -> tuple[Clock, Schedule, str | None, bool]:
        """Account for one update, given each worker's turns, metrics and signals.

        Returns the new clock, the next schedule, any reason to stop, and whether to save.
        """
        config, before = self.config, self.clock
        each_turns, each_metrics, each_signals = zip(*reports, strict=True)
        turns, metrics = sum(each_turns), _mean_metrics(each_metrics)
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
        if self._pacer:
            self._attempt(self._pacer.follow, metrics, range(before.turns, clock.turns), weights)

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
        self.logs.write(row, spent)
        answer = self._attempt(self.on_metrics, row) if self.on_metrics else None

        reasons = [clock.reason_to_stop(config)]
        if self.error or (isinstance(answer, bool | np.bool_) and not answer):
            reasons.append(ASKED_TO_STOP)
        stop = next(filter(None, chain(reasons, *each_signals)), None)
        overdue = seconds - self._saved_at >= 60 * config.checkpoint_minutes
        saves = bool(stop) or overdue or passed(config.checkpoint_every)
        self.folder.require_own()
        keep_policy(self.folder.run, clock.turns, self.policy, config.keep_policies, saves)
        return clock, self.schedule(), stop, saves

    def save(self, states: list[tuple[Any, Any]], weights: Stored) -> None:
        """Write a checkpoint. Before the first update, `weights` are the policy."""
        if not self.clock.updates:
            self.policy = weights
        self.folder.require_own()
        state = {
            "clock": asdict(self.clock),
            "config": self.config.model_dump(),
            "curriculum": self._pacer and self._pacer.curriculum.state(),
            "metrics_bytes": self.logs.sync(),
            "policy": self.policy.to_bytes(),
            "workers": without_copies([learner for learner, _ in states]),
            "pools": without_copies([pools for _, pools in states]),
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

    def _average_in(self, weights: Stored) -> None:
        # Early on, weights go stale quickly, so the window grows with the run.
        share = 1 / min(self.config.ppo.average_updates, 1 + self.clock.updates // 20)
        tensors = dict(weights.tensors)
        for name, new in weights.tensors.items():
            old = self.policy.tensors.get(name)
            # A buffer of counts, and a tensor that has grown, take their newest values.
            if share < 1 and new.dtype.kind == "f" and old is not None and old.shape == new.shape:
                tensors[name] = np.asarray((1 - share) * old + share * new)
        self.policy = weights._replace(tensors=tensors)

    def _evaluate(self) -> Row:
        """Play each baseline.

        The first one's metrics have plain names; the others' end in their specs.
        """
        config, row = self.config, {}
        rules, deals = config.env.evaluation_rules, config.evaluation.deals
        for place, (spec, baseline) in enumerate(self.baselines.items()):
            with seeded_globals(config.seed):
                agent = stored_agent(self.policy, "policy")
                result = play_pairs(agent, baseline, deals, rules, config.seed, "validation")
            for name, value in evaluation_metrics(result).items():
                row[f"{name}/{spec}" if place else name] = value
        return row


def _mean_metrics(rows: Sequence[Row]) -> Row:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def _require_finite(metrics: Row, weights: Stored) -> None:
    for metric, value in metrics.items():
        if not math.isfinite(value):
            raise FloatingPointError(f"{metric} is not finite")
    if name := weights.unsound_tensor():
        raise FloatingPointError(f"the weights of {name} are not finite, or have exploded")
