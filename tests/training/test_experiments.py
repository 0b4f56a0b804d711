"""`extends`, sweeps, and the table that compares runs."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
import warnings

import numpy as np
import pytest

from lostcities_env.errors import ConfigError
from lostcities_env.training import Run, compare, load_config, signals, sweep
from lostcities_env.training.config import advice, dump_config
from lostcities_env.training.health import health

from helpers import COMMAND, POLICY, TINY
from running import STALE_LAUNCHER, child, config_file, logged_run


def test_a_config_builds_on_others_and_is_saved_whole(tmp_path):
    (tmp_path / "bases").mkdir()
    (tmp_path / "bases" / "a.yaml").write_text("extends: quick\nseed: 1\nppo: {epochs: 2}")
    (tmp_path / "bases" / "b.yaml").write_text("extends: a.yaml\nppo: {clip: 0.1}")
    (tmp_path / "c.yaml").write_text("extends: bases/b.yaml\nseed: 3")
    config = load_config(tmp_path / "c.yaml")
    assert config == load_config("quick", {"seed": 3, "ppo.epochs": 2, "ppo.clip": 0.1})
    assert "extends" not in dump_config(config)


@pytest.mark.parametrize(
    ("base_of", "message"),
    [
        (lambda n: (n + 1) % 2, "in a circle: 0.yaml extends 1.yaml extends 0.yaml"),
        (lambda n: n + 1, "limit of 16"),
        (lambda _: 99, "0.yaml: extends: .*99.yaml: no such file"),
    ],
)
def test_a_chain_that_never_ends_is_refused(tmp_path, base_of, message):
    for n in range(30):
        (tmp_path / f"{n}.yaml").write_text(f"extends: {base_of(n)}.yaml")
    with pytest.raises(ConfigError, match=message):
        load_config(tmp_path / "0.yaml")


@pytest.mark.parametrize(
    ("key", "ours"),
    [("ppo.lr", "learning_rate"), ("n_steps", "horizon"), ("ppo.batch_size", "minibatch")],
)
def test_other_libraries_names_suggest_ours(key, ours):
    with pytest.raises(ConfigError, match=f"Did you mean 'ppo.{ours}'"):
        load_config("quick", {key: 1})


def test_a_packaged_configs_network_yields_to_init_from_and_to_an_encoder(cli, tmp_path):
    code, out, _ = cli("train", "efficient", "--check", f"init_from={POLICY}")
    network = json.loads(out)["network"]
    assert (code, network["width"], network["gated"]) == (0, 12, False)
    assert list(advice.cautions(load_config("sb3", {"network.encoder": "own_code:Any"}))) == []
    (tmp_path / "wide.yaml").write_text("extends: efficient\nnetwork: {width: 96}")
    code, _, err = cli("train", "wide.yaml", "--check", f"init_from={POLICY}")
    assert (code, "network.width is 96" in err) == (2, True)


def test_idle_keys_are_mentioned_and_a_short_budget_is_not():
    assert list(advice.cautions(load_config("quick"))) == []
    (idle,) = advice.cautions(load_config({"pool.size": 2}))
    assert idle == "pool.size has no effect without 'past' in a mapping as the opponent"
    assert list(advice.cautions(load_config({"budget.turns": 50_000}))) == []


def test_a_sweep_goes_past_a_failure_and_skips_what_is_done(cli, tmp_path):
    config = config_file(tmp_path, TINY | {"trainer": "own_code:FailsForSeed"})
    command = ["sweep", config, "--out", "all", "--jobs", 2, "seed=0..2", "trainer_options.seed=1"]
    code, out, err = cli(*command)
    assert (code, "over seeds" in out) == (1, True)
    assert "seed=1 failed: trainer: the learner raised ArithmeticError: an unlucky seed" in err
    assert cli(*command[:-2], "seed=0,2", command[-1])[0] == 0
    assert [len(Run(tmp_path / "all" / f"seed={seed}").history) for seed in (0, 2)] == [1, 1]


def test_ctrl_c_saves_every_run_of_a_sweep(tmp_path):
    """Here, as on Windows, any signal that the sweep sent to a run would kill it."""
    config = config_file(tmp_path, TINY | {"budget.turns": 10**9, "checkpoint_every": 10**9})
    runs = [Run(tmp_path / f"seed={seed}") for seed in (0, 1)]
    as_on_windows = """
