"""Fit a user's config to a task of the benchmark, or refuse one that would bend the task."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...agents.specs import find
from ...benchmark.tasks import OPPONENT, Task
from ...errors import ConfigError
from ..config import Config, ConfigLike, Overrides, load_config
from ..config.env import EnvKeys
from ..config.loader import overridden_keys, own_keys
from ..config.model import BUDGET_KEYS, TRAINERS
from ..runs.experiment import MEASURE_KEYS

MOST_TURNS = 1.1  # as a share of a task's, since a run finishes its last update
CURVE_POINTS = 10  # the fewest in a task's curve
_KEPT_POLICIES = 2 * CURVE_POINTS  # a run keeps at least half of its `keep_policies`
_UPDATE_KEYS = ("env.num_envs", "ppo.horizon", "workers")
_RULES_KEYS = ("env.rules", "env.colors", "env.rounds")
_SHAPING_KEYS = ("shaping.ramp", "shaping.wager_bonus", "ppo.stall_penalty")


class Fitted(NamedTuple):
    """A config on a task's terms."""

    config: Config
    changes: list[str]  # a sentence for each setting that the task has replaced


def fit_to_task(config: ConfigLike, overrides: Overrides | None, task: Task) -> Fitted:
    """The config with the task's budget and rules, and with enough policies kept for a curve.

    These replace what a config file says. Overrides that say otherwise are refused.
    """
    given = load_config(config, overrides)
    resized = resized_for(config, overrides, task)
    before = given.flat()
    replaced = {key: value for key, value in resized.flat().items() if value != before[key]}

    refused = overridden_keys(overrides).intersection(replaced)
    violations = [
        *_override_violations(refused, task),
        *_budget_violations(resized, task),
        *_rule_violations(given, task),
        *_shaping_violations(given, task),
    ]
    if violations:
        raise ConfigError(f"the config does not fit {task.name}: {'; '.join(violations)}")
    return Fitted(_with_rules_of(task, resized), list(_changes(given, replaced, task)))


def resized_for(config: ConfigLike, overrides: Overrides | None, task: Task) -> Config:
    """The config with the task's turns, and with enough updates and kept policies for a curve."""
    given = load_config(config, overrides)
    terms = {"budget.turns": task.turns, "keep_policies": max(given.keep_policies, _KEPT_POLICIES)}
    if own_keys(config, overrides).isdisjoint(_UPDATE_KEYS):
        terms |= _fewer_games(given, task)
    return load_config(given, terms)


def keys_that_may_differ(first: Task, second: Task) -> list[str]:
    """The keys that a user may give otherwise for two tasks, and still run one method."""
    keys = ["seed", *_RULES_KEYS, *MEASURE_KEYS]
    if not (first.allows_shaping and second.allows_shaping):  # an unshaped task sets these itself
        keys += _SHAPING_KEYS
    return keys


def overshoot(task: Task, first: int, later: int) -> str | None:
    """How far past a task's turns a run would end, if too far, given the turns of its updates."""
    later_updates = math.ceil(max(task.turns - first, 0) / later) if later else 0
    trained = first + later * later_updates
    if trained <= MOST_TURNS * task.turns:
        return None
    return f"its updates would end at {trained:,} turns, over a tenth past {task.turns:,}"


def _with_rules_of(task: Task, config: Config) -> Config:
    settings: dict[str, Any] = {}
    if config.env.real_rules != task.training_rules:
        settings["env.rules"] = list(map(str, task.training_rules))
    if not task.allows_shaping:
        settings["shaping.ramp"] = 0
    try:
        return load_config(config, settings)
    except ConfigError as error:
        raise ConfigError(f"{task.name}: {error}. Choose the other tasks with --task") from None


def _turns_of_an_update(config: Config) -> int:
    turns = config.workers * config.env.num_envs * config.ppo.horizon
    if config.trainer == "sb3":
        return 2 * turns  # each of its steps has the opponent's turn too
    return turns


def _fewer_games(config: Config, task: Task) -> dict[str, int]:
    """`env.num_envs`, if it must be halved until a run has an update for each point of a curve."""
    games = config.env.num_envs
    turns_of_a_game = _turns_of_an_update(config) // games
    while CURVE_POINTS * games * turns_of_a_game > task.turns:
        games //= 2
    return {"env.num_envs": games} if games < config.env.num_envs else {}


def _changes(given: Config, replaced: dict[str, Any], task: Task) -> Iterator[str]:
    """What the user should know of the replaced settings."""
    stated = given.flat(given_only=True)
    for key in BUDGET_KEYS:
        if key in replaced and stated.get(key):
            yield f"{task.name}: its budget of {task.turns:,} turns replaces {key}={stated[key]}"
    if "keep_policies" in replaced and "keep_policies" in stated:
        yield f"{task.name}: keep_policies is raised to {_KEPT_POLICIES}, for its curve"
    if "env.num_envs" in replaced:
        yield (
            f"{task.name}: env.num_envs is lowered from {given.env.num_envs} to "
            f"{replaced['env.num_envs']}, so that a run has {CURVE_POINTS} updates or more"
        )


def _override_violations(refused: set[str], task: Task) -> Iterator[str]:
    for key in sorted(refused):
        if key in BUDGET_KEYS:
            yield f"it sets {key}, but the task has {task.turns:,} turns (leave it out)"
        else:
            yield f"it sets {key} below {_KEPT_POLICIES}, which is too few for the task's curve"


def _budget_violations(config: Config, task: Task) -> Iterator[str]:
    """The ways in which a config would learn from more turns than the task's."""
    update = _turns_of_an_update(config)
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
