"""Which runs a report pools, and what it says of the others."""

import csv
import itertools
import json
import shutil
from pathlib import Path

import pytest

import lostcities_env as lc
from lostcities_env.errors import RunError
from lostcities_env.training import Run, compare, train

from helpers import DATA, POLICY, TINY
from running import copy_at, logged_run, stop_at

SHORT = TINY | {"budget.turns": 1024, "evaluation.every": 256, "evaluation.deals": 1}


def rows_of(folder):
    """Each row's runs, with its reason."""
    groups = compare(folder).groups
    return {"".join(log.path.name for log in group.logs): group.not_pooled for group in groups}


def test_an_unfinished_run_says_so_in_every_format_beside_the_turns_of_its_score(cli):
    config = SHORT | {"budget.turns": 10**6, "evaluation.every": 512}
    train(config, "run", on_metrics=stop_at(768))
    files = {"--latex": "t.tex", "--csv": "t.csv", "--out": "t.svg"}
    out = cli("report", "run", *(word for pair in files.items() for word in pair))[1]
    assert cli("report", "run", "--out", "t.html")[0] == 0
    for text in (out.splitlines()[1], Path("t.tex").read_text(), Path("t.html").read_text()):
        assert "512, unfinished" in text
    assert "(unfinished)" in Path("t.svg").read_text()
    (record,) = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert (record["turns"], record["unfinished"]) == ("512", "True")
    assert "unfinished" in record["health"]
    assert compare("run", deals=1).to_list()[0]["turns"] == 768


def test_a_run_that_did_not_save_its_end_is_no_seed_and_scores_at_its_checkpoint(tmp_path):
    train(SHORT, tmp_path / "whole", on_metrics=copy_at(1024, tmp_path, "killed"))
    whole, killed = compare(tmp_path, deals=2).to_list()
    assert (whole["turns"], whole["unfinished"]) == (1024, False)
    assert (killed["turns"], killed["unfinished"]) == (512, True)
    assert "last saved at 512 of its 1,024 turns" in killed["not_pooled"]


def test_a_difference_on_common_deals_holds_their_luck(tmp_path):
    for name, seed in itertools.product(["champion-v1", "champion-v2"], [0, 1]):
        keys = {"init_from": name, "seed": seed, "budget.turns": 1, "ppo.learning_rate": 1e-9}
        train(keys | {"env.num_envs": 2, "evaluation.deals": 1}, tmp_path / name / str(seed))
    _, other = compare(tmp_path, baseline="champion-v1", deals=100).to_list()
    low, high = other["difference_ci"]
    assert 0.03 < (high - low) / 2 < 0.1


def test_a_verdict_on_several_rules_counts_its_run_once(cli):
    trapped = {"expeditions/small": 0, "expeditions/standard": 0}
    logged_run(Path("run"), {"env.rules": ["small", "standard"]}, **trapped)
    assert cli("report", "run")[0] == 0
    assert "never playing: 1 of 1 runs" in Path("report.html").read_text()


def test_progress_is_read_from_a_row_of_any_length(tmp_path):
    wide = {f"metric {number}": 0 for number in range(5000)}
    assert logged_run(tmp_path, {}, rows=2, **wide).progress == 1


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    train(SHORT, folder / "a")
    idle = {"keep_policies": 2, "device": "auto", "evaluation.every": 512, "pool.size": 9}
    with pytest.warns(UserWarning, match="pool.size has no effect"):
        train(
            SHORT | idle | {"seed": 1, "evaluation.against": ["heuristic-v1", "greedy"]},
            folder / "b",
        )
    shutil.copytree(folder / "a", folder / "c")
    train(SHORT | {"seed": 2}, folder / "d", on_metrics=stop_at(512))
    for seed, name in ((3, "e"), (4, "f")):
        train(SHORT | {"seed": seed, "budget.turns": 512}, folder / name)
        train(SHORT | {"seed": seed}, folder / name, resume=True)
    return folder


def test_only_independent_repeats_are_pooled(mixed):
    assert rows_of(mixed) == {
        "ab": None,
        "c": f"it has the same seed as {mixed / 'a'}",
        "d": "it is unfinished, at 50% of its budget",
        "ef": "its budget was extended 2-fold, at 100% of its schedule",
    }
    assert [group.config for group in compare(mixed).groups] == [{}] * 4


