"""`lostcities benchmark`, on tasks that are shrunk so as to be quick."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from lostcities_env.benchmark import TASKS, score, tasks
from lostcities_env.errors import ConfigError
from lostcities_env.training import Run, load_config, train
from lostcities_env.training.config.loader import own_keys
from lostcities_env.training.experiments import benchmarking
from lostcities_env.training.experiments.fitting import fit_to_task

SMALL = ["env.num_envs=32", "ppo.horizon=8", "network.width=8", "evaluation.deals=2"]
ONE_TASK = ["--out", "out", "--task", "small-300k-v1", "--seeds", "2"]


@pytest.fixture
def shrunk(monkeypatch):
    def train_here(run, config, trust_code, *_):
        train(config, run, resume=True, trust_code=trust_code)

    small = {name: replace(task, turns=1024, deals=20) for name, task in TASKS.items()}
    monkeypatch.setattr(tasks, "TASKS", small)
    monkeypatch.setattr("lostcities_env.training.experiments.job.train_apart", train_here)


def fit(name, *overrides, config="quick"):
    return fit_to_task(load_config(config, overrides), own_keys(config, overrides), TASKS[name])


def results():
    with open("out/results.json") as file:
        return json.load(file)


def test_it_trains_scores_prints_and_then_has_nothing_left_to_do(cli, shrunk, monkeypatch):
    code, out, _ = cli("benchmark", "quick", *SMALL, "seed=3", *ONE_TASK, "transfer-2m-v1")
    assert code == 0
    entry = results()["small-300k-v1"]
    assert (entry["seeds"], entry["turns"]) == ([3, 4], [1024, 1024])
    own = score("out/small-300k-v1/seed=4", "small-300k-v1")
    assert (entry["win_rates"][1], entry["margins"][1]) == (own.win_rate, own.margin)
    assert len(Run("out/transfer-2m-v1/seed=3").config.env.rules) == 4
    rows = {line.split()[0]: line for line in out.split("\n\n")[0].splitlines()}
    assert f" {50 * sum(entry['win_rates']):.1f} (" in rows["yours"]
    lead = 100 * (sum(entry["win_rates"]) / 2 - sum(quick_rates()) / 5)
    assert lead < -20
    assert f" {lead:+.1f} (" in rows["quick"]

    before = results()
    monkeypatch.setattr(benchmarking, "score", None)
    assert cli(*entry["command"].replace("DIR", "out").split()[1:])[0] == 0
    assert (results(), len(Run("out/small-300k-v1/seed=3").history)) == (before, 1)


def quick_rates():
    return TASKS["small-300k-v1"].references["quick"]["win_rates"]


def test_another_methods_runs_never_pass_for_this_ones(cli, shrunk, tmp_path, monkeypatch):
    source = "from lostcities_env.training.ppo import PpoLearner\nclass Idea(PpoLearner): x = {}"
    (tmp_path / "an_idea.py").write_text(source.format(1))
    command = ["benchmark", "quick", *SMALL, "trainer=an_idea:Idea", *ONE_TASK]
    assert cli(*command)[0] == 0
    assert "was trained with another ppo.clip" in cli(*command, "ppo.clip=0.1")[2]
    (tmp_path / "an_idea.py").write_text(source.format(200))
    code, _, err = cli(*command)
    assert (code, "was trained before an_idea.py changed" in err) == (2, True)


@pytest.mark.parametrize("has_runs", [True, False])
def test_one_folder_holds_one_method_on_all_its_tasks(cli, shrunk, tmp_path, has_runs):
    source = "from lostcities_env.training.ppo import PpoLearner\nclass Idea(PpoLearner): x = {}"
    file = tmp_path / f"idea_{has_runs}.py"
    file.write_text(source.format(1))
    method = ["benchmark", "quick", *SMALL, f"trainer={file.stem}:Idea", "--out=out", "--seeds=1"]
    assert cli(*method, "--task=small-300k-v1")[0] == 0
    if not has_runs:
        shutil.rmtree("out/small-300k-v1")
    other_task = [*method, "--task=unshaped-2m-v1"]
    assert "with another ppo.clip" in cli(*other_task, "ppo.clip=0.1")[2]
    file.write_text(source.format(2))
    assert file.name in cli(*other_task)[2]
    file.write_text(source.format(1))
    assert cli(*other_task)[0] == 0
    assert list(results()) == ["small-300k-v1", "unshaped-2m-v1"]


def test_a_learner_with_its_own_loader_is_scored_unless_it_overspends(cli, shrunk, monkeypatch):
    dqn = ["benchmark", "quick", "trainer=training.dqn:Dqn", "evaluation.deals=2"]
    assert cli(*dqn, "env.num_envs=16", *ONE_TASK)[0] == 0
    code, _, err = cli(*dqn, "env.num_envs=64", *ONE_TASK, "--out", "large")
    assert (code, "would end at 2,048 turns" in err, Path("large").exists()) == (2, True, False)


def test_updates_that_grow_past_the_budget_are_not_scored(cli, shrunk):
    code, _, err = cli("benchmark", "quick", *SMALL, "trainer=own_code:Overspends", *ONE_TASK)
    assert (code, "a run trained 5,512" in err) == (2, True)


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("standard-4m-v1", "budget.turns=5e6", "it sets budget.turns"),
        ("standard-4m-v1", "budget.minutes=1.25", "it sets budget.minutes"),
        ("standard-300k-v1", "ppo.horizon=1024", "would end at 524,288 turns"),
        ("standard-300k-v1", "workers=32", "would end at 524,288 turns"),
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
        ("unshaped-2m-v1", "ppo.stall_penalty=0.1", "it sets ppo.stall_penalty"),
    ],
)
def test_a_config_that_would_bend_a_task_is_refused(name, setting, message):
    with pytest.raises(ConfigError, match=message):
        fit(name, setting)


def test_only_a_packaged_budget_is_replaced(tmp_path):
    (mine := tmp_path / "mine.yaml").write_text("extends: league\nenv: {rules: small}")
    assert fit("small-300k-v1", config=mine).budget.limits == (300_000, float("inf"))
    assert fit("small-300k-v1", "budget.turns=3e5").budget.turns == 300_000
    mine.write_text("extends: quick\nbudget: {minutes: 1.25}")
    with pytest.raises(ConfigError, match="give budget=null"):
        fit("small-300k-v1", config=mine)
    assert fit("small-300k-v1", "budget=null", config=mine).budget.turns == 300_000


def test_the_unshaped_task_pays_the_true_rewards_from_the_first_update(cli, shrunk):
    assert (
        cli("benchmark", "quick", *SMALL, "--out", "out", "--task", "unshaped-2m-v1", "--seeds", 1)[
            0
        ]
        == 0
    )
    rows = Run("out/unshaped-2m-v1/seed=0").metrics
    assert {(row["expedition_cost"], row["wager_bonus"]) for row in rows} == {(20, 0)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "small"], "The tasks are small-300k-v1, standard-300k-v1"),
        (["--seeds", "0"], "seeds must be"),
        (["shaping.ramp=0.1"], "does not fit unshaped-2m-v1"),
        (["trainer=training.dqn:Dqn", *SMALL], "transfer-2m-v1: "),
    ],
)
def test_bad_input_is_refused_before_any_run(cli, tmp_path, arguments, message):
    code, _, err = cli("benchmark", "quick", "--out", "out", *arguments)
    assert (code, message in err, (tmp_path / "out").exists()) == (2, True, False)
