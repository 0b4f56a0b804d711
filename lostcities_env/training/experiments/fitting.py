"""Fit a user's config to a task of the benchmark, or refuse one that would bend the task."""

import math
from collections.abc import Iterator
from typing import Any

from ...agents.specs import find
from ...benchmark.tasks import OPPONENT, Task
from ...errors import ConfigError
from ..config import Config, load_config
from ..config.env import EnvKeys
from ..config.model import BUDGET_KEYS, TRAINERS
from ..runs.experiment import MEASURE_KEYS

MOST_TURNS = 1.1  # as a share of a task's, since a run finishes its last update
_RULES_KEYS = ("env.rules", "env.colors", "env.rounds")
_SHAPING_KEYS = ("shaping.ramp", "shaping.wager_bonus", "ppo.stall_penalty")


def fit_to_task(config: Config, own_keys: set[str], task: Task) -> Config:
    """The config with the task's budget and rules. `own_keys` are those that the user wrote."""
    violations = [
        *_budget_violations(config, own_keys, task),
        *_rule_violations(config, task),
        *_shaping_violations(config, task),
    ]
    if violations:
        raise ConfigError(f"the config does not fit {task.name}: {'; '.join(violations)}")
    settings: dict[str, Any] = {"budget.turns": task.turns}
    if config.env.real_rules != task.training_rules:
        settings["env.rules"] = list(map(str, task.training_rules))
    if not task.allows_shaping:
        settings["shaping.ramp"] = 0
    try:
        return load_config(config, settings)
    except ConfigError as error:
        raise ConfigError(f"{task.name}: {error}. Choose the other tasks with --task") from None


def keys_that_may_differ(first: Task, second: Task) -> list[str]:
    """The keys in which the runs of one method may differ between two tasks."""
    keys = ["seed", *BUDGET_KEYS, *_RULES_KEYS, *MEASURE_KEYS]
    if first.allows_shaping != second.allows_shaping:
        keys += _SHAPING_KEYS
    return keys


def overshoot(task: Task, first: int, later: int) -> str | None:
    """How far past a task's turns a run would end, if too far, given the turns of its updates."""
    later_updates = math.ceil(max(task.turns - first, 0) / later) if later else 0
    trained = first + later * later_updates
    if trained <= MOST_TURNS * task.turns:
        return None
    return f"its updates would end at {trained:,} turns, over a tenth past {task.turns:,}"


def _budget_violations(config: Config, own_keys: set[str], task: Task) -> Iterator[str]:
    """The ways in which a config would learn from more turns than the task's, or fewer."""
    values = config.flat()
    for key in BUDGET_KEYS:
        is_the_tasks = key == "budget.turns" and values[key] == task.turns
        if key in own_keys and values[key] and not is_the_tasks:
            yield f"it sets {key}, but the task has {task.turns:,} turns (give budget=null)"
    update = config.workers * config.env.num_envs * config.ppo.horizon
    if config.trainer == "sb3":
        update *= 2  # each of its steps has the opponent's turn too
    problem = overshoot(task, first=update, later=update)
    if problem and config.trainer in TRAINERS:  # another learner's updates are measured
        yield f"{problem} (lower env.num_envs or ppo.horizon)"
    if config.init_from:
        yield "it sets init_from, but a task starts from random weights"
    for spec in map(find, config.opponents):
        if spec.policy or spec.built_in == OPPONENT:
            yield f"its opponent {spec.name} is a trained policy, or the one that scores it"


def _rule_violations(config: Config, task: Task) -> Iterator[str]:
    """The ways in which a config would see other rules than the task's."""
    env = config.env
    given = config.flat(given_only=True)
    states_rules = any(given.get(key) for key in _RULES_KEYS)
    if states_rules and env.real_rules != task.training_rules:
        rules = " and ".join(map(str, task.training_rules))
        yield f"it sets other rules than {rules} (leave env.rules and the like unset)"
    earliest = EnvKeys().piles_close_after
    if env.piles_close_after < earliest:
        yield f"env.piles_close_after is below {earliest}, which changes the rules"
    held_out = set(task.test_rules) - set(task.training_rules)
    if held_out.intersection(config.evaluation.rules or ()):
        yield "evaluation.rules has rules that the task holds out"


def _shaping_violations(config: Config, task: Task) -> Iterator[str]:
    """The ways in which a config would shape the rewards of a task that allows none."""
    if task.allows_shaping:
        return
    keys = ["shaping.ramp", "ppo.stall_penalty"]
    if config.shaping.ramp != 0:  # with a ramp of 0, the bonus has no effect
        keys.append("shaping.wager_bonus")
    given = config.flat(given_only=True)
    for key in keys:
        if given.get(key):
            yield f"it sets {key}, but the task has the true rewards alone"
