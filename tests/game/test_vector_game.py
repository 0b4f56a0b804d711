import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc

from helpers import same, sample


@pytest.mark.parametrize("whole_turn", [False, True])
@pytest.mark.parametrize("reward", ["win", "score"])
def test_rewards_add_up_to_the_result(reward, whole_turn):
    games = lc.VectorGame(
        32, 0, reward=reward, whole_turn=whole_turn, rounds=3, piles_close_after=20
    )
    rng, returns, ended = np.random.default_rng(0), np.zeros((32, 2)), 0
    for _ in range(800):
        observation = games.observe()
        assert same(
            {k: v[5] for k, v in observation.items()}, lc.observe(games.view(5), whole_turn)
        )
        rewards, done = games.step(sample(observation["action_mask"], rng))
        returns += rewards
        margins = games.finished.scores @ [1, -1]
        expected = margins if reward == "score" else np.sign(margins)
        assert returns[done].tolist() == np.column_stack([expected, -expected]).tolist()
        returns[done], ended = 0, ended + done.sum()
    assert ended >= 64


@pytest.mark.filterwarnings("ignore:.*forfeited")
@given(st.lists(st.integers(-2, 24) | st.integers(), min_size=1, max_size=60), st.booleans())
def test_any_actions_are_zero_sum_and_a_forfeit_is_below_any_margin(actions, whole_turn):
    games, total = lc.VectorGame(1, 0, reward="score", whole_turn=whole_turn), np.zeros(2)
    for action in actions:
        mover = games.player[0]
        (rewards,), (done,) = games.step([action])
        total += rewards
        assert total.sum() == 0
        if done:
            assert total[mover] < -5 * (156 + 80)
            total[:] = 0


def test_raising_leaves_every_game_as_it_was():
    games = lc.VectorGame(3, 0, on_illegal="raise")
    before = games.state()
    with pytest.raises(lc.IllegalActionError, match="game 2: action 16 is illegal"):
        games.step([8, 8, 16])
    assert np.array_equal(games.state(), before)


@pytest.mark.parametrize("actions", [[8.0, 8.0], np.ones(2), [8], [[8, 8]], [True, 8], "88", None])
def test_actions_must_be_one_integer_for_each_game(actions):
    with pytest.raises(lc.InputError, match="action"):
        lc.VectorGame(2).step(actions)


def test_shaping_changes_rewards_and_never_scores():
    plain, shaped = (lc.VectorGame(64, 0, reward="score", whole_turn=True) for _ in range(2))
    shaped.set_shaping(expedition_cost=5)
    shaped.set_shaping(wager_bonus=3)
    rng, extra, checked = np.random.default_rng(0), np.zeros(64), 0
    for _ in range(200):
        actions = sample(plain.observe()["action_mask"], rng)
        (rewards, done), (shaped_rewards, _) = plain.step(actions), shaped.step(actions)
        assert np.array_equal(plain.scores, shaped.scores)
        extra += (shaped_rewards - rewards)[:, 0]
        expeditions, wagers = plain.finished.expeditions @ [1, -1], plain.finished.wagers @ [1, -1]
        assert extra[done].tolist() == (15 * (expeditions + wagers) + 3 * wagers).tolist()
        extra[done], checked = 0, checked + done.sum()
    assert checked > 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs must be from 1 to 1,000,000"),
        ({"num_envs": 10**10}, "num_envs must be from 1 to 1,000,000"),
        ({"num_envs": 1, "colours": 5}, "Did you mean 'colors'"),
        ({"num_envs": 1, "reward": "margin"}, "'win', 'score'"),
        ({"num_envs": 1, "wager_bonus": float("nan")}, "finite"),
    ],
)
def test_bad_options(arguments, message):
    with pytest.raises(lc.InputError, match=message):
        lc.VectorGame(**arguments)
