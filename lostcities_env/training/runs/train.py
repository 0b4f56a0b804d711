"""A run from its start to its end: check the config, claim the folder, and loop on each worker."""

import contextlib
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.policy import Stored, Weights
from ...errors import TrainingError
from ...evaluation.paired import play_pairs
from ...game import seeds
from ...game.rules import Rules
from ...game.vector import VectorGame
from .. import hardware
from ..config import Config, advice, load_config
from ..config.model import TRAINERS
from ..learner import Setup
from ..network import random_weights
from ..network.seeding import seeded_globals
from ..workers import Workers
from . import checks, launcher, processes, signals
from .checked_learner import CheckedLearner
from .folder import RunFolder
from .leader import Clock, Leader, OnMetrics
from .named_policies import NamedPolicies
from .run import AGENTS_NAME, BUDGET_SPENT, Run


class Start(NamedTuple):
    """All that a worker needs to begin. The leader sends it to the others."""

    config: Config  # with the shape of `weights` in it
    weights: Stored
    policies: NamedPolicies
    checkpoint: dict[str, Any] | None = None

    def setup(self, workers: Workers) -> Setup:
        device = hardware.claim_device(self.config.device, workers.local_rank)
        # The pool starts from these weights, and must not run an untrusted file's loader.
        is_ours = isinstance(self.weights, Weights)
        first = self.weights if is_ours else random_weights(self.config.shape, self.config.seed)
        opponent = self.policies.opponent(self.config, first._trained_under(self.config.env.rules))
        return Setup(self.config, self.weights, opponent, workers, device)


def train_run(
    config: Config, out: Path, resume: bool, on_metrics: OnMetrics | None, trust_code: bool
) -> Run:
    if place := launcher.place():
        config = launcher.with_its_workers(config, place)
        if place.rank:
            with processes.assembled(place.size) as workers:
                follow(workers)
            return Run(out)

    start = prepare(config, Run(out) if resume else None, trust_code)
    if config.trainer not in TRAINERS:
        rehearse(start)
    folder = RunFolder(out, start.config, trust_code)
    with folder.claimed(), signals.deferred() as received:
        checkpoint = folder.begin(resume)
        start = start._replace(config=folder.config, checkpoint=checkpoint)
        start.policies.save(out / AGENTS_NAME)
        try:
            reason = lead(start, folder, on_metrics, received)
        except BaseException as error:
            with contextlib.suppress(OSError, TrainingError):  # the disk or the folder has failed
                folder.note_stop(f"{type(error).__name__}: {error}")
            raise
        folder.note_stop(reason)
    what_next = "Its budget was just spent" if reason == BUDGET_SPENT else folder.how_to_resume
    signals.raise_if_received(received, what_next)
    return folder.run


def prepare(config: Config, resumed: Run | None, trust_code: bool) -> Start:
    """Read and check the agents, the trainer and the network. No folder is made yet."""
    hardware.pick_device(config.device)
    policies = NamedPolicies(resumed.path / AGENTS_NAME if resumed else None, trust_code)
    policies.load_all(config)
    checks.require_trainer(config)
    weights = checks.first_weights(config, policies, resumed)
    for caution in advice.cautions(config):
        warnings.warn(caution, stacklevel=4)
    if isinstance(weights, Weights):
        checks.require_sound_encoder(config, weights.shape, checks.has_begun(resumed))
        config = load_config(config, {"network": weights.shape.settings()})
    if config.workers > 1 and not launcher.place():
        checks.require_importable_elsewhere(config, "the other workers", in_evaluations=False)
    return Start(config, weights, policies)


def rehearse(start: Start) -> None:
    """Try a learner for one update, on one worker, and throw it away."""
    checks.try_learner(start.setup(Workers()))


def lead(start: Start, folder: RunFolder, on_metrics: OnMetrics | None, received: list[str]) -> str:
    """Be worker 0, which starts the others and alone uses the folder."""
    leader = Leader(folder, start.policies.baselines(start.config), start.checkpoint, on_metrics)
    with processes.assembled(start.config.workers) as workers:
        reason = work(workers.broadcast(start), workers, leader, received)
    if leader.error:
        raise leader.error
    return reason


def follow(workers: Workers) -> None:
    with signals.deferred() as received:
        work(workers.broadcast(None), workers, None, received)


def work(start: Start, workers: Workers, leader: Leader | None, received: list[str]) -> str:
    """Update until the leader gives a reason to stop, and return it. `received` are signals."""
    config, checkpoint, setup = start.config, start.checkpoint, start.setup(workers)
    seed = seeds.derive(config.seed, f"globals of worker {workers.rank}")

    def save() -> None:
        states = workers.gather(learner.state())
        if leader:
            leader.save(states, learner.weights())

    with hardware.tuned():
        with seeded_globals(seed, setup.device):
            learner = CheckedLearner(setup, start.policies.trust_code)
            if checkpoint:
                learner.resume(checkpoint, workers.rank)
        if not checkpoint:
            save()

        _compile_core()
        clock, schedule = Clock.of(checkpoint), workers.broadcast(leader and leader.schedule())
        stop, began = clock.reason_to_stop(config), time.monotonic() - clock.seconds
        while not stop:
            # The generators are seeded anew for each update, so that dropout resumes exactly.
            with seeded_globals(seeds.derive(seed, f"update {clock.updates}"), setup.device):
                turns, metrics = learner.update(schedule)
            reports = workers.gather((turns, metrics | schedule._asdict(), received))
            received += [name for *_, names in reports[1:] for name in names]
            seconds = time.monotonic() - began
            answer = leader and leader.advance(reports, seconds, learner.weights())
            clock, schedule, stop, checkpoint_is_due = workers.broadcast(answer)
            learner.update_pools(clock.turns)
            if checkpoint_is_due:
                save()
    return stop


def _compile_core() -> None:
    """Use the core once, so that on a first run it compiles before the budget's clock starts."""
    games = VectorGame(1, whole_turn=True, on_illegal="raise")
    games.step(games.observe()["action_mask"].argmax(axis=1))
    games.state()
    play_pairs("champion", "greedy", 1, Rules(), 0, "validation")
