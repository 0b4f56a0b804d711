"""The training loop. Rank 0 opens the folder and starts the other workers, and each then loops."""

import time
from dataclasses import replace
from pathlib import Path

from ...agents.bots import Bot
from ...evaluation.judges import shipped
from ...evaluation.paired import play_pairs
from ...game import seeds
from ...game.rules import Rules
from ...game.vector import VectorGame
from ...progress import progress_bar
from .. import hardware, signals
from ..config import Config
from ..config.model import TRAINERS
from ..network.seeding import seeded_globals
from ..workers import Workers
from . import distributed
from .checked_learner import CheckedLearner
from .coordinator import Coordinator, OnMetrics, Report
from .dry_run import dry_run
from .folder import RunFolder
from .plan import Plan, prepare
from .run import BUDGET_SPENT, Run


def train_run(
    config: Config,
    out: Path,
    resume: bool,
    on_metrics: OnMetrics | None,
    trust_code: bool,
    progress: bool,
) -> Run:
    """Train in a folder, or under a launcher be the worker that its variables name."""
    if place := distributed.launchers_place():
        config = distributed.with_launchers_workers(config, place)
        if place.rank:
            with distributed.assembled(place.size) as workers:
                follow(workers)
            return Run(out)

    plan = prepare(config, Run(out) if resume else None, trust_code)
    if config.trainer not in TRAINERS:
        dry_run(plan)
    folder = RunFolder(out, plan)
    with (
        signals.deferred() as received,
        folder.opened(resume) as checkpoint,
        progress_bar("training", progress) as show_progress,
    ):
        plan = replace(plan, checkpoint=checkpoint)
        coordinator = Coordinator(plan, folder, on_metrics, show_progress)
        with distributed.assembled(config.workers) as workers:
            reason = loop(workers.broadcast(plan), workers, coordinator, received)
        if coordinator.error:
            raise coordinator.error
        folder.note(stopped=reason)
    what_next = "Its budget was just spent" if reason == BUDGET_SPENT else folder.how_to_resume
    signals.raise_if_received(received, what_next)
    return folder.run


def follow(workers: Workers) -> None:
    """Be a worker other than rank 0."""
    with signals.deferred() as received:
        loop(workers.broadcast(None), workers, None, received)


def loop(plan: Plan, workers: Workers, coordinator: Coordinator | None, received: list[str]) -> str:
    """Update until rank 0 gives a reason to stop, and return it. `received` are signals."""
    setup = plan.setup(workers)
    seed = seeds.derive(plan.config.seed, f"globals of worker {workers.rank}")

    def save() -> None:
        states = workers.gather(learner.state())
        if coordinator:
            coordinator.save(states, learner.weights())

    with hardware.tuned():
        with seeded_globals(seed, setup.device):
            learner = CheckedLearner(setup, seed)
            if plan.checkpoint:
                learner.resume(plan.checkpoint, workers.rank, plan.trust_code)
        if coordinator:
            coordinator.folder.note(gradients=learner.gradient_path)
        if not plan.checkpoint:
            save()

        _compile_core()
        state = workers.broadcast(coordinator.state if coordinator else None)
        began = time.monotonic() - state.clock.seconds
        while not state.stop:
            # The generators are seeded anew for each update, so that dropout resumes exactly.
            update_seed = seeds.derive(seed, f"update {state.clock.updates}")
            with seeded_globals(update_seed, setup.device):
                turns, metrics = learner.update(state.schedule, update_seed)
            reports = workers.gather(Report(turns, metrics, received))
            if coordinator:
                received += [name for report in reports[1:] for name in report.signals]
                state = coordinator.advance(reports, time.monotonic() - began, learner.weights())
            state = workers.broadcast(state)
            learner.update_pools(state.clock.turns)
            if state.checkpoint_is_due:
                save()
    return state.stop


def _compile_core() -> None:
    """Use the core once, so that on a first run it compiles before the budget's clock starts."""
    games = VectorGame(1, whole_turn=True, on_illegal="raise")
    games.step(games.observe()["action_mask"].argmax(axis=1))
    games.state()
    one_turn = Rules(colors=3, max_value=3, wager_cards=1, hand_size=4)
    play_pairs(shipped("champion-v1"), Bot("greedy-v1"), 1, one_turn, 0, "validation")


if __name__ == "__main__":
    distributed.run_as_child(follow)
