import hashlib
import subprocess
import sys
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.agents.specs import CHAMPIONS
from lostcities_env.benchmark import TASKS, score, scoring, tasks
from lostcities_env.evaluation.result import mean_win_rate
from lostcities_env.game import seeds
from lostcities_env.game.averages import heuristic_averages
from lostcities_env.training import load_config, train
from lostcities_env.training.experiments.fitting import fit_to_task

from helpers import ROOT, TINY

DIGESTS = {
    "small-300k-v1": "3fbd55a5aca593c9",
    "standard-50k-v1": "2140ad5deb39bb99",
    "standard-300k-v1": "d9d27160c9b2c27b",
    "standard-4m-v1": "250c07cb21438eae",
    "unshaped-300k-v1": "df4cf4fbb8abf3cb",
    "unshaped-2m-v1": "05ddfc4e19fa5a83",
    "transfer-2m-v1": "d34220934009c4f4",
}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_never_changes(name):
    """The digest holds its fields, its reference player, and every game of one bot on its deals."""
    task = TASKS[name]
    played = scoring._play("greedy-v1", "heuristic-v1", task)
    margins = [result.margins.astype("<i4").tobytes() for result in played]
    player = CHAMPIONS.get(task.reference_player)
    parts = [repr(astuple(task)).encode(), *margins, player.read_bytes() if player else b""]
    assert hashlib.sha256(b"".join(parts)).hexdigest()[:16] == DIGESTS[name]
    assert task.players["greedy-v1"]["win_rate"] == mean_win_rate(played)[0]
    assert task.players[task.reference_player]["margin"] == 0


@pytest.mark.parametrize("name", TASKS)
def test_the_manuals_snippet_for_another_trainer_runs_on_every_task(name, monkeypatch):
    monkeypatch.setattr(tasks, "TASKS", {name: replace(TASKS[name], deals=2)})
    page = (ROOT / "docs" / "benchmark.md").read_text("utf-8")
    snippet = page.partition("## With another trainer")[2].split("```")[1].removeprefix("python")
    namespace = {}
    exec(snippet.replace("small-300k-v1", name), namespace)
    assert namespace["score"].task == name


def test_the_transfer_task_holds_out_rules_on_which_expeditions_repay():
    task = TASKS["transfer-2m-v1"]
    assert not set(task.rules) & set(task.test_rules)
    assert all(heuristic_averages(rules).repays for rules in task.rules + task.test_rules)


def test_a_score_is_against_the_heuristic_and_the_reference_player_without_torch():
    code = """
import sys, lostcities_env as lc
score = lc.benchmark.score("heuristic", "small-300k-v1")
print(score.win_rate, score.margin < score.margin_ci[1] < 0, "torch" in sys.modules)
print(*(f"{r.opponent}:{r.rules}:{r.games}" for r in score.results))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines() == [
        "0.5 True False",
        "heuristic-v1:small:8000 champion-small-v1:small:8000",
    ]


def test_the_transfer_score_is_the_mean_over_its_test_rules():
    result = score("greedy", "transfer-2m-v1")
    assert tuple(one.rules for one in result.results) == TASKS["transfer-2m-v1"].test_rules
    assert result.win_rate == pytest.approx(np.mean([one.win_rate for one in result.results]))
    assert result.margin == pytest.approx(np.mean([one.margin for one in result.results]))
    assert result.win_rate_ci[0] < result.win_rate < result.win_rate_ci[1]


def test_no_training_or_evaluation_draws_from_a_tasks_stream_of_deals(tmp_path, monkeypatch):
    streams, derive = set(), seeds.derive

    def noting(seed, purpose):
        streams.add((seed, purpose))
        return derive(seed, purpose)

    monkeypatch.setattr(seeds, "derive", noting)
    lc.evaluate(train(TINY, tmp_path), deals=2)
    seen = set(streams)
    score("greedy", "transfer-2m-v1")
    assert (0, "validation") in seen
    assert (0, "benchmark transfer-2m-v1") in streams - seen


@pytest.mark.parametrize("task", ["small-300k", replace(TASKS["small-300k-v1"], deals=10), None])
def test_an_unknown_or_altered_task_is_refused_with_the_choices(task):
    with pytest.raises(lc.InputError, match=f"The tasks are {', '.join(TASKS)}"):
        score("greedy", task)


@pytest.mark.parametrize("name", TASKS)
def test_the_references_have_five_seeds_of_the_configs_as_they_are_now(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    task = TASKS[name]
    assert len(task.references["quick"]["curve"]["turns"]) >= 10
    for entry in task.references.values():
        assert len(set(entry["win_rates"])) > 1
        assert entry["seeds"] == [*range(5)]
        _, _, config, *arguments = entry["command"].split()
        assert arguments[arguments.index("--task") + 1] == name
        if Path(config).is_dir():
            config = f"{config}/{name}.yaml"
        stored = load_config(entry["config"], {"keep_policies": 20})
        assert stored == fit_to_task(config, None, task).config


@pytest.mark.parametrize("name", TASKS)
def test_a_task_has_a_reference_of_each_method_that_can_train_on_it(name):
    methods = {"efficient", "mmd", "plain", "quick"}
    if len(TASKS[name].training_rules) == 1:
        methods |= {"sb3", "dqn"}
    assert set(TASKS[name].references) == methods


@pytest.mark.parametrize(
    ("method", "config", "task"),
    [
        *((name, name, "standard-300k-v1") for name in ("efficient", "mmd", "plain", "sb3")),
        ("dqn", "training/dqn.yaml", "standard-4m-v1"),
    ],
)
def test_a_methods_own_config_has_the_settings_that_won(method, config, task, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert load_config(config) == load_config(f"benchmarks/tuned/{method}/{task}.yaml")
