"""Try a user's learner before a run's folder is made."""

from dataclasses import replace

import numpy as np

from ... import user_code
from ...agents.bots import Bot
from ...agents.loading import learners_agent
from ...agents.policy import Stored
from ...agents.policy.file import parse_policy
from ...errors import AgentError, InputError, config_key
from ...evaluation.paired import play_game
from .. import hardware
from ..config import Config
from ..network.seeding import seeded_globals
from ..scheduler import Scheduler
from ..workers import Workers
from . import checkpoints
from .checked_learner import CheckedLearner
from .plan import Plan


@config_key("trainer")
def dry_run(plan: Plan) -> Stored:
    """Build a learner, call each of its methods, and play a deal. Returns the policy it made."""
    config, setup = plan.config, plan.setup(Workers())
    with hardware.tuned(), seeded_globals(0, setup.device), user_code.running("the learner"):
        learner = CheckedLearner(setup)
        if config.init_from and not _shares_a_tensor(learner.weights(), plan.weights):
            _require_effect_of_weights(plan)
        turns, _ = learner.update(Scheduler(config).at(progress=0), seed=0)
        if not turns and config.budget.minutes is None:
            raise InputError("update() returned 0 turns, so a budget in turns would never be spent")
        learner.restore(*checkpoints.decode(checkpoints.encode(learner.state())))
        # Without the outputs of its code, a loader's fault is not mistaken for a change to it.
        saved = parse_policy(learner.weights().to_bytes()).as_read([])
        first, again, other = (_trial_games(saved, config, seed) for seed in (0, 0, 1))
    if first == again != other:
        raise InputError(
            "its saved policy plays differently each time that it is loaded, so its tensors do not "
            "decide its moves. Its loader should fill every layer from them"
        )
    return saved


def _require_effect_of_weights(plan: Plan) -> None:
    """Refuse `init_from` for a learner whose first update is the same from any other weights."""
    tensors = {name: np.zeros_like(tensor) for name, tensor in plan.weights.tensors.items()}
    outcomes = []
    for weights in (plan.weights, plan.weights._replace(tensors=tensors)):
        setup = replace(plan, weights=weights).setup(Workers())
        with seeded_globals(0, setup.device):
            learner = CheckedLearner(setup)
            learner.update(Scheduler(plan.config).at(progress=0), seed=0)
        outcomes.append([tensor.tobytes() for tensor in learner.weights().tensors.values()])
    if outcomes[0] == outcomes[1]:
        raise InputError(
            "init_from would have no effect on this learner. Let it start from setup.weights, or "
            "set init_from=null"
        )


def _trial_games(saved: Stored, config: Config, loading_seed: int) -> list[tuple[int, ...]]:
    """The actions of a game with each number of colours that the run has."""
    greedy, by_colors = Bot("greedy-v1"), {r.colors: r for r in reversed(config.every_rules)}
    with seeded_globals(loading_seed):
        agent = learners_agent(saved, "policy")
    try:
        with seeded_globals(0):
            return [play_game(agent, greedy, rules, 0).actions for rules in by_colors.values()]
    except AgentError as error:
        raise InputError(f"its saved policy cannot play: {error}") from error.__cause__


def _shares_a_tensor(first: Stored, second: Stored) -> bool:
    own, other = ({t.tobytes() for t in s.tensors.values() if t.any()} for s in (first, second))
    return not own.isdisjoint(other)
