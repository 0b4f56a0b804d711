"""A run on a list of rules."""

from statistics import fmean

import pytest

import lostcities_env as lc
from lostcities_env.errors import ConfigError, RunError
from lostcities_env.training import Setup, Weights, Workers, compare, hardware, load_config, train
from lostcities_env.training.config import dump_config
from lostcities_env.training.network import random_weights
from lostcities_env.training.ppo import PpoLearner
from lostcities_env.training.scheduler import Scheduler

from helpers import TINY
from running import assert_same_run, logged_run, stop_at

NAMES = ["standard", "small", "hand_size=6,cost=25"]
MANY = TINY | {"env.rules": ["standard", "small", {"cost": 25, "hand_size": 6}]}


def real_rules(*overrides):
    return list(map(str, load_config({}, overrides).env.real_rules))


def test_the_games_are_shared_evenly_and_the_sections_keys_apply_to_each():
    games = load_config(MANY, {"env.rounds": 3}).env.games
    assert list(games.values()) == [11, 11, 10]
    assert {(rules.rounds, rules.piles_close_after) for rules in games} == {(3, 10)}
    assert real_rules("env.rules=[small, 'cost=10,max_value=8']")[1] == "max_value=8,cost=10"
    assert load_config({"env.rules": ["small"]}) == load_config({"env.rules": "small"})


@pytest.mark.parametrize("given_only", [False, True])
def test_a_saved_config_means_the_same(tmp_path, given_only):
    listed = [*NAMES, "cost=5,piles_close_after=400", lc.Rules(rounds=3, piles_close_after=7)]
    config = load_config(TINY, {"env.rules": listed, "evaluation.rules": "colors=6"})
    (tmp_path / "c.yaml").write_text(dump_config(config, given_only))
    again = load_config(tmp_path / "c.yaml")
    assert [rules.piles_close_after for rules in again.env.games] == [10, 10, 10, 400, 7]
    assert (again.flat(), again.env.real_rules) == (config.flat(), config.env.real_rules)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"env.rules": []}, "env.rules.*the list is empty"),
        ({"evaluation.rules": []}, "evaluation.rules.*the list is empty"),
        ({"env.rules": ["standard", {"cost": 20}]}, "standard are listed 2 times"),
        ({"evaluation.rules": ["small", "small,cost=10"]}, "small are listed 2 times"),
        ({"env.num_envs": 2}, r"more rules \(3\) than games \(2\)"),
        ({"env.rules": [{"cost": cost} for cost in range(65)]}, "the limit is 64"),
        ({"env.rules": ["standard", "smal"]}, "Did you mean 'small'"),
        ({"env.colors": 5}, "colors is 5, but the rules set it to 3"),
        ({"env.both_colors": True}, "give each entry its colors"),
        ({"env.rules.cost": 5}, "not a list of 3"),
        ({"trainer": "sb3"}, "a list of env.rules"),
        ({"trainer": "training.dqn:Dqn"}, "not a list of 3"),
        ({"evaluation.against": ["greedy", "small"]}, "win_rate/small would mean two things"),
    ],
)
def test_a_bad_list_is_refused_before_the_folder_is_made(tmp_path, settings, cause):
    with pytest.raises(ConfigError, match=cause):
        train(MANY, tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()


def test_an_encoder_is_tried_with_the_colours_of_the_evaluations_too(tmp_path):
    flat = TINY | {"network.encoder": "training.mlp:FlatMlp", "network.blocks": 2}
    with pytest.raises(ConfigError, match="built for 5 colours and given 3"):
        train(flat, tmp_path / "run", {"evaluation.rules": "small"})
    assert not (tmp_path / "run").exists()


@pytest.mark.filterwarnings("ignore:network.blocks has no effect")
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"workers": 2, "opponent": {"self": 1, "past": 1, "heuristic": 1}, "pool.every": 512},
        {"network.encoder": "training.transformer:ColorTransformer"},
    ],
    ids=["alone", "workers in a league", "encoder"],
)
def test_it_resumes_exactly_and_its_policy_knows_all_of_them(tmp_path, more):
    whole = train(MANY | more, tmp_path / "whole")
    train(MANY | more, tmp_path / "resumed", on_metrics=stop_at(1000))
    train(tmp_path / "resumed" / "config.yaml", tmp_path / "resumed", resume=True)
    assert_same_run(tmp_path / "resumed", whole)
    assert list(map(str, Weights.load(whole).trained_on)) == NAMES
    with pytest.raises(lc.InputError, match="rules='standard'"):
        lc.evaluate(whole, deals=1, trust_code=True)


def test_each_has_its_own_win_rate_and_the_runs_is_their_mean(tmp_path):
    settings = {"init_from": "champion", "budget.turns": 256, "evaluation.deals": 50}
    settings |= {"ppo.learning_rate": 1e-9, "evaluation.against": ["heuristic", "greedy"]}
    config = {key: MANY[key] for key in MANY if not key.startswith("network")} | settings
    last = train(config, tmp_path / "listed").metrics[-1]
    for metric in ("win_rate", "margin", "win_rate/greedy"):
        assert last[metric] == pytest.approx(fmean(last[f"{metric}/{name}"] for name in NAMES))
    assert last["win_rate_low"] < last["win_rate"] < last["win_rate_high"]

    alone = train(config, tmp_path / "alone", {"evaluation.rules": "small"}).metrics[-1]
    assert alone["margin"] == last["margin/small"] != last["margin/standard"]
    assert "win_rate/small" not in alone


