"""Training, and the commands, under other rules."""

import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import lostcities_env as lc
from lostcities_env.errors import ConfigError
from lostcities_env.training import compare, load_config, load_network, sb3, train
from lostcities_env.training.scheduler import Scheduler

from helpers import TINY, sample
from running import assert_same_run, stop_at

SMALL = lc.Rules.of("small")
ON_SMALL = TINY | {"env.rules": "small"}


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        (["env.rules=small"], "small"),
        (["env.rules=small", "env.rounds=3", "env.colors=3"], "small,rounds=3"),
        (["env.rules=small", "env.rules.cost=5"], "small,cost=5"),
        (["env.rules={colors: 3, cost: '15'}", "env.rules.bonus=0"], "colors=3,cost=15,bonus=0"),
        (["env.rules=colors=3,piles_close_after=2"], "colors=3,piles_close_after=2"),
        (["env.colors=2"], "colors=2"),
    ],
)
def test_a_config_states_the_rules_and_reads_back(settings, rules):
    config, rules = load_config({}, settings), lc.Rules.of(rules)
    assert config.env.real_rules == (rules,)
    assert config.env.rules == replace(rules, piles_close_after=min(rules.piles_close_after, 100))
    assert config.env.colors == rules.colors
    assert load_config(config) == load_config(config.model_dump()) == config


def test_later_rules_replace_earlier_ones_whole():
    assert load_config(ON_SMALL, ["env.rules=standard"]).env.rules.is_standard
    assert load_config(ON_SMALL, ["env.rules.cost=5"]).flat()["env.rules"] == "small,cost=5"
    assert load_config({"env.rules": "cost=5"}, {"env.rules": SMALL}).env.rules == SMALL


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["env.rules=smal"], "env.rules is 'smal'.*Did you mean 'small'"),
        (["env.rules.cots=1"], "Did you mean 'cost'"),
        (["env.cost=1"], "Did you mean 'env.rules.cost'"),
        (["env.rules.hand_size=9"], "hand_size must be from 1 to 8"),
        (["env.rules=small", "env.colors=5"], "colors is 5, but the rules set it to 3"),
        (["env.rules.max_value=3", "env.colors=2"], "too few cards"),
        (["env.rules=small", "env.both_colors=true"], "five colours and six, not 3"),
    ],
)
def test_bad_rules_in_a_config_name_the_cause(settings, message):
    with pytest.raises(ConfigError, match=message):
        load_config({}, settings)


def test_a_ramp_ends_at_the_rules_cost():
    config = load_config(ON_SMALL, {"shaping.ramp": 0.2})
    half, end = (pickle.loads(pickle.dumps(Scheduler(config).at(share))) for share in (0.1, 1))
    assert (half.expedition_cost, half.is_shaped, end.expedition_cost, end.is_shaped) == (
        5,
        1,
        10,
        0,
    )


@pytest.mark.parametrize(
    "more",
    [
        {"opponent": {"self": 1, "past": 1}},
        {"trainer": "sb3"},
        {"network.encoder": "training.mlp:FlatMlp"},
        {"trainer": "training.dqn:Dqn"},
    ],
    ids=["league", "sb3", "encoder", "dqn"],
)
def test_every_trainer_plays_the_rules_and_its_policy_records_them(tmp_path, more):
    run = train(ON_SMALL | more, tmp_path / "whole")
    assert run.metrics[-1]["expedition_cost"] == 10
    assert run.metrics[-1].get("expeditions", 0) <= 3
    assert "rules small" in compare(run).groups[0].setting
    assert lc.evaluate(run, deals=2, trust_code=True).rules == SMALL
    if "dqn" not in more.get("trainer", ""):
        train(ON_SMALL | more, tmp_path / "resumed", on_metrics=stop_at(700))
        train(tmp_path / "resumed" / "config.yaml", tmp_path / "resumed", resume=True)
        assert_same_run(tmp_path / "resumed", run)


@pytest.mark.parametrize(
    "rules",
    [
        "colors=2,max_value=4,wager_cards=0,hand_size=1",
        "colors=3,max_value=3,wager_cards=1,hand_size=4",
    ],
)
@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_the_edges_train(tmp_path, trainer, rules):
    run = train(TINY, tmp_path, {"env.rules": rules, "trainer": trainer, "budget.turns": 1000})
    assert run.stopped == "budget spent"
    assert lc.load_agent(run).weights.rules == lc.Rules.of(rules)


def test_torch_and_numpy_agree_on_a_variant_and_the_critic_scores_by_its_rules():
    policy, network = lc.load_agent("champion"), load_network("champion")
    games, rng = lc.VectorGame(16, 0, rules="small", whole_turn=True), np.random.default_rng(0)
    for _ in range(8):
        games.step(sample(games.observe()["action_mask"], rng))
    seen = games.observe().values()
    with torch.no_grad():
        chances = network(*map(torch.from_numpy, seen)).exp().numpy()
        values = network.value(torch.from_numpy(games.state()), rules="small").numpy()
    assert chances == pytest.approx(np.exp(policy.log_probabilities(*seen)), abs=1e-3)
    assert values == pytest.approx(
        policy.expected_leads(games.batch) * (1 - 2 * games.player), abs=0.01
    )


def test_sb3s_parts_take_the_rules_from_the_environment(tmp_path):
    env, measured = sb3.LostCitiesVecEnv(4, rules="small"), sb3.EvaluationCallback(deals=2)
    model = MaskablePPO(sb3.ColorSharingPolicy, env, n_steps=8, batch_size=32, n_epochs=1)
    model.learn(64, [sb3.SelfPlayCallback(), sb3.ShapingCallback(ramp_steps=1), measured])
    sb3.save_policy(model, tmp_path / "policy.safetensors")
    assert lc.load_agent(tmp_path).weights.rules == measured.results[-1][1].rules == SMALL
    assert env.env.options.scheme[1] == 10
    model.save(tmp_path / "model.zip")
    assert lc.evaluate(sb3.load(tmp_path / "model.zip"), deals=1).rules == SMALL


def test_the_commands_take_the_rules(cli, monkeypatch):
    tiny = [f"{key}={value}" for key, value in TINY.items() if not key.startswith("network")]
    for command in (
        ["eval", "greedy", "--save-games", "games"],
        ["exploit", "greedy", *tiny],
        ["ladder", "greedy", "random"],
    ):
        code, out, err = cli(*command, "--deals", 2, "--rules", "small", "--rounds", 3, "--json")
        result = json.loads(out).get("pairings", [json.loads(out)])[0]
        assert (code, result["rules"]) == (0, asdict(replace(SMALL, rounds=3)))
        code, _, err = cli(
            *command[: 3 if command[0] == "ladder" else 2], "--rules", "small", "--colors", 5
        )
        assert (code, "colors is 5, but the rules set it to 3" in err) == (2, True)

    _, _, err = cli("review", "games", "--rules", "standard")
    assert "the rule max_value is 10, but games" in err

    answers = iter(["hint", "quit"])
    monkeypatch.setattr("builtins.input", lambda _prompt: next(answers))
    _, out, _ = cli("play", "--rules", "small", "--against", "greedy")
    assert "Rules: small." in out
    assert "The judge would" in out
