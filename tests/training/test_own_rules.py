"""With no rules given, agents play those that they were trained on."""

import json
import pickle
from dataclasses import asdict
from pathlib import Path

import gymnasium
import pytest

import lostcities_env as lc
from lostcities_env.errors import ConfigError
from lostcities_env.training import history, train

from helpers import POLICY, TINY

SMALL = lc.Rules.of("small")
BRIEF = TINY | {"budget.turns": 512, "evaluation.deals": 0}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return str(train(BRIEF | {"env.rules": "small"}, tmp_path_factory.mktemp("small")).path)


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ({}, "standard"),
        ({"env.colors": 6, "env.rounds": 3}, "colors=6,rounds=3"),
        ({"env.rules": "cost=5,piles_close_after=10"}, "piles_close_after=10,cost=5"),
    ],
)
def test_a_policy_file_holds_its_rules_but_not_the_early_close(tmp_path, settings, rules):
    moved = train(BRIEF | settings, tmp_path / "run").policy.rename(tmp_path / "moved")
    assert str(lc.evaluate(moved, deals=1).rules) == rules


def test_every_function_takes_them_from_any_of_its_agents(small):
    for agent in (small, lc.load_agent(small), f"search[deals=2]:{small}", lc.Mixture([small])):
        assert lc.evaluate("champion-small", agent, 1).rules == SMALL
        assert lc.evaluate("greedy", agent, 1).rules == SMALL
    for ladder in (lc.ladder(["greedy", small], 1), history([small], deals=1).ladder):
        assert ladder.to_dict()["rules"] == asdict(SMALL)


@pytest.mark.parametrize(
    "agent", ["champion-small", "search[deals=2]:champion-small", lc.Mixture(["champion-small"])]
)
def test_the_small_champion_brings_its_rules(agent):
    assert lc.evaluate(agent, deals=1).rules == SMALL
    assert lc.collect([agent], 1)["action_masks"].shape[1] == SMALL.action_count(whole_turn=True)
    with pytest.raises(lc.InputError, match="was trained on the rules small"):
        gymnasium.make("LostCities-v0", opponent=["champion", agent])
    assert lc.evaluate(agent, deals=1, rules="standard").rules == lc.Rules()


def test_a_champion_joins_only_a_game_that_it_knows(small):
    for other in (small, "champion-small"):
        with pytest.raises(lc.InputError, match="trained on different rules"):
            lc.evaluate("champion", other, 1)
    match = lc.Rules(colors=6, rounds=3)
    lc.load_agent("champion").weights._replace(rules=match).save(f"{small}/match")
    assert lc.evaluate("champion", f"{small}/match", 1).rules == match


def test_every_command_takes_them_and_states_them(small, cli, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _prompt: "quit")
    brief = [f"{key}={value}" for key, value in BRIEF.items()]
    for command in (
        ["eval", small, "--deals", 1],
        ["ladder", small, "greedy", "--deals", 1],
        ["exploit", small, *brief, "--deals", 1],
        ["review", small, "--against", "greedy", "--deals", 1],
        ["play", "--against", small],
    ):
        code, out, _ = cli(*command)
        assert (code, "rules small" in out) == (0, True), command
    assert cli("replay", small, "--against", "greedy")[0] == 0
    assert '"rulesText":"small"' in Path("replay.html").read_text()


@pytest.mark.filterwarnings("error")
def test_given_rules_are_obeyed_in_silence_and_a_key_changes_the_agents_own(small):
    assert lc.evaluate(small, deals=1, rules="standard").rules == lc.Rules()
    assert str(lc.evaluate(small, deals=1, rounds=3).rules) == "small,rounds=3"


def test_agents_that_disagree_are_refused_with_both_rules_and_the_flag(small, cli):
    code, _, err = cli("eval", small, "--against", POLICY)
    assert code == 2
    assert all(part in err for part in (f"small ({small})", f"standard ({POLICY})", "--rules"))
    _, out, _ = cli("eval", small, "--against", POLICY, "--rules", "small", "--deals", 1, "--json")
    assert json.loads(out)["rules"] == asdict(SMALL)


def test_an_opponent_of_other_cards_needs_the_game_to_be_stated(small, tmp_path):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(lc.InputError, match=r"trained on the rules small.*rules="):
            make("LostCities-v0", opponent=small)
        assert make("LostCities-v0", opponent=small, rules="standard").unwrapped.rules.is_standard
    with pytest.raises(ConfigError, match=r"trained on the rules small.*env\.rules"):
        train(BRIEF | {"opponent": small}, tmp_path)


def test_a_pickle_of_games_holds_no_network_and_samples_on_alike():
    games, spec = lc.VectorGame(4, seed=0), "champion[temperature=1]"
    games.step(lc.batch_actions(spec, games))
    stored = pickle.dumps(games)
    assert len(stored) < 10_000
    twin = pickle.loads(stored)
    for _ in range(20):
        actions = lc.batch_actions(spec, games)
        assert lc.batch_actions(spec, twin).tolist() == actions.tolist()
        games.step(actions)
        twin.step(actions)