def test_a_report_drops_the_win_rates_of_other_rules_and_names_its_own(tmp_path):
    train(MANY, tmp_path, on_metrics=stop_at(1500))
    with pytest.raises(RunError, match=r"env\.rules was"):
        train(MANY, tmp_path, {"env.rules": NAMES[::-1]}, resume=True)
    train(MANY, tmp_path, {"evaluation.rules": ["standard", "cost=30"]}, resume=True)
    (group,) = compare(tmp_path).groups
    assert group.setting == "against heuristic, the mean over standard; cost=30"
    assert group.to_dict()["games"] == 2 * 2 * TINY["evaluation.deals"]
    assert [len(group.logs[0].curves[name]) for name in ("win_rate", "win_rate/standard")] == [1, 1]


def test_each_has_its_own_curriculum():
    config = load_config({"env.rules": ["standard", "cost=25", "max_value=6"]})
    scheduler, good = Scheduler(config), {"score": 35, "expeditions": 4, "wagers": 3}
    metrics = {f"{name}/standard": value for name, value in good.items()}
    metrics |= {f"{name}/cost=25": 0 for name in good}
    scheduler.follow(metrics, range(19_000), None)
    schedules = [scheduler.at(0.1, 50).under(rules) for rules in config.env.games]
    assert [schedule.real_cost for schedule in schedules] == [20, 25, 20]
    assert schedules[0].expedition_cost == 20 > schedules[1].expedition_cost
    assert not schedules[2].is_shaped


@pytest.mark.parametrize(("learnt", "last_is_shaped"), [(1, True), (2, False)])
def test_the_hardest_rules_get_their_real_cost_once_most_others_have(learnt, last_is_shaped):
    names = ["standard", "cost=15", "cost=25", "max_value=6", "cost=0"]  # two are never shaped
    config, good = load_config({"env.rules": names}), {"score": 35, "expeditions": 4, "wagers": 3}
    scheduler = Scheduler(config)
    metrics = {f"{name}/{rules}": good[name] for name in good for rules in names[:learnt]}
    scheduler.follow(metrics, range(19_000), None)
    last = scheduler.at(0.1, 50).under(config.env.rules[2])
    assert (last.expedition_cost < 25) == last_is_shaped


def test_the_games_get_their_own_shaping_and_those_of_one_size_share_minibatches():
    class Watched(PpoLearner):
        def learn(self, batch, schedule):
            hand_sizes = set((batch.masks[:, -1 - batch.margins.shape[1]] != 0).tolist())
            seen.append((batch.margins.shape[1], len(batch), len(hand_sizes)))
            return super().learn(batch, schedule)

    config, seen = load_config(MANY, {"env.num_envs": 48, "ppo.minibatch": 64}), []
    setup = Setup(
        config, random_weights(config.shape, 0), None, Workers(), hardware.pick_device("cpu")
    )
    learner = Watched(setup)
    turns, metrics = learner.update(Scheduler(config).at(1))
    assert [collector.games.expedition_cost for collector in learner.collectors] == [20, 10, 25]
    assert seen == [(5, 64, 2), (3, 64, 1), (5, 64, 2)] * 2
    assert turns == 48 * 8
    assert metrics["finished_rounds"] == sum(metrics[f"finished_rounds/{n}"] for n in NAMES)


@pytest.mark.parametrize("minibatch", [2, 50, 64, 100, 170, 500])
def test_the_recorded_minibatch_trains_the_same_run(minibatch):
    config = load_config(MANY, {"ppo.minibatch": minibatch})
    recorded = load_config(config, {"ppo.minibatch": PpoLearner.minibatch_of(config)})
    steps = [[max(n // one.ppo.minibatch, 1) for n in (168, 88)] for one in (config, recorded)]
    assert steps[0] == steps[1]


def test_health_is_judged_for_each(tmp_path):
    good = {"score": 30, "expeditions": 4, "wagers": 3}
    values = {f"{name}/{rules}": good[name] for name in good for rules in NAMES}
    run = logged_run(tmp_path, MANY, **values | {"wagers/small": 0})
    (verdict,) = compare(run).groups[0].logs[0].health
    assert verdict.startswith("never wagering: wagers/small at 0.00")


@pytest.mark.parametrize(
    ("keys", "listed"),
    [
        ({}, ["standard", "colors=6"]),
        ({"env.colors": 6, "env.rounds": 3}, ["colors=6,rounds=3", "rounds=3"]),
        ({"env.rules": "cost=15"}, ["cost=15", "colors=6,cost=15"]),
    ],
)
def test_both_colours_are_a_list_of_two(keys, listed):
    config = load_config(keys | {"env.both_colors": True})
    assert config == load_config({"env.rules": listed}) == load_config(config)
