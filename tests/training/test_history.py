"""The policies that a run keeps, and the ladder that rates them."""

import json
import shutil

import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.evaluation.equilibrium import equilibrium
from lostcities_env.training import history, train

from helpers import DATA, POLICY, TINY
from running import logged_run, stop_at

KEEPING = TINY | {"budget.turns": 256 * 23, "keep_policies": 6, "evaluation.deals": 0}


def run_of(path, *specs):
    """A run that kept these policies, a thousand turns apart."""
    (path / "policies").mkdir(parents=True)
    for place, spec in enumerate(specs, start=1):
        lc.load_agent(spec).save(path / "policies" / f"{1000 * place}.safetensors")
    return logged_run(path, {})


def test_a_run_keeps_evenly_spaced_policies_and_its_last_through_interruptions(tmp_path):
    whole = train(KEEPING, tmp_path / "whole")
    assert list(whole.policies) == [1024, 2048, 3072, 4096, 5120, 5888]
    assert whole.policies[5888].read_bytes() == whole.policy.read_bytes()

    broken = train(KEEPING, tmp_path / "broken", on_metrics=stop_at(3300))
    shutil.copy(POLICY, broken.path / "policies" / "9999.safetensors")  # as a kill would leave it
    train(KEEPING, broken.path, resume=True)
    contents = ({n: p.read_bytes() for n, p in run.policies.items()} for run in (whole, broken))
    assert next(contents) == next(contents)


def test_a_history_says_which_run_was_stopped(tmp_path):
    whole = train(KEEPING, tmp_path / "whole")
    broken = train(KEEPING, tmp_path / "broken", on_metrics=stop_at(3300))
    rated = history([whole, broken], deals=1)
    assert list(rated.unfinished) == [str(broken.path)]
    assert f"{broken.path}: It stopped before its end, at 56% of its budget" in str(rated)


def test_a_run_can_keep_none(tmp_path):
    assert train(TINY, tmp_path, {"keep_policies": 0}).policies == {}


@pytest.mark.parametrize(
    ("payoffs", "expected"),
    [
        ([[0.5, 0.6], [0.4, 0.5]], [1, 0]),
        ([[0.5, 0.6, 0.3], [0.4, 0.5, 0.8], [0.7, 0.2, 0.5]], [3 / 6, 2 / 6, 1 / 6]),
    ],
)
def test_the_equilibrium_of_a_ranking_and_of_a_cycle(payoffs, expected):
    assert equilibrium(np.array(payoffs)) == pytest.approx(expected)


def test_payoffs_and_the_equilibrium_are_in_the_order_of_the_ratings():
    ladder = lc.ladder(["random", "heuristic", "greedy"], deals=50)
    assert [rating.agent for rating in ladder.ratings] == ["heuristic-v1", "greedy-v1", "random-v1"]
    assert ladder.payoffs[0, 1] == lc.evaluate("heuristic", "greedy", 50).win_rate
    assert ladder.payoffs + ladder.payoffs.T == pytest.approx(np.ones((3, 3)))
    assert ladder.equilibrium == pytest.approx([1, 0, 0])


def test_a_reversal_is_reported_only_where_it_is_clear(tmp_path):
    fell = history([run_of(tmp_path / "fell", "champion", POLICY), "greedy"], deals=30)
    (reversal,) = fell.reversals
    assert (reversal.agent, reversal.opponent) == tuple(fell.runs[str(tmp_path / "fell")].values())
    assert "An earlier policy clearly beats a later one" in str(fell)

    rose = history(
        [run_of(tmp_path / "rose", POLICY, "champion", "champion-v2", "champion")], deals=30
    )
    assert max(pairing.win_rate for pairing in rose.ladder.pairings) > 0.5
    assert rose.reversals == []


@pytest.mark.parametrize(("out", "start"), [("a.png", b"\x89PNG"), ("a.html", b"<!doctype")])
def test_the_command_rates_a_runs_policies_and_draws_them(cli, tmp_path, out, start):
    run_of(tmp_path / "<b>$_$", POLICY, "champion")
    command = ["ladder", "<b>$_$[temperature=1]", "heuristic", "--history", "--deals", 2]
    code, printed, _ = cli(*command, "--json", "--out", out)
    result = json.loads(printed)
    assert (code, np.shape(result["payoffs"]), len(result["equilibrium"])) == (0, (3, 3), 3)
    assert result["history"][0]["agent"] == "<b>$_$/policies/1000.safetensors[temperature=1]"
    assert (tmp_path / out).read_bytes().startswith(start)
    assert out == "a.png" or "<b>" not in (tmp_path / out).read_text()


def test_a_run_of_an_earlier_release_is_rated_by_its_checkpoints():
    run = DATA / "release-0.2.0" / "encoder-run"
    with pytest.warns(UserWarning, match="its checkpoints stand in"):
        assert list(history([run], deals=1, trust_code=True).runs[str(run)]) == [512, 1024]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy", "random", "--history"], "needs a run folder"),
        (["run", "greedy", "--out", "a.png"], "needs --history"),
        (["run", "--history", "--out", "a.docx"], "should end in one of .html"),
        (["run", "--history", "--out", "run/policies/a.png"], "would replace a run's file"),
    ],
)
def test_mistakes_are_refused_before_any_game(cli, tmp_path, arguments, message):
    run_of(tmp_path / "run", POLICY, POLICY)
    code, out, err = cli("ladder", *arguments)
    assert (code, out, message in err, "%" in err) == (2, "", True, False)


def test_a_sweeps_folder_stands_for_its_runs_and_each_gets_its_verdicts(cli, tmp_path):
    (tmp_path / "all").mkdir()
    run_of(tmp_path / "all" / "seed=0", POLICY, "champion")
    run_of(tmp_path / "all" / "seed=1", "champion", POLICY)
    code, out, err = cli("ladder", "all", "--history", "--deals", 30, "--out", "h.html")
    assert (code, "against" in err) == (0, False)
    rose, calm, flat, fell = (line for line in out.splitlines() if line.startswith("all/"))
    assert rose.startswith("all/seed=0: It was still improving")
    assert flat.startswith("all/seed=1: It shows no clear gain")
    assert ("No earlier policy" in calm, "cycled" in fell) == (True, True)
    page = (tmp_path / "h.html").read_text()
    assert page.index("still improving") < page.index("<svg") < page.index("<table")
