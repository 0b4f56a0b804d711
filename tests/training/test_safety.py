"""A run keeps what it needs, follows its own seed, and loses nothing of the user's."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import lostcities_env as lc
from lostcities_env.errors import RunError, TrainingError
from lostcities_env.training import Run, train

from helpers import POLICY, TINY
from running import assert_same_run, config_file, started, stop_at


@pytest.mark.parametrize("accident", [os.remove, lc.load_agent("champion").save])
def test_a_resume_meets_the_agents_that_the_run_began_with(tmp_path, accident):
    rival = shutil.copy(POLICY, tmp_path / "rival.safetensors")
    config = TINY | {"opponent": [rival, "greedy"], "evaluation.against": ["random", rival]}
    whole = train(config, tmp_path / "whole")
    assert {"win_rate", f"win_rate/{rival}"} <= set(whole.metric_names)
    train(config, tmp_path / "broken", on_metrics=stop_at(1000))
    accident(rival)
    train(config, tmp_path / "broken", resume=True)
    assert_same_run(tmp_path / "broken", whole)


def test_a_search_as_the_opponent_follows_the_runs_seed(tmp_path):
    config = TINY | {"opponent": "search[deals=2]:greedy", "budget.turns": 1, "ppo.horizon": 4}
    train(config, tmp_path / "second")
    assert_same_run(tmp_path / "second", train(config, tmp_path / "first"))


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_runs_in_threads_share_no_generator_and_leave_the_users_alone(tmp_path, trainer):
    config, before = TINY | {"trainer": trainer}, torch.get_rng_state()
    alone = train(config, tmp_path / "alone")
    with ThreadPoolExecutor(2) as pool:
        first, _ = pool.map(
            lambda seed: train(config, tmp_path / f"{seed}", {"seed": seed}), (0, 1)
        )
    assert first.policy.read_bytes() == alone.policy.read_bytes()
    assert torch.equal(torch.get_rng_state(), before)


def test_it_saves_by_time_as_well(tmp_path):
    settings = {"checkpoint_every": 10**9, "checkpoint_minutes": 1e-6, "keep_checkpoints": 99}
    assert len(list(train(TINY, tmp_path, settings).path.glob("checkpoints/*.ckpt"))) == 9


def test_it_outlives_a_closed_pipe(tmp_path):
    with started(tmp_path, TINY | {"budget.turns": 4096}, rows=1) as process:
        process.stderr.close()
        process.wait()
    assert Run(tmp_path / "run").stopped == "budget spent"


def test_a_config_written_by_hand_keeps_its_comments(tmp_path):
    file = config_file(tmp_path, TINY).rename(tmp_path / "config.yaml")
    file.write_text(text := f"# my notes\n{file.read_text()}")
    train(file, tmp_path, resume=True)
    assert (tmp_path / "config.original.yaml").read_text() == text


def test_a_runs_own_config_resumes_it_in_place(cli, tmp_path):
    run = train(TINY, "runs/first", on_metrics=stop_at(500))
    assert cli("train", "runs/first/config.yaml", "--resume")[0] == 0
    assert (os.listdir("runs"), run.stopped) == (["first"], "budget spent")


def test_a_new_limit_cannot_shrink_the_budget(tmp_path):
    config = TINY | {"budget.turns": None, "budget.minutes": 60}
    train(config, tmp_path, on_metrics=stop_at(500))
    with pytest.raises(RunError, match=r"budget.turns was None"):
        train(config, tmp_path, {"budget.turns": 1}, resume=True)


def test_a_run_whose_folder_was_replaced_says_so_and_leaves_the_new_one_alone(tmp_path):
    def replace_folder(_row):
        shutil.rmtree(tmp_path / "run")
        kept.append(train(TINY, tmp_path / "run", {"seed": 1}).policy.read_bytes())

    kept = []
    with pytest.raises(TrainingError, match=r"replaced. It has no checkpoint there"):
        train(TINY, tmp_path / "run", on_metrics=replace_folder)
    assert kept == [Run(tmp_path / "run").policy.read_bytes()]


def test_a_rollout_may_hold_no_turn_of_the_learner(tmp_path):
    settings = {"opponent": "greedy", "env.num_envs": 1, "ppo.horizon": 2, "env.rounds": 3}
    run = train(TINY, tmp_path, settings | {"budget.turns": 340, "evaluation.deals": 0})
    assert run.stopped == "budget spent"


def test_it_trains_without_the_private_name_of_torch(tmp_path, monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    assert train(TINY, tmp_path, {"budget.turns": 1}).stopped == "budget spent"


@pytest.mark.parametrize("name", ["policy.safetensors", "metrics.jsonl", "checkpoints/x.html"])
def test_no_output_replaces_a_file_of_a_run(cli, tmp_path, name):
    train(TINY, "run", {"budget.turns": 1})
    os.symlink(f"run/{name}", "link.html")
    before = {path: path.read_bytes() for path in tmp_path.glob("run/**/*.*")}
    for out in (f"run/{name}", "link.html"):
        assert cli("replay", "greedy", "--against", "greedy", "--out", out)[0] == 2
        assert cli("report", "run", "--csv", out)[0] == 2
        assert cli("play", "--out", out)[0] == 2
    assert before == {path: path.read_bytes() for path in tmp_path.glob("run/**/*.*")}


@pytest.mark.parametrize("setting", ["opponent=nosuch", "init_from=nope", "trainer=nosuch:Thing"])
def test_check_finds_what_training_would_refuse(cli, setting):
    code, _, err = cli("train", "quick", "--check", setting)
    assert (code, setting.partition("=")[0] in err) == (2, True)
