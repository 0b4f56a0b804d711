"""The loop that every worker runs, for either trainer: update, log, save, and decide to stop."""

import math
import pkgutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...agents.policy import Policy
from ...agents.policy.file import MAX_WEIGHT, Weights
from ...agents.specs import batch_agent
from ...evaluation.paired import play_pairs
from ...game.options import Rules
from ...game.vector import VectorGame
from ..config import Config, Schedule
from ..config.schedule import FIRST_RELEASE_RAMP
from ..network import as_tensors, from_tensors
from . import hardware, signals
from .folder import RunFolder
from .learner import Learner, Setup
from .logs import Logs
from .metrics import Row, evaluation_metrics
from .workers import Workers

BUDGET_SPENT, ASKED_TO_STOP = "budget spent", "on_metrics returned False"
TRAINERS = {
    "selfplay": "lostcities_env.training.ppo:PpoLearner",
    "sb3": "lostcities_env.training.sb3.learner:Sb3Learner",
}
OnMetrics = Callable[[Row], Any]


class Plan(NamedTuple):
    """What the leader tells the others at the start."""

    config: Config
    start: Weights
    checkpoint: dict[str, Any] | None


@dataclass(frozen=True)
class Clock:
    updates: int = 0
    turns: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    default_ramp: float | None = FIRST_RELEASE_RAMP  # its checkpoints lack this field


def work(plan: Plan, workers: Workers, leader: "Leader | None") -> str:
    """Train until there is a reason to stop, and return it."""
    config, start, checkpoint = plan
    device = hardware.pick_device(config.device, workers.local_rank)
    with hardware.tuned(), signals.deferred() as received:
        learner = _make_learner(Setup(config, start, workers, device))

        def save() -> None:
            states = workers.gather(learner.state())
            if leader:
                leader.save(clock, states)

        clock = Clock(**checkpoint["clock"]) if checkpoint else Clock(default_ramp=None)
        if checkpoint:
            learner.restore(checkpoint["workers"][workers.rank])
        else:
            save()

        _compile()
        stop = BUDGET_SPENT if config.budget.share_spent(clock.turns, clock.seconds) >= 1 else None
        began = time.monotonic() - clock.seconds
        while not stop:
            schedule = Schedule.at(config, clock.progress, clock.turns, clock.default_ramp)
            reports = workers.gather((*learner.update(schedule), received))
            turns, metrics, signalled = zip(*reports, strict=True)
            before, seconds = clock, time.monotonic() - began
            if leader:
                clock, stop = leader.advance(
                    clock,
                    sum(turns),
                    seconds,
                    _mean(metrics) | schedule._asdict(),
                    learner.weights(),
                )
            clock, stop = workers.broadcast((clock, stop))
            stop = stop or next((name for names in signalled for name in names), None)
            if stop or _passes(before, clock, config.checkpoint_every):
                save()
    return stop


def follow(workers: Workers) -> None:
    work(workers.broadcast(None), workers, leader=None)


class Leader:
    """The work that is done once for all the workers: the clock, the logs and the files."""

    def __init__(self, plan: Plan, folder: RunFolder, on_metrics: OnMetrics | None) -> None:
        self.config, self.policy, checkpoint = plan
        self.folder, self.on_metrics = folder, on_metrics
        evaluation = self.config.evaluation
        self.rival = batch_agent(evaluation.against) if evaluation.deals else None
        if checkpoint is None:
            self.logs = Logs(folder.run.path, turns=0, metrics_bytes=0)
            return
        self.logs = Logs(folder.run.path, checkpoint["clock"]["turns"], checkpoint["metrics_bytes"])
        self.policy = from_tensors(self.policy.shape, checkpoint["policy"])
        self.policy.save(folder.run.policy)

    def advance(
        self, before: Clock, turns: int, seconds: float, metrics: Row, weights: Weights
    ) -> tuple[Clock, str | None]:
        """Account for one update. Returns the new clock, and a reason to stop if there is one."""
        _require_finite(metrics, weights)
        clock = replace(
            before, updates=before.updates + 1, turns=before.turns + turns, seconds=seconds
        )
        spent = self.config.budget.share_spent(clock.turns, seconds)
        clock = replace(clock, progress=min(max(before.progress, spent), 1.0))
        self._average_in(weights, clock.updates)

        row: Row = {
            "turns": clock.turns,
            "seconds": round(seconds, 3),
            "turns_per_second": round(turns / max(seconds - before.seconds, 1e-9)),
            "progress": clock.progress,
            **metrics,
        }
        if spent >= 1 or _passes(before, clock, self.config.evaluation.every):
            row |= self._evaluate()
        self.logs.write(row)
        answer = self.on_metrics(row) if self.on_metrics else None
        asked = isinstance(answer, bool | np.bool_) and not answer
        return clock, BUDGET_SPENT if spent >= 1 else ASKED_TO_STOP if asked else None

    def save(self, clock: Clock, workers: list[dict[str, Any]]) -> None:
        state = {
            "clock": asdict(clock),
            "metrics_bytes": self.logs.sync(),
            "policy": as_tensors(self.policy),
            "workers": workers,
        }
        self.folder.checkpoints.save(clock.turns, state, self.policy)
        self.policy.save(self.folder.run.policy)

    def _average_in(self, weights: Weights, updates: int) -> None:
        # Early on, weights go stale quickly, so the window grows with the run.
        share = 1 / min(self.config.ppo.average_updates, 1 + updates // 20)
        old = self.policy.tensors
        tensors = {
            name: (1 - share) * old[name] + share * new for name, new in weights.tensors.items()
        }
        self.policy = Weights(weights.shape, tensors)

    def _evaluate(self) -> Row:
        if self.rival is None:
            return {}
        config, agent = self.config, Policy(self.policy, "policy")
        rules = Rules(config.env.colors, config.env.rounds)
        deals = config.evaluation.deals
        return evaluation_metrics(
            play_pairs(agent, self.rival, deals, rules, config.seed, "validation")
        )


def _make_learner(setup: Setup) -> Learner:
    return pkgutil.resolve_name(TRAINERS[setup.config.trainer])(setup)


def _compile() -> None:
    """On a first run the core compiles now, and not on the budget's time."""
    games = VectorGame(1, whole_turn=True, on_illegal="raise")
    games.step(games.observe()["action_mask"].argmax(axis=1))
    games.state()
    play_pairs("greedy", "greedy", 1, Rules(), 0, "validation")


def _passes(before: Clock, after: Clock, every: int) -> bool:
    return before.turns // every < after.turns // every


def _mean(rows: tuple[Row, ...]) -> Row:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def _require_finite(metrics: Row, weights: Weights) -> None:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise FloatingPointError(f"{name} is not finite")
    if not all((np.abs(tensor) <= MAX_WEIGHT).all() for tensor in weights.tensors.values()):
        raise FloatingPointError("the weights are not finite, or have exploded")
