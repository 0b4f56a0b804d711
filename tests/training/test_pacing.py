"""The curriculum in a run."""

import pytest

from lostcities_env.training import train

from helpers import TINY
from running import assert_same_run, copy_at, resumed_after

OWN = {"trainer": "own_code:Pretends", "device": "cpu", "evaluation.deals": 0}
OWN |= {"budget.turns": 200_000, "network.width": 8, "keep_policies": 0}
GOOD = {"score": 35, "expeditions": 4, "wagers": 3}
IDLE = dict.fromkeys(GOOD, 0)


def shaping_of(run):
    return [(row["expedition_cost"], row["wager_bonus"]) for row in run.metrics]


def test_the_shaping_ends_early_for_a_learner_that_plays_well(tmp_path):
    shaping = shaping_of(train(OWN | {"trainer_options": GOOD}, tmp_path))
    assert shaping[0] == (0, 12)
    assert shaping[5][0] == 20
    assert set(shaping[14:]) == {(20, 0)}


@pytest.mark.parametrize("turns", [10_000, 40_000, 100_000])
def test_the_last_rewards_are_true_even_for_a_learner_that_never_plays(tmp_path, turns):
    shaping = shaping_of(train(OWN | {"trainer_options": IDLE | {"turns": turns}}, tmp_path))
    assert {cost for cost, _ in shaping[: max(len(shaping) // 3, 1)]} == {0}
    assert shaping[-1] == (20, 0)


@pytest.mark.parametrize("bonus", [0, 6])
def test_the_wager_bonus_scales_the_paced_one(tmp_path, bonus):
    usual, scaled = (
        [bonus for _, bonus in shaping_of(train(OWN | {"trainer_options": IDLE}, folder, more))]
        for folder, more in ((tmp_path / "a", {}), (tmp_path / "b", {"shaping.wager_bonus": bonus}))
    )
    assert max(usual) > 12
    assert scaled == pytest.approx([value * bonus / 3 for value in usual])


def test_a_learner_that_reports_no_games_is_paced_by_its_policy_and_resumes_exactly(tmp_path):
    good = train(OWN | {"trainer": "own_code:HoldsTheChampion"}, tmp_path / "good")
    untrained = train(OWN, tmp_path / "untrained")
    assert (shaping_of(good)[4][0], shaping_of(good)[15]) == (20, (20, 0))
    assert 0 < shaping_of(untrained)[4][0] < 15
    assert_same_run(resumed_after(50_000, OWN, tmp_path / "resumed"), untrained)


@pytest.mark.parametrize("more", [{}, {"trainer": "sb3"}, {"workers": 2}])
def test_the_built_in_trainers_are_paced_and_resume_exactly(tmp_path, more):
    config = TINY | more | {"budget.turns": 6144 * more.get("workers", 1), "evaluation.deals": 0}
    config |= {"ppo.minibatch": 256, "checkpoint_every": 2048}
    whole = train(config, tmp_path / "whole", on_metrics=copy_at(2500, tmp_path, "resumed"))
    early = [row for row in whole.metrics if row["progress"] < 0.35]
    assert early[0]["expedition_cost"] == 0 < early[-1]["expedition_cost"]
    assert shaping_of(whole)[-1] == (20, 0)
    train(config, tmp_path / "resumed", resume=True)
    assert_same_run(tmp_path / "resumed", whole)


@pytest.mark.parametrize(
    ("settings", "costs"),
    [({"shaping.ramp": 0.1}, [0, 10, 20]), ({"init_from": "champion"}, [20, 20, 20])],
)
def test_a_ramp_and_a_trained_start_are_not_paced(tmp_path, settings, costs):
    config = {key: OWN[key] for key in OWN if key != "network.width"} | {"trainer_options": IDLE}
    assert [cost for cost, _ in shaping_of(train(config, tmp_path, settings))[:3]] == costs
