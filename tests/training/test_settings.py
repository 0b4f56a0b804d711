"""A setting is obeyed or objected to."""

import os
import select
import subprocess

import numpy as np
import pytest

from lostcities_env.errors import ConfigError, RunError
from lostcities_env.training import Run, load_config, train

from helpers import COMMAND, TINY
from running import STALE_LAUNCHER, child, stop_at


def test_null_clears_a_section_and_a_blank_leaves_it(tmp_path):
    assert load_config("quick", ["budget=null"]).budget == load_config({}).budget
    assert load_config("quick", {"budget": None, "budget.turns": 5}).budget.limits == (5, np.inf)
    assert load_config(load_config("quick", ["ppo=null"]), ["ppo.clip=1"]).ppo.minibatch == 2048
    own = {"network": {"encoder": "a:b", "encoder_options": {"depth": 1}}}
    assert load_config(own, ["network=null"]) == load_config({})
    (tmp_path / "c.yaml").write_text("extends: quick\nbudget:\n  # minutes: 1\n")
    assert load_config(tmp_path / "c.yaml") == load_config("quick")


def test_numpy_values_are_numbers():
    options = {"sizes": np.arange(2), "rate": np.float32(0.1), "on": np.True_}
    settings = {"trainer": np.str_("a:b"), "trainer_options": options, "seed": np.array(3)}
    config = load_config(settings | {"opponent": {"self": np.float64(1)}})
    assert config.trainer_options == {"sizes": [0, 1], "rate": 0.1, "on": True}
    assert (config.seed, config.opponent) == (3, {"self": 1})


@pytest.mark.parametrize(
    ("settings", "used"),
    [
        ({"ppo.minibatch": 200}, 256),
        ({"ppo.minibatch": 256, "opponent": "greedy"}, 128),
        ({"ppo.minibatch": 999, "trainer": "sb3"}, 256),
    ],
)
def test_the_recorded_minibatch_is_the_one_that_was_used(tmp_path, settings, used):
    for turns in (1, 1024):
        run = train(TINY | {"budget.turns": turns}, tmp_path, settings, resume=True)
        assert run.config.ppo.minibatch == used


def test_a_layer_that_sets_a_budget_replaces_the_one_that_it_inherits():
    def limits(*layers):
        return load_config(*layers).budget.limits

    assert limits("quick", ["budget.turns=2e7"]) == (2e7, np.inf)
    assert limits({"extends": "match", "budget": {"minutes": 3}}) == (np.inf, 3)
    assert limits("quick", ["budget.turns=5", "budget.minutes=1"]) == (5, 1)
    assert limits({"budget": {"turns": 5, "minutes": 1}}, ["budget.turns=null"]) == (np.inf, 1)


def test_a_resume_obeys_changes_that_alter_no_weights(tmp_path):
    whole = train(TINY, tmp_path / "whole")
    train(TINY, tmp_path / "run", on_metrics=stop_at(1024))
    changes = {"evaluation": {"against": "random", "every": 256, "deals": 1}}
    changes |= {"keep_checkpoints": 2, "checkpoint_every": 256, "keep_policies": 1}
    run = train(TINY, tmp_path / "run", changes, resume=True)
    assert run.policy.read_bytes() == whole.policy.read_bytes()
    assert (len(list(run.path.glob("checkpoints/*.ckpt"))), len(run.policies)) == (2, 1)
    assert all("win_rate" in row for row in run.metrics[4:])


def test_a_new_budget_that_trains_nothing_is_refused(tmp_path):
    config = TINY | {"budget.turns": None, "budget.minutes": 1e-6}
    train(config, tmp_path)
    with pytest.raises(RunError, match=r"budget.minutes is already spent"):
        train(config | {"budget.turns": 4096}, tmp_path, resume=True)
    assert Run(tmp_path).config.budget.turns is None


def test_a_launchers_variables_never_overrule_workers_in_silence(tmp_path, monkeypatch):
    for name, value in (STALE_LAUNCHER | {"WORLD_SIZE": "1"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ConfigError, match="RANK=1 and WORLD_SIZE=1 name no worker"):
        train(TINY, tmp_path)
    monkeypatch.setenv("RANK", "0")
    with pytest.warns(UserWarning, match="workers=2 has no effect.*unset RANK"):
        assert train(TINY, tmp_path, {"workers": 2}).config.workers == 1


def test_a_worker_says_at_once_what_it_waits_for(tmp_path):
    command, environment = [*COMMAND, "train", "quick"], os.environ | STALE_LAUNCHER
    with child(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as process:
        spoke, _, _ = select.select([process.stderr], [], [], 60)
        line = process.stderr.readline().decode() if spoke else ""
    assert "rank 1 of 2 workers" in line
    assert "unset RANK" in line
