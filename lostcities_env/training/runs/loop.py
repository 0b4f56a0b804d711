"""The loop that every worker runs: update, report to the leader, and save when it says so."""

import time

from ... import user_code
from ...evaluation.paired import play_pairs
from ...game import seeds
from ...game.options import Rules
from ...game.vector import VectorGame
from ..config import Schedule
from ..network.seeding import seeded_globals
from . import hardware, signals
from .leader import Leader, Orders, Plan, Report
from .learner import Learner, Setup
from .run import BUDGET_SPENT
from .workers import Workers


def work(plan: Plan, workers: Workers, leader: Leader | None) -> str:
    """Train until there is a reason to stop, and return it."""
    config, clock = plan.config, plan.clock
    device = hardware.claim_device(config.device, workers.local_rank)
    setup = Setup(config, plan.weights, plan.policies.opponent(config), workers, device)
    seed = seeds.derive(config.seed, f"globals of worker {workers.rank}")

    def save() -> None:
        states = workers.gather(hardware.on_cpu(learner.state()))
        if leader:
            leader.save(states)

    with hardware.tuned(), signals.deferred() as received:
        with seeded_globals(seed, device):
            learner: Learner = user_code.resolve(config.trainer_spec)(
                setup, **config.trainer_options
            )
            if plan.checkpoint:
                learner.restore(plan.checkpoint["workers"][workers.rank])
        if not plan.checkpoint:
            save()

        _compile()
        stop = BUDGET_SPENT if config.budget.share_spent(clock.turns, clock.seconds) >= 1 else None
        began = time.monotonic() - clock.seconds
        while not stop:
            schedule = Schedule.at(config, clock.progress, clock.turns, clock.default_ramp)
            # Seeded anew for each update, so that dropout and the like resume exactly.
            with seeded_globals(seeds.derive(seed, f"update {clock.updates}"), device):
                turns, metrics = learner.update(schedule)
            reports = workers.gather(Report(turns, metrics | schedule._asdict(), received))
            orders: Orders = workers.broadcast(
                leader and leader.advance(reports, time.monotonic() - began, learner.weights())
            )
            clock, stop = orders.clock, orders.stop
            if orders.save:
                save()
    return stop


def follow(workers: Workers) -> None:
    work(workers.broadcast(None), workers, leader=None)


def _compile() -> None:
    """On a first run the core compiles now, and not on the budget's time."""
    games = VectorGame(1, whole_turn=True, on_illegal="raise")
    games.step(games.observe()["action_mask"].argmax(axis=1))
    games.state()
    play_pairs("champion", "greedy", 1, Rules(), 0, "validation")
