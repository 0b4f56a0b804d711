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

MOST_TURNS = 1.1  # as a share of a task's, since a run finishes its last update
_RULES_KEYS = ("env.rules", "env.colors", "env.rounds")


def fitted(config: Config, own_keys: set[str], task: Task) -> Config:
    """The config with the task's budget and rules. `own_keys` are those that the user wrote."""
    if faults := [*_bent_budget(config, own_keys, task), *_bent_game(config, task)]:
        raise ConfigError(f"the config does not fit {task.name}: {'; '.join(faults)}")
    settings: dict[str, Any] = {"budget.turns": task.turns}
    if config.env.real_rules != task.training_rules:
        settings["env.rules"] = list(map(str, task.training_rules))
    if not task.allows_shaping:
        settings["shaping.ramp"] = 0
    try:
        return load_config(config, settings)
    except ConfigError as error:
        raise ConfigError(f"{task.name}: {error}. Choose the other tasks with --task") from None


def _bent_budget(config: Config, own_keys: set[str], task: Task) -> Iterator[str]:
    """The ways in which a config would learn from more turns than the task's, or fewer."""
    values = config.flat()
    for key in BUDGET_KEYS:
        if key in own_keys and values[key] and (key, values[key]) != ("budget.turns", task.turns):
            yield f"it sets {key}, but the task has {task.turns:,} turns (give budget=null)"
    update = config.workers * config.env.num_envs * config.ppo.horizon
    update *= 2 if config.trainer == "sb3" else 1  # each of its steps has the opponent's turn too
    trained = update * math.ceil(task.turns / update)
    if config.trainer in TRAINERS and trained > MOST_TURNS * task.turns:
        yield (
            f"its updates would end at {trained:,} turns, over a tenth past {task.turns:,} "
            "(lower env.num_envs or ppo.horizon)"
        )
    if config.init_from:
        yield "it sets init_from, but a task starts from random weights"
    for spec in map(find, config.opponents):
        if spec.policy or spec.built_in == OPPONENT:
            yield f"its opponent {spec.name} is a trained policy, or the one that scores it"


def _bent_game(config: Config, task: Task) -> Iterator[str]:
    """The ways in which a config would see other rules or rewards than the task's."""
    env, given = config.env, config.flat(given_only=True)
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
    shaping = {key: given.get(key) for key in ("shaping.ramp", "ppo.stall_penalty")}
    if config.shaping.ramp != 0:
        shaping["shaping.wager_bonus"] = given.get("shaping.wager_bonus")
    for key in () if task.allows_shaping else filter(shaping.get, shaping):
        yield f"it sets {key}, but the task has the true rewards alone"
