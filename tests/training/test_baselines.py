"""Whether one method beats another: the test, common deals, and the outputs for a paper."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_ind

import lostcities_env as lc
from lostcities_env.errors import ConfigError
from lostcities_env.evaluation.statistics import differences
from lostcities_env.pages.curves import curve_of
from lostcities_env.training import compare, sweep, train

from helpers import TINY
from running import config_file, logged_run

RATES = {"base": [0.53, 0.526, 0.534, 0.531], "idea": [0.51, 0.52, 0.513], "same": [0.52, 0.54]}


def methods(folder, rates=RATES, **config):
    for place, (name, seeds) in enumerate(rates.items()):
        for seed, rate in enumerate(seeds):
            settings = {"seed": seed, "ppo.epochs": place + 1} | config
            logged_run(folder / name / f"seed={seed}", settings, win_rate=rate)


@pytest.mark.parametrize("rivals", [1, 4])
def test_equal_methods_are_told_apart_about_one_time_in_twenty(rivals):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(3000):
        base, *others = (rng.normal(0.6, 0.01 * (1 + n % 2), 5) for n in range(rivals + 1))
        found = differences(others, base)
        assert all((one.p < 0.05) == (one.interval[0] * one.interval[1] > 0) for one in found)
        alarms += any(one.p < 0.05 for one in found)
    assert 0.03 < alarms / 3000 < 0.062


def test_each_difference_is_welchs_corrected_for_the_groups_that_get_a_verdict(cli, tmp_path):
    methods(tmp_path / "cmp", RATES | {"lone": [0.9]})
    methods(tmp_path / "cmp", {"six": [0.1, 0.2]}, **{"env.colors": 6})
    methods(tmp_path / "cmp", {"easy": [0.8, 0.9]}, **{"evaluation.against": "greedy"})
    groups = json.loads(cli("report", "cmp", "--baseline", "cmp/base", "--json")[1])
    groups = {group["name"]: group for group in groups}
    welch = ttest_ind(RATES["idea"], RATES["base"], equal_var=False)
    assert groups["idea"]["p"] == pytest.approx(2 * welch.pvalue)
    assert groups["idea"]["difference_ci"] == pytest.approx(welch.confidence_interval(0.975))
    assert "difference" not in groups["base"]
    assert groups["lone/seed=0"]["difference"] == pytest.approx(0.9 - 0.53025)
    assert [groups[name]["p"] for name in ("lone/seed=0", "six", "easy")] == [None] * 3
    assert [groups[name]["difference"] for name in ("six", "easy")] == [None] * 2

    table = cli("report", "cmp", "--baseline", "base", "--csv", "t.csv")[1].split("\n\n")[0]
    rows = {line.split()[0]: line for line in table.splitlines()}
    assert ("worse" in rows["idea"], "no clear difference" in rows["same"]) == (True, True)
    assert "difference_low" in Path("t.csv").read_text()


def test_seeds_that_agree_exactly_get_no_verdict():
    assert differences([[0.1, 0.1, 0.1]], [0.3, 0.3, 0.3])[0].p is None


@pytest.mark.parametrize(("baseline", "count"), [("cmp", "3"), ("cmp/bas", "no")])
def test_a_baseline_must_match_one_group(cli, tmp_path, baseline, count):
    methods(tmp_path / "cmp")
    code, _, err = cli("report", "cmp", "--baseline", baseline)
    assert (code, f"matches {count} groups" in err, "base; idea; same" in err) == (2, True, True)


def test_groups_in_one_folder_are_named_by_their_keys(tmp_path):
    for clip in (0.1, 0.2):
        for seed in range(2):
            logged_run(tmp_path / f"{clip}-{seed}", {"ppo.clip": clip, "seed": seed})
    for baseline in ("ppo.clip=0.2", tmp_path / "0.2-1"):
        groups = compare(tmp_path, baseline=baseline).groups
        assert [group.name for group in groups] == ["ppo.clip=0.2", "ppo.clip=0.1"]


def test_with_deals_every_final_policy_plays_the_same_fresh_deals(tmp_path):
    config = TINY | {"env.rules": "small", "evaluation.against": "random", "evaluation.deals": 0}
    runs = [train(config, tmp_path / str(seed), {"seed": seed}) for seed in range(3)]
    runs[1].policy.write_bytes(runs[0].policy.read_bytes())
    (group,) = compare(tmp_path, deals=300).to_list()
    first, copy, other = group["win_rates"]
    assert (first == copy != other, group["games"]) == (True, 600)
    assert first != lc.evaluate(runs[0], "random", 300).win_rate
    low, high = compare(*runs[:2], deals=300).to_list()[0]["win_rate_ci"]
    assert high - low > 0.02  # equal seeds on common deals keep the deals' own uncertainty
    runs[2].policy.write_bytes(b"")
    with pytest.warns(UserWarning, match="is left out"):
        assert list(compare(tmp_path, deals=1).left_out) == [runs[2].path]
    with pytest.raises(lc.InputError, match="matches no groups"):
        compare(*runs[:2], baseline="none", deals=10**8)


def test_with_deals_a_runs_code_needs_trust(cli, tmp_path):
    logged = train(TINY | {"evaluation.against": "lostcities_env:load_agent[spec=greedy]"}, "run")
    assert "--trust-code" in cli("report", logged.path, "--deals", 2, "--json")[2]
    assert cli("report", logged.path, "--deals", 2, "--json", "--trust-code")[0] == 0


def test_one_sweep_holds_several_configs(cli, tmp_path):
    base = config_file(tmp_path, TINY).rename("base.yaml")
    Path("idea.yaml").write_text("extends: base.yaml\nppo: {clip: 0.1}")
    code, out, _ = cli("sweep", base, "idea.yaml", "seed=0", "--out", "cmp", "--jobs", 2)
    assert (code, "base/seed=0" in out) == (0, True)
    assert compare("cmp/idea/seed=0").groups[0].logs[0].config.ppo.clip == 0.1
    with pytest.raises(ConfigError, match="share the folder base"):
        sweep([base, tmp_path / "other" / "base.yaml"], "cmp", {})


@pytest.mark.parametrize(
    ("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")]
)
def test_the_figure_takes_its_format_from_the_suffix(cli, tmp_path, suffix, start):
    methods(tmp_path / "cmp", {"_a$^$": [0.5, 0.6], "b": [0.4, 0.5]})
    assert cli("report", "cmp", "--out", f"f.{suffix}")[0] == 0
    assert Path(f"f.{suffix}").read_bytes().startswith(start)


def test_the_latex_table_escapes_users_text(cli, tmp_path):
    methods(tmp_path / "cmp", {"[a]_b&c%\\input{x}~$": [0.5, 0.6], "b": [0.4, 0.5]})
    assert cli("report", "cmp", "--baseline", "b", "--latex", "t.tex")[0] == 0
    text = Path("t.tex").read_text()
    assert r"{[a]\_b\&c\%\textbackslash{}input\{x\}\textasciitilde{}\$} & 55.0\%" in text
    assert not re.search(r"(?<!\\)[%$_#]", text)


def test_a_curve_shows_only_where_every_seed_was_measured(tmp_path):
    for seed, first_evaluated in enumerate([1, 7]):
        run = logged_run(tmp_path / str(seed), {"seed": seed}, rows=10)
        rows = [row | {"win_rate": row["seconds"] / 20} for row in run.metrics]
        for row in rows[: first_evaluated - 1]:
            del row["win_rate"]
        (run.path / "metrics.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    curve = curve_of(*compare(tmp_path).groups, "win_rate")
    assert (curve.turns / 16_384).tolist() == [7, 8, 9, 10]
    assert curve.mean == pytest.approx([0.35, 0.4, 0.45, 0.5])
