import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as pettingzoo_checks

import lostcities_env as lc

import referee
from helpers import same, sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")


def returns_of(env, choose):
    returns = dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        observation, reward, done, _, info = env.last()
        returns[agent] += reward
        env.step(None if done else choose(observation["action_mask"]))
    return list(returns.values()), info["scores"]


@pytest.mark.parametrize(
    "options", [{}, {"colors": 6, "rounds": 3, "reward": "score"}, {"whole_turn": True}], ids=str
)
def test_pettingzoo_checks(options):
    pettingzoo_checks.api_test(pettingzoo.make("aec", "lostcities/lost_cities-v0", **options))
    pettingzoo_checks.seed_test(lambda: lc.raw_env(**options))


@pytest.mark.parametrize("reward", ["win", "score"])
def test_the_loser_gets_the_negative_return(reward):
    env, rng = lc.env(reward=reward), np.random.default_rng(0)
    for seed in range(20):
        env.reset(seed=seed)
        returns, (first, second) = returns_of(env, lambda mask: sample(mask, rng))
        expected = first - second if reward == "score" else np.sign(first - second)
        assert returns == [expected, -expected]


def test_a_tie_is_a_draw():
    env = lc.env()
    env.reset()
    assert returns_of(env, lambda mask: 8 if mask[8] else 16) == ([0, 0], (0, 0))


def test_observations_match_views_and_the_waiting_mask_is_empty():
    env, rng = lc.env(colors=6), np.random.default_rng(0)
    env.reset(options={"decks": referee.shuffled_decks(6, 1, 5), "unknown": 1})
    assert vars(env.game.view()) == vars(referee.Game(6, seed=5).view())
    while not env.game.done:
        for seat, agent in enumerate(env.agents):
            assert same(env.observe(agent), lc.observe(env.game.view(seat)))
            assert env.observe(agent)["action_mask"].any() == (agent == env.agent_selection)
        assert env.state_space.contains(env.state())
        env.step(sample(env.last()[0]["action_mask"], rng))


def test_a_forfeit_is_zero_sum_ends_the_game_for_both_and_warns_once(recwarn):
    env = lc.env()
    for _ in range(2):
        env.reset()
        for action in (8, 16, 99):
            env.step(action)
        assert env.rewards == {"player_0": 1, "player_1": -1}
        assert all(flag is True for flag in env.terminations.values())
        assert [info["illegal"] for info in env.infos.values()] == [False, True]
        assert returns_of(env, None)[0] == [1, -1]
    assert len(recwarn) == 1
    assert "actions run from 0 to 21" in str(recwarn[0].message)


def test_raising_changes_nothing():
    env = lc.env(on_illegal="raise", whole_turn=True)
    env.reset(seed=1)
    for action, message in ((8 * 6 + 1, "pile"), (2**70, "actions run"), (0.0, "integer")):
        with pytest.raises(lc.IllegalActionError, match=message):
            env.step(action)
    assert env.game.view() == lc.Game(seed=1).view()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_game_and_the_same_deals(clone):
    env = lc.env()
    env.reset(seed=0)
    env.step(8)
    twin = clone(env)
    for one in (env, twin):
        one.step(16)
    assert env.record() == twin.record()
    env.reset()
    twin.reset()
    assert env.record() == twin.record()


def test_what_was_returned_stays_as_it_was():
    env = lc.env()
    env.reset(seed=0)
    observation, *_, info = env.last()
    kept = copy.deepcopy((observation, info))
    env.step(0)
    env.last()
    assert same(observation, kept[0])
    assert info == kept[1]


@pytest.mark.parametrize("use", [lambda e: e.step(0), lambda e: e.last(), lambda e: e.state()])
def test_use_before_reset(use):
    with pytest.raises(RuntimeError, match="reset"):
        use(lc.env())
