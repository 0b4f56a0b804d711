"""Try a user's learner before a run's folder is made."""

from typing import NamedTuple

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


class Trial(NamedTuple):
    """What a dry run saw of a learner."""

    policy: Stored
    turns: list[int]  # of each update, on one worker


@config_key("trainer")
def dry_run(plan: Plan, updates: int = 1) -> Trial:
    """Build a learner, call each of its methods, and play a deal with the policy that it makes."""
    config = plan.config
    setup = plan.setup(Workers())
    with hardware.tuned(), seeded_globals(0, setup.device), user_code.running("the learner"):
        learner = CheckedLearner(setup)
        if config.init_from and not plan.is_resumed:
            _require_start_from(plan.weights, learner)
        schedule = Scheduler(config).at(progress=0)
        turns = [learner.update(schedule, seed)[0] for seed in range(updates)]
        if not turns[0] and config.budget.minutes is None:
            raise InputError("update() returned 0 turns, so a budget in turns would never be spent")
        state, pools = checkpoints.decode(checkpoints.encode(learner.state()))
        learner.restore(state, pools)
        # Without the outputs of its code, a loader's fault is not mistaken for a change to it.
        saved = parse_policy(learner.weights().as_read([]).to_bytes())
        games = _trial_games(saved, config, loading_seed=0)
        is_repeatable = games == _trial_games(saved, config, loading_seed=0)
        depends_on_loading = games != _trial_games(saved, config, loading_seed=1)
    if is_repeatable and depends_on_loading:
        raise InputError(
            "its saved policy plays differently each time that it is loaded, so its tensors do not "
            "decide its moves. Its loader should fill every layer from them"
        )
    return Trial(saved, turns)


def _require_start_from(weights: Stored, learner: CheckedLearner) -> None:
    """Refuse `init_from`, unless the learner's first policy is that one, or it says it takes it."""
    own = learner.weights().tensors
    has_them = all(
        name in own and np.array_equal(own[name], tensor)
        for name, tensor in weights.tensors.items()
    )
    if not (has_them or learner.takes_weights):
        raise InputError(
            "this learner does not start from the policy in init_from. If it uses setup.weights in "
            "another way, add `takes_weights = True` to its class. Otherwise set init_from=null"
        )


def _trial_games(saved: Stored, config: Config, loading_seed: int) -> list[tuple[int, ...]]:
    """The actions of a game with each number of colours that the run has."""
    greedy = Bot("greedy-v1")
    by_colors = {rules.colors: rules for rules in reversed(config.every_rules)}
    with seeded_globals(loading_seed):
        agent = learners_agent(saved, "policy")
    try:
        with seeded_globals(0):
            return [play_game(agent, greedy, rules, 0).actions for rules in by_colors.values()]
    except AgentError as error:
        raise InputError(f"its saved policy cannot play: {error}") from error.__cause__
