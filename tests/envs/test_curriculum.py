"""`curriculum=True`, in every environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.training import sb3

from helpers import sample

PACED = {"curriculum": True, "reward": "score", "whole_turn": True}
MAKERS = {
    "aec": lc.env,
    "single": lambda **options: gymnasium.make("LostCities-v0", **options).unwrapped,
    "vector": lambda **options: gymnasium.make_vec("LostCities-v0", 4, **options).unwrapped,
    "games": lambda **options: lc.VectorGame(4, **options),
    "sb3": lambda **options: sb3.LostCitiesVecEnv(4, **options),
}
DISCARD_AND_DRAW = 8 * 6


def shaping(env):
    return env.curriculum.expedition_cost, env.curriculum.wager_bonus


def after(rounds, score, expeditions, wagers, rules=None):
    curriculum = lc.Curriculum(rules or lc.Rules())
    for _ in range(rounds):
        curriculum.follow(score, expeditions, wagers, rounds=1)
    return curriculum.expedition_cost, curriculum.wager_bonus


def test_an_expedition_costs_a_little_less_than_it_earns():
    assert after(1000, score=-42, expeditions=4, wagers=3) == pytest.approx((20 - 6 - 2, 0))
    assert after(1000, score=35, expeditions=4, wagers=3) == (20, 0)
    assert after(1000, score=0, expeditions=0, wagers=0)[0] == 0


def test_the_bonus_grows_while_wagers_are_below_the_floor_but_not_for_ever():
    bonuses = [after(rounds, 30, 4, wagers=1)[1] for rounds in (300, 600, 10_000, 20_000)]
    assert 9 < bonuses[0] < bonuses[1] < bonuses[2] == pytest.approx(bonuses[3])


def test_six_colours_have_a_higher_floor():
    assert after(5000, 30, 4, 2.2)[1] == 0 < after(5000, 30, 4, 2.2, lc.Rules(colors=6))[1]


def test_both_seats_are_followed_in_self_play_and_the_rewards_are_the_shaped_ones():
    paced = lc.VectorGame(64, seed=0, **PACED)
    fixed = lc.VectorGame(64, seed=0, **PACED | {"curriculum": False})
    assert (shaping(paced), fixed.curriculum) == ((0, 12), None)
    for _ in range(300):
        fixed.set_shaping(*shaping(paced))
        actions = lc.batch_actions("heuristic", paced)
        assert np.array_equal(paced.step(actions)[0], fixed.step(actions)[0])
    assert shaping(paced)[0] == 20


def test_the_aec_environment_follows_its_games():
    env, bot = lc.env(curriculum=True), lc.load_agent("heuristic")
    for seed in range(20):
        env.reset(seed=seed)
        while not env.game.done:
            env.step(bot.act(env.game.view()))
    assert shaping(env)[0] > 18


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "sync"])
def test_only_the_learners_seat_is_followed(mode):
    """The learner never plays, and its opponent plays well."""
    how = {"vectorization_mode": mode} if mode == "sync" else {"autoreset_mode": mode}
    envs = gymnasium.make_vec("LostCities-v0", 4, **how, **PACED)
    envs.reset(seed=0)
    games = sum(envs.step(np.full(4, DISCARD_AND_DRAW))[2] for _ in range(200))
    env, count = (envs.envs[0].unwrapped, games[0]) if mode == "sync" else (envs, games.sum())
    assert shaping(env) == pytest.approx(after(count, score=0, expeditions=0, wagers=0))
    assert shaping(env)[1] > 12


def test_a_forfeited_game_is_not_followed():
    games = lc.VectorGame(4, seed=0, **PACED)
    with pytest.warns(UserWarning, match="forfeited"):
        assert games.step([-1] * 4)[1].all()
    assert shaping(games) == (0, 12)


@pytest.mark.parametrize("clone", [copy.copy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_from_the_same_state_by_itself(clone):
    def play(games):
        rng = np.random.default_rng(0)
        return [games.step(sample(games.observe()["action_mask"], rng))[0] for _ in range(300)]

    games = lc.VectorGame(8, seed=0, **PACED)
    play(games)
    twin, before = clone(games), shaping(games)
    rewards = play(games)
    assert shaping(twin) == before != shaping(games)
    assert np.array_equal(play(twin), rewards)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_it_is_refused_beside_fixed_shaping(make):
    for fixed in ({"expedition_cost": 20}, {"wager_bonus": 0}):
        with pytest.raises(lc.InputError, match="Choose one"):
            make(curriculum=True, **fixed)
    env = make(curriculum=True)
    with pytest.raises(lc.InputError, match="Choose one"):
        env.set_shaping(wager_bonus=1)
    assert shaping(env) == (0, 12)
    with pytest.raises(lc.InputError, match="curriculum must be one of False, True"):
        make(curriculum="yes")


@pytest.mark.parametrize(
    ("rules", "cost", "floor"),
    [("standard", 0, 2), ("colors=6", 0, 2.55), ("cost=30", 14, 0.47), ("max_value=6", 20, 0)],
)
def test_it_shapes_only_as_far_as_expeditions_repay(rules, cost, floor):
    curriculum = lc.Curriculum(lc.Rules.of(rules))
    assert curriculum.expedition_cost == pytest.approx(cost, abs=0.5)
    assert curriculum.wager_floor == pytest.approx(floor, abs=0.01)
    assert (curriculum.wager_bonus > 0) == (floor > 0)


def test_a_restored_curriculum_pays_what_it_shows():
    games = lc.VectorGame(8, seed=0, **PACED)
    games.curriculum.restore([20, 4, 4, 0])
    plain = lc.VectorGame(8, seed=0, **PACED | {"curriculum": False})
    assert np.array_equal(*(one.step(np.zeros(8, int))[0] for one in (games, plain)))


def test_the_points_of_a_start_position_are_not_the_learners():
    env, start = gymnasium.make("LostCities-v0", **PACED), lc.Game(seed=0)
    while start.view().deck_size > 4:
        start.step(lc.load_agent("heuristic").act(start.view()))
    assert all(start.scores)
    for seed in range(10):
        env.reset(seed=seed, options={"game": start})
        while not env.step(DISCARD_AND_DRAW)[2]:
            pass
    assert env.unwrapped.curriculum.state()[:3] == [0, 0, 0]
