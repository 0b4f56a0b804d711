"""A launch writes its experiment down, and a sweep and a report hold each run to that."""

import json
import shutil
import sys
import types
from pathlib import Path

import pytest

import lostcities_env as lc
from lostcities_env.errors import RunError
from lostcities_env.training import compare, sweep, train
from lostcities_env.training.provenance import code_of

from helpers import POLICY, TINY

BRIEF = TINY | {"budget.turns": 256, "evaluation.deals": 1}
LEARNER = """
import own_code
def learner(setup, turns={turns}):
    return own_code.Pretends(setup, turns)
"""


@pytest.fixture(autouse=True)
def _in_this_process(tmp_path, monkeypatch):
    def train_here(run, config, *_):
        train(config, run, resume=True)

    monkeypatch.setattr("lostcities_env.training.experiments.job.train_apart", train_here)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("swept", "swept_helper"):
        sys.modules.pop(name, None)


def test_a_sweep_is_refused_once_a_file_has_changed_even_in_the_same_process():
    late_import = "    from swept_helper import TURNS\n    return own_code.Pretends(setup, TURNS)"
    Path("swept.py").write_text(f"import own_code\ndef learner(setup):\n{late_import}")
    Path("swept_helper.py").write_text("TURNS = 256")
    grid = {"trainer": "swept:learner", "seed": [0]}
    sweep(BRIEF, "runs", grid)

    Path("swept_helper.py").write_text("TURNS = 256  # a comment is no change")
    assert len(sweep(BRIEF, "runs", grid | {"seed": [0, 1]}).runs) == 2
    Path("swept_helper.py").write_text("TURNS = 512")
    with pytest.raises(RunError, match=r"seed=0 was trained before swept_helper\.py changed"):
        sweep(BRIEF, "runs", grid)


def test_a_sweep_is_refused_once_its_opponents_file_holds_another_policy():
    grid = {"opponent": shutil.copy(POLICY, "rival.safetensors"), "seed": [0]}
    sweep(BRIEF, "runs", grid)
    lc.load_agent("champion").save("rival.safetensors")
    with pytest.raises(RunError, match="was trained with another opponent"):
        sweep(BRIEF, "runs", grid)
    Path("rival.safetensors").unlink()  # the run's own copy then serves
    assert sweep(BRIEF, "runs", grid).failed == {}


def test_a_sweep_from_before_launches_named_their_agents_goes_on():
    grid = {"opponent": "champion[temperature=1]", "seed": [0]}
    (run,) = sweep(BRIEF, "runs", grid).runs
    file = run.path / "run.json"
    content = json.loads(file.read_text())
    for key in ("settings", "agents", "files"):
        del content["launches"][0][key]
    file.write_text(json.dumps(content))
    assert len(sweep(BRIEF, "runs", grid | {"seed": [0, 1]}).runs) == 2


@pytest.mark.parametrize("is_script", [False, True])
def test_a_definition_in_a_notebook_or_a_script_is_the_same_only_as_one_object(
    monkeypatch, is_script
):
    main = types.ModuleType("__main__")
    if is_script:
        main.__file__ = __file__
    monkeypatch.setitem(sys.modules, "__main__", main)
    for turns, seeds in ((256, [0, 1]), (300, [2])):  # they differ only in a default
        exec(LEARNER.format(turns=turns), vars(main))
        for seed in seeds:
            train(BRIEF, f"runs/{seed}", {"trainer": main.learner, "seed": seed})
    assert sorted(len(group.logs) for group in compare("runs").groups) == [1, 2]


def test_an_edit_after_the_import_is_not_what_this_process_runs():
    Path("swept.py").write_text(LEARNER.format(turns=1))
    imported = code_of(["swept:learner"])
    Path("swept.py").write_text(LEARNER.format(turns=20))
    assert code_of(["swept:learner"]) == imported != code_of(["swept:learner"], on_disk=True)


def test_a_report_has_the_settings_that_trained_and_not_an_edited_file():
    for seed in (0, 1):
        run = train(BRIEF, f"runs/{seed}", {"seed": seed})
    file = run.path / "config.yaml"
    file.write_text(file.read_text().replace("clip: 0.2", "clip: 0.9"))
    (group,) = compare("runs").groups
    assert [log.config.ppo.clip for log in group.logs] == [0.2, 0.2]
