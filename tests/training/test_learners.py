"""Learners written from nothing, which save an agent of their own."""

import json
import re

import numpy as np
import pytest
import safetensors.numpy
import torch

import lostcities_env as lc
from lostcities_env.errors import ConfigError
from lostcities_env.training import SavedAgent, compare, sweep, train
from lostcities_env.training.runs.checkpoints import Checkpoints

from helpers import ROOT, TINY, ThroughViews, random_views
from running import assert_same_run, config_file, stop_at

OWN = {"trainer": "own_code:Counter", "device": "cpu", "evaluation.deals": 2}
OWN |= {"budget.turns": 256 * 40, "ppo.average_updates": 2}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(OWN, tmp_path_factory.mktemp("counter"))


def test_its_tensors_are_averaged_and_its_policy_is_evaluated(run):
    assert safetensors.numpy.load_file(run.policy)["updates"] == pytest.approx([39], abs=1e-3)
    assert "win_rate" in run.metrics[-1]


def test_it_resumes_exactly(run, tmp_path):
    train(OWN, tmp_path, on_metrics=stop_at(256 * 30))
    train(OWN, tmp_path, resume=True)
    assert_same_run(tmp_path, run)


def test_it_is_swept_and_reported(tmp_path):
    assert not sweep(OWN | {"budget.turns": 256}, tmp_path, {"seed": [0, 1]}, jobs=2).failed
    (group,) = compare(tmp_path).to_list()
    assert group["evaluated_runs"] == 2


def test_a_saved_recurrent_agent_remembers_each_game_apart(run):
    agent = lc.load_agent(run, trust_code=True)

    class OneGameAtATime:
        def new_game(self):
            return ThroughViews(agent.new_game())

    class Forgetful:
        def act(self, view):
            return agent.new_game().act(view)

    batched, single, forgetful = (
        lc.evaluate(player, "greedy", 2).margins.tolist()
        for player in (agent, OneGameAtATime(), Forgetful())
    )
    assert batched == single != forgetful


def test_one_flag_trusts_all_of_a_commands_agents(run, cli):
    for command in (
        ["eval", run.path, "--against", run.policy, "--deals", 1],
        ["ladder", run.path, run.policy, "--deals", 1],
        ["replay", run.path, "--against", run.policy],
        ["train", "quick", "--check", f"opponent={run.path}", "env.num_envs=4"],
    ):
        code, _, err = cli(*command)
        assert (code, "own_code:load_gru" in err, "--trust-code" in err) == (2, True, True), command
        assert cli(*command, "--trust-code")[0] == 0, command


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no restore", "update, weights, state, restore.* lacks restore"),
        ("only metrics", "two values, the turns and a dict of metrics. It returned dict"),
        ("text", "one number as the metric 'loss'. It returned str"),
        ("state_dict", "should return SavedAgent.* It returned OrderedDict"),
        ("module", "only tensors, .* It holds .*GRUCell"),
        ("no agent", r"what 'own_code:load_nothing' returned, of type Linear, has no act"),
        ("unfilled", "plays differently each time that it is loaded"),
        ("margin", "metrics whose names are text, other than .*margin"),
        ("defaultdict", "It holds .*defaultdict"),
        ("lost", "there is no 'gone' in own_code"),
    ],
)
def test_a_bad_learner_is_refused_before_the_folder_is_made(cli, tmp_path, fault, message):
    config = OWN | {"trainer_options.fault": fault}
    with pytest.raises(ConfigError, match=message):
        train(config, tmp_path / "run")
    code, _, err = cli("train", config_file(tmp_path, config), "--check")
    assert (code, bool(re.search(message, err))) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["c.yaml"]


def test_a_saved_agent_copies_its_tensors_and_needs_no_learner(tmp_path):
    tensors = torch.nn.GRUCell(808, 96).state_dict()
    saved = SavedAgent("own_code:load_gru", tensors, {"size": 96})
    before = saved.digest()
    tensors["bias_ih"] += 1
    saved.save(tmp_path / "policy.safetensors")
    agent, view = lc.load_agent(tmp_path, trust_code=True), next(random_views(0))
    assert agent.digest == before
    assert agent.new_game().act(view) in view.legal_actions


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((print, {}), "as 'module:callable'"),
        (("a:b", torch.nn.Linear(1, 1)), "a mapping from names, not Linear"),
        (("a:b", {"w": [1.0]}), "'w' should be a tensor of real numbers, not list"),
        (("a:b", {}, {"activation": torch.relu}), "would not come back as one"),
        (("a:b", {}, {"sizes": np.arange(2)}), "would not come back as one"),
    ],
)
def test_a_saved_agent_refuses_what_its_file_could_not_hold(arguments, message):
    with pytest.raises(lc.InputError, match=message):
        SavedAgent(*arguments)


def test_the_example_dqn_trains_in_a_league_resumes_and_is_rated(cli, tmp_path):
    command = ["train", ROOT / "training" / "dqn.yaml", "--out", "run", "--resume"]
    command += ["opponent={self: 1, past: 1}", "env.num_envs=8", "evaluation.deals=0"]
    for turns in (256, 512):
        assert cli(*command, f"budget.turns={turns}")[0] == 0
    code, out, _ = cli("ladder", "run", "--history", "--trust-code", "--deals", 1, "--json")
    assert (code, [policy["turns"] for policy in json.loads(out)["history"]]) == (0, [256, 512])


@pytest.mark.parametrize("place", ["policy", "pool"])
def test_a_checkpoint_names_no_code_for_a_resume(tmp_path, place):
    config = TINY | {"opponent": {"past": 1}}
    train(config, tmp_path, on_metrics=stop_at(1))
    checkpoints, foreign = Checkpoints(tmp_path / "checkpoints", 3), SavedAgent("theirs:load", {})
    state = checkpoints.load_newest()
    holder, key = (
        (state, "policy") if place == "policy" else (state["pools"][0]["past"]["selves"], 0)
    )
    holder[key] = foreign.to_bytes()
    checkpoints.save(256, state, foreign)
    with pytest.raises(lc.InputError, match=r"own loader, theirs:load.*trust_code=True"):
        train(config, tmp_path, resume=True)