import os, subprocess
from lostcities_env.cli.app import main
subprocess.Popen.send_signal = lambda process, _number: os.kill(process.pid, 9)
main()
"""
    arguments = ["sweep", config, "--out", tmp_path, "--jobs", "2", "seed=0..1"]
    with child([sys.executable, "-c", as_on_windows, *arguments]) as process:
        while process.poll() is None and not all(run.progress for run in runs):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    for run in runs:
        assert int(max(run.path.glob("checkpoints/*.ckpt")).stem) == run.metrics[-1]["turns"]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["seed=0..999999999999"], "the limit is 1,000"),
        (["seed=0..99", "ppo.epochs=1..11"], "1,100 runs"),
        (["ppo.epochs=1,0"], "ppo.epochs is '0'"),
        ({"opponent": ["greedy", "nosuch"]}, "unknown agent 'nosuch'"),
        (["ppo.clip=0.1,1e-1"], "is the same run as"),
        (["ppo.minibatch=200,256"], "is the same run as"),
    ],
)
def test_a_sweep_checks_every_config_first(tmp_path, grid, message):
    with pytest.raises(ConfigError, match=message):
        sweep(TINY, tmp_path / "all", grid)
    assert not (tmp_path / "all").exists()


def test_the_report_groups_seeds_and_leaves_out_a_damaged_run(cli, tmp_path):
    for seed, rate in enumerate((0.5, 0.6, 0.7)):
        logged_run(tmp_path / "all" / f"a{seed}", {"seed": seed}, win_rate=rate)
    logged_run(tmp_path / "all" / "b", {"opponent": "=1+1"}, win_rate=0.4)
    (logged_run(tmp_path / "all" / "c", {}).path / "metrics.jsonl").write_text("{oops\n\n")
    code, out, err = cli("report", "all", "--json", "--csv", "table.csv")
    assert (code, "all/c is left out" in err) == (0, True)
    lone, three = sorted(json.loads(out), key=lambda group: len(group["runs"]))
    assert (lone["config"], lone["win_rate_ci"]) == ({"opponent": "=1+1"}, None)
    assert three["runs"] == ["all/a0", "all/a1", "all/a2"]
    assert [three["win_rate"], *three["win_rate_ci"]] == pytest.approx([0.6, 0.3516, 0.8484], 1e-3)
    with open("table.csv", newline="") as file:
        assert {row["opponent"] for row in csv.DictReader(file)} == {"", "'=1+1"}


@pytest.mark.parametrize(
    ("last", "trouble"),
    [
        ({}, []),
        ({"expeditions": 0}, ["never playing"]),
        ({"wagers": 0, "kl": 2.4}, ["never wagering", "KL too high"]),
        ({"piles_closed": 0.9}, ["stalling"]),
        ({"score": -30}, ["playing at a loss"]),
        ({"rows": 3}, ["too short to judge"]),
    ],
)
def test_each_run_has_its_health(tmp_path, last, trouble):
    with warnings.catch_warnings(action="error"):
        (group,) = compare(logged_run(tmp_path, {}, **last)).groups
    assert [text.partition(":")[0] for text in group.logs[0].health] == trouble


def test_health_is_judged_by_the_runs_own_rules_and_only_on_what_it_logs(tmp_path):
    idle = dict.fromkeys(("score", "expeditions", "wagers"), 0) | {"piles_closed": 1}
    run = logged_run(tmp_path, {"env.rules": "max_value=6,piles_close_after=2"}, **idle)
    assert compare(run).groups[0].logs[0].health == []
    (verdict,) = health([{"turns": 10**6}] * 20, load_config({}))
    assert verdict.startswith("not judged")


def test_equal_seeds_keep_the_uncertainty_of_their_deals(tmp_path):
    for seed in range(4):
        logged_run(tmp_path / str(seed), {"seed": seed}, win_rate=0.6)
    assert compare(tmp_path).to_list()[0]["win_rate_ci"] == pytest.approx([0.585, 0.615])


def test_a_child_leaves_its_standard_input_free_and_stops_when_let_go(tmp_path, monkeypatch):
    """On Windows, a thread that reads the standard input can deadlock the loading of SciPy."""
    (tmp_path / "child.py").write_text("""
import os, sys, time
from lostcities_env.training import signals
signals.when_parent_lets_go(lambda: os._exit(7))
print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)
time.sleep(60)
""")
    monkeypatch.syspath_prepend(tmp_path)
    with signals.start_child("child", env=os.environ, stdout=subprocess.PIPE) as process:
        assert (process.stdout.readline().strip(), process.poll()) == (b"True", None)
    assert process.returncode == 7


def test_the_run_of_a_killed_sweep_saves_and_stops(tmp_path):
    config = config_file(tmp_path, TINY | {"budget.turns": None, "budget.minutes": 0.5})
    run, command = (
        Run(tmp_path / "seed=0"),
        [*COMMAND, "sweep", config, "--out", tmp_path, "seed=0"],
    )
    with child(command, env=os.environ | STALE_LAUNCHER) as process:
        while process.poll() is None and not run.progress:
            time.sleep(0.05)
        process.kill()
    deadline = time.monotonic() + 60
    while not run.stopped and time.monotonic() < deadline:
        time.sleep(0.05)
    assert run.stopped == "SIGTERM"


def test_a_sweep_takes_arrays_and_gives_each_failures_own_cause(tmp_path):
    grid = {"trainer_options.how": iter(["killed", "raises"]), "ppo.clip": np.float32([0.1])}
    done = sweep(TINY | {"trainer": "own_code:FailsLater"}, tmp_path, grid, jobs=2)
    assert done.runs[0].config.ppo.clip == 0.1
    assert sorted(done.failed.values()) == [
        "ValueError: the first line and the second",
        "it was killed by signal 9 (Killed), as happens when memory runs out",
    ]
