"""What a task does to a config: what it replaces, and what it refuses."""

import math

import pytest

from lostcities_env.benchmark import TASKS
from lostcities_env.errors import ConfigError
from lostcities_env.training.experiments.fitting import fit_to_task


def fit(name, *overrides, config="quick"):
    return fit_to_task(config, overrides, TASKS[name])


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("standard-4m-v1", "budget.turns=5e6", "it sets budget.turns"),
        ("standard-4m-v1", "budget.minutes=1.25", "it sets budget.minutes"),
        ("standard-4m-v1", "keep_policies=0", "too few for the task's curve"),
        ("standard-300k-v1", "ppo.horizon=1024", "would end at 524,288 turns"),
        ("standard-300k-v1", "workers=32", "would end at 524,288 turns"),
        ("standard-50k-v1", "env.num_envs=512", "would end at 57,344 turns"),
        ("standard-4m-v1", "init_from=champion", "it sets init_from"),
        ("standard-4m-v1", "opponent=champion", "its opponent champion"),
        ("standard-4m-v1", "opponent={self: 1, heuristic: 1}", "its opponent heuristic"),
        ("standard-4m-v1", "env.rules.cost=10", "other rules than standard"),
        ("standard-4m-v1", "env.rounds=3", "other rules"),
        ("standard-4m-v1", "env.both_colors=true", "other rules"),
        ("standard-4m-v1", "env.piles_close_after=0", "piles_close_after is below 100"),
        ("small-300k-v1", "env.rules=standard", "other rules than small"),
        ("small-300k-v1", "env.colors=5", "other rules than small"),
        ("transfer-2m-v1", "env.rules=[standard, cost=30]", "other rules"),
        ("transfer-2m-v1", "evaluation.rules=cost=30", "holds out"),
        ("transfer-2m-v1", "trainer=sb3", "Choose the other tasks"),
        ("unshaped-2m-v1", "shaping.ramp=0.1", "it sets shaping.ramp"),
        ("unshaped-2m-v1", "shaping.wager_bonus=1", "it sets shaping.wager_bonus"),
        ("unshaped-300k-v1", "ppo.stall_penalty=0.1", "it sets ppo.stall_penalty"),
    ],
)
def test_a_config_that_would_bend_a_task_is_refused(name, setting, message):
    with pytest.raises(ConfigError, match=message):
        fit(name, setting)


def test_a_files_budget_is_replaced_and_the_user_is_told(tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text("extends: quick\nbudget: {turns: 2e6, minutes: 3}\nkeep_policies: 2")
    config, changes = fit("small-300k-v1", config=mine)
    assert (config.budget.limits, config.keep_policies) == ((300_000, math.inf), 20)
    assert changes == [
        "small-300k-v1: its budget of 300,000 turns replaces budget.turns=2000000",
        "small-300k-v1: its budget of 300,000 turns replaces budget.minutes=3.0",
        "small-300k-v1: keep_policies is raised to 20, for its curve",
    ]


@pytest.mark.parametrize("setting", ["budget.turns=3e5", "budget=null", "budget.minutes=null"])
def test_an_override_that_agrees_with_the_task_is_taken(setting):
    config, changes = fit("small-300k-v1", setting)
    assert (config.budget.limits, changes) == ((300_000, math.inf), [])


def test_games_are_halved_for_a_short_task_unless_the_user_chose_an_updates_size():
    config, changes = fit("standard-50k-v1")
    assert config.env.num_envs == 256
    assert "env.num_envs is lowered from 512 to 256" in changes[-1]
    assert fit("standard-300k-v1").config.env.num_envs == 512
    assert fit("standard-300k-v1", "ppo.horizon=128").config.env.num_envs == 512
