"""`lostcities benchmark`, on tasks that are shrunk so as to be quick."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from lostcities_env.benchmark import TASKS, score, tasks
from lostcities_env.benchmark.scoring import curve_win_rate
from lostcities_env.game import seeds
from lostcities_env.training import Run, train
from lostcities_env.training.experiments import benchmarking

SMALL = ["env.num_envs=32", "ppo.horizon=8", "network.width=8", "evaluation.deals=2"]
ONE_TASK = ["--out", "out", "--task", "small-300k-v1", "--seeds", "2"]


@pytest.fixture
def shrunk(monkeypatch):
    def train_here(run, config, trust_code, *_):
        train(config, run, resume=True, trust_code=trust_code)

    small = {name: replace(task, turns=1024, deals=20) for name, task in TASKS.items()}
    monkeypatch.setattr(tasks, "TASKS", small)
    monkeypatch.setattr("lostcities_env.training.experiments.job.train_apart", train_here)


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
    assert out == cli("report", "out", "--csv", "table.csv")[1].replace(
        "table.csv", "out/results.json"
    )
    rows = {line.split()[0]: line for line in out.split("\n\n")[0].splitlines()}
    assert f" {50 * sum(entry['win_rates']):.1f} (" in rows["out"]
    assert rows["quick"].endswith("out is worse")

    before = results()
    monkeypatch.setattr(benchmarking, "score", None)
    assert cli(*entry["command"].replace("DIR", "out").split()[1:])[0] == 0
    assert (results(), len(Run("out/small-300k-v1/seed=3").history)) == (before, 1)


def test_results_keep_each_seeds_curve_whatever_the_run_evaluates(cli, shrunk):
    quiet = ["env.num_envs=12", "ppo.horizon=8", "network.width=8", "evaluation.deals=0"]
    assert cli("benchmark", "quick", *quiet, *ONE_TASK)[0] == 0
    entry = results()["small-300k-v1"]
    run = Run("out/small-300k-v1/seed=1")
    assert entry["seconds"][1] == run.metrics[-1]["seconds"]
    curve = entry["curve"]
    assert curve["turns"] == list(range(96, 1057, 96))
    assert curve["deals"] == "2 deals for each seed, which are not the test deals"
    task = tasks.TASKS["small-300k-v1"]
    assert curve["win_rates"][1] == [
        curve_win_rate(file, task, 1) for file in run.policies.values()
    ]


def test_a_sweep_trains_a_tasks_run_and_never_plays_its_deals(cli, shrunk, monkeypatch):
    purposes = set()
    derive = seeds.derive
    monkeypatch.setattr(seeds, "derive", lambda *key: purposes.add(key[1]) or derive(*key))
    Path("base.yaml").write_text("extends: quick\nbudget: {turns: 2e6}")
    line = ["base.yaml", *SMALL, "--task", "small-300k-v1"]
    code, _, err = cli("sweep", *line, "seed=0", "--out", "tuned")
    assert (code, err.count("its budget of 1,024 turns replaces budget.turns=2000000")) == (0, 1)
    assert "benchmark small-300k-v1" not in purposes
    assert cli("benchmark", *line, "--seeds", 1, "--out", "out")[0] == 0
    assert "benchmark small-300k-v1" in purposes
    tuned, scored = Run("tuned/seed=0"), Run("out/small-300k-v1/seed=0")
    assert (tuned.config, tuned.policy.read_bytes()) == (scored.config, scored.policy.read_bytes())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["budget.turns=2e6"], "it sets budget.turns"),
        (["opponent=greedy,heuristic"], "its opponent heuristic"),
        (["trainer=training.dqn:Dqn", "env.num_envs=16,64"], "would end at 2,048 turns"),
    ],
)
def test_a_sweep_refuses_what_the_benchmark_would(cli, shrunk, arguments, message):
    size = [] if len(arguments) > 1 else SMALL
    code, _, err = cli("sweep", "quick", *size, *arguments, "--task=small-300k-v1", "--out=out")
    assert (code, message in err, Path("out").exists()) == (2, True, False)


def test_a_folder_of_configs_is_one_method_with_settings_for_each_task(cli, shrunk):
    Path("tuned").mkdir()
    Path("tuned/small-300k-v1.yaml").write_text("extends: quick\nppo: {clip: 0.1}")
    Path("tuned/standard-50k-v1.yaml").write_text("extends: quick\nppo: {clip: 0.3}")
    method = ["benchmark", "tuned", *SMALL, "--out=out", "--seeds=1"]
    assert cli(*method, "--task=small-300k-v1")[0] == 0
    assert cli(*method, "--task=standard-50k-v1")[0] == 0
    assert [entry["config"]["ppo.clip"] for entry in results().values()] == [0.1, 0.3]
    assert "tuned/standard-300k-v1.yaml: no such file" in cli(*method)[2]
    Path("tuned/small-300k-v1.yaml").write_text("extends: quick\nppo: {clip: 0.2}")
    assert "with another ppo.clip" in cli(*method, "--task=standard-50k-v1")[2]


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
    assert cli(*method, "--task=unshaped-300k-v1")[0] == 0
    assert set(results()) == {"small-300k-v1", "unshaped-2m-v1", "unshaped-300k-v1"}


def test_a_learner_with_its_own_loader_is_scored_unless_it_overspends(cli, shrunk, monkeypatch):
    dqn = ["benchmark", "quick", "trainer=training.dqn:Dqn", "evaluation.deals=2"]
    assert cli(*dqn, "env.num_envs=16", *ONE_TASK)[0] == 0
    code, _, err = cli(*dqn, "env.num_envs=64", *ONE_TASK, "--out", "large")
    assert (code, "would end at 2,048 turns" in err, Path("large").exists()) == (2, True, False)


def test_updates_that_grow_past_the_budget_are_not_scored(cli, shrunk):
    code, _, err = cli("benchmark", "quick", *SMALL, "trainer=own_code:Overspends", *ONE_TASK)
    assert (code, "a run trained 5,512" in err) == (2, True)


def test_the_unshaped_task_pays_the_true_rewards_from_the_first_update(cli, shrunk):
    assert (
        cli("benchmark", "quick", *SMALL, "--out=out", "--task=unshaped-2m-v1", "--seeds=1")[0] == 0
    )
    rows = Run("out/unshaped-2m-v1/seed=0").metrics
    assert {(row["expedition_cost"], row["wager_bonus"]) for row in rows} == {(20, 0)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "small"], "The tasks are small-300k-v1, standard-50k-v1"),
        (["--seeds", "0"], "seeds must be"),
        (["shaping.ramp=0.1"], "does not fit unshaped-300k-v1"),
        (["trainer=training.dqn:Dqn", *SMALL], "transfer-2m-v1: "),
    ],
)
def test_bad_input_is_refused_before_any_run(cli, tmp_path, arguments, message):
    code, _, err = cli("benchmark", "quick", "--out", "out", *arguments)
    assert (code, message in err, (tmp_path / "out").exists()) == (2, True, False)