def test_every_output_gives_the_reasons(mixed, cli, tmp_path):
    outputs = [cli("report", mixed, "--csv", "a.csv", "--out", "a.html")[1]]
    outputs += [cli("report", mixed, "--json")[1]]
    outputs += [(tmp_path / name).read_text() for name in ("a.csv", "a.html")]
    for output in outputs:
        assert all(reason in output for reason in ("same seed", "unfinished, at 50%", "extended"))


@pytest.mark.parametrize("key", ["opponent", "evaluation.against", "init_from"])
def test_policies_count_by_their_digests_and_not_by_their_names(tmp_path, key):
    config = {k: v for k, v in SHORT.items() if "network" not in k} | {"budget.turns": 1}
    file, twin = (shutil.copy(POLICY, tmp_path / name) for name in ("file", "twin"))
    train(config | {key: file}, tmp_path / "runs" / "a")
    train(config | {key: twin, "seed": 1}, tmp_path / "runs" / "b")
    old = lc.load_agent(file).weights
    (new := old._replace(tensors=old.tensors | {"head.bias": old.tensors["head.bias"] + 1})).save(
        file
    )
    train(config | {key: file, "seed": 2}, tmp_path / "runs" / "c")
    assert rows_of(tmp_path / "runs") == {
        "ab": f"its {key} was policy {old.digest()}",
        "c": f"its {key} was policy {new.digest()}",
    }


@pytest.mark.filterwarnings("ignore:pool.every")
@pytest.mark.parametrize(
    ("stored", "ramp"), [("release-0.1.0/selfplay-run", 0.1), ("release-0.2.0/ramp-run", 0.3)]
)
def test_the_default_ramp_of_an_earlier_release_is_another_setting(tmp_path, stored, ramp):
    shutil.copytree(DATA / stored, tmp_path / "a")
    train(DATA / stored / "config.yaml", tmp_path / "b", {"seed": 99}, on_metrics=stop_at(1))
    settings = [group.config for group in compare(tmp_path).groups]
    assert settings == [{"shaping.ramp": None}, {"shaping.ramp": ramp}]


def test_no_win_rate_is_shown_under_a_baseline_that_it_was_not_measured_against(tmp_path):
    train(SHORT, tmp_path, on_metrics=stop_at(512))
    changed = SHORT | {"evaluation.against": "random", "evaluation.every": 10**6}
    for _ in range(2):
        run = train(changed, tmp_path, resume=True, on_metrics=stop_at(1))
        (group,) = compare(run).to_list()
        assert (group["win_rate"] is None) == (run.progress < 1)
    assert compare(run).groups[0].logs[0].curves["win_rate"][:, 0].tolist() == [1024]

    with pytest.raises(RunError, match=r"new evaluation.against would have no effect"):
        train(SHORT, tmp_path, resume=True)
    assert compare(run).to_list() == [group]


def test_progress_is_a_share_of_the_present_budget(tmp_path):
    assert train(SHORT, tmp_path, {"budget.turns": 256}).progress == 1
    assert train(SHORT, tmp_path, resume=True, on_metrics=stop_at(1)).progress == 0.5


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("metrics.jsonl", {"turns": 1, "seconds": 1, "kl": "0.5"}),
        ("metrics.jsonl", {"turns": 1, "seconds": 1, "kl": None}),
        ("metrics.jsonl", {"turns": 10**400, "seconds": 1}),
        ("metrics.jsonl", {"turns": 1}),
        ("metrics.jsonl", {"turns": 1, "seconds": 1, "win_rate": 0.5}),
        ("run.json", {"version": 1, "launches": [{"stopped": 3}]}),
        ("run.json", {"version": 1, "launches": [{"versions": []}]}),
    ],
)
def test_a_damaged_run_is_left_out_by_name(tmp_path, cli, file, content):
    for name in "ab":
        logged_run(tmp_path / name, {})
    (tmp_path / "b" / file).write_text(json.dumps(content) + "\n")
    code, out, err = cli("report", "a", "b")
    assert (code, "a: healthy" in out, f"b is left out: b/{file}" in err) == (0, True, True)
    assert Run(tmp_path / "b").progress == (file == "run.json")
